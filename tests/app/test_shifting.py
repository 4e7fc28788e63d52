"""A key that was meant for one thing does nothing to what another writer puts in its place."""

import pytest

from memtui.store.changes.kinds import Create, Forget
from memtui.tui.panes import pane

TOLD = "That changed as you pressed the key"


@pytest.fixture
def slow_eyes(monkeypatch):
    """So that a key counts as too early however busy the machine is."""
    monkeypatch.setattr(pane, "GLANCE_SECONDS", 600)


async def press_at_once(ui, shown, key):
    await ui.wait_for(shown)
    ui.send(key)
    await ui.wait_for(lambda: TOLD in ui.toasts)
    ui.app.pane.seen_from = 0
    await ui.settle()


@pytest.mark.parametrize("first, key", [("", "a"), ("", "r"), (" ", "r")])
async def test_a_proposal_that_is_decided_elsewhere(launch, store, agent, slow_eyes, first, key):
    for text in ("Likes green tea", "Walks to the office"):
        agent.write(Create(text))
    async with launch() as ui:
        gone = int(ui.app.pane.rows.key)
        await ui.press(first)
        store.inbox.reject([gone], "")
        await press_at_once(ui, "1 of 1", key)
        assert len(store.queue.waiting()) == 1
        await ui.press(key)
        assert store.queue.waiting() == []


async def test_a_memory_that_is_forgotten_elsewhere(launch, store, slow_eyes):
    store.write(Create("One", "a"), Create("Two", "b"))
    async with launch() as ui:
        store.write(Forget(ui.app.pane.rows.key))
        await press_at_once(ui, "1 of 1", "d")
    assert len(store.find("").refs) == 1


async def test_the_cursor_keeps_its_entry_and_spares_the_next(launch, store, put, slow_eyes):
    put("a", "- one\n- two\n- three\n")
    async with launch() as ui:
        await ui.press("<enter>", "j")
        put("a", "- zero\n- one\n- two\n- three\n")
        await ui.until("4 entries")
        assert ui.app.pane.reader.stop.text == "- two"
        put("a", "- zero\n- one\n- three\n")
        await press_at_once(ui, "3 entries", "d")
    assert len(store.read("a").entries) == 3


async def test_a_key_that_waits_does_not_approve_what_arrives_meanwhile(launch, store, agent):
    async with launch() as ui:
        await ui.press("1")
        deliver = ui.app.keys._handle

        async def late(key):
            agent.write(Create("Likes green tea"))
            await ui.wait_for("wants to create")
            await deliver(key)

        ui.app.keys._handle = late
        await ui.press("a")
        assert TOLD in ui.toasts
    assert len(store.queue.waiting()) == 1
