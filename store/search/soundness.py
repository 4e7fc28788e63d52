"""Find the damage in the index that no query reports. SQLite has no checksums of its own."""

import os
import sqlite3
import time
from contextlib import closing, suppress

from ..database import is_damage
from ..documents.versions import version_of
from ..opening import touch
from .index import Index

_EVERY_SECONDS = 24 * 3600
_SOURCES = """SELECT version, CAST(source AS BLOB) FROM memories
    LEFT JOIN texts ON texts.rowid = id WHERE problem = ''"""


def check_index(index: Index) -> None:
    """Delete the index if it is damaged. Every program that uses it then builds it anew."""
    # A check that cannot be made proves nothing, and health reports a disk that fails.
    with suppress(OSError, sqlite3.Error):
        if not index.in_memory and os.path.isfile(index.db.path):
            touch(_mark_of(index))
            os.utime(_mark_of(index))
            if not _is_sound(index.db.path):
                index.delete_files(keep_current=False)


def is_due(index: Index) -> bool:
    with suppress(OSError):
        if not index.in_memory:
            touch(_mark_of(index))  # a new cache counts as checked
            return abs(time.time() - os.path.getmtime(_mark_of(index))) > _EVERY_SECONDS
    return False


def _mark_of(index: Index) -> str:
    return os.path.join(os.path.dirname(index.db.path), "checked")


def _is_sound(path: str) -> bool:
    # FTS5 checks only with the write lock, so it gets a nameless copy and no writer waits.
    try:
        with closing(sqlite3.connect("")) as copy:
            with closing(sqlite3.connect(path)) as original:
                original.backup(copy)
            copy.execute("INSERT INTO texts (texts) VALUES ('integrity-check')")
            return copy.execute("PRAGMA integrity_check(1)").fetchall() == [("ok",)] and all(
                version_of(source or b"") == version for version, source in copy.execute(_SOURCES)
            )
    except UnicodeDecodeError:
        return False
    except sqlite3.Error as error:
        return not is_damage(error)
