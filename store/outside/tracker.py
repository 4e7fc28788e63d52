"""Compare files with what the person last saw, and keep the list of those that differ.

It runs after indexing in any process, a hook's too, so it stays light to import.
"""

import os
import re
import sqlite3
import time
from collections.abc import Iterable
from typing import TYPE_CHECKING

from ..documents.versions import version_of
from ..locations import Location, Offline, Stored
from ..refs import location_of, path_of, ref_of
from ..retention import Retention
from ..state import keep_blob, record_outside, set_seen

if TYPE_CHECKING:
    from ..catalog import Catalog

# An editor that saves by rename leaves no file for a moment.
ABSENCE_SECONDS = 0.25
_BATCH = 1000
# A file that was renamed and edited is looked for only among a few.
_MOST_COMPARED = 400
_SAME_FILE = 85
_BEING_WRITTEN = """SELECT ref FROM sightings
    WHERE change IN (SELECT id FROM changes WHERE NOT finished)"""


class Tracker:
    def __init__(self, catalog: "Catalog") -> None:
        self._catalog, self._state = catalog, catalog.state

    def survey(self, location: Location) -> bool:
        """Check a whole location. The first sight of it is the baseline. False if it is offline."""
        if not is_online(self._catalog, location):
            return False
        sql = "SELECT ref, version FROM {} WHERE location = ?"
        indexed = dict(self._catalog.index_rows(sql.format("memories"), [location.name]))
        if _sighted_device(self._catalog, location) is None:
            # A server's first copy may have come after the scan.
            copied = [ref_of(location.name, it) for it in location.scan()] if location.url else []
            # In order, so that each batch writes to few pages.
            self._take_baseline(location, sorted(copied or indexed))
        seen = dict(self._state.rows(sql.format("seen"), [location.name]))
        listed = self._state.column("SELECT ref FROM outside WHERE location = ?", [location.name])
        self._compare(location, {ref for ref, _ in indexed.items() ^ seen.items()} | {*listed})
        return True

    def survey_unsighted(self) -> None:
        """The index cannot tell that the state has lost a baseline, as it does on a detach."""
        sighted = dict(self._state.rows("SELECT location, signature FROM sighted"))
        for name, location in self._catalog.locations.items():
            if sighted.get(name) != _signature(location):
                self.survey(location)

    def check(self, refs: Iterable[str]) -> list[str]:
        """Check these memories. Returns the locations that must be surveyed instead."""
        grouped: dict[str, set[str]] = {}
        for ref in refs:
            grouped.setdefault(location_of(ref), set()).add(ref)
        unchecked: list[str] = []
        for name, group in grouped.items():
            location = self._catalog.locations.get(name)
            if (
                location
                and _sighted_device(self._catalog, location) is not None
                and is_online(self._catalog, location)
            ):
                self._compare(location, group)
            else:
                unchecked.append(name)
        return unchecked

    def _take_baseline(self, location: Location, refs: list[str]) -> None:
        with self._state.transaction() as connection:
            other = "SELECT 1 FROM sighted WHERE location = ? AND signature != ?"
            if connection.execute(other, [location.name, _signature(location)]).fetchone():
                forget_location(connection, location.name)
        for start in range(0, len(refs), _BATCH):
            with self._state.transaction() as connection:
                if _sighted_device(self._catalog, location) is not None:
                    return  # another process was quicker, and what came since is news
                for ref in refs[start : start + _BATCH]:
                    if (stored := _read(location, ref)) and not stored.unreadable:
                        connection.execute(
                            "INSERT OR IGNORE INTO seen VALUES (?, ?, ?)",
                            [ref, location.name, keep_blob(connection, stored.data)],
                        )
        with self._state.transaction() as connection:
            row = [location.name, _signature(location), _device(location)]
            connection.execute("INSERT OR REPLACE INTO sighted VALUES (?, ?, ?)", row)

    def _compare(self, location: Location, refs: set[str]) -> None:
        # Most are memtui's own writes, and finding that out needs no transaction.
        listed = "SELECT 1 FROM outside WHERE ref = ?"
        versions = {ref: _version(_read(location, ref)) for ref in sorted(refs)}
        suspects = [
            ref
            for ref, version in versions.items()
            if version != self._seen(ref) or self._state.value(listed, [ref])
        ]
        # Devices are numbered afresh at each boot or mount.
        if (device := _device(location)) != _sighted_device(self._catalog, location):
            with self._state.transaction() as connection:
                moved = "UPDATE sighted SET device = ? WHERE location = ?"
                connection.execute(moved, [device, location.name])
        if not suspects:
            return
        if not location.reviewed and any(versions[ref] is None for ref in suspects):
            time.sleep(ABSENCE_SECONDS)  # unlike an Inbox item, a record cannot leave again
        for start in range(0, len(suspects), _BATCH):
            with self._state.transaction() as connection:
                # A write of memtui's that is under way checks its files again when it ends.
                writing = set(self._state.column(_BEING_WRITTEN))
                for ref in suspects[start : start + _BATCH]:
                    if ref not in writing:
                        self._settle(connection, location, ref)
        with self._state.transaction() as connection:
            self._pair_renames(connection, location)
        Retention(self._catalog).apply_if_due()

    def _seen(self, ref: str) -> str | None:
        return self._state.value("SELECT version FROM seen WHERE ref = ?", [ref])

    def _blob(self, version: str | None) -> bytes | None:
        return self._state.value("SELECT data FROM blobs WHERE version = ?", [version])

    def _settle(self, connection: sqlite3.Connection, location: Location, ref: str) -> None:
        stored, seen, now = _read(location, ref), self._seen(ref), self._catalog.clock()
        # What cannot be read cannot be decided, so it is not listed until it can.
        if (version := _version(stored)) != seen and not (stored and stored.unreadable):
            before, data = self._blob(seen), stored.data if stored else None
            if location.reviewed and (
                not is_routine(ref, before, data)
                or (not seen and self._has_moved(location, version))
            ):
                # A deletion is timed from when it was noticed, so that it gets its moment's grace.
                connection.execute(
                    """INSERT INTO outside (ref, location, time, version) VALUES (?, ?, ?, ?)
                    ON CONFLICT (ref) DO UPDATE SET version = excluded.version, time =
                    iif(excluded.version IS NULL AND version NOT NULL, excluded.time, time)""",
                    [ref, location.name, min(stored.modified, now) if stored else now, version],
                )
                return
            record_outside(connection, now, [(ref, before, data, None)])
            set_seen(connection, ref, version)
        connection.execute("DELETE FROM outside WHERE ref = ?", [ref])

    def _has_moved(self, location: Location, version: str | None) -> bool:
        """Whether a file that was last seen with these bytes is gone."""
        if self._blob(version) is None:
            return False
        sql = "SELECT ref FROM seen WHERE location = ? AND version = ?"
        twins = self._state.column(sql, [location.name, version])
        return any(_read(location, ref) is None for ref in twins)

    def _pair_renames(self, connection: sqlite3.Connection, location: Location) -> None:
        rows = connection.execute(
            """SELECT ref, o.version, seen.version FROM outside o LEFT JOIN seen USING (ref)
            WHERE o.location = ? AND (o.version IS NULL OR seen.version IS NULL) ORDER BY ref""",
            [location.name],
        ).fetchall()
        gone = {ref: seen for ref, version, seen in rows if version is None}
        by_version: dict[str, list[str]] = {}
        for ref, seen in reversed(gone.items()):
            by_version.setdefault(seen, []).append(ref)
        origins = {
            ref: twins.pop() if (twins := by_version.get(version)) else None
            for ref, version, seen in rows
            if seen is None
        }
        left = {ref: gone[ref] for ref in sorted(gone.keys() - origins.values())}
        unpaired = [ref for ref, origin in origins.items() if not origin]
        if 0 < len(left) * len(unpaired) <= _MOST_COMPARED:
            from rapidfuzz import fuzz, process

            texts = {ref: (self._blob(seen) or b"")[:20_000] for ref, seen in left.items()}
            for ref in unpaired:
                text = stored.data[:20_000] if (stored := _read(location, ref)) else b""
                if best := process.extractOne(
                    text, texts, scorer=fuzz.ratio, score_cutoff=_SAME_FILE
                ):
                    origins[ref] = best[2]
                    del texts[best[2]]
        connection.execute("UPDATE outside SET origin = NULL WHERE location = ?", [location.name])
        pairs = [(origin, ref) for ref, origin in origins.items() if origin]
        connection.executemany("UPDATE outside SET origin = ? WHERE ref = ?", pairs)


