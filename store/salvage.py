"""Put a damaged state database aside, whole, and begin a new one with what is safe to keep."""

import json
import os
import sqlite3
import tempfile
import time
from collections.abc import Iterator
from contextlib import closing, suppress
from typing import Any

from .changes.kinds import UNDECODABLE, from_json
from .database import Database, is_damage, marks
from .disk.durable import sync_folder
from .documents.versions import version_of
from .home import DAMAGED, Home
from .state import FORMAT, ONLY_REFUSALS

# These rows stand alone. A history with gaps could undo a change to the wrong bytes.
_REFUSALS = "FROM changes WHERE finished AND NOT undone AND id IN (SELECT change FROM declined)"
_KEPT = {
    "proposals": """SELECT id, time, author, ref, change, base, shown, text, fingerprint, terms,
        thread, repeats, category, caution, reasons, waiting, NULL FROM proposals NOT INDEXED
        WHERE waiting AND decodes(change, reasons)""",
    "changes": f"""SELECT id, time, author, actor, kind, ref, detail, NULL, 0, {ONLY_REFUSALS}
        {_REFUSALS}""",
    "declined": "SELECT * FROM declined",
}
_MISFITS = {
    "INTEGER": "'text', 'blob'",
    "REAL": "'text', 'blob'",
    "TEXT": "'integer', 'real', 'blob'",
}


def set_aside_if_damaged(home: Home, state: Database) -> bool:
    """Call with the write lock held. An error only raises the suspicion; a check decides."""
    if damaged := not _is_sound(state):
        with closing(_connect(state)) as old:
            kept = {table: list(_readable(old, sql)) for table, sql in _KEPT.items()}
        folder = tempfile.mkdtemp(prefix=time.strftime(f"{DAMAGED}%Y-%m-%d-"), dir=home.state)
        state.move_to(folder)
        sync_folder(folder)
        with state.transaction() as connection:
            for table, rows in kept.items():
                for row in rows:
                    with suppress(sqlite3.IntegrityError):
                        connection.execute(f"INSERT INTO {table} VALUES ({marks(row)})", row)
                connection.execute(f"DELETE FROM {table} WHERE {_mistyped(connection, table)}")
    with suppress(FileNotFoundError):
        os.unlink(home.suspect)
    return damaged


def _is_sound(state: Database) -> bool:
    # A new connection, since an old one may hold pages from before the damage.
    with closing(_connect(state)) as found, closing(state.blank()) as blank:
        try:
            (version,) = found.execute("PRAGMA user_version").fetchone()
            if version not in (0, FORMAT):
                return True  # a newer memtui's, which this one cannot judge
            if found.execute("PRAGMA integrity_check(1)").fetchall() != [("ok",)]:
                return False
            if not version:
                return not found.execute("SELECT 1 FROM sqlite_master").fetchall()
            if _columns(blank) - _columns(found):
                return False
            for table in {table for table, _ in _columns(blank)}:
                for _ in found.execute(f"SELECT * FROM {table}"):
                    pass  # text that is not UTF-8 raises
                if found.execute(
                    f"SELECT 1 FROM {table} WHERE {_mistyped(blank, table)}"
                ).fetchone():
                    return False
            undecodable = "SELECT 1 FROM proposals WHERE waiting AND NOT decodes(change, reasons)"
            if found.execute(undecodable).fetchone():
                return False
            lost = """SELECT 1 FROM (SELECT before AS it FROM steps UNION SELECT after FROM steps
                UNION SELECT version FROM seen) WHERE it NOT IN (SELECT version FROM blobs)
                AND it NOT NULL"""
            blobs = found.execute("SELECT version, CAST(data AS BLOB) FROM blobs")
            whole = all(version_of(data or b"") == mark for mark, data in blobs)
            return whole and not found.execute(lost).fetchone()
        except UnicodeDecodeError:
            return False
        except sqlite3.Error as error:
            if is_damage(error):
                return False
            raise


def _connect(state: Database) -> sqlite3.Connection:
    def decodes(change: Any, reasons: Any) -> bool:
        try:
            return bool(from_json(change)) and isinstance(json.loads(reasons), list)
        except UNDECODABLE:
            return False

    connection = sqlite3.connect(state.path)
    connection.create_function("decodes", 2, decodes)
    return connection


def _mistyped(schema: sqlite3.Connection, table: str) -> str:
    """The condition for a row that holds a value of another type than its column's."""
    columns = schema.execute("SELECT name, type FROM pragma_table_info(?)", [table])
    wrong = (f"typeof({name}) IN ({_MISFITS.get(kind, '')})" for name, kind in columns)
    return " OR ".join(wrong)


def _columns(connection: sqlite3.Connection) -> set[tuple[str, str]]:
    sql = "SELECT t.name, c.name FROM sqlite_master t, pragma_table_info(t.name) c"
    return set(connection.execute(f"{sql} WHERE t.type = 'table'"))


def _readable(connection: sqlite3.Connection, sql: str) -> Iterator[Any]:
    """The rows up to the first that is damaged."""
    with suppress(sqlite3.Error, UnicodeDecodeError):
        yield from connection.execute(sql)
