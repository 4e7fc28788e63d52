"""After a purge, no file in the home holds the text."""

from dataclasses import replace

import pytest

from memtui.store import Store
from memtui.store.changes.kinds import (
    Append,
    Correct,
    Create,
    Forget,
    Link,
    Merge,
    Patch,
    Rename,
)

WORD = "quokkaberry"
FACT = f"- The launch is called {WORD}"


def edited_away(store, agent):
    store.write(Patch("plan", WORD, "something else"))


def forgotten(store, agent):
    store.write(Forget("plan"))


def entry_forgotten(store, agent):
    store.write(Forget("plan", 1))


def undone(store, agent):
    store.undo()


def renamed(store, agent):
    agent.write(Append("plan", "- Bring snacks"))
    store.write(Rename("plan", "areas/scheme"))
    store.write(Create("Unrelated", "plan"))
    return "scheme"


def renamed_and_back(store, agent):
    store.write(Rename("plan", "scheme"))
    store.undo()


def merged_twice(store, agent):
    store.write(Create("Middle", "middle"), Create("Last", "last"))
    store.write(Merge("middle", ["plan"]))
    store.write(Merge("last", ["middle"]))
    return "last"


def proposed_to(store, agent):
    agent.write(Append("plan", f"- Tell nobody about {WORD} yet"))
    agent.write(Patch("plan", "launch", "release"))
    agent.write(Correct("plan", f"{WORD} was cancelled"))


def rejected(store, agent):
    number = agent.write(Append("plan", f"- Print {WORD} shirts")).id
    store.inbox.reject([number], f"{WORD} is not public")


def folded_into(store, agent):
    first = agent.write(Create(f"We order large blue cotton shirts for {WORD}")).id
    agent.write(Create(f"Order large blue shirts for {WORD}"))
    assert store.inbox.fold(first, "plan").status == "stored"


def approved_in_bulk(store, agent):
    changes = [Append("plan", f"- Print {WORD} shirts"), Append("bystander", "- Water plants")]
    store.inbox.approve([agent.write(change).id for change in changes])


def drafted(store, agent):
    draft = store.editing.begin("plan")
    store.editing.drafts.keep(replace(draft, text=f"{draft.text}more\n"))
    store.write(Rename("plan", "scheme"))
    return "scheme"


@pytest.mark.parametrize(
    "story",
    [
        *(edited_away, forgotten, entry_forgotten, undone, renamed, renamed_and_back),
        *(merged_twice, proposed_to, rejected, folded_into, approved_in_bulk, drafted),
    ],
)
def test_a_purge_leaves_no_trace(store, agent, traces, story):
    store.write(Create("- Stay as you are", "bystander"))
    store.write(Create(FACT, "plan"))
    assert [hit.ref for hit in agent.search(WORD)] == ["topics/plan"]
    outcome = store.purge(story(store, agent) or "plan")
    assert (outcome.status, outcome.reasons) == ("purged", [])
    assert traces(WORD[:-1]) == []  # the index holds the stem
    assert agent.search(WORD) == []
    assert store.history.records("topics/bystander")[-1].kind == "create"


def test_a_proposal_that_was_edited_before_approval_is_purged(store, agent, traces):
    number = agent.write(Create(f"The launch is called {WORD}")).id
    store.inbox.approve_edited(number, "---\nname: plan\n---\nThe launch has a name\n", None)
    store.purge("plan")
    assert traces(WORD) == []


def test_a_rejected_proposal_can_be_purged_by_its_ref(store, agent, traces):
    outcome = agent.write(Create(WORD))
    store.inbox.reject([outcome.id])
    assert store.purge(outcome.ref).status == "purged"
    assert traces(WORD) == []


def test_a_purged_name_leaves_the_links_kept_aside_and_the_history(store, attach, traces):
    attach("notes", {"idea": "An idea\n"})
    store.write(Create("Some text", WORD))
    store.write(Link("notes:idea", "PART_OF", WORD))
    store.purge(WORD)
    assert traces(WORD) == []


def test_a_purge_cannot_be_undone_or_restored(store, home, files):
    store.write(Create(FACT, "plan"))
    store.purge("plan")
    with Store.open(home) as reopened:
        assert reopened.undo().status == reopened.restore("topics/plan").status == "blocked"
    assert files() == {}


def test_purging_an_old_name_does_not_pretend_to_have_worked(store):
    store.write(Create(FACT, "plan"))
    store.write(Rename("plan", "scheme"))
    assert store.purge("topics/plan").reasons == ["topics/plan was renamed to topics/scheme."]


def test_a_merge_that_only_changed_its_links_is_not_purged_with_it(store):
    store.write(Create("Keep", "keep"), Create(FACT, "gone"), Create("See [[gone]]", "pointer"))
    store.write(Merge("keep", ["gone"]))
    store.purge("pointer")
    assert [record.ref for record in store.history.trash()] == ["topics/gone"]


def test_a_purge_says_what_it_cannot_reach(store, home):
    (home / ".git").mkdir()
    store.write(Create(FACT, "plan"), Create(FACT, "copy"), Create("See [[plan]]", "pointer"))
    assert store.purge("plan").reasons == [
        "Some of its text is also in topics/copy.",
        f"The git history in {home} is out of memtui's reach.",
        "Its name may still stand in links from topics/pointer.",
    ]


@pytest.mark.parametrize(
    ("name", "link"), [("plan", "plan.md"), ("plan", "./plan.md"), ("my plan", "my%20plan.md")]
)
def test_old_index_lines_go_however_they_spell_the_link(store, tmp_path, traces, name, link):
    folder = tmp_path / "theirs"
    folder.mkdir()
    (folder / f"{name}.md").write_text("Some text\n")
    (folder / "MEMORY.md").write_text(f"- [The plan]({link}) — about {WORD}\n")
    store.settings.attach(str(folder), "cc", "claude")
    store.refresh()
    assert store.purge(f"cc:{name}").status == "purged"
    assert traces(WORD) == []
