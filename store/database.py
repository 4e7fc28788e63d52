"""One SQLite file, usable from any thread."""

import os
import sqlite3
import sys
import threading
import time
from collections.abc import Generator, Sequence
from contextlib import contextmanager, suppress
from typing import Any

from .errors import MemtuiError
from .opening import touch

BUSY_SECONDS = 30
_CACHE_KIB = 16 * 1024


class OtherFormat(MemtuiError):
    """The file was written by another version of memtui."""


class Damaged(sqlite3.DatabaseError):
    """The content of a durable database seems to be at fault."""


class Database:
    """A durable one creates the file `suspect` when it seems damaged, and may be moved away."""

    def __init__(
        self, path: str, schema: str, version: int, *, durable: bool, suspect: str = ""
    ) -> None:
        self.path = path
        self._suspect = suspect
        self._schema = schema
        self._version = version
        self._durable = durable
        self._local = threading.local()
        self._connections: list[sqlite3.Connection] = []
        # SQLite makes a waiting writer sleep and poll; threads of one process can do better.
        self._writer = threading.RLock()

    @property
    def connection(self) -> sqlite3.Connection:
        connection: sqlite3.Connection | None = getattr(self._local, "connection", None)
        if connection and (
            not self._durable or connection.in_transaction or self._local.file == self._file()
        ):
            return connection
        with self._unmoved(exclusive=False):
            connection = self._connect()
            self._local.connection, self._local.file = connection, self._file()
        self._connections.append(connection)
        return connection

    def rows(self, sql: str, values: Sequence[object] = ()) -> list[Any]:
        try:
            return self.connection.execute(sql, values).fetchall()
        except (sqlite3.Error, UnicodeDecodeError) as error:
            self._look_into(error)
            raise

    def column(self, sql: str, values: Sequence[object] = ()) -> list[Any]:
        return [row[0] for row in self.rows(sql, values)]

    def value(self, sql: str, values: Sequence[object] = ()) -> Any:
        """The first column of the first row, or None."""
        return next(iter(self.column(sql, values)), None)

    @contextmanager
    def transaction(self, *, wait: bool = True) -> Generator[sqlite3.Connection]:
        with self._writer:
            try:
                connection = self.connection
                try:
                    if not wait:
                        connection.execute("PRAGMA busy_timeout = 0")
                    connection.execute("BEGIN IMMEDIATE")
                finally:
                    if not wait:
                        connection.execute(f"PRAGMA busy_timeout = {BUSY_SECONDS * 1000}")
                with connection:
                    yield connection
            except sqlite3.Error as error:
                self._look_into(error)
                raise

    def scrub(self) -> bool:
        """Erase deleted text from free space and the log. False if a reader kept the log open."""
        with self._writer:
            self.rows("VACUUM")
            return not self.value("PRAGMA wal_checkpoint(TRUNCATE)")

    def damaged(self, how: object) -> Damaged:
        with suppress(OSError):
            touch(self._suspect)
        return Damaged(f"{self.path} seems damaged ({how}). `memtui status` looks into it.")

    def move_to(self, folder: str) -> None:
        """Take the files away. Every process then goes on with a new, empty database."""
        with self._writer, self._unmoved(exclusive=True):
            # The log goes first, since SQLite deletes one that it finds without its database.
            for path in (f"{self.path}-wal", f"{self.path}-shm", self.path):
                with suppress(FileNotFoundError):
                    os.rename(path, os.path.join(folder, os.path.basename(path)))

    def blank(self) -> sqlite3.Connection:
        """The schema, in memory."""
        connection = sqlite3.connect(":memory:")
        connection.executescript(self._schema)
        return connection

    def close(self) -> None:
        self._local = threading.local()
        while self._connections:
            self._connections.pop().close()

    def _look_into(self, error: Exception) -> None:
        if not self._durable or isinstance(error, Damaged):
            return
        if not isinstance(error, sqlite3.Error) or is_damage(error):
            raise self.damaged(error) from None

    def _file(self) -> int | None:
        try:
            return os.stat(self.path).st_ino
        except OSError:
            return None

    @contextmanager
    def _unmoved(self, *, exclusive: bool) -> Generator[None]:
        """A connection that was opened during a move would pair one file with another's log."""
        descriptor = None
        try:
            if self._durable and sys.platform != "win32":  # where no open file can be moved
                import fcntl

                with suppress(OSError):
                    descriptor = os.open(os.path.dirname(self.path), os.O_RDONLY)
                    fcntl.flock(descriptor, fcntl.LOCK_EX if exclusive else fcntl.LOCK_SH)
            yield
        finally:
            if descriptor is not None:
                os.close(descriptor)

    def _connect(self) -> sqlite3.Connection:
        address, on_disk = self.path, not self.path.startswith("file:")
        if on_disk and not os.access(os.path.dirname(self.path), os.W_OK):
            from urllib.parse import quote

            # Nobody can write here, and without this SQLite would need to create its log.
            address = f"file:{quote(self.path)}?immutable=1"
        connection = sqlite3.connect(
            address, BUSY_SECONDS, isolation_level=None, check_same_thread=False, uri=True
        )
        try:
            found = connection.execute("PRAGMA user_version").fetchone()[0]
            if found not in (0, self._version):
                raise OtherFormat(
                    f"{self.path} has format {found}, and this memtui reads format "
                    f"{self._version}. Upgrade memtui; the file was not touched."
                )
            connection.execute(f"PRAGMA synchronous = {'FULL' if self._durable else 'NORMAL'}")
            connection.execute("PRAGMA foreign_keys = ON")
            connection.execute(f"PRAGMA cache_size = -{_CACHE_KIB}")
            if not found:
                self._create(connection)
        except BaseException:
            connection.close()
            raise
        return connection

    def _create(self, connection: sqlite3.Connection) -> None:
        deadline = time.monotonic() + BUSY_SECONDS
        while True:
            try:
                # Changing the journal mode ignores the busy timeout when two processes race.
                connection.execute("PRAGMA journal_mode = WAL")
                break
            except sqlite3.OperationalError as error:
                if error.sqlite_errorcode != sqlite3.SQLITE_BUSY or time.monotonic() > deadline:
                    raise
                time.sleep(0.01)
        connection.execute("BEGIN IMMEDIATE")
        with connection:
            if not connection.execute("PRAGMA user_version").fetchone()[0]:
                for statement in self._schema.split(";\n"):
                    connection.execute(statement)
                connection.execute(f"PRAGMA user_version = {self._version}")


def marks(values: Sequence[object]) -> str:
    """Placeholders for an `IN (...)` list."""
    return ",".join("?" * len(values))


def is_disk_failure(error: sqlite3.Error) -> bool:
    return getattr(error, "sqlite_errorcode", 0) & 0xFF in (
        sqlite3.SQLITE_FULL,
        sqlite3.SQLITE_IOERR,
        sqlite3.SQLITE_CANTOPEN,
        sqlite3.SQLITE_READONLY,
    )


def is_damage(error: sqlite3.Error) -> bool:
    """Whether the file's content is at fault, rather than a lock, the disk or the caller."""
    # A damaged byte can also read as a missing column, a broken constraint or undecodable text.
    code = getattr(error, "sqlite_errorcode", sqlite3.SQLITE_ERROR) & 0xFF
    return not isinstance(error, sqlite3.ProgrammingError) and code in (
        sqlite3.SQLITE_CORRUPT,
        sqlite3.SQLITE_NOTADB,
        sqlite3.SQLITE_ERROR,
        sqlite3.SQLITE_CONSTRAINT,
    )
