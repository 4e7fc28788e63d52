"""Read files that may be huge, or no files at all, and write those that a crash may lose."""

import errno
import os
import stat
import sys
from contextlib import suppress
from typing import IO, Any

from .errors import Refused

# Without O_NONBLOCK, opening a named pipe waits for its other end.
_AT_ONCE = getattr(os, "O_NONBLOCK", 0) | getattr(os, "O_BINARY", 0)
READ_FLAGS = os.O_RDONLY | _AT_ONCE
MAX_BOOKKEEPING_BYTES = 64 * 1024 * 1024
_MAX_SETTINGS_BYTES = 16 * 1024 * 1024
_PIPE_SECONDS = 2


def read_whole(path: str, limit: int = MAX_BOOKKEEPING_BYTES) -> bytes:
    """A regular file's bytes. Anything else, or anything larger, is an OSError that says so."""
    with open(path, "rb", opener=lambda name, _: os.open(name, READ_FLAGS)) as file:
        status = os.fstat(file.fileno())
        if not stat.S_ISREG(status.st_mode):
            raise OSError(errno.EINVAL, "Not a regular file", path)
        if status.st_size > limit:
            raise OSError(errno.EFBIG, f"Larger than {limit >> 20} MiB", path)
        return file.read()


def read_json(path: str) -> Any:
    """An `OSError` if it cannot be read, and a `ValueError` if it is not JSON."""
    import json

    try:
        return json.loads(read_whole(path))
    except RecursionError:
        raise ValueError(f"{path} is nested too deeply") from None


def settings_text(path: str) -> str:
    """Another program's settings, or nothing: its defaults still lead somewhere."""
    with suppress(OSError):
        if os.path.isfile(path):
            with open(path, encoding="utf-8-sig", errors="replace") as file:
                return file.read(_MAX_SETTINGS_BYTES)
    return ""


def write_cached(path: str, data: bytes, modified: float = 0) -> None:
    """Whole or not at all. It is only a cache, so it is not synced."""
    folder = os.path.dirname(path)
    os.makedirs(folder, 0o700, exist_ok=True)
    temporary = os.path.join(folder, f".{os.urandom(6).hex()}.part")
    with open(temporary, "wb") as file:
        file.write(data)
    if modified > 0:
        os.utime(temporary, (modified, modified))
    os.replace(temporary, path)


def write_cached_json(path: str, value: object) -> None:
    import json

    write_cached(path, json.dumps(value).encode())


def real_root(path: str) -> str:
    """With symlinks followed and a closing separator, so that what is inside starts with it."""
    return os.path.join(os.path.realpath(path), "")


def touch(path: str) -> None:
    os.close(os.open(path, os.O_CREAT | os.O_WRONLY | _AT_ONCE, 0o600))


def open_input(path: str) -> IO[bytes]:
    """A file that the person names, or `-` for standard input. A pipe must have a writer."""
    if path == "-":
        return open(0, "rb", closefd=False)
    if sys.platform == "win32" or not stat.S_ISFIFO(os.stat(path).st_mode):
        return open(path, "rb")
    from select import select

    pipe = open(os.open(path, READ_FLAGS), "rb")  # noqa: SIM115
    select([pipe], [], [], _PIPE_SECONDS)
    # From here a slow writer is waited for, and with no writer the pipe reads as empty.
    os.set_blocking(pipe.fileno(), True)
    if not pipe.peek():
        pipe.close()
        raise Refused(f"{path} is a pipe that nothing was written to.")
    return pipe
