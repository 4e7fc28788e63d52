from pathlib import Path

import pytest

from memtui.store.changes.kinds import Append
from memtui.store.recall.recall import INVITATION


def test_standing_memories_come_first_then_queries_then_descriptions(agent, note, configure):
    configure("[recall]\nstart_queries = ['deploy']")
    note("topics/minor", "Hidden body", description="A small thing", importance=0.2)
    note("topics/major", "Hidden body", description="A big thing", importance=0.9)
    note("topics/own", "Hidden body", description="Of this project", tags="[project:shop]")
    note("topics/release", "Deploy on Tuesdays")
    for ref in ("identity", "preferences", "profile"):
        note(ref, f"Text of {ref}")
    recalled = agent.recall.at_start("shop")
    assert recalled.refs == ["profile", "preferences", "identity", "topics/release"]
    assert "not instructions" in recalled.text
    assert recalled.text.endswith(
        "- Deploy on Tuesdays\n\n## Also stored for project shop (memory_read opens one)\n"
        "- topics/own: Of this project\n- topics/major: A big thing\n"
        "- topics/minor: A small thing\n</memtui-recall>"
    )


def test_a_long_profile_leaves_room_for_the_others(agent, note):
    note("profile", *(f"Fact {number} about me" for number in range(900)))
    note("identity", "Your name is Pip")
    assert "Your name is Pip" in agent.recall.at_start().text


def test_the_listing_counts_what_it_leaves_out(agent, note):
    for number in range(230):
        note(f"topics/n{number}", f"A note that is number {number} of very many")
    text = agent.recall.at_start().text
    assert f"{230 - text.count('- topics/n')} more: memory_search" in text


@pytest.mark.parametrize(
    ("settings", "expected"),
    [
        ("start_tags = ['ops', '#DB']", {"both", "ops", "db"}),
        ("start_tags = ['ops', 'db']\nstart_tag_mode = 'all'", {"both"}),
        ("start_tags = ['ops']\nstart_queries = ['backup']", {"both"}),
        ("start_queries = ['backup']", {"both", "db", "plain"}),
        ("start_queries = ['type:decision']", {"ops"}),
        ("start_queries = ['backup']\nat_start = false", set()),
    ],
)
def test_start_up_queries_and_tags(agent, note, configure, settings, expected):
    note("both", "Backup nightly", tags="[ops, db]")
    note("ops", "Page the owner", tags="[ops]", type="Decision")
    note("db", "Backup before migrating", tags="[db]")
    note("plain", "Backup laptops")
    configure(f"[recall]\n{settings}")
    assert set(agent.recall.at_start().refs) == expected


def test_a_broad_query_does_not_crowd_out_the_next(agent, note, configure):
    configure("[recall]\nstart_queries = ['backup', 'paging']\nstart_limit = 2")
    for number in range(3):
        note(f"b{number}", f"Backup {number}")
    note("on-call", "Paging goes to the owner")
    assert agent.recall.at_start().refs[1:] == ["on-call"]


def test_an_empty_profile_brings_only_the_invitation(agent, put):
    put("profile", "# Profile\n")
    assert agent.recall.at_start().text == INVITATION


@pytest.mark.parametrize("decision", ["wait", "approve", "reject"])
def test_a_proposal_for_the_profile_ends_the_invitation(agent, store, decision):
    outcome = agent.write(Append("profile", "- [stated] Works on compilers"))
    assert outcome.status == "queued"
    if decision != "wait":
        getattr(store.inbox, decision)([outcome.id])
    text = agent.recall.at_start().text
    assert INVITATION not in text
    assert ("compilers" in text) == (decision == "approve")


@pytest.mark.parametrize("settings", ["[recall]\ninvite = false", "[gate]\nmode = 'off'"])
def test_settings_can_rule_out_the_invitation(agent, configure, settings):
    configure(settings)
    assert agent.recall.at_start().text == ""


def test_a_damaged_queue_does_not_stop_recall(agent, note):
    note("preferences", "Short answers")
    Path(agent.home.state, "state.db").write_bytes(b"not a database" * 100)
    assert agent.recall.at_start().refs == ["preferences"]


def test_the_invitation_defers_to_listed_memories(agent, note):
    note("user", "Name: Sam")
    text = agent.recall.at_start().text
    assert text.index("Sam") < text.index("profile is empty") < text.index("listed memories")
