"""A write that the disk fails names the cause, and its change is whole or absent."""

import ctypes
import itertools
import os
import re
import subprocess
import sys

import pytest
from faults.rig import Child, at_each_step, fill_disk, sized
from faults.scenes import SCENES, Stage

from memtui.store import Store
from memtui.store.errors import FAILURES, explain
from memtui.store.search import index

# These go on after their change is committed, so they can fail though it stands.
LONG_TAILED = ("purge", "redact", "sync")
CAUSE = re.compile("Input/output error|I/O error|No space left|disk is full")


def attempt(stage, arrange=lambda say: None, prepare=lambda: None):
    """Play the scene in a child. Returns what it said: `done` last, or else why not."""

    def work(say):
        prepare()
        try:
            with Store.open(stage.home) as store:
                arrange(say)
                stage.scenes[0].play(store)
        except FAILURES as error:
            say(" ".join(explain(error).split()))
        else:
            say("done")

    return Child(work).wait()


def assert_readable(stage):
    with Store.open(stage.home) as store:
        assert store.read("log").text == "- start\n"
        assert store.find("start").refs == ["log"]
        assert "log" in store.recall.at_start().text


def is_whole(stage, answer):
    assert answer == "done" or CAUSE.search(answer), answer
    return bool(stage.check(stage.scenes, stage.scenes * (answer == "done")))


@pytest.mark.parametrize(
    ("name", "lasting"),
    sized(
        [("patch", False), ("keep", False), ("approve", True)],
        list(itertools.product(SCENES, (False, True))),
    ),
)
def test_an_io_error_at_each_step(tmp_path, name, lasting, report):
    """A `lasting` error also fails every later step, and so the rollback."""
    stage = Stage(tmp_path, [SCENES[name]])

    def arrange(say):
        def fail(number, error):
            if number == step or (lasting and number > step):
                say("failed")
                raise error

        at_each_step(fail)

    for step in itertools.count(1):
        stage.reset()
        *failed, answer = attempt(stage, arrange)
        whole = is_whole(stage, answer)
        assert whole == (answer == "done") or lasting or name in LONG_TAILED, (step, answer)
        if not failed:
            break
    assert step > 1
    report(f"{name}: {'a lasting' if lasting else 'one'} I/O error at each of {step - 1} steps")


@pytest.fixture
def small_disk(tmp_path):
    (folder := tmp_path / "live").mkdir()
    mount = ["mount", "-t", "tmpfs", "-o", "size=4m", "tmpfs", folder]
    if sys.platform != "linux" or subprocess.run(mount, capture_output=True).returncode:
        pytest.skip("a tmpfs cannot be mounted here")
    yield folder
    subprocess.run(["umount", "--lazy", folder], check=True)


@pytest.mark.parametrize("name", sized(["merge", "sync"], SCENES))
def test_a_full_disk_with_more_and_more_room(tmp_path, small_disk, name, report):
    stage, sizes, pages = Stage(tmp_path, [SCENES[name]]), 0, 0
    while True:
        stage.reset()
        filler = fill_disk(small_disk, pages)
        (answer,) = attempt(stage)
        assert_readable(stage)
        filler.unlink()
        is_whole(stage, answer)
        if answer == "done":
            break
        sizes, pages = sizes + 1, pages + sized(12, 1 + pages // 6)
    assert sizes > 1
    report(f"{name}: failed cleanly with {sizes} amounts of free space, up to {4 * pages} KiB")


def test_a_purge_with_the_index_in_memory_erases_the_one_on_disk(tmp_path):
    stage = Stage(tmp_path, [SCENES["purge"]])
    stage.reset()
    with Store.open(stage.home) as store:
        store.index.move_to_memory()
        SCENES["purge"].play(store)
    assert stage.observe(stage.scenes) == stage.whole


def test_the_index_returns_to_the_disk(store, put, monkeypatch):
    put("a", "zebra")
    monkeypatch.setattr(index, "_RETRY_SECONDS", 0)
    store.index.move_to_memory()
    assert store.find("zebra").refs == ["a"]
    assert not store.index.in_memory


def obey_permissions():
    """Root may write anywhere until it gives up its capabilities."""
    if os.geteuid() == 0:
        ctypes.CDLL(None).capset((ctypes.c_uint32 * 2)(0x20080522, 0), (ctypes.c_uint32 * 6)())


@pytest.mark.skipif(os.geteuid() == 0 and sys.platform != "linux", reason="root writes anywhere")
@pytest.mark.parametrize("name", sized(["approve"], SCENES))
def test_a_read_only_home_opens_and_refuses_every_change(tmp_path, name):
    stage = Stage(tmp_path, [SCENES[name]])
    stage.reset(), stage.observe([])
    modes = {it: it.stat().st_mode for it in [stage.home, *stage.home.rglob("*")]}
    for path, mode in modes.items():
        path.chmod(mode & 0o555)
    (answer,) = attempt(stage, prepare=lambda: (obey_permissions(), assert_readable(stage)))
    for path, mode in modes.items():
        path.chmod(mode)
    assert re.search("Permission denied|read-only", answer), answer
    assert stage.check(stage.scenes, []) == []
