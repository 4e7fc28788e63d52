"""Real memory files, written by several products."""

import re
from pathlib import Path

import pytest

from memtui.store.changes.kinds import Forget


def contents(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


@pytest.fixture
def hits(store, corpus):
    store.settings.attach(str(corpus), "real")
    return store.search("", None)


def test_every_file_is_listed_searchable_and_untouched(store, corpus):
    before = contents(corpus)
    store.settings.attach(str(corpus), "real")
    hits = store.search("", None)
    assert len(hits) == 231
    assert {Path(hit.path) for hit in hits} == before.keys()
    store.watched = True  # nothing changes from here on, so no query needs a scan
    for hit in hits:
        memory = store.read(hit.ref)
        assert memory.data == before[Path(hit.path)]
        word = max(re.findall(r"[^\W_]+", memory.body) or [memory.name], key=len)
        assert hit.ref in store.find(word).refs
        for link in store.links.outgoing(memory):
            assert not link.to or hit.ref in [it.source for it in store.links.incoming(link.to)]
    assert contents(corpus) == before


def test_forgetting_an_entry_changes_only_its_lines_and_undo_restores_them(store, corpus, hits):
    def lines(data):
        return [line for line in data.splitlines() if line.strip() not in (b"", "§".encode())]

    before = contents(corpus)
    memories = [store.read(hit.ref) for hit in hits]
    chosen = [(it, len(it.entries) // 2) for it in memories if it.entries and not it.read_only]
    assert len(chosen) > 200
    outcome = store.write(*(Forget(memory.ref, number + 1) for memory, number in chosen))
    assert outcome.status == "stored"
    for memory, number in chosen:
        entry, kept = memory.entries[number], memory.data.splitlines(keepends=True)
        del kept[entry.first : entry.last]
        expected, found = b"".join(kept), Path(memory.path).read_bytes()
        if "§" in memory.text or memory.text.startswith("\ufeff"):
            expected, found = (
                lines(it.removeprefix("\ufeff".encode())) for it in (expected, found)
            )
        assert found == expected, memory.ref
    assert store.undo().status == "stored"
    assert contents(corpus) == before
