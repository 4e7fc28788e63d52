"""Replace a file durably, without losing what a writer that takes no lock wrote meanwhile."""

import os
import signal
import stat
import sys
import time
from collections.abc import Callable
from contextlib import ExitStack, suppress
from typing import NamedTuple

from ..disk.durable import once_closed, remove_file, sync_folder, synced_copy, temporary_beside
from ..errors import Refused
from .base import Moved
from .exchange import exchange

_PUT_BACK_TRIES = 50
_LINGER_SECONDS = 0.25


class _Lost(NamedTuple):
    """A race that was lost: `ours` stands where a file with `theirs` stood."""

    ours: bytes | None
    theirs: bytes


def swap_file(path: str, before: bytes | None, after: bytes | None) -> None:
    if lost := _exchange(path, before, after):
        _put_back(path, *lost)
        raise Moved


def _exchange(path: str, before: bytes | None, after: bytes | None) -> _Lost | None:
    """Put `after` in place of `before`, followed by any lines that were appended to that."""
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
            found, grown = held.readall(), None
            if found != before:
                if not (temporary and after and _can_follow(before, after, found)):
                    raise Moved
                appended = found[len(before) :]
                # Syncing now would give a busy writer the time to overtake us again.
                grown = stack.enter_context(open(temporary, "ab"))
                grown.write(appended)
                grown.flush()
                after += appended
            if not os.path.samestat(status, os.stat(path)):
                raise Moved
        except FileNotFoundError:
            raise Moved from None
        if sys.platform == "win32":
            held.close()  # Windows replaces no file that anyone holds open
        aside = _displace(stack, path, temporary)
        if grown:
            os.fsync(grown.fileno())
        if aside:
            # Another program may have renamed its own file into place since the check.
            held = stack.enter_context(open(aside, "rb", buffering=0))
            os.unlink(aside)
        sync_folder(os.path.dirname(path))
        if held.closed:
            return None
        _wait_for_writers(held.fileno())
        held.seek(0)
        return None if (displaced := held.readall()) == found else _Lost(after, displaced)


def _can_follow(before: bytes, after: bytes, found: bytes) -> bool:
    """Whether what was appended can stand after our text, as if it had come a moment later."""
    whole_lines = before.endswith(b"\n") and after.endswith(b"\n")
    return whole_lines and found.startswith(before) and sys.platform != "win32"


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
            lost = _exchange(path, current, wanted)
        except Moved:
            continue
        if not lost:
            return
        ours, displaced = lost
        theirs = theirs + displaced[len(prefix) :] if displaced.startswith(prefix) else displaced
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
