"""To an agent, a location that is not shared does not exist."""

import pytest

from memtui.store.changes.kinds import Append, Create, Forget, Link, Merge, Rename, Replace

FACT = "The merger closes in spring"


@pytest.fixture(autouse=True)
def vault(attach, put):
    put("open", "- Nothing special\n")
    return attach("vault", {"deal": f"- {FACT}\n- Lawyers agree\n"})


@pytest.mark.parametrize(
    "change",
    [
        Append("vault:deal", "x"),
        Append("deal", "x"),
        Replace("vault:deal", "x", "0" * 64),
        Forget("vault:deal"),
        Link("open", "PART_OF", "vault:deal"),
        Merge("open", ["vault:deal"]),
        Rename("open", "vault:deal"),
        Create(FACT, "vault:deal", category="bug-fix"),
        Create(f"{FACT} next year", category="bug-fix"),
    ],
)
def test_an_answer_is_the_same_as_if_it_were_not_attached(store, agent, change):
    hidden = agent.write(change, dry_run=True)
    store.settings.detach("vault")
    assert agent.write(change, dry_run=True) == hidden


@pytest.mark.parametrize("text", [FACT, f"{FACT} next year"])
def test_text_forgotten_there_is_not_recognised(store, agent, text):
    store.write(Forget("vault:deal", 1))
    outcome = agent.write(Create(text, category="bug-fix"))
    assert (outcome.status, outcome.reasons) == ("stored", [])


def test_an_agents_own_proposal_shows_none_of_its_links(store, agent):
    store.write(Link("vault:deal", "PART_OF", "open"))
    agent.write(Rename("open", "public"))
    (review,) = agent.inbox.show(agent.inbox.waiting())
    assert [step.ref for step in review.plan.steps] == ["public", "open"]


def test_once_shared_it_is_read_and_every_write_to_it_waits(store, agent):
    store.settings.set("locations.vault.share", "true")
    assert agent.write(Create(FACT)).reasons == ["This is already stored in vault:deal."]
    outcome = agent.write(Append("vault:deal", "- Retry uploads", category="bug-fix"))
    assert outcome.reasons == ["it changes vault, which is outside the home"]
