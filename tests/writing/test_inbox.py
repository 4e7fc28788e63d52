"""Deciding on proposals, also after their target has moved."""

import pytest

from memtui.store import Refused
from memtui.store.changes.kinds import (
    Append,
    Create,
    Forget,
    Link,
    Merge,
    Patch,
    Rename,
    Replace,
)

REWORDINGS = [
    "The user prefers pnpm over npm for installing packages",
    "User prefers pnpm rather than npm for package installs",
    "Always install packages with pnpm instead of npm",
    "For installing packages, use pnpm over npm",
    "Prefers pnpm to npm when installing packages",
]
LINES = "- one\n- two\n- three\n"


def approve(store, number):
    (outcome,) = store.inbox.approve([number])
    return outcome


def test_a_patch_is_applied_as_previewed_and_once(store, agent, put):
    path = put("a", "A. B. C.")
    number = agent.write(Patch("a", "B", "X")).id
    assert store.inbox.review(number).plan.main.new_text == "A. X. C."
    assert approve(store, number).version == store.read("a").version
    assert approve(store, number).reasons == [f"Proposal {number} was already approved."]
    assert path.read_text() == "A. X. C."
    assert [(it.author, it.actor) for it in store.history.records()] == [("pi", "you")]


def test_five_rewordings_are_one_group_and_are_rejected_together(store, agent):
    outcomes = [agent.write(Create(text)) for text in REWORDINGS]
    assert all("already waiting" in outcome.reasons[-1] for outcome in outcomes[1:])
    (group,) = store.inbox.waiting()
    assert (group.times_proposed, store.health().waiting) == (5, 1)
    store.inbox.reject([group.id], "not true")
    assert store.inbox.waiting() == []
    assert all("not true" in agent.write(Create(text)).reasons[0] for text in REWORDINGS)


def test_approving_a_group_leaves_a_rewording_that_says_more(store, agent):
    texts = ["Deploy staging on Fridays", "Always deploy staging on Fridays"]
    for text in [*texts, "Deploy staging on Fridays after lunch"]:
        agent.write(Create(text))
    approve(store, 1)
    assert [proposal.id for proposal in store.inbox.waiting()] == [3]


@pytest.mark.parametrize(
    "texts",
    [
        ("Use tabs in Go", "Never use tabs in Go"),
        ("The staging port is 8080", "The staging port is 8443"),
        ("Run migrations before the deploy", "Run migrations after the deploy"),
        ("Turn the build cache on", "Turn the build cache off"),
    ],
)
def test_opposites_are_never_treated_as_the_same(store, agent, texts):
    numbers = [agent.write(Create(text)).id for text in texts]
    assert [proposal.id for proposal in store.inbox.waiting()] == numbers
    approve(store, numbers[0])
    assert store.inbox.review(numbers[1]).similar.contradicts


@pytest.mark.parametrize(
    "change", [Patch("a", "one", "1"), Replace("a", LINES.replace("one", "1"))]
)
def test_a_change_that_still_applies_is_shown_anew(store, agent, put, change):
    path = put("a", LINES)
    number = agent.write(change).id
    store.write(Append("a", "- four"))
    assert approve(store, number).status == "conflict"
    review = store.inbox.review(number)
    assert review.moved
    assert store.inbox.approve([number], {number: review.shown})[0].status == "stored"
    assert path.read_text() == "- 1\n- two\n- three\n- four\n"


@pytest.mark.parametrize("change", [Patch("a", "one", "1"), Replace("a", "- 1\n"), Forget("a", 1)])
def test_a_change_that_no_longer_applies_is_a_conflict(store, agent, put, change):
    put("a", LINES)
    number = agent.write(change).id
    path = put("a", changed := LINES.replace("one", "uno"))
    assert store.inbox.show(store.inbox.waiting())[0].conflict
    assert (approve(store, number).status, path.read_text()) == ("conflict", changed)


def test_an_entry_is_forgotten_by_its_text_when_the_numbers_have_shifted(store, agent, put):
    path = put("a", LINES)
    number = agent.write(Forget("a", 2)).id
    store.write(Forget("a", 1))
    store.inbox.show(store.inbox.waiting())
    approve(store, number)
    assert path.read_text() == "- three\n"


