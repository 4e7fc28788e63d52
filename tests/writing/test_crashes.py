"""A process that is killed at any step leaves its change whole or absent."""

import itertools
import shutil
import signal

import pytest

from memtui.store import Store
from memtui.store.changes.kinds import Append

DYING_WRITER = """
    import signal
    from memtui.store.history import History

    store = Store.open()
    store.refresh()
    remaining = int(sys.argv[1])

    def dying_after(real):
        def call(*args):
            global remaining
            result = real(*args)
            remaining -= 1
            if not remaining:
                os.kill(os.getpid(), signal.SIGKILL)
            return result
        return call

    History.begin, History.finish = map(dying_after, (History.begin, History.finish))
    os.link, os.replace, os.unlink = map(dying_after, (os.link, os.replace, os.unlink))
    if sys.argv[3:]:
        os.fsync = dying_after(os.fsync)
    eval(sys.argv[2])
"""
APPEND = "store.write(Append('a', '- two'))"


@pytest.mark.parametrize(
    "action",
    [
        (APPEND, "and after each sync"),
        ("store.write(Rename('a', 'c'))",),
        ("store.write(Merge('b', ['a']))",),
        ("store.inbox.approve([1])",),
    ],
    ids=lambda action: action[0],
)
def test_a_killed_change_is_whole_or_absent(home, put, files, spawn, action):
    def start_afresh():
        shutil.rmtree(home, ignore_errors=True)
        put("a", "- one\n"), put("b", "- see [[a]]\n")
        with Store.open(home, agent="pi") as agent:
            assert agent.write(Append("a", "- proposed")).id == 1
        return state()

    def state():
        with Store.open(home) as store:
            kinds = [record.kind for record in store.history.records()]
            return files(), kinds, store.queue.size(), sorted(store.find("").refs)

    absent, found = start_afresh(), []
    for step in itertools.count(1):
        if (code := spawn(DYING_WRITER, step, *action).wait(60)) == 0:
            break
        assert code == -signal.SIGKILL
        found.append(state())
        start_afresh()
    whole = state()
    assert whole != absent
    assert all(it in (absent, whole) for it in found)
    assert (found[0], found[-1]) == (absent, whole)


@pytest.mark.parametrize(("step", "kinds"), [(1, []), (2, ["append"])])
def test_recovery_keeps_what_another_program_wrote_after_the_crash(home, put, spawn, step, kinds):
    path = put("a", "- one\n")
    spawn(DYING_WRITER, step, APPEND).wait(60)
    path.write_text(theirs := path.read_text() + "- theirs\n")
    with Store.open(home) as store:
        assert [record.kind for record in store.history.records()] == kinds
    assert path.read_text() == theirs


def test_recovery_waits_for_a_location_that_is_offline(store, attach, spawn, files):
    folder = attach("notes", {"a": "one\n"})
    spawn(DYING_WRITER, 2, "store.write(Rename('notes:a', 'b'))").wait(60)
    away = folder.rename(folder.with_name("unplugged"))
    assert store.write(Append("profile", "- one")).status == "stored"
    away.rename(folder)
    assert store.write(Append("profile", "- two")).status == "stored"
    assert files(folder) == {"a.md": b"one\n"}
    assert [record.kind for record in store.history.records()] == ["append", "append"]
