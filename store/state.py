"""The durable database: history, trash and the queue. `docs/files.md` describes the format."""

import os
import sqlite3
from collections.abc import Iterable

from .database import Database
from .home import Home
from .refs import location_of

FORMAT = 1

# The author of what other programs did, and the kind of change that accepts it.
OUTSIDE, KEEP = "outside", "keep"
# The kind of change that a sync makes, its author, which no agent can be called, and the caution
# on a proposal that holds one of its conflicts.
SYNC, SYNC_AUTHOR, SYNC_CONFLICT = "sync", "git sync", "conflict"
# Text that lost a conflict. It is recorded so that it can be restored, but was never written.
SET_ASIDE = "set-aside"
# The value of `finished` for a change that is kept only for what it refused.
ONLY_REFUSALS = 2
# No row has a higher number, and SQLite takes no integer much higher.
HIGHEST_ID = 1 << 62
# A ref, its bytes before and after, and the ref that it had before a rename.
StepRow = tuple[str, bytes | None, bytes | None, str | None]

_SCHEMA = """
CREATE TABLE blobs (version TEXT PRIMARY KEY, data BLOB NOT NULL);
CREATE TABLE changes (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    time REAL NOT NULL,
    author TEXT NOT NULL,
    actor TEXT NOT NULL,
    kind TEXT NOT NULL,
    ref TEXT NOT NULL,
    detail TEXT NOT NULL,
    undoes INTEGER REFERENCES changes ON DELETE SET NULL,
    undone INTEGER NOT NULL DEFAULT 0,
    finished INTEGER NOT NULL DEFAULT 0
);
CREATE INDEX changes_unfinished ON changes (id) WHERE NOT finished;
CREATE INDEX changes_by_undoes ON changes (undoes) WHERE undoes NOT NULL;
CREATE TABLE steps (
    change INTEGER NOT NULL REFERENCES changes ON DELETE CASCADE,
    position INTEGER NOT NULL,
    ref TEXT NOT NULL,
    before TEXT,
    after TEXT,
    origin TEXT,
    PRIMARY KEY (change, position)
) WITHOUT ROWID;
CREATE INDEX steps_by_ref ON steps (ref, change);
CREATE INDEX steps_by_origin ON steps (origin, change) WHERE origin NOT NULL;
CREATE TABLE proposals (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    time REAL NOT NULL,
    author TEXT NOT NULL,
    ref TEXT NOT NULL,
    change TEXT NOT NULL,
    base BLOB,
    shown TEXT NOT NULL,
    text TEXT NOT NULL,
    fingerprint TEXT NOT NULL,
    terms TEXT NOT NULL,
    thread INTEGER,
    repeats INTEGER NOT NULL DEFAULT 1,
    category TEXT NOT NULL,
    caution TEXT NOT NULL,
    reasons TEXT NOT NULL,
    waiting INTEGER NOT NULL DEFAULT 1,
    decided_by INTEGER REFERENCES changes ON DELETE SET NULL
);
CREATE INDEX proposals_waiting ON proposals (id) WHERE waiting;
CREATE INDEX proposals_by_fingerprint ON proposals (fingerprint);
CREATE INDEX proposals_by_decision ON proposals (decided_by);
CREATE TABLE declined (
    change INTEGER NOT NULL REFERENCES changes ON DELETE CASCADE,
    ref TEXT NOT NULL,
    fingerprint TEXT NOT NULL,
    terms TEXT NOT NULL
);
CREATE INDEX declined_by_fingerprint ON declined (fingerprint);
CREATE INDEX declined_by_change ON declined (change);
CREATE TABLE sighted (location TEXT PRIMARY KEY, signature TEXT NOT NULL, device INTEGER NOT NULL);
CREATE TABLE seen (
    ref TEXT PRIMARY KEY, location TEXT NOT NULL, version TEXT NOT NULL
) WITHOUT ROWID;
CREATE INDEX seen_by_location ON seen (location);
CREATE TABLE sightings (
    change INTEGER NOT NULL REFERENCES changes ON DELETE CASCADE,
    ref TEXT NOT NULL,
    before TEXT,
    after TEXT,
    decided INTEGER NOT NULL,
    PRIMARY KEY (change, ref)
) WITHOUT ROWID;
CREATE TABLE outside (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    ref TEXT NOT NULL UNIQUE,
    location TEXT NOT NULL,
    time REAL NOT NULL,
    version TEXT,
    origin TEXT,
    shown TEXT
);
CREATE TABLE recalled (ref TEXT PRIMARY KEY, time REAL NOT NULL) WITHOUT ROWID;
CREATE TABLE measured (bytes INTEGER NOT NULL, allowed INTEGER NOT NULL);
INSERT INTO measured VALUES (0, 0)
"""


