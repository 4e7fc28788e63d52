"""Import and export with an attached server at one end."""

import pytest
from servers.fake_agentmemory import AgentMemory
from servers.fake_automem import AutoMem

from memtui.store.exporting import Export

OVENS = {
    "nodes": [
        {"id": "a", "content": "Bake in the gas oven", "tags": ["project:cafe"]},
        {"id": "b", "content": "The electric one replaced it", "type": "Decision"},
        {"id": "c", "content": "Bread needs steam"},
    ],
    "edges": [
        {"source": "a", "target": "b", "type": "EVOLVED_INTO"},
        {"source": "c", "target": "b", "type": "PART_OF"},
    ],
}


@pytest.fixture(params=[AutoMem, AgentMemory], ids=lambda kind: kind.kind)
def server(request, store):
    fake = request.param()
    store.settings.attach_server(fake.url, "team", share=True)
    yield fake
    fake.stop()


def kinds_of_links(store):
    memories = [store.read(ref) for ref in store.find("in:home").refs]
    return sorted(it.label for memory in memories for it in store.links.outgoing(memory) if it.to)


def test_a_backup_goes_onto_a_server_and_from_there_into_the_home(store, other, server, bring):
    report = bring(store, OVENS, into="team")
    hides = server.kind == "automem"
    assert len(server.texts()) == len(report.imported) == 2 + hides
    assert len(server.links()) == 1 + hides
    assert bring(store, OVENS, into="team").outcome.status == "duplicate"
    expected = ["EVOLVED_INTO"] * hides + ["PART_OF"]
    assert bring(other, Export(store, ["team"]).data).skipped == {}
    assert kinds_of_links(other) == expected
    assert store.importer("team").run().skipped == {}
    assert kinds_of_links(store) == expected


def test_an_export_goes_onto_a_server(store, other, server, bring):
    bring(other, OVENS)
    data = Export(other, ["home"]).data
    report = bring(store, data, into="team")
    assert len(server.texts()) == len(report.imported) == 3
    assert len(server.links()) == 2
    assert bring(store, data, into="team").outcome.status == "duplicate"


def test_an_export_says_when_it_has_only_the_last_copy(store, server, bring, memtui):
    bring(store, OVENS, into="team")
    server.stop()
    done = memtui("export", "--location", "team")
    assert "Bread needs steam" in done.stdout
    assert "last copy" in done.stderr


def test_an_export_holds_what_a_slow_server_has_now(store, server, memtui):
    team = store.locations["team"]
    team.status = team.status._replace(took=10)  # so its copy counts as fresh for two minutes
    server.add("Rye needs a sour starter")
    server.qdrant, server.state = False, "degraded"
    done = memtui("export", "--location", "team")
    assert "Rye needs a sour starter" in done.stdout
    assert "last copy" not in done.stderr
