"""What the index and its indexer share: the tables, and how progress is told."""

from collections.abc import Callable

Progress = Callable[[int, int], None]

# Raise it with any change to the schema or to how text becomes terms. The index is then rebuilt.
FORMAT = 3
# The rank of what follows a name's last `/` or `:`. Links are looked up by it, but it is no name.
NAME_ENDING = 3
SCHEMA = """
CREATE TABLE memories (
    id INTEGER PRIMARY KEY, ref TEXT NOT NULL UNIQUE, location TEXT NOT NULL, path TEXT NOT NULL,
    stamp INTEGER NOT NULL, version TEXT NOT NULL, name TEXT NOT NULL, description TEXT NOT NULL,
    type TEXT NOT NULL COLLATE NOCASE, tags TEXT NOT NULL, project TEXT NOT NULL COLLATE NOCASE,
    collection TEXT NOT NULL, sources TEXT NOT NULL, importance REAL, modified REAL NOT NULL,
    dated REAL NOT NULL, size INTEGER NOT NULL, problem TEXT NOT NULL
);
CREATE INDEX memories_by_location ON memories (location, path, stamp);
CREATE INDEX memories_without_project ON memories (id) WHERE project = '';
CREATE INDEX memories_by_time ON memories (modified DESC, ref, location);
CREATE INDEX memories_by_facet ON memories (location, collection, type);
CREATE INDEX memories_with_problems ON memories (location) WHERE problem != '';
CREATE VIRTUAL TABLE texts USING fts5 (
    title, summary, body, source UNINDEXED, tokenize = "ascii tokenchars '+#'", prefix = '1 2'
);
CREATE TABLE words (word TEXT PRIMARY KEY, stem TEXT NOT NULL) WITHOUT ROWID;
CREATE TABLE names (
    memory INTEGER NOT NULL, key TEXT NOT NULL, rank INTEGER NOT NULL, PRIMARY KEY (memory, key)
) WITHOUT ROWID;
CREATE INDEX names_by_key ON names (key);
CREATE TABLE tags (
    memory INTEGER NOT NULL, key TEXT NOT NULL, tag TEXT NOT NULL, PRIMARY KEY (memory, key)
) WITHOUT ROWID;
CREATE INDEX tags_by_key ON tags (key, tag);
CREATE TABLE links (
    source TEXT NOT NULL, key TEXT NOT NULL, target TEXT NOT NULL, type TEXT NOT NULL,
    strength REAL NOT NULL, kind TEXT NOT NULL, side INTEGER NOT NULL
);
CREATE INDEX links_by_source ON links (source);
CREATE INDEX links_by_key ON links (key);
CREATE INDEX links_kept_aside ON links (side) WHERE side;
CREATE TABLE passages (key INTEGER PRIMARY KEY, text TEXT NOT NULL, vector BLOB NOT NULL);
CREATE TABLE sketches (
    memory INTEGER PRIMARY KEY REFERENCES memories ON DELETE CASCADE, model TEXT NOT NULL,
    keys BLOB NOT NULL, signs BLOB NOT NULL
);
CREATE INDEX sketches_by_model ON sketches (model);
CREATE TABLE screened (mark TEXT PRIMARY KEY, flag TEXT NOT NULL) WITHOUT ROWID;
CREATE TABLE places (name TEXT PRIMARY KEY, signature TEXT NOT NULL, surveyed INTEGER NOT NULL);
CREATE TABLE changed (id INTEGER PRIMARY KEY AUTOINCREMENT, ref TEXT NOT NULL);
CREATE TABLE side_links (stamp INTEGER);
INSERT INTO side_links VALUES (NULL)
"""