def test_an_append_and_a_link_follow_a_rename(store, agent, put):
    put("a", LINES), put("other", "x\n")
    numbers = [agent.write(it).id for it in (Append("a", "- four"), Link("other", "PART_OF", "a"))]
    store.write(Rename("a", "b"))
    appended, linked = store.inbox.approve(numbers)
    assert (appended.status, appended.ref, linked.status) == ("stored", "b", "stored")
    assert appended.reasons == ["a was renamed to b after this was proposed."]
    assert store.read("b").text == LINES + "- four\n"
    assert [link.target for link in store.read("other").links] == ["b"]


@pytest.mark.parametrize(
    "change",
    [
        Append("profile", "- four"),
        Replace("profile", "- new\n"),
        Link("other", "PART_OF", "profile"),
        Merge("other", ["profile"]),
    ],
)
def test_an_older_proposal_does_not_revive_a_forgotten_memory(store, agent, put, files, change):
    put("profile", LINES), put("other", "x\n")
    number = agent.write(change).id
    store.write(Forget("profile"))
    assert "forgotten" in approve(store, number).reasons[0]
    assert files() == {"other.md": b"x\n"}
    store.restore("profile")
    assert approve(store, number).status == "stored"


def test_an_older_rewrite_does_not_revive_a_forgotten_entry(store, agent, put):
    path = put("a", LINES)
    number = agent.write(Replace("a", LINES + "- four\n")).id
    store.write(Forget("a", 1))
    store.inbox.show(store.inbox.waiting())
    approve(store, number)
    assert path.read_text() == "- two\n- three\n- four\n"


@pytest.mark.parametrize("second", [Replace("a", LINES.replace("one", "1")), Forget("a")])
def test_one_approval_in_a_batch_never_wipes_out_another(store, agent, put, second):
    path = put("a", LINES)
    numbers = [agent.write(change).id for change in (Append("a", "- four"), second)]
    assert [it.status for it in store.inbox.approve(numbers)] == ["stored", "conflict"]
    assert path.read_text() == LINES + "- four\n"


def test_two_proposals_with_one_name_both_land(store, agent):
    queued = [agent.write(Create(text, "Big plan")) for text in ("Likes tea", "Works late")]
    approved = store.inbox.approve([it.id for it in reversed(queued)])
    assert [it.ref for it in approved] == ["topics/big-plan-2", "topics/big-plan"]
    assert store.read("topics/big-plan").body.strip() == "Likes tea"


def test_confirm_all_forbids_bulk_approval(store, agent):
    store.settings.set("gate.mode", "confirm-all")
    numbers = [agent.write(Create(text)).id for text in ("Likes tea", "Works late")]
    assert [it.status for it in store.inbox.approve(numbers)] == ["blocked", "blocked"]
    with pytest.raises(Refused, match="confirm-all"):
        store.inbox.split_for_bulk(store.inbox.waiting())
    assert approve(store, numbers[0]).status == "stored"


@pytest.mark.parametrize("decide", ["approve", "reject"])
def test_undoing_a_decision_puts_the_proposals_back(store, agent, files, decide):
    numbers = [agent.write(Create(text)).id for text in ("Likes tea", "Works late")]
    getattr(store.inbox, decide)(numbers)
    decided, undo = files(), store.undo().change
    assert ([it.id for it in store.inbox.waiting()], files()) == (numbers, {})
    assert "waiting" in agent.write(Create("Likes tea")).reasons[0]
    store.undo(undo)
    assert (store.inbox.waiting(), files()) == ([], decided)


def test_an_edited_proposal_is_stored_in_the_persons_words(store, agent, put):
    path = put("a", LINES)
    number = agent.write(Append("a", "- fuor")).id
    assert store.inbox.approve_edited(number, "x", "0" * 64).status == "conflict"
    store.inbox.approve_edited(number, LINES + "- four\n", store.read("a").version)
    assert (path.read_text(), store.inbox.waiting()) == (LINES + "- four\n", [])


def test_folding_adds_the_text_to_the_similar_memory(store, agent, put, files):
    put("a", "- Deploy staging on Fridays\n")
    number = agent.write(Create("- Deploy staging on Fridays after lunch")).id
    store.inbox.fold(number, store.inbox.review(number).similar.ref)
    wanted = b"- Deploy staging on Fridays\n- Deploy staging on Fridays after lunch\n"
    assert (files(), store.inbox.waiting()) == ({"a.md": wanted}, [])