def latest_change(state: Database) -> int:
    return state.value("SELECT ifnull(max(id), 0) FROM changes")


def count_waiting(state: Database) -> tuple[int, float | None]:
    """How many groups of proposals wait, and since when the oldest has."""
    sql = "SELECT count(DISTINCT ifnull(thread, id)), min(time) FROM proposals WHERE waiting"
    return state.rows(sql)[0]


def count_outside(state: Database) -> dict[str, tuple[int, float]]:
    """For each location, its outside changes that wait and the oldest. A rename is one."""
    sql = "SELECT location, count(*) - count(origin), min(time) FROM outside GROUP BY location"
    return {location: (number, oldest) for location, number, oldest in state.rows(sql)}


def keep_blob(connection: sqlite3.Connection, data: bytes | None) -> str | None:
    if data is None:
        return None
    from .documents.versions import version_of

    version = version_of(data)
    connection.execute("INSERT OR IGNORE INTO blobs VALUES (?, ?)", [version, data])
    return version


def checked_blob(state: Database, version: str | None, data: object) -> bytes | None:
    """SQLite has no checksums, and these bytes may be written back to a memory."""
    if version is None:
        return None
    from .documents.versions import version_of

    if not isinstance(data, bytes) or version_of(data) != version:
        raise state.damaged("a text in it does not match its checksum")
    return data


def drop_unused_blobs(connection: sqlite3.Connection) -> None:
    used = " UNION ".join(
        f"SELECT {column} FROM {table} WHERE {column} NOT NULL"
        for table in ("steps", "sightings")
        for column in ("before", "after")
    )
    connection.execute(
        f"DELETE FROM blobs WHERE version NOT IN ({used} UNION SELECT version FROM seen)"
    )


def seen_data(state: Database, ref: str) -> bytes | None:
    sql = "SELECT version, data FROM seen LEFT JOIN blobs USING (version) WHERE ref = ?"
    return next((checked_blob(state, *row) for row in state.rows(sql, [ref])), None)


def set_seen(connection: sqlite3.Connection, ref: str, version: str | None) -> None:
    if version:
        connection.execute(
            "INSERT OR REPLACE INTO seen VALUES (?, ?, ?)", [ref, location_of(ref), version]
        )
    else:
        connection.execute("DELETE FROM seen WHERE ref = ?", [ref])


def record_change(
    connection: sqlite3.Connection,
    time: float,
    author: str,
    actor: str,
    kind: str,
    ref: str,
    detail: str = "",
    *,
    steps: Iterable[StepRow],
    undoes: int | None = None,
    finished: bool = False,
) -> int:
    (number,) = connection.execute(
        """INSERT INTO changes (time, author, actor, kind, ref, detail, undoes, finished)
        VALUES (?, ?, ?, ?, ?, ?, ?, ?) RETURNING id""",
        [time, author, actor, kind, ref, detail, undoes, finished],
    ).fetchall()[0]
    for position, (step_ref, before, after, origin) in enumerate(steps):
        versions = [keep_blob(connection, data) for data in (before, after)]
        row = [number, position, step_ref, *versions, origin]
        connection.execute("INSERT INTO steps VALUES (?, ?, ?, ?, ?, ?)", row)
    return number


def record_outside(connection: sqlite3.Connection, time: float, steps: list[StepRow]) -> None:
    """Put another program's change in the history, with no decision that could be undone."""
    record_change(connection, time, OUTSIDE, OUTSIDE, KEEP, steps[0][0], steps=steps, finished=True)


def open_state(home: Home) -> Database:
    path = os.path.join(home.state, "state.db")
    return Database(path, _SCHEMA, FORMAT, durable=True, suspect=home.suspect)
