"""The durable database: history, trash and the queue. `docs/files.md` describes the format."""

import os

from .database import Database
from .home import Home

FORMAT = 1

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
CREATE INDEX declined_by_change ON declined (change)
"""


def count_waiting(state: Database) -> tuple[int, float | None]:
    """How many groups of proposals wait, and since when the oldest has."""
    sql = "SELECT count(DISTINCT ifnull(thread, id)), min(time) FROM proposals WHERE waiting"
    return state.rows(sql)[0]


def open_state(home: Home) -> Database:
    return Database(os.path.join(home.state, "state.db"), _SCHEMA, FORMAT, durable=True)
