"""Keep, revert and keep some: exact to the byte, and undone and redone."""

import json
import shutil

import pytest
from hypothesis import given
from hypothesis import strategies as st

from memtui.store.changes.kinds import Append, Replace
from memtui.store.documents.document import Document
from memtui.store.outside.parts import parts_of, without_parts

BOM = "\ufeff"
LONG = "".join(f"- The deploy has a step number {n}\n" for n in range(12))
A, B, C = (f"<!-- 2026-01-0{n} 10:00:00 -->\nNote {n}" for n in (1, 2, 3))


def check_undo_and_redo(place, decide, expected):
    store, files, items = place.store, place.files(), place.items()
    outcome = decide()
    assert (outcome.failed, place.files(), place.items()) == (False, expected, [])
    undone = store.undo()
    assert (undone.status, place.files(), place.items()) == ("stored", files, items)
    assert store.undo(undone.change).status == "stored"
    assert (place.files(), place.items()) == (expected, [])


@pytest.mark.parametrize("decision", ["keep", "revert"])
def test_whole_decisions(place, decision):
    odd = {"crlf": f"{BOM}- a\r\n- b", "latin": b"caf\xe9\n", "empty": ""}
    place.begin({**odd, "sub/gone": b"\xff\xfe\x00", "old": "- moves\n", "draft": LONG})
    before = place.files()
    place.put("crlf", "- a\n- b\n"), place.put("latin", b"th\xe9\n"), place.put("empty", "x")
    shutil.rmtree(place.root / "sub"), place.put("made", "Something else.\n")
    place.path("old").rename(place.path("new"))
    place.path("draft").unlink(), place.put("final", LONG + "- Done\n")
    outside = place.store.outside
    expected = place.files() if decision == "keep" else before
    check_undo_and_redo(place, lambda: getattr(outside, decision)(outside.waiting())[0], expected)


SOME = [
    ("- a\n", "- a\n- b\n- c\n", [1], "- a\n- c\n"),
    ("- a\n- b\n- c\n", "- a\n- c\n- d\n", [1], "- a\n- b\n- c\n- d\n"),
    ("- a\n- k\n- b\n", "- A\n- k\n- B\n", [2], "- A\n- k\n- b\n"),
    ("A.\n\nB.\n", "A.\n\nX.\n\nB.\n\nY.\n", [1], "A.\n\nB.\n\nY.\n"),
    ("A.\n", "A.\n\nX.\n\nY.\n", [2], "A.\n\nX.\n"),
    ("A.\n\nB.\n\nC.\n", "C.\n", [2], "B.\n\nC.\n"),
    ("a\n§\nb\n§\nc", "a\n§\nc\n§\nd", [1], "a\n§\nb\n§\nc\n§\nd"),
    ("a\r\n§\r\nb", "a\r\n§\r\nb\r\n§\r\nc\r\n§\r\nd", [2], "a\r\n§\r\nb\r\n§\r\nc"),
    (f"{A}\n\n{B}\n", f"{B}\n\n{C}\n", [1], f"{A}\n\n{B}\n\n{C}\n"),
    (f"{A}\n", f"{A}\n\n{B}\n\n{C}\n", [2], f"{A}\n\n{B}\n"),
    (f"{BOM}- a\r\n- b\r\n", f"{BOM}- b\r\n- c\r\n", [1], f"{BOM}- a\r\n- b\r\n- c\r\n"),
    ("- a\n\n# Y\n- b\n- c\n", "- a\n\n# Y\n- c\n- d\n", [1], "- a\n\n# Y\n- b\n- c\n- d\n"),
    ("- a\n- b\n", "- A\n\nB.\n", [1], "- a\n\nB.\n"),
    ("- a\n", "- a\n\n# Y\n- b\n- c\n", [1], "- a\n\n# Y\n- c\n"),
    ("---\nk: 1\n---\n- a\n", "---\nk: 2\n---\n- a\n- b\n", [1], "---\nk: 2\n---\n- a\n"),
]  # fmt: skip


@pytest.mark.parametrize(("old", "new", "dropped", "kept"), SOME)
def test_keeping_some(place, old, new, dropped, kept):
    place.begin({"a": old})
    place.put("a", new)
    outside = place.store.outside
    check_undo_and_redo(
        place, lambda: outside.keep_without(place.item(), dropped), {"a": kept.encode()}
    )


STYLES = [("- {}", "\n"), ("{}.", "\n\n"), ("{}", "\n§\n"), (A + " {}", "\n\n")]
FACTS = st.lists(st.sampled_from("abcdefg"), unique=True, min_size=1)


@given(FACTS, FACTS, st.sampled_from(STYLES), st.sampled_from(["\n", "\r\n"]), st.data())
def test_any_choice_of_parts_gives_a_file_in_the_same_style(old, new, style, line_end, data):
    head = data.draw(st.sampled_from(["", BOM, "---\nname: a\n---\n"]))
    tail, (shape, gap) = data.draw(st.sampled_from(["", "\n"])), style

    def written(facts):
        text = (head + gap.join(map(shape.format, facts)) + tail).replace("\n", line_end)
        return Document("a", text.encode(), dialect="sections" if "§" in gap else "markdown")

    def facts(entries):
        return [it.text.rstrip(".")[-1] for it in entries if it]

    before, after = written(old), written(new)
    parts = dict(enumerate(parts_of(before, after), 1))
    assert without_parts(before, after, []) == after.text
    assert without_parts(before, after, parts) == before.text
    dropped = [number for number in parts if data.draw(st.booleans())]
    text = without_parts(before, after, dropped)
    found = facts(Document("a", text.encode(), dialect=after.dialect).entries)
    came, went = (facts(parts[number][side] for number in dropped) for side in (1, 0))
    assert sorted(found + came) == sorted(new + went)
    assert not found or text == written(found).text


