"""An agent that never stops writing meets a limit, and from then on costs no more disk."""

import random
import time
from collections import Counter

import pytest
from faults.rig import STRESS, sized

from memtui.store import Store
from memtui.store.changes import naming
from memtui.store.changes.kinds import Append, Create

LIMIT = sized(30, 5000)


def fresh(number):
    choose = random.Random(number).choices
    return " ".join("".join(choose("bcdfghklmnprstaeiou", k=7)) for _ in range(8))


FLOODS = {
    "proposals": (lambda n: Create(f"Build {n} was slow"), {"queued": LIMIT}, "blocked"),
    "trusted notes": (
        lambda n: Create(fresh(n), category="bug-fix"),
        {"stored": LIMIT, "queued": LIMIT},
        "blocked",
    ),
    "one proposal": (lambda n: Create("Likes tea"), {"queued": 1}, "duplicate"),
}


@pytest.mark.parametrize("flood", FLOODS)
def test_a_flood(home, configure, report, flood):
    change, taken, refusal = FLOODS[flood]
    writes = sized(150, 100_000 if flood == "proposals" else 20_000)
    if not STRESS:
        configure(f"[gate]\nmax_waiting = {LIMIT}\nmax_stored_daily = {LIMIT}\n")
    statuses, sizes = Counter(), []
    for numbers in (range(writes // 2), range(writes // 2, writes)):
        began = time.process_time()
        with Store.open(home, agent="pi") as agent:
            for number in numbers:
                outcome = agent.write(change(number))
                statuses[outcome.status] += 1
        sizes.append(sum(it.stat().st_size for it in home.rglob("*") if it.is_file()))
    each = (time.process_time() - began) / len(numbers) * 1000
    report(f"flood, {flood}: {dict(statuses)}, {sizes[1] / 1e6:.1f} MB, {each:.1f} ms a refusal")
    assert statuses == {**taken, refusal: writes - sum(taken.values())}
    assert ("queue is full" if refusal == "blocked" else "already waiting") in outcome.reasons[0]
    assert sizes[1] <= sizes[0] + 8192


def test_the_daily_limit_counts_only_agents_and_lifts_after_a_day(home, store, configure):
    configure("[gate]\nmax_stored_daily = 2\n")
    now = [time.time()]
    with Store.open(home, agent="pi", clock=lambda: now[0]) as agent:
        outcomes = []
        for number in range(3):
            store.write(Create(fresh(-1 - number) + " mine"))
            outcomes.append(agent.write(Append("daily/today", fresh(10 + number))))
        assert [it.status for it in outcomes] == ["stored", "stored", "queued"]
        assert outcomes[2].reasons == ["agents have reached the limit of 2 writes in a day"]
        now[0] += 86401
        assert agent.write(Append("daily/today", fresh(20))).status == "stored"


def test_a_full_queue_keeps_its_names_and_lets_trusted_notes_pass(agent, configure):
    configure("[gate]\nmax_waiting = 1\n")
    assert agent.write(Create("Likes tea", "note")).ref == "topics/note"
    outcome = agent.write(Create(fresh(0), "note", category="bug-fix"))
    assert (outcome.status, outcome.ref) == ("stored", "topics/note-2")


def test_a_much_used_name_is_numbered_without_trying_each(store, put, monkeypatch):
    for name in ["note", *(f"note-{number}" for number in range(2, 300))]:
        put(f"topics/{name}", "x")
    tries, holder = [], naming.name_holder
    monkeypatch.setattr(naming, "name_holder", lambda *it: tries.append(it) or holder(*it))
    assert store.write(Create("More", "note")).ref == "topics/note-300"
    assert len(tries) < 30
