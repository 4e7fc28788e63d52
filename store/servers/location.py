"""A server as a location: a folder in the cache that copies it, and writes that go to it first.

Reading never touches the network, and this module imports nothing that does.
"""

import os
from collections.abc import Sequence
from contextlib import AbstractContextManager, suppress
from functools import cached_property
from typing import TYPE_CHECKING
from zlib import crc32

from ..config import Attachment
from ..home import Home
from ..layouts import SERVER_LAYOUTS, Layout
from ..locations import Folder, Offline
from ..opening import write_cached_json
from .status import Status, read_status

if TYPE_CHECKING:
    from .remote import Remote


class Server(Folder):
    def __init__(self, name: str, attachment: Attachment, home: Home) -> None:
        # Another URL under the same name is another location, with its own copy.
        mark = crc32(f"{attachment.layout} {attachment.path}".encode())
        folder = os.path.join(home.servers, f"{name}-{mark:08x}")
        super().__init__(name, attachment._replace(path=folder, layout=Layout.name))
        self.url, self.attachment = attachment.path, attachment
        self.layout = SERVER_LAYOUTS[attachment.layout]
        self._status: Status | None = None
        # Whether a thread of this process keeps asking it, and so notices when it is back.
        self.followed = False

    @property
    def status(self) -> Status:
        """This process's own, once it has asked: another may hold another token."""
        return self._status or read_status(f"{self.address}.status")

    @status.setter
    def status(self, status: Status) -> None:
        self._status = status
        with suppress(OSError):
            write_cached_json(f"{self.address}.status", status)

    @property
    def has_copy(self) -> bool:
        return os.path.isdir(self.address)

    @cached_property
    def remote(self) -> "Remote":
        from .remote import Remote

        return Remote(self)

    def check(self) -> None:
        if not self.has_copy:
            raise Offline(f"{self.name} {self.status.why or 'is being copied'}.")

    def swap(self, path: str, before: bytes | None, after: bytes | None) -> None:
        self.remote.swap(path, before, after)

    def clean_up(self, path: str) -> None:
        self.remote.catch_up()

    def lock(self, paths: Sequence[str]) -> AbstractContextManager[object]:
        return self.remote.writing(paths)
