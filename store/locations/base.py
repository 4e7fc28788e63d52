"""What the store needs from a place that holds memories."""

from collections.abc import Sequence
from contextlib import AbstractContextManager
from functools import cached_property
from typing import NamedTuple, Protocol

from ..errors import MemtuiError
from ..layouts import Layout

# Stamps are summed in SQLite, so they leave room for millions of files in 63 bits.
STAMP_MASK = (1 << 41) - 1
UNSETTLED = 0


class Offline(MemtuiError):
    """The location cannot be reached."""


class Unconfirmed(Offline):
    """A server may or may not have made a write. `change` waits in the history until it says."""

    change: int | None = None


class Moved(MemtuiError):
    """Another program changed the memory during a write, which was taken back."""

    def __init__(self, rescued: bytes | None = None) -> None:
        super().__init__("Another program changed the memory during the write.")
        # Text of the other program's that the write displaced and could not put back.
        self.rescued = rescued


class Stored(NamedTuple):
    """`stamp` equals the scan's stamp for as long as `data` is current."""

    data: bytes
    stamp: int
    modified: float
    unreadable: str = ""


class Location(Protocol):
    """Paths are relative to the location and use `/`."""

    name: str
    layout: Layout
    address: str
    # For a server, where it is. `address` is then the folder that holds its copy.
    url: str
    shared: bool
    # Whether changes by other programs wait in the Inbox.
    reviewed: bool
    # The project of every memory here that names none.
    project: str
    # Whether memtui may keep its own keys (links, sources) in the memories' headers.
    owns_headers: bool
    # What the last scan had to leave out, and why.
    skipped: list[str]

    def check(self) -> None:
        """Raise `Offline` unless the location can be reached."""

    def scan(self) -> dict[str, int]:
        """Every memory's path with a stamp that changes when its bytes do."""
        ...

    def holds(self, path: str) -> bool:
        """Whether a scan would list a memory at this path."""
        ...

    def enters(self, folder: str) -> bool:
        """Whether a scan would look inside a folder at this path."""
        ...

    def has_folder(self, path: str) -> bool: ...

    @cached_property
    def ignores_case(self) -> bool: ...

    def spelled(self, path: str) -> str:
        """The path as it is stored, where the file system takes other spellings for it."""
        ...

    def check_spelling(self, path: str) -> None:
        """Refuse a new path that would reach a file or a folder which is spelled otherwise."""
        ...

    def is_alias(self, path: str) -> bool:
        """Whether the path is only a second name for another memory."""
        ...

    def read(self, path: str) -> Stored | None: ...

    def swap(self, path: str, before: bytes | None, after: bytes | None) -> None:
        """Durably go from one content to another, None meaning absent, or raise `Moved`."""

    def clean_up(self, path: str) -> None:
        """Remove what an interrupted `swap` of this path left behind."""

    def lock(self, paths: Sequence[str]) -> AbstractContextManager[object]:
        """The owner's lock, held around every `swap`."""
        ...

    def write_problem(self) -> str:
        """Why a write would fail now, or nothing."""
        ...

    def full_path(self, path: str) -> str: ...
