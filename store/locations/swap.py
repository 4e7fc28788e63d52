"""Replace a file durably, without losing what a writer that takes no lock wrote meanwhile."""

import os
import signal
import stat
import sys
import time
from collections.abc import Callable
from contextlib import ExitStack, suppress

from ..disk.durable import once_closed, remove_file, sync_folder, synced_copy, temporary_beside
from ..errors import Refused
from .base import Moved
from .exchange import exchange

_PUT_BACK_TRIES = 50
_LINGER_SECONDS = 0.25


def swap_file(path: str, before: bytes | None, after: bytes | None) -> None:
    displaced = _exchange(path, before, after)
    if displaced != before:
        _put_back(path, after, displaced or b"")
        raise Moved


def _exchange(path: str, before: bytes | None, after: bytes | None) -> bytes | None:
    """Put `after` in place of `before`. Returns what the displaced file held in the end."""
    with ExitStack() as stack:
        temporary = None if after is None else synced_copy(stack, path, after)
        if before is None:
            if temporary:
                _create(temporary, path)
            return None
        try:
            held = stack.enter_context(open(path, "rb", buffering=0))
            status = os.fstat(held.fileno())
            if not os.access(path, os.W_OK):
                raise Refused("is read-only")
            if temporary:
                _copy_permissions(status, temporary)
            if held.readall() != before or not os.path.samestat(status, os.stat(path)):
                raise Moved
        except FileNotFoundError:
            raise Moved from None
        if sys.platform == "win32":
            held.close()  # Windows replaces no file that anyone holds open
        if aside := _displace(stack, path, temporary):
            # Another program may have renamed its own file into place since the check.
            held = stack.enter_context(open(aside, "rb", buffering=0))
            os.unlink(aside)
        sync_folder(os.path.dirname(path))
        if held.closed:
            return before
        _wait_for_writers(held.fileno())
        held.seek(0)
        return held.readall()


def _displace(stack: ExitStack, path: str, temporary: str | None) -> str | None:
    """Replace or remove a file. Returns where the displaced one now is, if it could be kept."""
    try:
        if temporary and exchange(path, temporary):
            return temporary
        if temporary:
            _once_closed(os.replace, temporary, path)
        elif sys.platform == "win32":
            _once_closed(os.unlink, path)
        else:
            aside = temporary_beside(path)
            os.rename(path, aside)
            stack.callback(remove_file, aside)
            return aside
    except FileNotFoundError:
        raise Moved from None
    return None


def _once_closed(act: Callable[..., None], *paths: str) -> None:
    seen = os.stat(paths[-1])

    def attempt() -> None:
        now = os.stat(paths[-1])
        if (now.st_size, now.st_mtime_ns) != (seen.st_size, seen.st_mtime_ns):
            raise Moved  # the program that has it open is writing
        act(*paths)

    once_closed(attempt)


def _wait_for_writers(descriptor: int) -> None:
    """A program that opened the file before it was displaced may not have written yet."""
    if sys.platform != "linux":
        return
    import fcntl

    deadline = time.monotonic() + _LINGER_SECONDS
    with suppress(OSError):  # not every file system or owner allows a lease
        # Breaking a lease signals its holder, and the default signal would end this process.
        fcntl.fcntl(descriptor, fcntl.F_SETSIG, signal.SIGURG)
        while time.monotonic() < deadline:
            try:
                # Granted only while nobody has the file open for writing.
                fcntl.fcntl(descriptor, fcntl.F_SETLEASE, fcntl.F_RDLCK)
            except BlockingIOError:
                time.sleep(0.002)
            else:
                fcntl.fcntl(descriptor, fcntl.F_SETLEASE, fcntl.F_UNLCK)
                return


def _put_back(path: str, ours: bytes | None, theirs: bytes) -> None:
    """Restore their text, with whatever they have appended to our file since."""
    for _ in range(_PUT_BACK_TRIES):
        current = _read(path)
        prefix = ours or b""
        if not (current or b"").startswith(prefix):
            break
        wanted = theirs + (current or b"")[len(prefix) :]
        try:
            displaced = _exchange(path, current, wanted)
        except Moved:
            continue
        if displaced is None or displaced == current:
            return
        appended = displaced.startswith(prefix)
        ours, theirs = wanted, theirs + displaced[len(prefix) :] if appended else displaced
    raise Moved(rescued=theirs)


def _create(temporary: str, path: str) -> None:
    try:
        os.link(temporary, path)  # unlike a rename, a link never overwrites
    except OSError:
        if os.path.lexists(path):
            raise Moved from None
        os.rename(temporary, path)  # the file system has no hard links
    sync_folder(os.path.dirname(path))


def _copy_permissions(status: os.stat_result, path: str) -> None:
    if sys.platform != "win32":
        with suppress(OSError):
            os.chown(path, status.st_uid, status.st_gid)
    with suppress(OSError):
        os.chmod(path, stat.S_IMODE(status.st_mode))


def _read(path: str) -> bytes | None:
    with suppress(FileNotFoundError), open(path, "rb") as file:
        return file.read()
    return None
