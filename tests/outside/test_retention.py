"""The history is bounded, and what is left of it still works."""

import pytest

from memtui.store.changes.kinds import Append, Create, Forget, Replace
from memtui.store.errors import NotFound


def bulky(number):
    return f"- version {number}\n" + "- filler\n" * 6000


def test_old_changes_go_with_their_text_and_their_trash(own, later):
    own.begin({"a": "- first\n", "b": "- forgotten\n", "c": "- seen\n"})
    old = own.store.write(Replace("a", "- second\n"))
    own.store.write(Forget("b"))
    own.put("c", "- outside\n")
    with later(179) as store:
        store.write(Replace("a", "- third\n"))
        assert len(store.history.records()) == 3
    with later(182) as store:
        store.write(Append("a", "- fourth"))
        assert [it.kind for it in store.history.records()] == ["append", "replace"]
        assert not {b"- first\n", b"- forgotten\n"} & {
            *store.state.column("SELECT data FROM blobs")
        }
        assert store.history.trash() == []
        assert [store.undo(old.change).status, store.restore("b").status] == ["blocked"] * 2
        assert [store.undo().status for _ in range(3)] == ["stored", "stored", "blocked"]
        store.outside.revert(store.outside.waiting())
    assert own.files() == {"a": b"- second\n", "c": b"- seen\n"}


def test_what_was_refused_is_remembered_after_its_history_has_gone(own, agent, later):
    own.begin({"a": "- a\n", "b": "- Deploy on Fridays\n"})
    texts = ["Always use tabs in YAML", "Deploy on Fridays"]
    rejected = own.store.inbox.reject([agent.write(Create(texts[0])).id], "we use spaces")[0]
    own.store.write(Forget("b"))
    with later(400) as store:
        store.write(Append("a", "- b"))
        assert len(store.history.records()) == 1
        with pytest.raises(NotFound):
            store.history.get(rejected.change)
    outcomes = [agent.write(Create(text)) for text in texts]
    assert [it.status for it in outcomes] == ["duplicate"] * 2
    assert "we use spaces" in outcomes[0].reasons[0]


def test_an_undo_can_be_redone_after_its_change_has_gone(own, later):
    own.begin({"a": "- a\n"})
    first = own.store.write(Append("a", "- b"))
    with later(400) as store:
        undone = store.undo(first.change)
        assert [it.kind for it in store.history.records()] == ["undo"]
        assert store.undo(undone.change).status == "stored"
    assert (own.files(), own.items()) == ({"a": b"- a\n- b\n"}, [])


@pytest.mark.parametrize("writer", ["memtui", "outside"])
def test_the_size_limit_bounds_the_database(own, home, writer):
    store = own.store
    own.begin({"a": "- a\n"})
    store.settings.set("history.megabytes", "1")
    own.stop_reviewing()
    for number in range(50):
        store.write(Replace("a", bulky(number))) if writer == "memtui" else own.put(
            "a", bulky(number)
        )
        store.refresh()
    assert 15 < len(store.history.records()) < 25
    assert store.restore("a").status == "stored"
    assert own.path("a").read_text() == bulky(48)
    store.close()
    assert (home / "state" / "state.db").stat().st_size < 1.5 * (1 << 20)


def test_the_latest_change_and_the_seen_copies_outlast_the_size_limit(own):
    own.begin({"a": b"a" * (2 << 20), "b": b"b" * (2 << 20)})
    before = own.files()
    own.store.settings.set("history.megabytes", "1")
    own.store.write(Forget("a"))
    own.path("b").unlink()
    assert own.items() == [("deleted", "b")]
    assert own.store.undo().status == "stored"
    own.store.outside.revert([own.item()])
    assert own.files() == before