def is_online(catalog: "Catalog", location: Location) -> bool:
    try:
        check_online(catalog, location)
    except Offline:
        return False
    return True


def check_online(catalog: "Catalog", location: Location) -> None:
    location.check()
    if _is_unmounted(catalog, location):
        raise Offline(f"{location.name} is offline: nothing is mounted at {location.address}")


def _is_unmounted(catalog: "Catalog", location: Location) -> bool:
    """A mount point with nothing mounted on it is an empty folder on another device."""
    with os.scandir(location.address) as entries:
        if next(entries, None):
            return False
    device = _sighted_device(catalog, location)
    held = catalog.state.value("SELECT 1 FROM seen WHERE location = ? LIMIT 1", [location.name])
    return bool(held) and device not in (None, _device(location))


def _sighted_device(catalog: "Catalog", location: Location) -> int | None:
    """The device that the folder was on, if this very folder has been seen."""
    sql = "SELECT device FROM sighted WHERE location = ? AND signature = ?"
    return catalog.state.value(sql, [location.name, _signature(location)])


def forget_location(connection: sqlite3.Connection, name: str) -> None:
    for table in ("seen", "outside", "sighted"):
        connection.execute(f"DELETE FROM {table} WHERE location = ?", [name])


def _signature(location: Location) -> str:
    # The home may be moved or restored elsewhere, and is still the same folder.
    return "" if location.owns_headers else f"{location.layout.name} {location.address}"


def _device(location: Location) -> int:
    return os.stat(location.address).st_dev & (1 << 62) - 1


def _read(location: Location, ref: str) -> Stored | None:
    """A second name for another file counts as unreadable: its changes are that file's."""
    path = path_of(ref)
    stored = location.read(path) if location.holds(path) else None
    return stored._replace(unreadable="alias") if stored and location.is_alias(path) else stored


def _version(stored: Stored | None) -> str | None:
    return version_of(stored.data) if stored else None


def is_routine(ref: str, before: bytes | None, after: bytes | None) -> bool:
    """An addition to a daily log, unless it reads like an instruction: agents load some logs."""
    if not re.search(r"(?:^|/)(?:daily/[^/]+|\d{4}-\d\d-\d\d[^/]*)$", path_of(ref)):
        return False
    old = (before or b"").rstrip()
    if after is None or not after.startswith(old):
        return False
    if old and after[len(old) : len(old) + 1].strip():
        return False  # the last line was rewritten
    if old == after.rstrip():
        return True
    from ..gate.screening import find_injections

    return not find_injections(after[len(old) :].decode(errors="replace"))
