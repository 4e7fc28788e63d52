"""A process that is killed at any moment leaves its change whole or absent."""

import itertools
import os
import random
import select
import signal
import time
from collections import Counter

import pytest
from faults.rig import Child, at_each_step, sized
from faults.scenes import SCENES, Stage

from memtui.store import Store
from memtui.store.changes.commit import Committer
from memtui.store.changes.kinds import Append, Rename
from memtui.store.changes.lock import WriteLock
from memtui.store.history import History
from memtui.store.locations.folder import Folder

AT_ONCE = 4


def die():
    os.kill(os.getpid(), signal.SIGKILL)


def kill_at_each_step(stage):
    """Returns whether the change was whole after each kill."""
    (scene,), found = stage.scenes, []

    def work(say):
        store = Store.open(stage.home)
        store.refresh()
        at_each_step(lambda number, _: number == step and die())
        scene.play(store)
        say("done")

    for step in itertools.count(1):  # noqa: B007
        stage.reset()
        if Child(work).wait():
            return found
        found.append(bool(stage.check([scene], [])))


@pytest.mark.parametrize("name", sized(["merge", "purge"], SCENES))
def test_a_kill_at_each_step(tmp_path, name, report):
    found = kill_at_each_step(Stage(tmp_path, [SCENES[name]]))
    assert found == sorted(found) and not found[0]
    report(f"{name}: killed at each of {len(found)} steps")


def test_the_check_notices_a_recovery_that_does_not_roll_back(tmp_path, monkeypatch):
    stage = Stage(tmp_path, [SCENES["merge"]])
    monkeypatch.setattr(Committer, "_roll_back", lambda it, number, _: it._history.abandon(number))
    with pytest.raises(AssertionError, match="merge is lost or half applied"):
        kill_at_each_step(stage)


def start_victim(stage, scene):
    """It appends to the log that all share, and then plays its scene until it is killed."""

    def work(say):
        store = Store.open(stage.home)
        assert store.write(Append("log", f"- {scene.name}")).status == "stored"
        acquire = WriteLock._acquire

        def announced(lock, wait):
            acquire(lock, wait)
            if wait:
                say("locked")

        WriteLock._acquire = announced
        scene.play(store)
        say("done")
        signal.pause()

    return Child(work)


def kill_in_time(victims, delays):
    """Each is killed that long after it first has the lock for its change."""
    alive, deadlines = {child.pipe: child for child in victims}, {}
    while alive:
        soonest = min(deadlines.values(), default=time.monotonic() + 60)
        for pipe in select.select(alive, [], [], max(0, soonest - time.monotonic()))[0]:
            if alive[pipe].listen():
                deadlines.setdefault(pipe, time.monotonic() + delays[alive[pipe]])
            else:
                del alive[pipe]
                deadlines.pop(pipe, None)
        for pipe in [it for it, deadline in deadlines.items() if deadline <= time.monotonic()]:
            alive.pop(pipe).kill()
            del deadlines[pipe]


def test_kills_at_random_moments_of_several_processes(tmp_path, monkeypatch, report):
    chance, tally, kinds = random.Random(1), Counter(), Counter()
    stage, settled = Stage(tmp_path, list(SCENES.values())), tmp_path / "settled"
    settle = Committer._settle

    def counted(committer, record):
        settle(committer, record)
        stands = committer._catalog.state.value("SELECT 1 FROM changes WHERE id = ?", [record.id])
        with settled.open("a") as file:
            file.write("completed\n" if stands else "rolled back\n")

    monkeypatch.setattr(Committer, "_settle", counted)
    settled.touch()
    # How long each change takes is learnt on the way, so that kills fall all over it.
    spans, turns = dict.fromkeys(SCENES, 0.02), []
    while kinds.total() < sized(12, 1000):
        stage.reset()
        if len(turns) < AT_ONCE:
            turns += chance.sample([it for it in stage.scenes if it not in turns], 18)
        played, turns = turns[:AT_ONCE], turns[AT_ONCE:]
        victims = {start_victim(stage, scene): scene for scene in played}
        kill_in_time(victims, {it: chance.random() * spans[victims[it].name] for it in victims})
        done = [scene for child, scene in victims.items() if "done" in child.wait()]
        whole = stage.check(played, done)
        log = (stage.home / "memories" / "log.md").read_text().splitlines()
        assert sorted(log[1:]) == sorted(f"- {scene.name}" for scene in played)
        for scene in played:
            spans[scene.name] *= 0.7 if scene in done else 1.1
            kinds[scene.name] += scene not in done
            tally["acknowledged" if scene in done else "whole" if scene in whole else "absent"] += 1
    report(
        f"{kinds.total():,} kills inside a change, {min(kinds.values())} to {max(kinds.values())} "
        f"for each of {len(kinds)} kinds. All kills: {dict(tally)}. "
        f"Unfinished changes: {dict(Counter(settled.read_text().splitlines()))}."
    )


def crash(home, change, owner, name):
    """Die after the first call of that method."""

    def work(_):
        real = getattr(owner, name)
        setattr(owner, name, lambda *args: (real(*args), die()))
        Store.open(home).write(change)

    Child(work).wait()


@pytest.mark.parametrize(
    ("step", "kinds"), [((History, "begin"), []), ((Folder, "swap"), ["append"])]
)
def test_recovery_keeps_what_another_program_wrote_after_the_crash(home, put, step, kinds):
    path = put("a", "- one\n")
    crash(home, Append("a", "- two"), *step)
    path.write_text(theirs := path.read_text() + "- theirs\n")
    with Store.open(home) as store:
        assert [record.kind for record in store.history.records()] == kinds
    assert path.read_text() == theirs


def test_recovery_waits_for_a_location_that_is_offline(home, tmp_path):
    (folder := tmp_path / "notes").mkdir()
    (folder / "a.md").write_text("one\n")
    with Store.open(home) as store:
        store.settings.attach(str(folder), "notes")
    crash(home, Rename("notes:a", "b"), Folder, "swap")
    away = folder.rename(tmp_path / "unplugged")
    with Store.open(home) as store:
        assert store.write(Append("profile", "- one")).status == "stored"
        away.rename(folder)
        assert store.write(Append("profile", "- two")).status == "stored"
        assert [record.kind for record in store.history.records()] == ["append", "append"]
    assert [(it.name, it.read_text()) for it in folder.iterdir()] == [("a.md", "one\n")]
