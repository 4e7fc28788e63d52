"""Undo, restore, the trash and the history."""

import itertools

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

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
    Replace,
    Tag,
    Unlink,
)

NAMES = st.sampled_from(["a", "b", "c"])
WORDS = st.sampled_from(["- one", "- two", "see [[a]]", "see [[b]]"])
CHANGES = st.one_of(
    st.builds(Create, WORDS, NAMES),
    st.builds(Append, NAMES, WORDS),
    st.builds(Correct, NAMES, WORDS),
    st.builds(Replace, NAMES, WORDS),
    st.builds(Patch, NAMES, WORDS, WORDS),
    st.builds(Forget, NAMES, st.sampled_from([None, 1])),
    st.builds(Link, NAMES, st.just("PART_OF"), NAMES),
    st.builds(Unlink, NAMES, st.none(), NAMES),
    st.builds(Rename, NAMES, NAMES),
    st.builds(Tag, NAMES, st.just(["x"])),
    st.builds(Merge, NAMES, st.lists(NAMES, min_size=1, max_size=2)),
)


def test_any_run_of_changes_is_undone_byte_for_byte_after_a_restart(tmp_path, files):
    numbers = itertools.count()

    @settings(max_examples=16)
    @given(st.lists(CHANGES, min_size=4, max_size=8))
    def check(changes):
        memories = tmp_path / f"home-{next(numbers)}" / "memories"
        memories.mkdir(parents=True)
        (memories / "a.md").write_bytes(b"\xef\xbb\xbf- one\r\n- [[b]]")
        (memories / "b.md").write_bytes(b"---\nname: b # kept\n---\n- two\n")
        states = []
        with Store.open(memories.parent) as store:
            for change in changes:
                before = files(memories)
                if store.write(change).status == "stored":
                    states.append(before)
                else:
                    assert files(memories) == before
        with Store.open(memories.parent) as store:
            for state in reversed(states):
                assert store.undo().status == "stored"
                assert files(memories) == state
            assert store.undo().reasons == ["There is nothing to undo."]

    check()


def test_undo_keeps_later_changes_to_other_lines(store, put):
    path = put("a", "- one\n- two\n- three\n")
    number = store.write(Patch("a", "one", "1")).change
    store.write(Append("a", "- four"))
    path.write_text(path.read_text().replace("three", "3"))
    assert store.undo(number).summary == f"undid change {number} (edited a)"
    assert path.read_text() == "- one\n- two\n- 3\n- four\n"


def test_undo_never_overwrites_a_later_change_to_the_same_line(store, put):
    path = put("a", "one\n")
    store.write(Patch("a", "one", "two"))
    path.write_text("three\n")
    assert store.undo().status == "conflict"
    assert path.read_text() == "three\n"


def test_an_undo_can_be_undone_and_a_change_only_once(store, put):
    path = put("a", "- one\n")
    number = store.write(Append("a", "- two")).change
    undo = store.undo().change
    assert "already undone" in store.undo(number).reasons[0]
    store.undo(undo)
    assert path.read_text() == "- one\n- two\n"
    store.undo()
    assert path.read_text() == "- one\n"


def test_one_undo_brings_back_a_bulk_forget(store, put, files):
    refs = [f"topics/note-{n}" for n in range(23)]
    for ref in refs:
        put(ref, f"{ref}\n")
    before = files()
    assert store.write(*map(Forget, refs)).summary == "forgot topics/note-0 and 22 more"
    assert [record.ref for record in store.history.trash()] == refs
    store.undo()
    assert (files(), store.history.trash()) == (before, [])


def test_undoing_my_own_change_passes_over_an_agents(store, agent):
    store.write(Create("Mine", "mine"))
    theirs = agent.write(Create("Retry flaky uploads", category="bug-fix")).ref
    store.undo(mine=True)
    assert store.find("").refs == [theirs]


def test_a_forgotten_memory_is_restored_by_its_name(store, put):
    path = put("topics/a", "one\r\n")
    store.write(Forget("a"))
    assert store.restore("a").summary == "restored topics/a"
    assert (path.read_bytes(), store.history.trash()) == (b"one\r\n", [])


def test_a_memory_that_another_program_brought_back_leaves_the_trash(store, put):
    put("a", "one\n")
    store.write(Forget("a"))
    put("a", "two\n")
    assert store.history.trash() == []


def test_any_version_is_restored_through_a_rename(store, put):
    put("a", "first\n")
    first = store.read("a").version
    store.write(Replace("a", "second\n"))
    store.write(Rename("a", "b"))
    store.write(Replace("b", "third\n"))
    assert [it.kind for it in store.history.records("b")] == ["replace", "rename", "replace"]
    assert store.history.trash() == []
    assert store.restore("a").reasons == ["a was renamed to b."]
    store.restore("b")
    assert store.read("b").text == "second\n"
    store.restore("b", first[:8])
    assert store.read("b").text == "first\n"
    assert "no version" in store.restore("b", "0" * 8).reasons[0]


def test_a_memory_that_took_a_vacated_name_has_its_own_past(store):
    store.write(Create("first", "a"))
    store.write(Rename("a", "b"))
    store.write(Create("second", "a"))
    store.write(Forget("a"))
    assert store.restore("a").status == "stored"
    assert [store.read(name).body.strip() for name in "ab"] == ["second", "first"]


@pytest.mark.parametrize(
    ("change", "summary"),
    [
        (Append("a", "- x"), "added to a"),
        (Forget("a"), "forgot a"),
        (Forget("a", 1), "forgot an entry of a"),
        (Tag("a", ["x"]), "tagged a +x"),
        (Link("a", "part of", "b"), "linked a PART_OF b"),
    ],
)
def test_history_says_who_did_what(store, put, change, summary):
    put("a", "- one\n"), put("b", "- two\n")
    store.write(change)
    assert [(it.author, it.summary) for it in store.history.records()] == [("you", summary)]