def test_part_of_a_rename_with_an_edit_can_be_dropped(own):
    own.begin({"draft": LONG})
    own.path("draft").unlink(), own.put("final", LONG + "- x\n- y\n")
    expected = {"final": f"{LONG}- y\n".encode()}
    check_undo_and_redo(own, lambda: own.store.outside.keep_without(own.item(), [1]), expected)


def test_dropping_every_part_of_a_new_file_removes_it(own):
    own.begin({})
    own.put("a", "- x\n- y\n")
    check_undo_and_redo(own, lambda: own.store.outside.keep_without(own.item(), [1, 2]), {})


def test_the_text_from_before_a_partly_kept_change_stays_in_the_history(own):
    own.begin({"a": "- a\n- k\n"})
    own.put("a", "- k\n- x\n")
    own.store.outside.keep_without(own.item(), [2])
    history = own.store.history
    texts = [history.content("a", version) for version in history.versions("a")]
    assert texts == [b"- k\n", b"- k\n- x\n", b"- a\n- k\n"]


@pytest.mark.parametrize(
    ("new", "dropped"), [(b"- caf\xe9\n", [1]), (None, []), (b"- b\n", [2]), (b"- b\n", [0])]
)
def test_parts_that_do_not_exist_are_refused(own, new, dropped):
    own.begin({"a": "- a\n"})
    own.put("a", new) if new else own.path("a").unlink()
    assert own.store.outside.keep_without(own.item(), dropped).status == "blocked"
    assert (own.files().get("a"), len(own.items())) == (new, 1)


@pytest.mark.parametrize("shown", [True, False])
def test_deciding_on_a_file_that_changed_again_is_a_conflict(place, shown):
    place.begin({"a": "- a\n"})
    place.put("a", "- b\n")
    outside = place.store.outside
    outside.show([place.item()] * shown)
    item = place.item()
    place.put("a", "- c\n")
    item = place.item() if shown else item
    outcomes = [*outside.keep([item]), *outside.revert([item]), outside.keep_without(item, [1])]
    assert [it.status for it in outcomes] == ["conflict"] * 3
    assert (place.files(), place.items()) == ({"a": b"- c\n"}, [("changed", "a")])


def test_undoing_a_keep_after_a_later_write_brings_back_only_the_outside_change(own):
    own.begin({"a": "- a\n"})
    own.put("a", "- a\n- outside\n")
    (kept,) = own.store.outside.keep([own.item()])
    own.store.write(Append("a", "- mine"))
    assert own.store.undo(kept.change).status == "stored"
    own.store.outside.revert([own.item()])
    assert own.files() == {"a": b"- a\n- mine\n"}


def test_a_keep_whose_lines_were_rewritten_since_cannot_be_undone(own):
    own.begin({"a": "- a\n"})
    own.put("a", "- outside\n")
    (kept,) = own.store.outside.keep([own.item()])
    own.store.write(Replace("a", "- mine\n"))
    assert (own.store.undo(kept.change).status, own.items()) == ("conflict", [])


@pytest.mark.parametrize("through", ["store", "command"])
def test_23_deleted_files_return_with_one_action(place, memtui, through):
    place.begin(
        {f"f{n % 3}/{n}": f"{BOM}- {n}\r\n".encode() + b"\xe9" * (n % 2) for n in range(23)}
    )
    before, burst = place.files(), f"{place.name}:deleted"
    for folder in list(place.root.glob("f?")):
        shutil.rmtree(folder)
    if through == "store":
        place.store.outside.revert(place.store.outside.select([burst]))
    else:
        assert f"{burst}  23 memories deleted" in memtui("pending").stdout
        outcomes = json.loads(memtui("reject", burst, "--json").stdout)
        assert [it["status"] for it in outcomes] == ["reverted"] * 23
    assert (place.files(), place.items(), len(place.store.history.records())) == (before, [], 1)


def test_the_command_line_keeps_only_what_it_showed(own, memtui):
    own.begin({"a": "- a\n"})
    own.put("a", "- a\n- b\n- c\n")
    for number in range(5):
        own.put(f"new{number}", f"- {number}\n")
    (row,) = [it for it in json.loads(memtui("pending", "--json").stdout) if it["ref"] == "a"]
    assert (row["kind"], [it["after"] for it in row["parts"]]) == ("outside", ["- b", "- c"])
    own.put("late", "- unseen\n")
    assert "1 outside change not yet shown" in memtui("approve", "home:created").stderr
    assert memtui("approve", row["id"], "--drop", 1).returncode == 0
    assert (own.files()["a"], own.items()) == (b"- a\n- c\n", [("created", "late")])


def test_reverting_a_burst_spares_what_joined_it_unseen(own, memtui):
    own.begin({"a": "- a\n"})
    for number in range(5):
        own.put(f"new{number}", f"- {number}\n")
    memtui("pending")
    own.put("late", "- unseen\n")
    assert "1 outside change not yet shown" in memtui("reject", "home:created").stderr
    assert sorted(own.files()) == ["a", "late"]
