"""Other writers, with and without the lock."""

import os
import sys
import threading

import pytest

from memtui.store.changes.kinds import Append, Create, Forget, Link, Patch, Replace
from memtui.store.locations import swap

START_TOGETHER = """
    store = Store.open()
    print("ready", flush=True)
    sys.stdin.read()
"""


def run_together(spawn, code, count):
    children = [spawn(START_TOGETHER + code, number) for number in range(count)]
    for child in children:
        assert child.stdout.readline() == "ready\n"
    for child in children:
        child.stdin.close()
    return [child.stdout.read().split() for child in children]


@pytest.fixture
def intrude(monkeypatch):
    """Run another program's write at the last moment: after the check, before the rename."""

    def arrange(write):
        real, pending = swap._displace, [write]

        def displace(*args):
            while pending:
                pending.pop()()
            return real(*args)

        monkeypatch.setattr(swap, "_displace", displace)

    return arrange


def append_to(path, text):
    with path.open("a") as file:
        file.write(text)


def test_eight_processes_append_and_no_line_is_lost(put, spawn):
    path = put("log", "- start\n")
    code = """
    for line in range(25):
        print(store.write(Append("log", f"- p{sys.argv[1]} l{line}")).status)
    """
    assert run_together(spawn, code, 8) == [["stored"] * 25] * 8
    wanted = [f"- p{process} l{line}" for process in range(8) for line in range(25)]
    assert sorted(path.read_text().splitlines()[1:]) == sorted(wanted)


def test_processes_that_create_one_name_in_a_new_home_each_get_a_file(spawn, files):
    code = """
    print(store.write(Create(f"fact {sys.argv[1]}", "same")).status)
    """
    assert run_together(spawn, code, 3) == [["stored"]] * 3
    assert sorted(data.split()[-1] for data in files().values()) == [b"0", b"1", b"2"]


def test_two_processes_approving_at_once_apply_each_proposal_once(store, agent, put, spawn):
    put("a", "A. B. C.\n"), put("b", "- one\n- two\n"), put("c", "three\n")
    changes = [Patch("a", "B", "B B"), Forget("b", 1), Link("c", "INVALIDATED_BY", "a")]
    assert [agent.write(it).id for it in [*changes, Append("a", "More")]] == [1, 2, 3, 4]
    code = """
    for number in (1, 2, 3, 4):
        print(store.inbox.approve([number])[0].status)
    """
    answers = zip(*run_together(spawn, code, 2), strict=True)
    assert [sorted(pair) for pair in answers] == [["blocked", "stored"]] * 4
    assert (store.read("a").text, store.read("b").text) == ("A. B B. C.\n\nMore\n", "- two\n")
    assert [link.target for link in store.read("c").links] == ["a"]


def test_an_append_that_races_an_unlocked_append_keeps_both(store, put, intrude):
    path = put("a", "- one\n")
    intrude(lambda: append_to(path, "- theirs\n"))
    assert store.write(Append("a", "- mine")).status == "stored"
    assert path.read_text() == "- one\n- theirs\n- mine\n"
    assert len(store.history.records()) == 1


def test_an_append_outruns_a_writer_that_appends_during_every_try(store, put, monkeypatch):
    path, real = put("a", "- one\n"), swap.synced_copy
    store.refresh()
    monkeypatch.setattr(
        swap, "synced_copy", lambda *args: append_to(path, "- theirs\n") or real(*args)
    )
    assert store.write(Append("a", "- mine")).status == "stored"
    assert path.read_text() == "- one\n- mine\n- theirs\n"
    (change,) = store.outside.waiting()
    assert [part.new.text for part in store.outside.review(change).parts] == ["- theirs"]


def test_lines_that_were_carried_along_stand_once_if_the_race_is_lost_after_all(
    store, put, monkeypatch
):
    path, wanted = put("a", "- one\n"), ["- one", "- mine"]

    def intrude_before(name, times):
        real, left = getattr(swap, name), list(range(times))

        def call(*args):
            if left:
                wanted.append(f"- {name} {left.pop()}")
                append_to(path, f"{wanted[-1]}\n")
            return real(*args)

        monkeypatch.setattr(swap, name, call)

    intrude_before("synced_copy", 9), intrude_before("_displace", 3)
    assert store.write(Append("a", "- mine")).status == "stored"
    lines = path.read_text().splitlines()
    assert sorted(lines) == sorted(wanted)
    assert [it for it in lines if it != "- mine"] == [it for it in wanted if it != "- mine"]


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux lets two files trade places")
@pytest.mark.parametrize(
    ("change", "left"), [(Append("a", "- mine"), "- theirs\n- mine\n"), (Forget("a"), None)]
)
def test_a_file_that_is_renamed_into_place_at_the_last_moment_is_kept(
    store, put, intrude, files, change, left
):
    path = put("a", "- one\n")
    intrude(lambda: put(".theirs", "- theirs\n").replace(path))
    outcome = store.write(change)
    assert files() == ({"a.md": left.encode()} if left else {})
    assert store.history.steps(outcome.change)[0].before == b"- theirs\n"


def test_a_file_that_is_deleted_at_the_last_moment_is_not_brought_back(store, put, intrude, files):
    intrude(put("a", "one\n").unlink)
    assert store.write(Patch("a", "one", "two")).failed
    assert files() == {}


def test_a_file_system_that_cannot_exchange_files_is_written_by_rename(
    store, put, intrude, files, monkeypatch
):
    monkeypatch.setattr(swap, "exchange", lambda *_: False)
    path = put("a", "- one\n")
    intrude(lambda: append_to(path, "- theirs\n"))
    assert store.write(Append("a", "- mine")).status == "stored"
    assert files() == {"a.md": b"- one\n- theirs\n- mine\n"}


def test_a_rewrite_that_races_an_unlocked_one_is_a_conflict(store, put, intrude):
    path = put("a", "one\n")
    version = store.read("a").version
    intrude(lambda: path.write_text("two\n"))
    assert store.write(Replace("a", "mine\n", version)).status == "conflict"
    assert (path.read_text(), store.history.records()) == ("two\n", [])


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux tells who has a file open")
def test_a_program_that_opened_the_file_earlier_and_writes_late_loses_nothing(store, put, intrude):
    path = put("a", "- one\n")
    theirs = path.open("a")
    late = threading.Timer(0.03, lambda: (theirs.write("- theirs\n"), theirs.close()))
    intrude(late.start)
    assert store.write(Append("a", "- mine")).status == "stored"
    late.join()
    assert path.read_text() == "- one\n- theirs\n- mine\n"


def test_text_that_cannot_be_put_back_is_set_aside_and_reported(store, put, monkeypatch):
    path, real = put("a", "one\n"), swap._displace

    def replace_between_two_rewrites(*paths):
        path.write_text("displaced\n")
        aside = real(*paths)
        path.write_text("latest\n")
        return aside

    monkeypatch.setattr(swap, "_displace", replace_between_two_rewrites)
    assert store.write(Append("a", "mine")).status == "conflict"
    (record,) = store.history.records()
    assert (path.read_text(), store.history.steps(record.id)[0].after) == (
        "latest\n",
        b"displaced\n",
    )


def test_creating_never_overwrites_a_file_that_appears_meanwhile(store, put, monkeypatch):
    real = os.link
    monkeypatch.setattr(os, "link", lambda *paths: (put("topics/a", "theirs"), real(*paths)))
    assert store.write(Create("mine", "a")).ref == "topics/a-2"
    assert store.read("topics/a").text == "theirs"
