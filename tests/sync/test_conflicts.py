"""A conflict waits in the Inbox once, and its decision reaches every machine."""

from dataclasses import replace

import pytest

from memtui.store.changes.kinds import Append, Patch, Rename

BIG = "- filler\n" * 9000
# What both had, then each side's file and its bytes. None is a deletion.
CASES = {
    "same lines": (b"- x\n", ("m", b"- theirs\n"), ("m", b"- mine\n")),
    "deleted there": (b"- x\n", ("m", None), ("m", b"- mine\n")),
    "deleted here": (b"- x\n", ("m", b"- theirs\n"), ("m", None)),
    "both new": (None, ("m", b"- theirs\n"), ("m", b"- mine\n")),
    "case": (None, ("M", b"- theirs\n"), ("m", b"- mine\n")),
    "not UTF-8": (b"\xe9\n", ("m", b"\xe9 theirs\n"), ("m", b"\xe9 mine\n")),
    "large": (b"- x\n", ("m", f"- theirs\n{BIG}".encode()), ("m", b"- mine\n")),
    "one key": (
        b"---\nname: m\n---\n",
        ("m", b"---\nname: m\ntype: Habit\n---\n"),
        ("m", b"---\nname: m\ntype: Style\n---\n"),
    ),
}


@pytest.mark.parametrize("verb", ["approve", "reject"])
@pytest.mark.parametrize("case", CASES)
def test_each_kind_of_conflict(a, b, share, converge, case, verb):
    base, theirs, mine = CASES[case]
    share({"other": "- stays\n"} | ({"m": base} if base else {}))
    for it, (ref, data) in ((a, theirs), (b, mine)):
        it.put(ref, data) if data else (it.memories / f"{ref}.md").unlink()
    b.write(Append("other", "- still syncs"))
    a.sync()
    assert b.sync().conflicts == b.sync().conflicts == ["m"]
    (review,) = b.conflicts()
    assert (review.proposal.id, review.plan.main.row[1:3]) == (1, (mine[1], theirs[1]))
    assert a.sync().received == ["other"] and b.files().get("m.md") == mine[1]
    b.decide(verb)
    files = converge(b, a)
    del files["other.md"]
    winner = theirs[1] if verb == "approve" else mine[1]
    assert files == ({"m.md": winner} if winner else {})


@pytest.fixture
def clash(a, b, share):
    share({"m": "- port 1\n- middle\n- host x\n"})
    a.write(Patch("m", "port 1", "port 2"), Patch("m", "host x", "host y"))
    b.write(Patch("m", "port 1", "port 3"))
    a.sync(), b.sync()


@pytest.mark.parametrize(("verb", "port"), [("approve", 4), ("reject", 3)])
def test_both_sides_go_on_writing_while_it_waits(a, b, clash, converge, verb, port):
    assert b.text("m") == "- port 3\n- middle\n- host y\n"
    a.write(Patch("m", "port 2", "port 4"), Append("m", "- from a"))
    b.write(Append("m", "- from b"))
    a.sync(), b.sync()
    assert b.store.inbox.approve([1])[0].status == "conflict"  # not as it was first shown
    assert [it.proposal.id for it in b.conflicts()] == [1]
    b.decide(verb)
    text = f"- port {port}\n- middle\n- host y\n- from a\n- from b\n"
    assert converge(b, a) == {"m.md": text.encode()}


@pytest.mark.parametrize("who", ["a", "b"])
def test_it_leaves_once_either_side_gives_way(a, b, clash, converge, who):
    a.write(Patch("m", "2", "3")) if who == "a" else b.write(Patch("m", "3", "2"))
    converge(a, b)
    assert b.conflicts() == []


def test_it_is_left_out_of_approve_all_and_undo_brings_it_back(b, clash):
    inbox = b.store.inbox
    assert inbox.split_for_bulk(inbox.waiting()) == ([], 1)
    b.decide("approve")
    b.store.undo()
    assert b.sync().conflicts == ["m"] and "port 3" in b.text("m")


def test_both_sides_can_be_edited_into_one(a, b, clash, converge):
    editing = b.store.editing
    draft = editing.begin_proposal(*b.conflicts())
    assert draft.text.startswith("<<<<<<< mine\n- port 3\n=======\n- port 2\n>>>>>>> theirs\n")
    assert editing.save(draft).status == "blocked"
    assert editing.save(replace(draft, text="- ports 2 and 3\n")).status == "stored"
    assert converge(b, a) == {"m.md": b"- ports 2 and 3\n"}


def test_renaming_mine_keeps_two_memories_of_one_name(a, b, converge):
    a.put("m", "- theirs\n"), b.put("m", "- mine\n")
    a.sync(), b.sync()
    b.write(Rename("m", "my"))
    b.decide("approve")
    assert converge(b, a) == {"m.md": b"- theirs\n", "my.md": b"- mine\n"}


@pytest.mark.parametrize(("verb", "text"), [("approve", "- p\r\n- q\r\n"), ("reject", "- x\r\n")])
def test_markers_committed_with_plain_git_reach_no_memory(
    a, b, remote, share, converge, verb, text
):
    title = "Title\r\n=======\r\n"
    share({"m": f"{title}- x\r\n"})
    marked = "<<<<<<< HEAD\n- p\n||||||| base\n- x\n=======\n- q\n>>>>>>> 1a2b3c\n"
    remote.commit({"m.md": title + marked.replace("\n", "\r\n"), "new.md": marked})
    assert a.sync().conflicts == ["m", "new"] and a.files() == b.files()
    a.decide(verb)
    files = converge(a, b)
    assert files["m.md"].decode() == title + text
    assert files.get("new.md") == (b"- p\n- q\n" if verb == "approve" else None)


@pytest.mark.parametrize("theirs", [{"M.md": "- theirs\n"}, {"n.md": "<<<<<<< HEAD\n- p\n"}])
def test_a_file_that_a_conflict_keeps_out_is_not_missing(a, remote, theirs):
    remote.commit(theirs), a.put("m", "- mine\n")
    a.sync(), a.sync()
    a.decide("reject")
    assert a.sync().conflicts == [] and remote.paths() == ["m.md"]


def test_markers_here_are_not_pushed(a, remote):
    a.put("m", "<<<<<<< HEAD\np\n=======\nq\n>>>>>>> x\n"), a.put("fine", "    <<<<<<< HEAD\n")
    assert a.sync().left_alone == {"m.md": "it holds conflict markers"}
    assert remote.paths() == ["fine.md"]
