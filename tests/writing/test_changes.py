"""Creating, appending, patching, tagging and forgetting, as the person."""

import os

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from memtui.store import NotFound, Store
from memtui.store.changes.kinds import (
    ABSENT,
    Append,
    Create,
    Forget,
    Link,
    Merge,
    Patch,
    Replace,
    Tag,
)


def test_a_new_memory_gets_its_labels_as_a_header(store):
    change = Create("Use pnpm", "Package manager", type="preference", tags=["#js, project:shop"])
    outcome = store.write(change)
    memory = store.read("Package manager")
    assert (outcome.status, outcome.ref) == ("stored", "topics/package-manager")
    assert outcome.version == memory.version
    assert (memory.type, memory.tags) == ("Preference", ["js", "project:shop"])
    assert memory.body.strip() == "Use pnpm"


@pytest.mark.parametrize(
    "names",
    [
        *[("C++", "C#"), ("Auth", "AUTH"), ("???", "!!!"), ("🙂", "🎉"), ("a" * 60, "a" * 61)],
        *[("people/dana", "areas/dana"), ("con", "con-note"), ("topics/profile", "areas/profile")],
    ],
)
def test_names_that_reduce_to_one_file_name_overwrite_nothing(store, names):
    refs = [store.write(Create(f"fact {n}", name)).ref for n, name in enumerate(names)]
    assert [store.read(ref).body.strip() for ref in refs] == ["fact 0", "fact 1"]
    assert len({ref.rpartition("/")[2] for ref in refs}) == 2


def test_any_name_is_stored_inside_the_home_or_refused(store, home, files):
    @settings(max_examples=50)
    @given(st.text(max_size=30) | st.text("./\\:a ~", max_size=8))
    def check(name):
        before = files()
        outcome = store.write(Create("A fact", name))
        after = files()
        assert before.items() <= after.items()
        assert len(after) - len(before) == (outcome.status == "stored")
        assert outcome.failed or store.read(outcome.ref).body.strip() == "A fact"

    check()
    assert {path.name for path in home.iterdir()} == {"memories", "state", "cache"}


@pytest.mark.parametrize("ref", ["../escape", "topics/../../escape", ".links.jsonl", ".git/x"])
def test_no_write_leaves_the_memories(store, tmp_path, files, ref):
    assert store.write(Replace(ref, "text", ABSENT)).status == "blocked"
    assert files() == {}
    assert not list(tmp_path.rglob("escape*"))


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        (Create("  \n"), "empty"),
        (Create("word " * 14_000), "64 KiB"),
        (Append("profile", "word " * 301), "300"),
        (Create("x", type="Rumour"), "not a type"),
        (Create("x", importance=float("nan")), "0 to 1"),
        (Create("a\0b"), "not UTF-8"),
        (Create("key=\udcff"), "not UTF-8"),
        (Append("nowhere", "x"), "no memory called nowhere"),
    ],
)
def test_bad_input_is_refused_with_its_cause(store, files, change, cause):
    outcome = store.write(change)
    assert outcome.status == "blocked"
    assert cause in outcome.reasons[0]
    assert files() == {}


def test_several_changes_apply_as_one_or_not_at_all(store, put):
    path = put("a", "- one\n")
    assert store.write(Append("a", "- two"), Patch("a", "absent", "x")).status == "blocked"
    assert path.read_text() == "- one\n"


def test_a_dry_run_writes_nothing(store, files):
    assert store.write(Create("A fact", "a"), dry_run=True).ref == "topics/a"
    assert (files(), store.history.records()) == ({}, [])


@pytest.mark.parametrize(
    ("text", "old", "matches"), [("A. B.", "Z", 0), ("B. B.", "B", 2), ("aaa", "aa", 2)]
)
def test_a_patch_must_match_once(store, put, text, old, matches):
    path = put("a", text)
    assert f"{matches} matches" in store.write(Patch("a", old, "X")).reasons[0]
    assert path.read_text() == text


def test_a_body_edit_leaves_the_header_alone(store, put):
    header = b"\xef\xbb\xbf---\r\ndescription: Tracking PR #762\r\nzip: 01234 # kept\r\n---\r\n"
    path = put("a", header + b"one\r\ntwo\r\n")
    store.write(Patch("a", "one\ntwo", "one\n2"))
    assert path.read_bytes() == header + b"one\r\n2\r\n"


