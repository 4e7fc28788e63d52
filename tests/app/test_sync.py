"""Sync and its conflicts in the app."""

import subprocess

import pytest

from memtui.store import Store
from memtui.store.changes.kinds import Patch


@pytest.fixture
def other(store, put, tmp_path):
    """A second machine, with which the home shares one memory."""
    remote = str(tmp_path / "remote.git")
    subprocess.run(["git", "init", "--quiet", "--bare", remote], check=True)
    put("ports", "- port 1\n")
    store.sync.run(remote)
    with Store.open(tmp_path / "other") as opened:
        opened.sync.run(remote)
        yield opened


@pytest.mark.parametrize(("key", "kept"), [("a", "- port 2\n"), ("r", "- port 3\n")])
async def test_a_conflict_is_raised_decided_and_sent(launch, store, other, key, kept):
    other.write(Patch("ports", "1", "2")), other.sync.run()
    store.write(Patch("ports", "1", "3"))
    async with launch((80, 24)) as ui:
        await ui.press("1S")
        assert "1 conflict to decide" in ui.toasts
        await ui.press("j")
        for words in ("Sync conflict in ports", "- - port 3", "+ - port 2", "r keep mine"):
            assert words in ui.text
        await ui.press(key, "S")
        assert "Inbox clear" in ui.text
    other.sync.run()
    assert store.read("ports").text == other.read("ports").text == kept


async def test_what_arrives_is_marked_as_another_machines(launch, other):
    other.write(Patch("ports", "1", "2")), other.sync.run()
    async with launch() as ui:
        await ui.press("1S")
        await ui.until("ports was changed on another machine")
        await ui.press("4")
        assert "received ports" in ui.text


async def test_with_no_remote_it_asks_for_one(launch, store, put, tmp_path):
    remote = str(tmp_path / "remote.git")
    subprocess.run(["git", "init", "--quiet", "--bare", remote], check=True)
    put("ports", "- port 1\n")
    async with launch() as ui:
        await ui.press("S", "<escape>")
        assert store.sync.remote() == ""
        await ui.press("S", remote, "<enter>")
    with Store.open(tmp_path / "other") as other:
        other.sync.run(store.sync.remote())
        assert other.read("ports").text == "- port 1\n"
