"""A store that follows the kernel's events must be exactly as current as one that scans."""

import os
import shutil
import sys
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from memtui.store.locations.folder import Folder

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="other systems always scan")


@pytest.fixture
def found(store, put):
    """Search a store that has stopped scanning."""
    put("topics/seed", "apple")

    def search(word):
        return sorted(hit.ref for hit in store.search(f'"{word}"', None))

    for _ in range(6):
        search("apple")
    return search


def test_an_edit_at_equal_size_and_time_is_seen_without_a_scan(found, store, put, monkeypatch):
    if not store._sentry._kernel:
        pytest.skip("this file system sends no reliable events")
    monkeypatch.delattr(Folder, "scan")
    before = os.stat(store.read("topics/seed").path)
    os.utime(put("topics/seed", "mango"), ns=(before.st_atime_ns, before.st_mtime_ns))
    assert (found("apple"), found("mango")) == ([], ["topics/seed"])


def test_new_and_renamed_folders(found, put, home):
    put("a/b/one", "mango")
    assert found("mango") == ["a/b/one"]
    (home / "memories/a").rename(home / "memories/c")
    assert found("mango") == ["c/b/one"]
    put("c/b/two", "mango")
    assert found("mango") == ["c/b/one", "c/b/two"]


@pytest.mark.parametrize("remove", [shutil.rmtree, lambda it: it.rename(it.with_name("old"))])
def test_a_replaced_root(found, put, home, remove):
    remove(home / "memories")
    put("one", "apple")
    assert found("apple") == ["one"]
    put("two", "apple")
    assert found("apple") == ["one", "two"]


def test_a_symlink_follows_a_target_that_is_not_watched(found, put, home):
    target = put(".hidden/target", "mango")
    (home / "memories/wide\u3000link.md").symlink_to(target)
    assert found("mango") == ["wide\u3000link"]
    target.write_text("lemon")
    assert found("lemon") == ["wide\u3000link"]


def test_a_burst_that_overflows_the_queue(found, put):
    most = int(Path("/proc/sys/fs/inotify/max_queued_events").read_text())
    if most > 100_000:
        pytest.skip("the queue is too long to fill")
    pair = [put("topics/a", "a"), put("topics/b", "b")]
    for number in range(most + 10):
        os.utime(pair[number % 2])
    put("topics/last", "mango")
    assert found("mango") == ["topics/last"]


def test_a_deleted_cache(found, put, home):
    shutil.rmtree(home / "cache")
    put("topics/new", "apple")
    assert found("apple") == ["topics/new", "topics/seed"]


def test_attach_and_detach(found, attach, configure):
    folder = attach(share=False)
    (folder / "one.md").write_text("mango")
    assert found("mango") == ["work:one"]
    (folder / "two.md").write_text("mango")
    assert found("mango") == ["work:one", "work:two"]
    configure("")
    assert found("mango") == []


def test_locations_that_overlap(found, configure, tmp_path):
    inner = tmp_path / "outer" / "inner"
    inner.mkdir(parents=True)
    configure(f"locations.outer.path = '{inner.parent}'\nlocations.inner.path = '{inner}'")
    assert found("mango") == []
    (inner / "one.md").write_text("mango")
    assert found("mango") == ["inner:one", "outer:inner/one"]


def test_a_write_that_sends_no_event_is_found_by_the_next_scan(found, store, tmp_path):
    os.link(store.read("topics/seed").path, tmp_path / "hard")
    (tmp_path / "hard").write_text("mango")
    store._sentry._rescan_at = 0
    assert found("mango") == ["topics/seed"]


REFS = st.sampled_from(["a", "b", "x/a", "x/b", "x/y/a", ".hidden/a"])
STEPS = st.tuples(st.sampled_from(["mango", "lemon", "move", "delete", "clear"]), REFS, REFS)


@settings(max_examples=25)
@given(bursts=st.lists(st.lists(STEPS, max_size=4), max_size=4))
def test_any_changes_leave_it_equal_to_the_files(found, put, home, bursts):
    root = home / "memories"
    for burst in bursts:
        for action, ref, other in burst:
            path = put(ref, action)
            if action == "move":
                put(ref, "mango").rename(put(other, "mango"))
            elif action == "delete":
                path.unlink()
            elif action == "clear":
                shutil.rmtree(root / "x", ignore_errors=True)
        holding = (it for it in root.rglob("*.md") if it.read_text() == "mango")
        refs = (str(it.relative_to(root).with_suffix("")) for it in holding)
        assert found("mango") == sorted(ref for ref in refs if ref[0] != ".")
