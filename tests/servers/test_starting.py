"""Starting an installed agentmemory. The program here is a script that only counts its runs."""

import pytest


@pytest.fixture
def runs(tmp_path, monkeypatch):
    (folder := tmp_path / "bin").mkdir()
    (log := tmp_path / "runs").touch()
    for name in ("agentmemory", "npx"):
        (folder / name).write_text(f"#!/bin/sh\necho {name} >> {log}\n")
        (folder / name).chmod(0o755)
    monkeypatch.setenv("PATH", str(folder))
    return lambda: log.read_text().split()


def test_only_when_asked_and_once_for_each_outage(
    agentmemory, attach, store, pull, runs, eventually
):
    attach(agentmemory)
    agentmemory.stop()
    assert "started" not in pull().why
    store.settings.set("locations.team.autostart", "true")
    for outage in (1, 2):
        agentmemory.stop()
        assert ["has been started" in pull().why for _ in range(3)] == [True] * 3
        agentmemory.start()
        assert pull().state == "healthy"
        eventually(lambda outage=outage: len(runs()) >= outage)
    assert runs() == ["agentmemory"] * 2


def test_nothing_is_downloaded(agentmemory, attach, store, pull, runs, tmp_path):
    (tmp_path / "bin" / "agentmemory").unlink()
    attach(agentmemory)
    store.settings.set("locations.team.autostart", "true")
    agentmemory.stop()
    assert ("agentmemory is not installed" in pull().why, runs()) == (True, [])
