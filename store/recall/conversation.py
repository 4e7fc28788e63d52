"""What one conversation has been given, so that nothing is given twice."""

import hashlib
import os
import time
from contextlib import suppress

from ..home import Home
from ..opening import read_json, write_cached_json

_KEPT_SECONDS = 30 * 86400


def mark_of(text: str) -> str:
    return hashlib.sha256(text.encode(errors="replace")).hexdigest()[:16]


class Conversation:
    """Kept in the cache: losing it only repeats a recall. With no key, it is not kept at all."""

    def __init__(self, home: Home, key: str = "", *, afresh: bool = False) -> None:
        self._folder = home.conversations
        self._path = os.path.join(self._folder, f"{mark_of(key)}.json") if key else ""
        self.is_kept = bool(key)
        self.started = False
        self.last_time = 0.0
        # The version of each memory that was given, and a mark for each piece of text.
        self.versions: dict[str, str] = {}
        self.marks: set[str] = set()
        # How many proposals the person was last told about.
        self.announced = 0
        # The screened start of the latest prompt, while turns are captured.
        self.asked = ""
        if afresh:
            self._drop_old()
        else:
            self._load()

    def _load(self) -> None:
        with suppress(OSError, ValueError, TypeError):
            facts = read_json(self._path)
            started, last_time, versions, marks, announced, asked = facts
            loaded = (bool(started), float(last_time), dict[str, str](versions), set[str](marks))
            self.announced, self.asked = int(announced), str(asked)
            self.started, self.last_time, self.versions, self.marks = loaded

    def save(self) -> None:
        if not self.is_kept:
            return
        facts = [self.started, self.last_time, self.versions, [*self.marks]]
        with suppress(OSError):
            write_cached_json(self._path, [*facts, self.announced, self.asked])

    def _drop_old(self) -> None:
        with suppress(OSError):
            for entry in list(os.scandir(self._folder)):
                if entry.stat().st_mtime < time.time() - _KEPT_SECONDS:
                    os.unlink(entry.path)
