"""A write that the disk fails names the cause, and its change is whole or absent."""

import itertools
import re
import subprocess
import sys

import pytest
from faults.rig import Child, at_each_step, fill_disk, sized
from faults.scenes import SCENES, Stage

from memtui.store import Store
from memtui.store.errors import FAILURES, explain

# These go on after their change is committed, so they can fail though it stands.
LONG_TAILED = ("purge", "redact", "sync")
CAUSE = re.compile("Input/output error|I/O error|No space left|disk is full")


def attempt(stage, arrange=lambda say: None):
    """Play the scene in a child. Returns what it said: `done` last, or else why not."""

    def work(say):
        try:
            with Store.open(stage.home) as store:
                arrange(say)
                stage.scenes[0].play(store)
        except FAILURES as error:
            say(" ".join(explain(error).split()))
        else:
            say("done")

    return Child(work).wait()


def is_whole(stage, answer):
    assert answer == "done" or CAUSE.search(answer), answer
    return bool(stage.check(stage.scenes, stage.scenes * (answer == "done")))


@pytest.mark.parametrize(
    ("name", "lasting"),
    sized([("rename", False), ("approve", True)], list(itertools.product(SCENES, (False, True)))),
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
    assert step > 3
    report(f"{name}: {'a lasting' if lasting else 'one'} I/O error at each of {step - 1} steps")


@pytest.fixture
def small_disk(tmp_path):
    (folder := tmp_path / "live").mkdir()
    mount = ["mount", "-t", "tmpfs", "-o", "size=4m", "tmpfs", folder]
    if sys.platform != "linux" or subprocess.run(mount, capture_output=True).returncode:
        pytest.skip("a tmpfs cannot be mounted here")
    yield folder
    subprocess.run(["umount", "--lazy", folder], check=True)


@pytest.mark.parametrize("name", sized(["merge"], SCENES))
def test_a_full_disk_with_more_and_more_room(tmp_path, small_disk, name, report):
    stage, sizes, pages = Stage(tmp_path, [SCENES[name]]), 0, 0
    while True:
        stage.reset()
        filler = fill_disk(small_disk, pages)
        (answer,) = attempt(stage)
        with Store.open(stage.home) as store:
            assert store.read("log").text == "- start\n"
        filler.unlink()
        is_whole(stage, answer)
        if answer == "done":
            break
        sizes, pages = sizes + 1, pages + sized(12, 1 + pages // 25)
    assert sizes > 1
    report(f"{name}: failed cleanly with {sizes} amounts of free space, up to {4 * pages} KiB")
