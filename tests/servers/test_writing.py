"""The person's changes on a server. Each must read back from the server as it was planned."""

import json

import pytest
from servers.fakes import says

from memtui.store.changes.kinds import (
    Append,
    Copy,
    Correct,
    Create,
    Forget,
    Link,
    Merge,
    Patch,
    Rename,
    Replace,
    Tag,
    Unlink,
)
from memtui.store.errors import MemtuiError


@pytest.fixture
def write(store, pull):
    def run(*changes):
        outcome = store.write(*changes) if changes else store.undo()
        assert outcome.status == "stored", outcome.reasons
        assert (pull().state, store.outside.waiting()) == ("healthy", [])
        return outcome

    return run


def test_a_memory_keeps_its_ref_through_edits_forgetting_and_undo(fake, attach, store, write):
    attach(fake)
    made = write(
        Create("Deploy on Tuesdays.", "team:部署/Day", type="Habit", tags=["project:shop"])
    )
    ref = "team:部署/day"
    assert (made.ref, made.version) == (ref, store.read(ref).version)
    write(Append(ref, "Never on Fridays."))
    edited = write(Patch(ref, "Tuesdays", "Mondays"))
    assert "the old text" in edited.reasons[-1]
    assert fake.texts() == ["Deploy on Mondays.\n\nNever on Fridays."]
    write(Forget(ref))
    assert fake.texts() == []
    assert "under another id" in write().reasons[-1]
    write(), write()
    assert fake.texts() == ["Deploy on Tuesdays."]
    assert (store.read(ref).type, store.read(ref).project) == ("Habit", "shop")
    write(Forget(ref))
    assert write(Create("Deploy on Tuesdays.", ref)).ref == ref


def test_an_edit_of_what_has_moved_on_the_server_is_a_conflict(fake, attach, store):
    ref = f"team:{fake.add('Use npm.')}"
    attach(fake)
    read = store.read(ref)
    fake.rewrite(ref[5:], "Use bun.")
    outcome = store.write(Replace(ref, read.text.replace("npm", "pnpm"), read.version))
    assert (outcome.status, outcome.version) == ("conflict", store.read(ref).version)
    assert fake.texts() == ["Use bun."]


def test_an_append_lands_on_what_the_server_has_now(fake, attach, store):
    ref = f"team:{fake.add('Use npm.')}"
    attach(fake)
    fake.rewrite(ref[5:], "Use bun.")
    assert store.write(Append(ref, "Pin it.")).status == "stored"
    assert fake.texts() == ["Use bun.\n\nPin it."]


def test_links_are_the_servers_own_and_it_cannot_delete_one(fake, attach, store, write, put):
    one, two = (f"team:{fake.add(text)}" for text in ("One.", "Two."))
    put("local", "At home.")
    attach(fake)
    write(Link(one, "LEADS_TO", two, 0.7))
    assert [(a, kind.upper(), b) for a, kind, b in fake.links()] == [("One.", "LEADS_TO", "Two.")]
    for refused in (store.undo(), store.write(Unlink(one, None, two))):
        assert (refused.status, "cannot delete a link" in refused.reasons[0]) == ("blocked", True)
    write(Link(one, "LEADS_TO", two, 0.2))
    write(Link(one, "PART_OF", "local"))
    write(Unlink(one, None, "local"))
    write(Forget(two))
    assert store.read(one).links == fake.links() == []
    write()
    assert [it[:3] for it in store.read(one).links] == [(two, "LEADS_TO", 0.2)]


def test_a_correction_supersedes_in_each_servers_direction(fake, attach, store, write):
    old = f"team:{fake.add('Orders are stored in MySQL.')}"
    attach(fake)
    new = write(Correct(old, "Orders are stored in PostgreSQL.")).ref
    mysql, postgres = fake.texts()
    edge = {
        "automem": (mysql, "EVOLVED_INTO", postgres),
        "agentmemory": (postgres, "supersedes", mysql),
    }
    assert fake.links() == [edge[fake.kind]]
    assert store.recall.for_prompt("where are orders stored?").refs == [new]
    write()
    assert (fake.texts(), fake.links()) == ([mysql], [])
    assert write(Correct(old, "Ask me on +1 415 555 0142.")).ref.startswith("topics/")


