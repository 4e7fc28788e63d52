"""Changes that meet without a conflict, and their review."""

import shutil

import pytest
from faults.limits.ignoring_case import ignore_case

from memtui.store import Store
from memtui.store.changes.kinds import Append, Create, Forget, Link, Patch, Rename, Tag


def test_bytes_arrive_exactly_and_nothing_else_is_pushed(a, b, remote):
    odd = {
        "crlf": b"\xef\xbb\xbf- one\r\n- two",
        "latin": b"caf\xe9\n",
        "empty": b"",
        'topics/a "b" \\ c:d 記憶': b"x\n",
    }
    for ref, data in odd.items():
        a.put(ref, data)
    (a.memories / "notes.txt").write_text("not a memory")
    a.store.settings.set("gate.mode", "propose")
    with Store.open(a.root, agent="pi") as agent:
        assert agent.write(Create("Unapproved words")).status == "queued"
    a.sync(), b.sync()
    assert b.files() == {f"{ref}.md": data for ref, data in odd.items()}
    assert remote.paths() == sorted(b.files()) and b"Unapproved" not in remote.everything()
    assert [it.sync().summary for it in (a, b)] == ["nothing new"] * 2
    assert remote.git("rev-list", "--count", "trunk") == b"1\n"


def test_three_machines_append_to_one_memory(a, b, machine, share, converge):
    share({"log": "- first\n"})
    (c := machine("c")).sync()
    for it in (a, b, c):
        it.write(Append("log", f"- from {it.root.name}"))
    assert converge(a, b, c) == {"log.md": b"- first\n- from a\n- from b\n- from c\n"}


def test_agents_begin_the_same_daily_note_on_both_sides(a, b, converge):
    for it, name, fact in ((a, "pi", "Rivers flood"), (b, "codex", "Bread rises")):
        with Store.open(it.root, agent=name) as agent:
            assert agent.write(Append("daily/2026-05-01", f"- {fact}")).status == "stored"
    converge(a, b)
    header = "---\nname: '2026-05-01'\nsources: [pi, codex]\n---\n"
    assert a.text("daily/2026-05-01") == f"{header}\n- Rivers flood\n- Bread rises\n"


@pytest.mark.parametrize(
    ("ours", "theirs", "both"),
    [
        ("- x\n- p\n", "- x\n- q\n", "- x\n- p\n- q\n"),
        ("x\n", "x\ny\n", "x\ny\n"),
        ("\nOne.\n", "\nTwo.\n", "\nOne.\n\nTwo.\n"),
        ("- x\n  p\n", "- x\n  q\n", "- x\n  p\n- x\n  q\n"),
    ],
)
def test_entries_stay_whole_and_one_added_twice_stands_once(
    a, b, share, converge, ours, theirs, both
):
    share({"log": "Start.\n"})
    a.put("log", f"Start.\n{ours}"), b.put("log", f"Start.\n{theirs}")
    assert converge(a, b) == {"log.md": f"Start.\n{both}".encode()}


def test_a_copied_folder_joins_without_conflicts(a, b, converge):
    a.put("profile", "- one\n- mine\n- two\n"), b.put("profile", "- one\n- yours\n- two\n")
    a.put("log", "- one\n"), b.put("log", "- one\r\n- two\r\n")
    assert converge(a, b) == {
        "profile.md": b"- one\n- mine\n- yours\n- two\n",
        "log.md": b"- one\r\n- two\r\n",
    }


@pytest.mark.parametrize("header", ["", "---\ntags: [old, kept]\n---\n"])
def test_tags_and_links_from_both_sides_merge(a, b, share, converge, header):
    share({"m": f"{header}- text\n", "x": "x\n", "y": "y\n"})
    a.write(Tag("m", ["red"]), Link("m", "LEADS_TO", "x"))
    b.write(Tag("m", ["blue"], ["old"]), Link("m", "PART_OF", "y", 0.4))
    converge(a, b)
    merged = a.store.read("m")
    assert not merged.problem and merged.body.strip() == "- text"
    assert merged.tags == ["kept"] * bool(header) + ["red", "blue"]
    assert [(it.target, it.type) for it in merged.links] == [("x", "LEADS_TO"), ("y", "PART_OF")]
    assert merged.links[1].strength == 0.4


def test_side_links_merge(a, b, share, converge):
    def lines(*names):
        return "".join(f'{{"from": "n:{it}", "to": "m", "type": "PART_OF"}}\n' for it in names)

    (a.memories / ".links.jsonl").write_text(lines("one", "two"))
    share({"m": "text\n"})
    (a.memories / ".links.jsonl").write_text(lines("one", "three"))
    (b.memories / ".links.jsonl").write_text(lines("two", "four"))
    assert converge(a, b)[".links.jsonl"].decode() == lines("three", "four")


