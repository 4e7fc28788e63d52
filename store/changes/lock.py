"""The home's write lock. A writer waits for it as long as its holder is at work."""

import os
import threading
import time
from collections.abc import Generator
from contextlib import contextmanager, suppress

from filelock import FileLock, Timeout

from ..errors import MemtuiError, explain
from ..home import Home
from ..opening import touch

STALL_SECONDS = 10
LONGEST_SECONDS = 600
_PULSES_PER_STALL = 10
# Processor time that tells a holder at work from one that hangs on a disk or a server.
_WORK_SECONDS = 0.001


class LockFailed(MemtuiError):
    pass


class WriteLock:
    def __init__(self, home: Home) -> None:
        self._lock = FileLock(home.lock, poll_interval=0.003)
        self._pulse = home.pulse

    @contextmanager
    def held(self, *, wait: bool) -> Generator[None]:
        try:
            self._acquire(wait)
        except OSError as error:
            raise LockFailed(f"The home cannot be written ({explain(error)}).") from None
        released = threading.Event()
        try:
            self._beat()  # a lock that changes hands is not stuck either
            threading.Thread(target=self._beat_until, args=[released], daemon=True).start()
            yield
        finally:
            released.set()
            self._lock.release()

    def _acquire(self, wait: bool) -> None:
        pulse = self._last_beat()
        began = alive = time.monotonic()
        while True:
            with suppress(Timeout):
                self._lock.acquire(wait * STALL_SECONDS / _PULSES_PER_STALL)
                return
            now = time.monotonic()
            if (latest := self._last_beat()) != pulse:
                pulse, alive = latest, now
            if not wait or now - alive >= STALL_SECONDS or now - began >= LONGEST_SECONDS:
                raise LockFailed(
                    f"Another program has held {self._lock.lock_file} for {now - began:.0f} s, "
                    "and may be suspended or stuck. Nothing was written; try again."
                )

    def _last_beat(self) -> int | None:
        with suppress(OSError):
            return os.stat(self._pulse).st_mtime_ns
        return None

    def _beat(self) -> None:
        with suppress(OSError):
            touch(self._pulse)
            os.utime(self._pulse)

    def _beat_until(self, released: threading.Event) -> None:
        worked = time.process_time() - time.thread_time()
        while not released.wait(STALL_SECONDS / _PULSES_PER_STALL):
            if (now := time.process_time() - time.thread_time()) - worked > _WORK_SECONDS:
                worked = now
                self._beat()
