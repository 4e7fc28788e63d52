import json

import numpy as np
import pytest

from memtui.store.changes.kinds import Create
from memtui.store.meaning.pairs import _close
from memtui.store.meaning.vectors import signs_of

SAID = "Developers must run the database migrations before every deployment"
REWORDED = "Engineers have to apply DB migrations prior to each deploy"
SHORTER = "Run the database migrations ahead of each deployment"
RELATED = "Database backups are kept for thirty days"


def decide(agent, text, **labels):
    return agent.write(Create(text=text, **({"type": "Decision"} | labels)))


def guesses(store):
    return [it for it in store.cleanup.findings() if it.is_guess]


def test_words_alone_miss_the_rewording(agent, put):
    put("topics/said", f"- {SAID}\n")
    assert decide(agent, REWORDED).status == "stored"


def test_the_gate_holds_a_rewording_and_stores_another_fact(store, agent, meaning, put):
    put("topics/said", f"- Lunch is at noon\n- [stated] {SAID}\n")
    outcome = decide(agent, REWORDED)
    assert outcome.status == "queued"
    assert "topics/said" in outcome.reasons[0]
    assert store.inbox.review(outcome.id).similar.text == f"- [stated] {SAID}"
    assert decide(agent, RELATED).status == "stored"


def test_the_gate_knows_a_waiting_or_rejected_text_in_other_words(store, agent, meaning):
    first = decide(agent, SAID, type="Context")
    trial = agent.write(Create(text=REWORDED, type="Decision"), dry_run=True)
    assert trial.reasons == ["something like it was already waiting"]
    store.inbox.reject([first.id], "not here")
    assert "not here" in decide(agent, REWORDED).reasons[0]


def test_cleanup_offers_either_wording_and_undo_is_exact(store, meaning, put):
    first = put("topics/said", f"- Lunch is served at noon\n- {SAID}\n")
    second = put("topics/again", f"- {SHORTER}\n- {RELATED}\n")
    before = first.read_bytes(), second.read_bytes()
    (finding,) = guesses(store)
    assert (finding.kind, len(finding.fixes)) == ("duplicate", 2)
    assert store.cleanup.fix([(finding, 0)]).status == "stored"
    assert (first.read_bytes(), second.read_text()) == (before[0], f"- {RELATED}\n")
    store.undo()
    assert (first.read_bytes(), second.read_bytes()) == before


@pytest.mark.parametrize(
    "other",
    [
        "Developers must never run the database migrations before a deployment",
        "Developers must run the database migrations after every deployment",
        "Developers must run the database tests before every deployment",
    ],
)
def test_cleanup_does_not_take_a_different_statement_for_a_rewording(store, meaning, put, other):
    put("topics/said", f"- {SAID}\n")
    put("topics/again", f"- {other}\n")
    assert guesses(store) == []


def test_a_bulk_fix_leaves_rewordings_alone(store, meaning, put, memtui):
    paths = put("topics/said", f"- {SAID}\n"), put("topics/again", f"- {SHORTER}\n")
    done = memtui("cleanup", "--kind", "duplicate", "--fix", "--yes", "--json")
    assert "1 likely rewording" in done.stderr
    assert all(path.exists() for path in paths)
    (finding,) = guesses(store)
    assert (
        json.loads(memtui("cleanup", finding.key, "--fix", "--json").stdout)["status"] == "stored"
    )
    assert [path.exists() for path in paths] == [True, False]


def test_close_pairs_are_found_among_many():
    random = np.random.default_rng(1)
    vectors = random.standard_normal((5000, 384), np.float32)
    # A cosine of about 0.85.
    twins = vectors[:200] + 0.6 * random.standard_normal((200, 384), np.float32)
    found = set(_close(signs_of(np.concatenate([vectors, twins]))))
    planted = {(at, 5000 + at) for at in range(200)}
    assert found <= planted
    assert len(found) >= 195
