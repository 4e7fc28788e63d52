"""The size of the tests, and child processes that can be stopped at any step."""

import errno
import itertools
import os
import signal
import sqlite3
import subprocess
import traceback
from contextlib import contextmanager, suppress
from functools import partial

from memtui.store.database import Database
from memtui.store.locations import swap

STRESS = bool(os.environ.get("MEMTUI_TEST_STRESS"))


def sized(quick, long):
    return long if STRESS else quick


class Child:
    """Runs `work(say)` in a fork, which is far quicker than a new Python."""

    def __init__(self, work):
        self.pipe, writing = os.pipe()
        self.heard, self.pid = "", os.fork()
        if self.pid:
            os.close(writing)
            return
        try:
            # A git that outlives the child holds the pipe open, so it is waited for too.
            os.set_inheritable(writing, True)
            subprocess.Popen = partial(subprocess.Popen, close_fds=False)
            signal.alarm(600)
            work(lambda text: os.write(writing, f"{text}\n".encode()))
        except BaseException:
            os.write(writing, traceback.format_exc().encode())
            os._exit(1)
        os._exit(0)

    def listen(self):
        """False once it has ended."""
        data = os.read(self.pipe, 1 << 16)
        self.heard += data.decode()
        return bool(data)

    def kill(self):
        os.kill(self.pid, signal.SIGKILL)

    def wait(self):
        """The lines that it said."""
        while self.listen():
            pass
        os.close(self.pipe)
        code = os.waitstatus_to_exitcode(os.waitpid(self.pid, 0)[1])
        assert code in (0, -signal.SIGKILL), self.heard
        return self.heard.splitlines()


def at_each_step(hook):
    """In a child: call `hook(number, error)` before each write step. `error` is how that fails."""
    numbers = itertools.count(1)
    of_files = OSError(errno.EIO, os.strerror(errno.EIO))
    of_sqlite = sqlite3.OperationalError(of_files.strerror)
    of_sqlite.sqlite_errorcode = sqlite3.SQLITE_IOERR

    def hooked(real, error):
        def call(*args, **options):
            hook(next(numbers), error)
            return real(*args, **options)

        return call

    for name in ("fsync", "link", "rename", "replace", "unlink"):
        setattr(os, name, hooked(getattr(os, name), of_files))
    swap.exchange = hooked(swap.exchange, of_files)
    Database.scrub = hooked(Database.scrub, of_sqlite)
    real_transaction = Database.transaction

    @contextmanager
    def transaction(*args, **options):
        with real_transaction(*args, **options) as connection:
            yield connection
            hook(next(numbers), of_sqlite)

    Database.transaction = transaction


def fill_disk(folder, free_pages):
    """Returns the file that takes the room."""
    filler = folder / "filler"
    with filler.open("wb", buffering=0) as file:
        with suppress(OSError):
            while file.write(bytes(1 << 16)):
                pass
        file.truncate(max(0, file.tell() - free_pages * 4096))
    return filler
