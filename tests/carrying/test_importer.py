"""What holds for every source."""

import json
import os
import signal
import subprocess
import sys

import pytest

from memtui.store import Store
from memtui.store.changes import naming, staging
from memtui.store.changes.kinds import Create, Link

NODES = [{"id": it, "content": f"Feed the {it}"} for it in ("cat", "dog", "hen", "ewe")]
SNAPSHOT = {"nodes": NODES, "edges": []}
DIES_AT_THE_SECOND_LINK = """
import os, signal, sys
from memtui.store import Store
real, calls = os.link, []
def link(*paths):
    real(*paths)
    if calls.append(paths) or len(calls) == 2:
        os.kill(os.getpid(), signal.SIGKILL)
os.link = link
Store.open().importer(sys.argv[1]).run()
"""


@pytest.mark.parametrize("attached", [True, False])
def test_a_folders_typed_links_go_along(store, tmp_path, attached):
    (folder := tmp_path / "old").mkdir()
    (folder / "first_try.md").write_text(
        "---\nlinks: [{to: second_try, type: EVOLVED_INTO}, gone]\n---\nFirst\n"
    )
    (folder / "second_try.md").write_text("Second\n")
    if attached:
        store.settings.attach(str(folder), "old")
        store.write(Link("old:second_try", "PART_OF", "old:first_try"))
    report = store.importer(str(folder)).run()
    assert [*report.skipped] == ["link first_try.md RELATES_TO gone"]
    (link,) = store.links.outgoing(store.read("topics/first-try"))
    assert (link.label, link.to) == ("EVOLVED_INTO", "topics/second-try")
    assert report.links == 1 + attached


def test_a_killed_import_is_taken_back_and_can_be_repeated(home, tmp_path, files):
    (path := tmp_path / "snapshot").write_text(json.dumps(SNAPSHOT))
    died = subprocess.run([sys.executable, "-c", DIES_AT_THE_SECOND_LINK, path], timeout=60)
    assert died.returncode == -signal.SIGKILL
    assert len([*home.glob("memories/topics/*.md")]) == 2
    with Store.open(home) as store:
        assert files(store) == {}
        assert store.write(Create("Feed the ewe", "ewe")).status == "stored"
        store.purge("ewe")
        assert not os.path.exists(store.home.staging)
        assert len(store.importer(str(path)).run().imported) == 4
        assert len(store.search("feed")) == 4
        assert not os.path.exists(store.home.staging)


def test_a_file_that_appears_meanwhile_is_not_overwritten(store, put, files, bring, monkeypatch):
    real = staging.synced_file

    def stage_and_be_overtaken(*arguments):
        put("topics/feed-dog", "Theirs")
        return real(*arguments)

    monkeypatch.setattr(staging, "synced_file", stage_and_be_overtaken)
    assert bring(store, SNAPSHOT).imported["dog"] == "topics/feed-dog-2"
    assert files(store)["topics/feed-dog.md"] == b"Theirs"
    assert len(files(store)) == 5


def test_a_file_system_without_hard_links(store, files, bring, monkeypatch):
    def refuse(*_):
        raise PermissionError

    monkeypatch.setattr(os, "link", refuse)
    assert len(bring(store, SNAPSHOT).imported) == len(files(store)) == 4


def test_skips_between_namesakes_do_not_restart_the_numbering(store, bring, monkeypatch):
    real, asked = naming.name_holder, []
    monkeypatch.setattr(naming, "name_holder", lambda *it: asked.append(it) or real(*it))
    nodes = [{"id": str(n), "content": f"Build {n // 2} passed"} for n in range(100)]
    assert len(bring(store, {"nodes": nodes, "edges": []}, dry_run=True).imported) == 50
    assert len(asked) < 150


def test_it_asks_first(memtui, store, files):
    done = memtui("import", "-", stdin=json.dumps(SNAPSHOT))
    assert "Import 4 memories into home?" in done.stderr
    assert (done.returncode, files(store)) == (1, {})
