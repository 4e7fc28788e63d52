"""Write files so that they outlast a crash or a power cut."""

import errno
import glob
import os
import sys
import tempfile
import time
from collections.abc import Callable
from contextlib import ExitStack, suppress

_PREFIX, _SUFFIX = ".memtui-", ".tmp"
_IN_USE_SECONDS = 2


def write_file(path: str, data: bytes) -> None:
    """Replace a file that only memtui writes."""
    with ExitStack() as stack:
        temporary = synced_copy(stack, path, data)
        once_closed(lambda: os.replace(temporary, path))
    sync_folder(os.path.dirname(path))


def once_closed(attempt: Callable[[], None]) -> None:
    """Windows refuses while any program has the file open, as a reader or a virus scanner may."""
    deadline = time.monotonic() + _IN_USE_SECONDS
    while True:
        try:
            return attempt()
        except PermissionError:
            if sys.platform != "win32" or time.monotonic() > deadline:
                raise
        time.sleep(0.01)


def synced_copy(stack: ExitStack, path: str, data: bytes) -> str:
    folder = os.path.dirname(path)
    make_folder(folder)
    descriptor, temporary = tempfile.mkstemp(_SUFFIX, _PREFIX, folder)
    stack.callback(remove_file, temporary)
    _write_synced(descriptor, data)
    return temporary


def synced_file(folder: str, data: bytes) -> str:
    """A new file in this folder, which only its owner can read."""
    descriptor, path = tempfile.mkstemp(dir=folder)
    _write_synced(descriptor, data)
    return path


def _write_synced(descriptor: int, data: bytes) -> None:
    with open(descriptor, "wb") as file:
        file.write(data)
        file.flush()
        os.fsync(descriptor)


def make_folder(folder: str) -> None:
    if not os.path.isdir(folder):
        parent = os.path.dirname(folder)
        make_folder(parent)
        os.makedirs(folder, 0o700, exist_ok=True)
        sync_folder(parent)


def sync_folder(folder: str) -> None:
    if sys.platform != "win32":
        descriptor = os.open(folder, os.O_RDONLY)
        try:
            os.fsync(descriptor)
        except OSError as error:
            if error.errno not in (errno.EINVAL, errno.ENOTSUP):  # as on some network drives
                raise
        finally:
            os.close(descriptor)


def temporary_beside(path: str) -> str:
    return os.path.join(os.path.dirname(path), f"{_PREFIX}{os.urandom(6).hex()}{_SUFFIX}")


def remove_temporary_files(folder: str) -> None:
    for leftover in glob.glob(os.path.join(glob.escape(folder), f"{_PREFIX}*{_SUFFIX}")):
        remove_file(leftover)


def remove_file(path: str) -> None:
    with suppress(FileNotFoundError):
        os.unlink(path)
