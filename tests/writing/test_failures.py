"""When the store cannot be written, the message names the cause and nothing is lost."""

import os
import signal
import sqlite3
import sys
from contextlib import closing

import pytest
from filelock import FileLock

from memtui.store import MemtuiError, Store
from memtui.store.changes import lock
from memtui.store.changes.kinds import Append, Create

# Root may write anywhere until it gives up its capabilities.
WITHOUT_PRIVILEGES = """
    import ctypes
    if os.geteuid() == 0:
        libc = ctypes.CDLL(None)
        libc.prctl(28, 1, 0, 0, 0)  # PR_SET_SECUREBITS, SECBIT_NOROOT: exec grants none back
        libc.capset((ctypes.c_uint32 * 2)(0x20080522, 0), (ctypes.c_uint32 * 6)())
    os.dup2(1, 2)
    os.execv(sys.executable, [sys.executable, "-m", "memtui.cli", *sys.argv[1:]])
"""


@pytest.fixture
def unprivileged(spawn):
    if os.geteuid() == 0 and sys.platform != "linux":
        pytest.skip("root can give up its privileges here only on Linux")

    def run(*args):
        child = spawn(WITHOUT_PRIVILEGES, *args)
        return child.communicate(timeout=60)[0], child.returncode

    return run


def test_a_lock_held_too_long_is_named(store, put, monkeypatch):
    path = put("a", "one\n")
    monkeypatch.setattr(lock, "STALL_SECONDS", 0.05)
    with FileLock(store.home.lock), pytest.raises(MemtuiError, match=r"held .*write\.lock"):
        store.write(Append("a", "two"))
    assert (path.read_text(), store.health().state) == ("one\n", "degraded")
    assert store.write(Append("a", "two")).status == "stored"
    assert store.health().state == "healthy"


BUSY_HOLDER = """
    import time
    from memtui.store.changes import lock

    lock.STALL_SECONDS = 0.1
    with Store.open().writer.committer.locked():
        print("held", flush=True)
        end = time.monotonic() + float(sys.argv[1])
        while time.monotonic() < end:
            pass
"""


def test_a_writer_waits_for_as_long_as_the_holder_works(store, put, spawn, monkeypatch):
    put("a", "one\n")
    monkeypatch.setattr(lock, "STALL_SECONDS", 1)
    assert spawn(BUSY_HOLDER, 2.5).stdout.readline() == "held\n"
    assert store.write(Append("a", "two")).status == "stored"


@pytest.mark.parametrize("holder", ["suspended", "endless"])
def test_no_writer_waits_for_ever(store, put, spawn, monkeypatch, holder):
    put("a", "one\n")
    child = spawn(BUSY_HOLDER, 600)
    assert child.stdout.readline() == "held\n"
    if holder == "suspended":
        child.send_signal(signal.SIGSTOP)
    monkeypatch.setattr(lock, "STALL_SECONDS" if holder == "suspended" else "LONGEST_SECONDS", 0.2)
    with pytest.raises(MemtuiError, match="suspended or stuck"):
        store.write(Append("a", "two"))


@pytest.mark.parametrize("locked", ["memories/topics", "memories/topics/a.md", "state", "**/*"])
def test_a_read_only_place_is_named_and_can_still_be_read(home, files, unprivileged, locked):
    with Store.open(home) as store:
        store.write(Create("A zebra", "a"))
    before = files()
    for path in home.glob(locked):
        path.chmod(path.stat().st_mode & 0o555)
    said, code = unprivileged("append", "a", "more")
    assert (code, "Traceback" in said, str(home) in said) == (1, False, True), said
    assert unprivileged("search", "zebra") == ("topics/a  A zebra\n", 0)
    assert files() == before


def test_state_from_a_newer_memtui_is_left_alone(home, memtui, files):
    with Store.open(home) as store:
        store.write(Create("A zebra", "a"))
    with closing(sqlite3.connect(home / "state" / "state.db")) as connection:
        connection.execute("PRAGMA user_version = 99")
    before = files(home / "state"), files()
    result = memtui("append", "a", "more")
    assert result.returncode == 1
    assert "has format 99" in result.stderr and "Upgrade memtui" in result.stderr
    assert "topics/a" in memtui("search", "zebra").stdout
    assert (files(home / "state"), files()) == before