def test_a_rewrite_at_equal_size_and_time_is_a_conflict(store, put):
    path = put("a", "one")
    version, status = store.read("a").version, path.stat()
    path.write_text("two")
    os.utime(path, ns=(status.st_atime_ns, status.st_mtime_ns))
    outcome = store.write(Replace("a", "mine", version))
    assert (outcome.status, outcome.version) == ("conflict", store.read("a").version)
    assert path.read_text() == "two"
    path.unlink()
    assert store.write(Replace("a", "mine", version)).status == "conflict"


def test_a_write_keeps_the_permissions(store, put):
    path = put("a", "one\n")
    path.chmod(0o664)
    store.write(Append("a", "two"))
    assert path.stat().st_mode & 0o777 == 0o664


def test_a_symlink_is_written_through_and_never_replaced(store, put):
    target = put("real", "- one\n")
    link = target.with_name("alias.md")
    link.symlink_to(target)
    assert store.write(Append("alias", "- two")).status == "stored"
    assert "symlink" in store.write(Forget("alias")).reasons[0]
    assert link.is_symlink()
    assert target.read_text() == "- one\n- two\n"


def test_a_symlink_out_of_the_location_is_not_written(store, home, tmp_path):
    outside = tmp_path / "outside.md"
    outside.write_text("theirs\n")
    (home / "memories" / "out.md").symlink_to(outside)
    assert "symlink" in store.write(Append("out", "mine")).reasons[0]
    assert outside.read_text() == "theirs\n"


def test_separated_entries_keep_their_line_ends(store, put):
    path = put("a", "a\r\n§\r\nb\r\n§\r\nc")
    store.write(Forget("a", 2))
    assert path.read_bytes() == "a\r\n§\r\nc".encode()
    store.write(Append("a", "d\ne"))
    assert path.read_bytes() == "a\r\n§\r\nc\r\n§\r\nd\r\ne".encode()


@pytest.mark.parametrize("change", [Append("a", "x\n§\ny"), Patch("a", "one", "x\n§\ny")])
def test_new_text_cannot_split_an_entry(store, put, change):
    put("a", "one\n§\ntwo")
    assert "§" in store.write(change).reasons[0]
    assert len(store.read("a").entries) == 2


def test_a_file_that_is_not_utf8_is_never_rewritten(store, put):
    data = b"- caf\xe9\n- two\n"
    path = put("a", data)
    put("b", "other")
    edits = [Append("a", "x"), Replace("a", "x"), Patch("a", "two", "2"), Forget("a", 2)]
    for change in [*edits, Tag("a", ["x"]), Link("a", "PART_OF", "b")]:
        assert "not UTF-8" in store.write(change).reasons[0]
    assert store.write(Forget("a")).status == store.undo().status == "stored"
    assert path.read_bytes() == data


def test_tags_are_added_and_removed_in_place(store, put):
    path = put("a", "---\ntags: [one, two]  # mine\n---\nbody\n")
    store.write(Tag("a", add=["three", "TWO"], remove=["One"]))
    assert path.read_text() == "---\ntags: [two, three]  # mine\n---\nbody\n"


def test_a_forgotten_memory_is_gone_for_a_store_that_was_already_open(store, home, put):
    put("top", "zebra zebra zebra\n")
    put("next", "a zebra among many other words, see [[top]]\n")
    with Store.open(home) as running:
        assert [hit.ref for hit in running.search("zebra", 1)] == ["top"]
        store.write(Forget("top"))
        assert [hit.ref for hit in running.search("zebra", 1)] == ["next"]
        assert [link.to for link in running.links.outgoing(running.read("next"))] == [None]
        with pytest.raises(NotFound):
            running.read("top")


def test_forgetting_an_entry_of_a_real_memory_changes_only_its_lines(store, corpus, files):
    original = files(corpus)
    store.settings.attach(str(corpus), "real")
    memories = [store.read(ref) for ref in sorted(store.find("").refs)[::3]]
    editable = [memory for memory in memories if memory.entries and not memory.read_only]
    assert len(editable) > 50
    for memory in editable:
        number = len(memory.entries) // 2
        assert store.write(Forget(memory.ref, number + 1)).status == "stored"
        others = [entry.text for n, entry in enumerate(memory.entries) if n != number]
        assert all(text in store.read(memory.ref).text for text in others)
        assert store.undo().status == "stored"
    assert files(corpus) == original


def test_a_merge_leaves_no_gap_where_it_drops_known_entries(store, put):
    path = put("topics/a", "One.\n\nTwo.\n")
    put("topics/b", "Three.\n\nOne.\n\nTwo.\n\nFour.\n")
    store.write(Merge("topics/a", ["topics/b"]))
    assert path.read_text().endswith("One.\n\nTwo.\n\nThree.\n\nFour.\n")