def test_moving_merging_and_cleanup(fake, attach, store, write, put):
    text = "The billing worker retries a failed charge three times."
    twins = [f"team:{fake.add(text)}" for _ in range(2)]
    put("topics/pnpm", "---\nowner: me\n---\nUse pnpm.")
    attach(fake)
    (finding,) = [it for it in store.cleanup.findings() if it.kind == "duplicate"]
    assert sorted(finding.refs) == sorted(twins)
    write(Merge(twins[0], [twins[1]]))
    moved = write(Copy("topics/pnpm", "team", move=True))
    assert (moved.ref, "owner" in " ".join(moved.reasons)) == ("team:pnpm", True)
    assert (fake.texts(), store.exists("topics/pnpm")) == ([text, "Use pnpm."], False)
    assert "cannot rename" in store.write(Rename("team:pnpm", "other")).reasons[0]


def test_a_secret_is_not_merged_into_a_server(fake, attach, store, put):
    known = f"team:{fake.add('Known.')}"
    put("topics/db", "The password is hunter22.")
    attach(fake)
    for change in (Merge(known, ["topics/db"]), Copy("topics/db", known, move=True)):
        assert store.write(change).status == "blocked"
    assert fake.texts() == ["Known."]


def test_a_link_reaches_the_server_with_its_second_end(fake, attach, store, write):
    attach(fake)
    write(Create("Uses MySQL.", "old"))
    write(Correct("old", "Uses SQLite.", "new"))
    write(Copy("old", "team", move=True))
    write(Copy("new", "team", move=True))
    assert len(fake.links()) == 1
    assert [it.to for it in store.links.outgoing(store.read("team:old"))] == ["team:new"]
    write()
    assert [it.to for it in store.links.outgoing(store.read("team:old"))] == ["topics/new"]


def test_a_copy_is_named_by_its_words_rather_than_the_servers_id(fake, attach, write):
    known = f"team:{fake.add('Releases need approval.')}"
    attach(fake)
    assert write(Copy(known, "home")).ref == "topics/releases-need-approval"


def test_redacting_a_secret_says_what_the_server_keeps(fake, attach, store, memtui):
    fake.add("The deploy key is AKIA" + "Q3EGRZ7XK2MNB5TD.")
    attach(fake)
    done = memtui("cleanup", "--kind", "secret", "--fix", "--yes")
    assert "the old text" in done.stdout + done.stderr
    assert "Q3EGRZ" not in fake.texts()[0]


def test_linked_memories_are_imported_with_their_links(fake, attach, memtui, tmp_path, pull, store):
    (notes := tmp_path / "notes").mkdir()
    for name, other in ("ab", "ba"):
        link = f"links: [{{to: {other}, type: CONTRADICTS}}]"
        (notes / f"{name}.md").write_text(f"---\n{link}\n---\nNote {name} holds.")
    attach(fake)
    assert memtui("import", notes, "--into", "team", "--yes").returncode == 0
    pull()
    assert (len(fake.links()), store.outside.waiting()) == (2, [])
    assert (store.undo().status, fake.texts()) == ("stored", [])


def test_purge_says_what_it_cannot_reach(fake, attach, store, home):
    ref = f"team:{fake.add('The codename is Wombatberry.')}"
    attach(fake)
    assert "out of memtui's reach" in " ".join(store.purge(ref).reasons)
    assert fake.texts() == []
    assert [it for it in home.rglob("*") if it.is_file() and b"ombatberry" in it.read_bytes()] == []


