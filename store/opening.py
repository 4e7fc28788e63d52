"""Open files that may turn out to be huge, or not files at all."""

import errno
import os
import stat
import sys
from typing import IO

from .errors import Refused

# Without O_NONBLOCK, opening a named pipe waits for its other end.
_AT_ONCE = getattr(os, "O_NONBLOCK", 0) | getattr(os, "O_BINARY", 0)
READ_FLAGS = os.O_RDONLY | _AT_ONCE
MAX_BOOKKEEPING_BYTES = 64 * 1024 * 1024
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
