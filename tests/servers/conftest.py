import time
from contextlib import suppress

import pytest
from servers.fake_agentmemory import AgentMemory
from servers.fake_automem import AutoMem

from memtui.store.locations import Offline
from memtui.store.servers import remote

TOKEN = "tok-4f9a1c7e52b8"


def started(kind, monkeypatch):
    fake = kind(TOKEN)
    monkeypatch.setenv(fake.variable, TOKEN)
    yield fake
    fake.stop()


@pytest.fixture(params=[AutoMem, AgentMemory], ids=lambda kind: kind.kind)
def fake(request, monkeypatch):
    """Each kind of server in turn."""
    yield from started(request.param, monkeypatch)


@pytest.fixture
def automem(monkeypatch):
    yield from started(AutoMem, monkeypatch)


@pytest.fixture
def agentmemory(monkeypatch):
    yield from started(AgentMemory, monkeypatch)


@pytest.fixture
def attach(store):
    def run(fake, *, send=False, share=True):
        store.settings.attach_server(fake.url, "team", share=share)
        if send:
            store.settings.set("gate.send_to", "team")
        store.rescan()

    return run


@pytest.fixture
def pull(store):
    """Ask the server now, as the app does every few seconds, and return its health."""

    def run():
        with suppress(Offline):
            store.locations["team"].remote.pull()
        return store.health().locations[1]

    return run


@pytest.fixture
def impatient(monkeypatch):
    monkeypatch.setattr(remote, "HEALTH_SECONDS", 0.5)
    monkeypatch.setattr(remote, "WRITE_SECONDS", 0.5)


@pytest.fixture
def eventually():
    def wait(condition):
        deadline = time.monotonic() + 30
        while not condition():
            assert time.monotonic() < deadline
            time.sleep(0.02)

    return wait
