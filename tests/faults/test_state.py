"""Damaged state is set aside and reported, and a home of format 1 keeps opening whole."""

import json
import random
import shutil
import sqlite3
from collections import Counter
from contextlib import closing, suppress
from pathlib import Path

import pytest
from faults.format_1 import FORGOTTEN, facts_of, files_of, opened
from faults.rig import sized

from memtui.store.changes.kinds import Append, Create
from memtui.store.errors import FAILURES


@pytest.fixture
def facts(home):
    """Makes the home the one that 0.1.0 left."""
    shutil.unpack_archive(Path(__file__).with_name("format-1.zip"), home.parent)
    return json.loads((home.parent / "facts.json").read_text())


@pytest.fixture
def state(home, facts):
    return home / "state" / "state.db"


def execute(path, sql):
    with closing(sqlite3.connect(path)) as connection, connection:
        assert connection.execute(sql).rowcount


def test_a_home_of_format_1_opens_whole(home, facts):
    assert all(facts.values())
    assert facts_of(home) == facts
    with opened(home) as store:
        store.check()
        assert store.health().problems == []


def test_status_leaves_a_sound_state_alone(home, facts, memtui):
    assert memtui("status").stdout.startswith("healthy")
    assert len(json.loads(memtui("history", "--json").stdout)) == len(facts["history"])


def test_state_that_is_no_database_is_set_aside(home, state):
    state.write_bytes(damaged := b"not a database" * 100)
    with opened(home) as store:
        assert store.find("passkey").refs == ["topics/sign-in"]
        assert store.write(Create("A fact")).status == "stored"
    (aside,) = home.glob("state/damaged-*")
    assert (aside / "state.db").read_bytes() == damaged
    with opened(home) as later:
        assert str(aside) in later.health().problems[0]
        shutil.rmtree(aside)
        assert later.health().problems == []


def test_a_damaged_text_is_never_restored_and_the_queue_is_kept(home, state, facts):
    execute(state, "UPDATE blobs SET data = CAST(replace(data, 'single', 'sinble') AS BLOB)")
    before = files_of(home)
    with opened(home) as store, opened(home, "pi") as agent:
        assert agent.write(Create(FORGOTTEN)).status == "duplicate"
        with pytest.raises(FAILURES, match="set aside"):
            store.restore("topics/queue")
        assert files_of(home) == before
        assert [it.id for it in store.inbox.waiting()] == [it[0] for it in facts["proposals"]]
        # A program that was running goes on with the new state.
        assert agent.write(Create(FORGOTTEN)).status == "duplicate"
        assert agent.write(Create("Zebras are striped")).id == store.inbox.waiting()[-1].id


@pytest.mark.parametrize(
    "damage",
    [
        "UPDATE blobs SET data = CAST(replace(data, 'single', 'sinble') AS BLOB)",
        "UPDATE changes SET time = 'x' WHERE id = 1",
        "UPDATE proposals SET reasons = '[' WHERE id = 4",
        "UPDATE proposals SET change = replace(change, 'text', 'texu') WHERE id = 4",
    ],
)
def test_status_finds_damage_that_nothing_has_met_yet(home, state, damage):
    execute(state, damage)
    with opened(home) as store:
        store.check()
        assert "damaged-" in store.health().problems[0]
        assert len([store.inbox.review(it.id) for it in store.inbox.waiting()]) >= 6


def use(store):
    """Each may fail with a message, but none with a traceback."""
    inbox, history, outside = store.inbox, store.history, store.outside
    for read in (
        lambda: [(it.summary, history.steps(it.id), it.time + 1) for it in history.records()],
        lambda: [(inbox.review(it.id).headline, it.reasons) for it in inbox.waiting()],
        lambda: [outside.review(it).parts for it in outside.waiting()],
        history.trash,
        lambda: str(store.health()),
    ):
        with suppress(*FAILURES):
            read()


def test_no_damage_to_the_state_harms_a_memory_or_stops_writes(home, state, facts, report):
    chance, tally, sound = random.Random(1), Counter(), state.read_bytes()
    saved, before = shutil.copytree(home, home.with_name("saved")), files_of(home)
    in_use = [at for at, byte in enumerate(sound) if byte]
    for _ in range(trials := sized(8, 600)):
        shutil.rmtree(home), shutil.copytree(saved, home)
        size = chance.choice([1, 1, 512, 4096])
        at = chance.choice(in_use) // size * size
        rest = sound[at + size :] * (chance.random() > 0.05)
        state.write_bytes(sound[:at] + chance.choice([bytes, chance.randbytes])(size) + rest)
        with opened(home) as store:
            assert sorted(store.find("").refs) == facts["memories"]
            use(store)
            assert files_of(home) == before
            with suppress(*FAILURES):
                store.restore("topics/queue")
            restored = files_of(home).get("memories/topics/queue.md")
            assert restored in (None, facts["restored"]["memories/topics/queue.md"])
            store.check()
            problems = store.health().problems
            if any("Upgrade memtui" in it for it in problems):  # the damage hit the format's number
                tally["taken for a newer format"] += 1
                continue
            assert len(problems) == len(list(home.glob("state/damaged-*"))), (at, size, problems)
            tally["set aside" if problems else "not noticed"] += 1
            assert store.write(Append("logs", "- More")).status == "stored"
            assert store.undo().status == "stored"
            assert files_of(home).items() >= before.items()
    assert tally["set aside"]
    report(f"state: {trials} damages: {dict(tally)}")


def test_a_newer_format_is_refused_untouched_even_after_a_crash(home, state):
    """Other tables must not pass for damage, and what it has noted is not for us to settle."""
    execute(state, "ALTER TABLE blobs RENAME TO texts")
    execute(state, "PRAGMA user_version = 2")
    for name in ("suspect", "writing", "erasing.json"):
        (home / "state" / name).write_text("[{}]")
    before = state.read_bytes(), files_of(home)
    with opened(home) as store:
        store.check()
        assert "Upgrade memtui" in store.health().problems[0]
        assert store.find("passkey").refs == ["topics/sign-in"]
        assert "sample shop" in store.recall.at_start().text
        for write in (lambda: store.write(Create("A")), store.undo, lambda: store.purge("logs")):
            with pytest.raises(FAILURES, match="has format 2"):
                write()
    assert (state.read_bytes(), files_of(home)) == before
    assert (home / "state" / "erasing.json").exists()
    assert not list(home.glob("state/damaged-*"))