def test_a_folder_keeps_its_spelling_where_case_is_ignored(a, b, share, converge, monkeypatch):
    ignore_case(monkeypatch, b.memories.parent)
    share({"Kiln/one": "- one\n"})
    (a.memories / "kiln").mkdir()
    (a.memories / "kiln/two.md").write_text("- two\n")
    assert sorted(converge(a, b)) == ["Kiln/one.md", "Kiln/two.md"]


@pytest.mark.parametrize("ignored", [False, True])
def test_a_rename_and_a_change_of_case_travel(a, b, share, converge, monkeypatch, ignored):
    if ignored:
        ignore_case(monkeypatch, b.memories.parent)
    share({"old": "- one\n", "Case": "- two\n"})
    a.write(Rename("old", "new"))
    (a.memories / "Case.md").rename(a.memories / "case.md")
    assert sorted(converge(a, b)) == ["case.md", "new.md"]


def test_what_arrives_is_reviewed_and_a_revert_travels_back(a, b, share, converge):
    share({"m": "- one\n", "daily/2026-05-01": "- up\n"})
    a.write(Patch("m", "one", "two"), Append("daily/2026-05-01", "- out"))
    a.sync(), b.sync()
    (change,) = b.store.outside.waiting()
    assert change.headline == "m was changed on another machine"
    b.store.outside.revert([change])
    assert converge(b, a) == {"m.md": b"- one\n", "daily/2026-05-01.md": b"- up\n- out\n"}


@pytest.mark.parametrize("review", ["true", "false", "kept"])
def test_a_sync_is_one_change_that_undo_takes_back(a, b, share, converge, review):
    share({"m": "- one\n", "gone": "- two\n", "stays": "- three\n"})
    b.store.settings.set("home.review", str(review != "false").lower())
    before, records = b.files(), len(b.store.history.records())
    a.write(Append("m", "- more"), Forget("gone"), Create("Rivers flood", "new"))
    a.sync()
    report = b.sync()
    latest, *earlier = b.store.history.records()
    assert (latest.id, latest.author, len(earlier)) == (report.change, "git sync", records)
    assert len(b.incoming()) == (0 if review == "false" else 3)
    if review == "kept":
        b.keep_all()
    assert b.store.undo(report.change).status == "stored"
    assert b.incoming() == [] and converge(b, a) == before


def test_a_mass_deletion_is_one_row_and_one_action_brings_it_back(a, b, share, converge):
    share({f"m{n}": f"- fact {n}\n" for n in range(23)})
    before = a.files()
    a.write(*(Forget(f"m{n}") for n in range(23)))
    a.sync()
    assert "23 memories" in b.sync().notes[0] and b.files() == {}
    b.store.outside.revert(b.store.outside.select(["home:deleted"]))
    assert converge(b, a) == before


@pytest.mark.parametrize("review", ["true", "false"])
@pytest.mark.parametrize("choice", ["restore", "delete"])
def test_an_emptied_folder_wipes_nothing_unless_asked(a, b, share, converge, review, choice):
    share({"one": "1\n", "two": "2\n"})
    a.store.settings.set("home.review", review)
    shutil.rmtree(a.memories)
    assert "offline" in a.attempt().problems[0]
    a.put("new", "3\n")
    assert "2 of the 2 files" in a.attempt().problems[0]
    assert b.sync().received == []
    a.sync(missing=choice)
    assert sorted(converge(a, b)) == ["new.md", *["one.md", "two.md"] * (choice == "restore")]


def test_a_moved_folder_is_no_wipe_and_one_name_in_two_folders_is_pointed_out(a, b, share):
    share({"topics/one": "1\n"})
    (a.memories / "topics").rename(a.memories / "areas")
    a.put("areas/auth", "theirs\n"), b.put("people/auth", "mine\n")
    a.sync()
    assert "has the name of areas/auth" in b.sync().notes[-1]
    assert sorted(b.files()) == ["areas/auth.md", "areas/one.md", "people/auth.md"]


def test_undoing_a_first_sync_wipes_nothing(a, b):
    a.put("one", "1\n")
    a.sync()
    b.store.undo(b.sync().change)
    assert "--missing" in b.attempt().problems[0]


@pytest.mark.parametrize("loss", ["update-ref -d refs/heads/trunk", "branch -f trunk trunk~"])
def test_what_the_remote_loses_is_sent_again(a, b, remote, share, converge, loss):
    share({"one": "1\n"})
    a.put("two", "2\n")
    before = converge(a, b)
    remote.git(*loss.split())
    assert converge(b, a) == before and remote.paths() == ["one.md", "two.md"]
