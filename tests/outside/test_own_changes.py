"""The person's own changes never pass an outside change off as reviewed."""

import pytest

from memtui.store.changes.kinds import Append, Copy, Forget, Merge, Rename, Replace

SEEN, SNEAKY = "---\nname: a\n---\n\n- a\n", "- sneaky\n"


@pytest.fixture
def edited(place):
    place.begin({"a": SEEN, "b": "- b\n"})
    place.put("a", SEEN + SNEAKY)
    return place


def added(place):
    (step,) = place.store.outside.review(place.item()).steps
    return [line.strip() for line in step.changed_lines[1]]


@pytest.mark.parametrize(
    "change",
    [
        lambda ref: Forget(ref("a")),
        lambda ref: Merge(ref("b"), [ref("a")]),
        lambda ref: Copy(ref("a"), ref("b"), move=True),
        lambda ref: Copy(ref("a"), ref("b"), entry=2, move=True),
    ],
)
def test_a_change_that_takes_an_item_along_says_so_and_undo_lists_it_again(edited, change):
    store = edited.store
    outcome = store.write(change(edited.ref))
    assert f"{edited.ref('a')} held an unreviewed outside change" in " ".join(outcome.reasons)
    assert edited.items() == []
    undone = store.undo()
    assert added(edited) == ["- sneaky"]
    redone = store.undo(undone.change)
    assert edited.items() == []
    store.undo(redone.change)
    assert added(edited) == ["- sneaky"]


def test_undoing_an_edit_of_the_same_lines_lists_it_again(edited):
    edited.store.write(Replace(edited.ref("a"), SEEN + "- mine\n"))
    assert edited.items() == []
    edited.store.undo()
    assert added(edited) == ["- sneaky"]


def test_restore_lists_it_again_until_it_is_kept(edited):
    store, ref = edited.store, edited.ref("a")
    store.write(Forget(ref)), store.restore(ref)
    assert added(edited) == ["- sneaky"]
    store.outside.keep([edited.item()])
    assert store.write(Forget(ref)).reasons == []
    store.restore(ref)
    assert edited.items() == []


def test_an_item_follows_a_rename_and_its_undo(edited):
    edited.store.write(Rename(edited.ref("a"), "c"))
    assert (edited.items(), added(edited)) == ([("changed", "c")], ["- sneaky"])
    edited.store.undo()
    assert (edited.items(), added(edited)) == ([("changed", "a")], ["- sneaky"])


def test_what_was_kept_after_a_rename_stays_kept_when_it_is_undone(edited):
    renamed = edited.store.write(Rename(edited.ref("a"), "c"))
    edited.store.outside.keep([edited.item()])
    assert (edited.store.undo(renamed.change).status, edited.items()) == ("stored", [])


def test_a_new_file_stays_new(place):
    place.begin({"a": "- a\n"})
    place.put("planted", SNEAKY)
    place.store.write(Rename(place.ref("planted"), "c"))
    assert place.items() == [("created", "c")]
    place.store.write(Forget(place.ref("c"))), place.store.restore(place.ref("c"))
    assert place.items() == [("created", "c")]


def test_an_undo_before_the_first_look_lists_nothing(own):
    own.put("a", "- a\n")
    own.store.write(Append("a", "- b"))
    own.store.undo()
    assert own.items() == []
