"""`attach --as` on a folder that is attached already."""

import pytest

from memtui.store import Refused
from memtui.store.changes.kinds import Append, Forget, Link


def rename(store, place):
    store.settings.attach(str(place.root), "wiki")
    place.name = "wiki"


def test_outside_changes_still_wait(store, attached):
    attached.begin({"a": "- one\n", "b": "- two\n"})
    attached.put("a", "- one\n- listed\n")
    assert attached.items() == [("changed", "a")]
    attached.put("b", "- not yet noticed\n")
    rename(store, attached)
    assert attached.items() == [("changed", "a"), ("changed", "b")]
    assert store.health().waiting == 2


def test_links_in_both_directions_follow(store, attached, put):
    attached.begin({"a": "- one\n", "b": "- two\n"})
    put("plan", "- See [[notes:b|the other]], not `[[notes:b]]`.\n")
    store.write(Link("plan", "PART_OF", "notes:a"), Link("notes:a", "LEADS_TO", "notes:b"))
    before = attached.files()
    rename(store, attached)
    store.refresh()
    for ref, ends in {"plan": {"wiki:a", "wiki:b"}, "wiki:a": {"wiki:b"}}.items():
        assert {it.to for it in store.links.outgoing(store.read(ref))} == ends
    assert "[[wiki:b|the other]], not `[[notes:b]]`" in store.read("plan").text
    assert attached.files() == before


def test_earlier_changes_can_still_be_undone(store, attached):
    attached.begin({"a": "- one\n", "b": "- two\n"})
    store.write(Append("notes:a", "more"))
    store.write(Forget("notes:b"))
    rename(store, attached)
    assert store.undo().status == store.undo().status == "stored"
    assert attached.files() == {"a": b"- one\n", "b": b"- two\n"} and attached.items() == []


def test_it_waits_for_the_proposals_to_be_decided(store, agent, attached):
    attached.begin({"a": "- one\n"})
    assert agent.write(Forget("notes:a")).status == "queued"
    with pytest.raises(Refused, match="proposal for notes"):
        rename(store, attached)
    assert "notes" in store.locations
