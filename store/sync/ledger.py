"""What one sync leaves for the next, and the lock on it. It holds no memory text."""

import json
import os
from collections.abc import Generator
from contextlib import contextmanager
from dataclasses import asdict, dataclass, field
from typing import TypedDict

from filelock import FileLock, Timeout

from ..disk.durable import write_file
from ..documents.versions import version_of
from ..errors import MemtuiError
from ..home import Home
from ..opening import read_json


class Base(TypedDict):
    """The remote's commit that the files here have taken in.

    `behind` gives the blob that a file stayed at, where it had to be left alone.
    """

    commit: str | None
    behind: dict[str, str | None]


@dataclass
class Ledger:
    url: str = ""
    branch: str = ""
    base: Base = field(default_factory=lambda: Base(commit=None, behind={}))
    # The base from the moment that the history holds a sync later than `last_change`.
    next_base: Base | None = None
    last_change: int = 0
    # Commits whose push may have arrived though no answer did.
    offered: list[str] = field(default_factory=list[str])
    # A purge leaves no history to show that a file's absence is meant, and must leave no name.
    purged: list[str] = field(default_factory=list[str])
    synced: float | None = None
    # Why the latest sync stopped, if it did.
    problem: str = ""

    @classmethod
    def load(cls, home: Home) -> "Ledger":
        try:
            return cls(**read_json(_path(home)))
        except FileNotFoundError:
            return cls()
        except (ValueError, TypeError):
            raise MemtuiError(
                f"{_path(home)} is damaged. Delete it, and run `memtui sync --remote URL` again."
            ) from None

    def save(self, home: Home) -> None:
        write_file(_path(home), json.dumps(asdict(self)).encode())

    def move_to(self, base: Base) -> None:
        if base["commit"] != self.base["commit"]:
            self.offered = []  # their parent is no longer the remote's head
        self.base, self.next_base = base, None


def purge_mark(ref: str) -> str:
    return version_of(ref.encode())[:12]


def _path(home: Home) -> str:
    return os.path.join(home.sync, "ledger.json")


@contextmanager
def locked(home: Home, seconds: float) -> Generator[None]:
    os.makedirs(home.sync, 0o700, exist_ok=True)
    lock = FileLock(os.path.join(home.sync, "sync.lock"))
    try:
        lock.acquire(seconds)
    except Timeout:
        raise MemtuiError("Another sync of this home is still running.") from None
    try:
        yield
    finally:
        lock.release()