def test_automem_keeps_what_others_put_in_a_record(automem, attach, store, write):
    known = automem.add("Cache in Redis.", tags=["#Old"], metadata={"ticket": 7, "source": "pi"})
    before = automem.memories[known]["updated_at"]
    attach(automem)
    write(Append(f"team:{known}", "For a day."))
    assert automem.memories[known]["tags"] == ["#Old", "entity:tools:redis"]
    write(Tag(f"team:{known}", ["cache"], ["old"]))
    memory = automem.memories[known]
    assert (memory["tags"], memory["metadata"]["ticket"]) == (["cache", "entity:tools:redis"], 7)
    assert memory["updated_at"] > before


def test_automem_stores_the_very_text_or_refuses_it(automem, attach, store, write):
    automem.summarises = True
    attach(automem)
    write(Create("I prefer " + "long " * 150 + "texts.", "team:long"))
    assert automem.texts()[0].endswith("texts.")
    assert "2,000 characters" in store.write(Create("x" * 2001, "team:longer")).reasons[0]
    assert len(automem.asked(automem.CREATE)) == 1


def test_agentmemory_retires_nothing_unasked(agentmemory, attach, store, write):
    known = agentmemory.add("Use tabs for indenting all the Go code here.")
    attach(agentmemory)
    write(Create("Never use tabs for indenting all the Go code here.", "team:", type="Decision"))
    assert len(agentmemory.texts()) == 2
    assert [*agentmemory.memories.values()][-1]["type"] == "architecture"
    assert "only the text" in store.write(Tag(f"team:{known}", ["go"])).reasons[0]
    write(Patch(f"team:{known}", "tabs", "spaces"))
    assert [*agentmemory.memories.values()][-1]["title"].startswith("Use spaces")


@pytest.mark.parametrize(
    "fault",
    [says(201, {"success": False, "error": "no"}), says(500, {"error": "no"}), says(200, {"a": 1})],
)
def test_a_failed_write_is_not_called_stored(fake, attach, store, fault):
    ref = f"team:{fake.add('Use npm.')}"
    attach(fake)
    fake.fail(f"{fake.CREATE}|{fake.EDIT}|DELETE|forget", fault, None)
    for change in (Create("Use bun.", "team:"), Append(ref, "More."), Forget(ref)):
        with pytest.raises(MemtuiError, match="The change was not made"):
            store.write(change)
    assert (fake.texts(), store.read(ref).body.strip()) == (["Use npm."], "Use npm.")
    assert store.history.records() == store.history.unfinished() == []


def test_a_change_that_fails_halfway_is_taken_back(fake, attach, store, pull):
    old = f"team:{fake.add('Use npm.')}"
    attach(fake)
    fake.fail("POST .*(associate|relations)", says(500, {"error": "no"}))
    with pytest.raises(MemtuiError):
        store.write(Correct(old, "Use bun."))
    pull()
    assert (fake.texts(), store.outside.waiting()) == (["Use npm."], [])


def test_offline_the_home_is_written_and_the_server_is_not(fake, attach, store):
    ref = f"team:{fake.add('Use npm.')}"
    attach(fake)
    fake.stop()
    with pytest.raises(MemtuiError, match="team is offline"):
        store.write(Append(ref, "More."))
    assert store.write(Create("Use bun.")).status == "stored"


def test_a_type_that_memtui_does_not_know_is_imported(fake, attach, memtui, tmp_path, store):
    attach(fake)
    nodes = [{"id": "a", "content": "Orders moved in December.", "type": "banana"}]
    (backup := tmp_path / "snapshot.json").write_text(json.dumps({"nodes": nodes, "edges": []}))
    assert memtui("import", backup, "--into", "team", "--yes").returncode == 0
    (record,) = fake.memories.values()
    assert record["type"] == {"automem": "banana", "agentmemory": "fact"}[fake.kind]


@pytest.mark.parametrize("more", ["", " Ask the on-call engineer first."])
def test_cleanup_takes_nothing_from_a_server_or_to_it(fake, attach, store, more):
    fact = "The billing worker retries a failed charge three times before it gives up for the day."
    fake.add(fact)
    attach(fake)
    store.write(Create(fact + more, category="private"))
    findings = [it for it in store.cleanup.findings() if it.kind == "duplicate"]
    assert [bool(it.fixes) for it in findings] == ([] if more else [False])
