"""Several processes at once, and ones that die."""

import signal

import pytest

DYING = """
    from memtui.store.history import History
    real = getattr(History, sys.argv[1])
    setattr(History, sys.argv[1], lambda *args: (real(*args), os.kill(os.getpid(), signal.SIGKILL)))
    eval(sys.argv[2])
"""
KEEP_ALL = "store.outside.keep(store.outside.waiting())"


def test_writers_and_readers_at_once_make_no_items(own, attached, start):
    own.put("a", "- a\n"), attached.begin({"b": "- b\n"})
    writing = """
        for n in range(15):
            made = store.write(Create(f"- {n}", f"w{sys.argv[1]}-{n}"))
            both = [Append(ref, f"- {sys.argv[1]} {n}") for ref in ("a", "notes:b")]
            assert store.write(*both, Forget(made.ref)).status == "stored"
            store.search("a")
    """
    writers = [start(writing, number) for number in range(3)]
    while any(writer.poll() is None for writer in writers):
        assert own.items() == []
    assert [writer.returncode for writer in writers] == [0, 0, 0]
    assert own.store.state.rows("SELECT * FROM sqlite_sequence WHERE name = 'outside'") == []
    assert len(attached.files()["b"].splitlines()) == 46


def test_a_writer_killed_between_two_files_leaves_no_item_and_hides_none(place, start):
    place.begin({"a": "- a\n", "b": "- b\n"})
    dying = """
        from memtui.store.locations import swap
        real = swap._displace
        swap._displace = lambda *args: (real(*args), os.kill(os.getpid(), signal.SIGKILL))
        store.write(*(Append(ref, "- more") for ref in sys.argv[1:]))
    """
    assert start(dying, place.ref("a"), place.ref("b")).wait(60) == -signal.SIGKILL
    place.put("b", "- outside\n")
    assert place.items() == [("changed", "b")]
    assert place.files() == {"a": b"- a\n", "b": b"- outside\n"}


def test_a_killed_keep_never_touches_the_files(own, start):
    own.begin({"a": "- a\n", "b": "- b\n"})
    own.put("a", "- kept\n"), own.put("b", "- kept too\n")
    assert start(DYING, "begin", KEEP_ALL).wait(60) == -signal.SIGKILL
    own.put("b", "- b\n")
    assert own.items() == [("changed", "b")]
    assert own.files() == {"a": b"- kept\n", "b": b"- b\n"}


@pytest.mark.parametrize("after", ["begin", "finish"])
def test_the_inbox_follows_a_decision_whose_process_died(own, start, after):
    own.begin({"a": "- a\n"})
    own.put("a", "- b\n")
    for action, items in ((KEEP_ALL, []), ("store.undo()", [("changed", "a")])):
        assert start(DYING, after, action).wait(60) == -signal.SIGKILL
        assert own.items() == items
