"""Kills, races, and random work on three machines."""

import itertools
import os
import random
import re
import shutil
import signal
from concurrent.futures import ThreadPoolExecutor

import pytest

from memtui.store import Store
from memtui.store.changes.kinds import Append, Forget, Patch, Replace
from memtui.store.gate.queue import Queue
from memtui.store.history import History
from memtui.store.locations.folder import Folder
from memtui.store.sync.git import GitFailed
from memtui.store.sync.ledger import Ledger
from memtui.store.sync.repository import Repository

STEPS = {
    Repository: ("fetch", "commit", "push"),
    Ledger: ("save",),
    Queue: ("add",),
    History: ("begin", "finish"),
    Folder: ("swap",),
}


def sync_and_die(root, step):
    """Sync in a child that is killed after that many steps. False if it had fewer."""
    if child := os.fork():
        code = os.waitstatus_to_exitcode(os.waitpid(child, 0)[1])
        assert code in (0, -signal.SIGKILL)
        return bool(code)
    steps = itertools.count(1)

    def dying_after(real):
        def call(*args, **options):
            result = real(*args, **options)
            if next(steps) == step:
                os.kill(os.getpid(), signal.SIGKILL)
            return result

        return call

    try:
        for owner, names in STEPS.items():
            for name in names:
                setattr(owner, name, dying_after(getattr(owner, name)))
        os._exit(len(Store.open(root).sync.run().problems))
    finally:
        os._exit(99)


def test_a_sync_killed_at_any_step_is_safe_to_repeat(a, b, share, machine, tmp_path, converge):
    share({"log": "- first\n", "gone": "- old\n", "port": "- 1\n"})
    a.write(Append("log", "- a1"), Forget("gone"), Patch("port", "1", "2")), a.sync()
    b.write(Append("log", "- b1"), Patch("port", "1", "3"))
    a.store.close(), b.store.close()
    places = ("a", "b", "remote.git")
    for name in places:
        shutil.copytree(tmp_path / name, tmp_path / "saved" / name)
    for step in itertools.count(1):
        for name in places:
            shutil.rmtree(tmp_path / name)
            shutil.copytree(tmp_path / "saved" / name, tmp_path / name)
        killed = sync_and_die(b.root, step)
        # Both go on writing, and rewrite what the killed sync may or may not have carried.
        a, b = machine("a"), machine("b")
        b.write(Patch("log", "b1", "b2"))
        a.write(Append("log", "- a2")), a.sync()
        assert b.sync().conflicts == ["port"], step
        b.decide("reject")
        files = converge(b, a)
        assert sorted(files.pop("log.md").split()[1::2]) == [b"a1", b"a2", b"b2", b"first"], step
        assert files == {"port.md": b"- 3\n"}, step
        a.store.close(), b.store.close()
        if not killed:
            break
    assert step > 10


def test_locks_left_by_a_killed_git_are_cleared(a, b, share, converge):
    share({"m": "- one\n"})
    for name in ("config", "refs/sync/fetched", "refs/sync/made"):
        (a.root / "state/sync/repository.git" / f"{name}.lock").touch()
    a.write(Append("m", "- a")), b.write(Append("m", "- b"))
    converge(b, a)


@pytest.mark.parametrize("trouble", ["race", "lost answer"])
def test_a_push_that_fails_is_looked_into(a, b, share, converge, monkeypatch, trouble):
    share({"log": "- first\n"})
    a.write(Append("log", "- a")), b.write(Append("log", "- b"))
    push = Repository.push

    def troubled(*args):
        monkeypatch.setattr(Repository, "push", push)
        with Store.open(b.root) as other:  # the write lock is free meanwhile
            assert other.write(Append("profile", "- meanwhile")).status == "stored"
        if trouble == "lost answer":
            push(*args), a.sync()
            raise GitFailed("The connection was closed.")
        a.sync(), push(*args)

    monkeypatch.setattr(Repository, "push", troubled)
    assert "log" in b.sync().sent
    assert sorted(converge(b, a)["log.md"].split()[1::2]) == [b"a", b"b", b"first"]


def test_a_write_between_the_merge_and_its_commit_is_kept(a, b, share, monkeypatch):
    share({"log": "- first\n"})
    a.write(Append("log", "- a")), a.sync()
    begin = History.begin

    def after_a_write(*args):
        monkeypatch.setattr(History, "begin", begin)
        b.put("log", "- first\n- meanwhile\n")
        return begin(*args)

    monkeypatch.setattr(History, "begin", after_a_write)
    b.sync()
    assert b.text("log") == "- first\n- a\n- meanwhile\n"


def test_syncs_at_once_on_two_machines(a, b, share, converge, memtui):
    share({"log": "- first\n"})
    a.write(Append("log", "- a")), b.write(Append("log", "- b"))
    with ThreadPoolExecutor(4) as pool:
        done = list(pool.map(lambda it: memtui("sync", "--home", it.root), [a, b, a, b]))
    assert [it.stderr for it in done] == [""] * 4
    assert sorted(converge(a, b)["log.md"].split()[1::2]) == [b"a", b"b", b"first"]


@pytest.mark.parametrize("seed", range(2))
def test_random_work_converges_and_loses_nothing(a, b, machine, converge, seed):
    chance, machines = random.Random(seed), [a, b, machine("c")]
    # Facts that someone rewrote, forgot, or decided against, and the rest.
    written, given_up = set(), set()

    def facts(data):
        return re.findall(r"fact\d+", (data or b"").decode())

    def decide(it):
        for review in it.conflicts():
            if main := review.plan.main:
                given_up.update({*facts(main.before)} ^ {*facts(main.after)})
            assert not chance.choice([it.store.inbox.approve, it.store.inbox.reject])(
                [review.proposal.id]
            )[0].failed

    for number in range(60):
        it, fact = chance.choice(machines), f"fact{number:02}"
        ref = chance.choice(["one", "topics/two", "daily/2026-05-01"])
        held = facts(it.files().get(f"{ref}.md"))
        action = chance.choices(["sync", "decide", "add", "edit", "forget"], [7, 2, 6, 4, 1])[0]
        if action == "sync":
            it.sync()
        elif action == "decide":
            decide(it)
        elif action == "add" or not held:
            it.write(Append(ref, f"- {fact}") if held else Replace(ref, f"- {fact}\n", "absent"))
            written.add(fact)
        elif action == "edit":
            it.write(Patch(ref, old := chance.choice(held), fact))
            written.add(fact), given_up.add(old)
        else:
            it.write(Forget(ref)), given_up.update(held)
    for it in machines:
        it.sync(), decide(it), it.sync()
    kept = [fact for data in converge(*machines).values() for fact in facts(data)]
    assert len(kept) == len(set(kept)) and written - given_up <= set(kept)
    assert all(re.fullmatch(rb"(- fact\d+\n)+", data) for data in a.files().values())
