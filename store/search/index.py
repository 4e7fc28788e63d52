"""The SQLite index, and the check that keeps it equal to the files."""

import os
import time
from collections.abc import Iterable, Mapping
from contextlib import suppress

from ..database import Database
from ..home import Home
from ..locations import Location, Offline
from ..refs import HOME, SIDE_LINKS
from .schema import FORMAT, SCHEMA, Progress

# How long an index stays in memory before the disk that failed it is tried again.
_RETRY_SECONDS = 600


class Index:
    def __init__(self, home: Home) -> None:
        self._path = os.path.join(home.cache, f"index-{FORMAT}.db")
        self.db = self._open()

    def _open(self, *, disk_failed: bool = False) -> Database:
        folder = os.path.dirname(self._path)
        with suppress(OSError):
            os.mkdir(folder, 0o700)
        path = self._path
        if os.path.lexists(path) and not os.path.isfile(path):
            with suppress(OSError):
                os.unlink(path)
        self.in_memory = disk_failed or not os.access(folder, os.W_OK)
        self._retry_at = time.monotonic() + _RETRY_SECONDS if disk_failed else float("inf")
        if self.in_memory:
            path = f"file:/memtui-{os.urandom(8).hex()}?vfs=memdb"
        self._opened_file: int | None = None
        return Database(path, SCHEMA, FORMAT, durable=False)

    def was_replaced(self) -> bool:
        """Whether the file was deleted beneath us. If so, the index now starts afresh."""
        try:
            current = os.stat(self._path).st_ino
        except OSError:
            current = None
        if self._opened_file in (None, current) and time.monotonic() < self._retry_at:
            self._opened_file = current
            return False
        # The old connections are left to their threads, which may be using them.
        self.db = self._open()
        return True

    def move_to_memory(self) -> None:
        """Start afresh without the disk, so that memories still open when it is full."""
        self.db = self._open(disk_failed=True)

    def discard(self) -> None:
        """Delete the index, and those of other formats."""
        self.delete_files(keep_current=False)
        self.db = self._open()

    def delete_files(self, *, keep_current: bool) -> None:
        folder, current = os.path.split(self._path)
        for name in os.listdir(folder):
            if name.startswith("index-") and not (keep_current and name.startswith(current)):
                with suppress(FileNotFoundError):
                    os.unlink(os.path.join(folder, name))

    def sync(self, locations: Mapping[str, Location], progress: Progress | None = None) -> bool:
        """Bring the index up to date with every file. True if anything had changed."""
        changed = self._follow_locations(locations)
        stale = [(it, path) for it in locations.values() for path in self._stale_paths(it)]
        changed |= self.update(stale, progress)
        return self.update_side_links(locations[HOME]) | changed

    def update(
        self, paths: Iterable[tuple[Location, str]], progress: Progress | None = None
    ) -> bool:
        if not (wanted := list(paths)):
            return False
        from .indexer import index_paths  # parsers are slow to import, and most runs need none

        return index_paths(self.db, wanted, progress)

    def update_side_links(self, home: Location) -> bool:
        stored = home.read(SIDE_LINKS)
        stamp = stored.stamp if stored else None
        if stamp != 0 and stamp == self.db.value("SELECT stamp FROM side_links"):
            return False
        from .indexer import index_side_links

        return index_side_links(self.db, home)

    def _stale_paths(self, location: Location) -> list[str]:
        try:
            stamps = location.scan()
        except Offline:
            stamps = {}
        totals = (
            "SELECT count(*), ifnull(sum(stamp), 0), min(stamp) FROM memories WHERE location = ?"
        )
        count, total, lowest = self.db.rows(totals, [location.name])[0]
        if (count, total) == (len(stamps), sum(stamps.values())) and lowest != 0:
            return []
        known = "SELECT path, stamp FROM memories WHERE location = ?"
        indexed: dict[str, int] = dict(self.db.rows(known, [location.name]))
        stale = [path for path, stamp in stamps.items() if not stamp or indexed.get(path) != stamp]
        # In order, so that each batch writes to few pages of the tables that are keyed by name.
        return sorted(stale) + list(indexed.keys() - stamps.keys())

    def _follow_locations(self, locations: Mapping[str, Location]) -> bool:
        """Drop the rows of each location that is gone, or is read differently now."""
        wanted = {
            it.name: f"{it.layout.name} {it.project} {it.reviewed} {it.address}"
            for it in locations.values()
        }
        known: dict[str, str] = dict(self.db.rows("SELECT name, signature FROM places"))
        if wanted == known:
            return False
        from .indexer import remove_memories

        with self.db.transaction() as connection:
            for name in {name for name, _ in known.items() - wanted.items()}:
                gone = "SELECT id, ref FROM memories WHERE location = ?"
                remove_memories(connection, connection.execute(gone, [name]).fetchall())
                connection.execute("DELETE FROM places WHERE name = ?", [name])
            connection.executemany("INSERT OR IGNORE INTO places VALUES (?, ?, 0)", wanted.items())
        return True
