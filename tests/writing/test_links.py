"""Typed links, and the changes that must take links along: rename, merge and correct."""

import pytest

from memtui.store.changes.kinds import Correct, Link, Merge, Rename, Unlink
from memtui.store.documents.links import LINK_TYPES


def links(store, ref):
    store.refresh()
    return [(link.label, link.to) for link in store.links.outgoing(store.read(ref))]


def facts(store, ref):
    return [entry.text for entry in store.read(ref).entries]


def test_each_of_the_eleven_types_links_and_unlinks(store, put):
    path = put("a", "---\nname: a\n---\nbody\n")
    put("topics/b", "other\n")
    for kind in LINK_TYPES:
        assert store.write(Link("a", kind.lower(), "b")).status == "stored"
    assert links(store, "a") == [(kind, "topics/b") for kind in LINK_TYPES]
    store.write(Unlink("a", "PART_OF", "b"))
    assert len(links(store, "a")) == 10
    store.write(Unlink("a", None, "b"))
    assert path.read_text() == "---\nname: a\n---\nbody\n"


def test_linking_again_changes_only_the_strength(store, put):
    put("a", "one\n"), put("b", "two\n")
    store.write(Link("a", "PART_OF", "b", 0.8))
    assert store.write(Link("a", "PART_OF", "b")).status == "duplicate"
    store.write(Link("a", "PART_OF", "b", 0.3))
    assert [link.strength for link in store.read("a").links] == [0.3]


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        (Link("a", "LIKES", "b"), "not a link type"),
        (Link("a", "PART_OF", "a"), "itself"),
        (Link("a", "PART_OF", "b", 2), "0 to 1"),
        (Link("broken", "PART_OF", "b"), "header"),
        (Unlink("a", None, "b"), "no typed link"),
        (Rename("a", "B"), "taken by b"),
        (Rename("a", "../a"), "leave its location"),
        (Rename("long", "profile"), "300"),
        (Merge("a", ["a"]), "at least one other"),
    ],
)
def test_a_refusal_names_its_cause_and_changes_nothing(store, put, files, change, cause):
    put("a", "one\n"), put("b", "two\n"), put("long", "word " * 301)
    put("broken", "---\nname: x\ntags: [one\n  two: {\n---\nbody\n")
    before = files()
    assert cause in store.write(change).reasons[0]
    assert files() == before


@pytest.mark.parametrize("header", ["", "---\r\nzip: 01234\r\n---\r\n"])
def test_a_link_in_a_file_with_a_bom_leaves_one_header(store, put, header):
    put("a", f"\ufeff{header}body\r\n"), put("b", "two\n")
    store.write(Link("a", "PART_OF", "b"))
    text = store.read("a").text
    assert text.startswith("\ufeff---\r\n") and text.endswith("body\r\n")
    assert (text.count("---"), text.count("\ufeff")) == (2, 1)
    assert ("zip: 01234\r\n" in text) == bool(header)
    assert links(store, "a") == [("PART_OF", "b")]


def test_links_from_an_attached_file_never_touch_it(store, put, attach, files):
    folder = attach("notes", {"idea": "An idea, see [[target]].\n"})
    before = files(folder)
    put("target", "two\n"), put("keeper", "three\n")
    store.write(Link("notes:idea", "PART_OF", "target"))
    store.write(Rename("target", "goal"))
    assert links(store, "notes:idea") == [("PART_OF", "goal"), ("mentions", "goal")]
    store.write(Merge("keeper", ["goal"]))
    assert links(store, "notes:idea") == [("PART_OF", "keeper"), ("mentions", "keeper")]
    store.write(Unlink("notes:idea", None, "keeper"))
    successor = store.write(Correct("notes:idea", "A better idea")).ref
    assert links(store, "notes:idea") == [("EVOLVED_INTO", successor), ("mentions", "keeper")]
    assert files(folder) == before


def test_every_kind_of_link_follows_a_rename(store, put):
    put("topics/old", "---\nname: old\n---\nSee [near](near.md) and [[old]].\n")
    near = put("topics/near", "[[old|label]], [it](old.md#part) and `[[old]]`\n")
    put("typed", "---\nlinks: [{to: topics/old, type: PART_OF}]\n---\n")
    outcome = store.write(Rename("old", "areas/new"))
    assert outcome.summary == "renamed topics/old to areas/new"
    assert near.read_text() == "[[new|label]], [it](../areas/new.md#part) and `[[old]]`\n"
    assert links(store, "typed") == [("PART_OF", "areas/new")]
    assert (
        store.read("new").text
        == "---\nname: new\n---\nSee [near](../topics/near.md) and [[new]].\n"
    )
    assert not store.exists("topics/old")


def test_a_rename_inside_an_attached_folder_takes_its_links_along(store, attach, files):
    folder = attach("notes", {"old": "one\n", "index": "- [It](old.md)\n"})
    store.write(Rename("notes:old", "new"))
    assert files(folder) == {"new.md": b"one\n", "index.md": b"- [It](new.md)\n"}


def test_a_merge_loses_no_fact_label_or_link(store, put):
    put("keep", "---\ntags: [x]\nlinks: [{to: gone, type: RELATES_TO}]\n---\n- shared\n- mine\n")
    put(
        "gone",
        "---\nname: Other name\ntags: [y, keep]\nlinks: [{to: far, type: PART_OF}]\n---\n"
        "- Shared.\n\n## See § 5\n\n- theirs\n",
    )
    put("far", "---\nlinks: [{to: gone, type: LEADS_TO}]\n---\n[[gone]]\n")
    assert store.write(Merge("keep", ["gone"])).summary == "merged gone into keep"
    kept = store.read("keep")
    assert facts(store, "keep") == ["- shared", "- mine", "- theirs"]
    assert "## See § 5" in kept.body
    assert kept.tags == ["x", "y", "keep"]
    assert [(link.type, link.target) for link in kept.links] == [("PART_OF", "far")]
    assert links(store, "far") == [("LEADS_TO", "keep"), ("mentions", "keep")]
    assert store.resolve("Other name") == store.resolve("gone") == "keep"


@pytest.mark.parametrize("kept", ["a\n§\nb\n", "- a\n- b\n"])
@pytest.mark.parametrize("other", ["c\n§\nd\n", "- c\n- d\n", "c\n\nd"])
def test_a_merge_joins_any_two_styles_of_entry(store, put, kept, other):
    put("keep", kept), put("gone", other)
    store.write(Merge("keep", ["gone"]))
    assert [word for word in store.read("keep").body.split() if word.isalpha()] == list("abcd")


def test_a_correction_is_linked_from_the_old_memory_and_inherits_its_labels(store, put):
    put("areas/port", "---\ntype: Decision\ntags: [shop]\n---\nThe port is 80\n")
    new = store.read(store.write(Correct("port", "The port is 443", "new port")).ref)
    assert (new.ref, new.type, new.tags) == ("areas/new-port", "Decision", ["shop"])
    assert links(store, "port") == [("EVOLVED_INTO", "areas/new-port")]
    assert facts(store, "port") == ["The port is 80"]
