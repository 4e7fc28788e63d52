import os
import shutil
import sqlite3
from contextlib import closing

import pytest

from memtui.store import NotFound, Store
from memtui.store.changes.kinds import Forget


def refs(store, query="", limit=None):
    return [hit.ref for hit in store.search(query, limit)]


def test_an_edit_at_equal_size_and_time_is_seen(store, put):
    path = put("note", "alpha")
    times = path.stat()
    for word in ["gamma", "delta"] * 10:
        put("note", word)
        os.utime(path, ns=(times.st_atime_ns, times.st_mtime_ns))
        assert refs(store, f'"{word}"') == ["note"]
    assert refs(store, "gamma") == []


def test_deleted_files_and_renamed_folders_are_seen(store, put, home):
    put("topics/a", "fact")
    gone = put("b", "fact")
    assert sorted(refs(store, "fact")) == ["b", "topics/a"]
    gone.unlink()
    (home / "memories/topics").rename(home / "memories/areas")
    assert refs(store, "fact") == ["areas/a"]


def test_a_running_store_gives_the_next_hit_after_a_forget(store, agent, put):
    put("redis", "redis")
    put("second", "we also run redis here")
    assert refs(agent, "redis", 1) == ["redis"]
    store.write(Forget("redis"))
    assert refs(agent, "redis", 1) == ["second"]


@pytest.mark.parametrize("pattern", ["cache", "cache/*", "cache/*.db"])
def test_the_cache_can_be_deleted_beneath_a_running_store(store, put, home, pattern):
    put("a", "fact")
    assert refs(store) == ["a"]
    for path in list(home.glob(pattern)):
        shutil.rmtree(path) if path.is_dir() else path.unlink()
    put("b", "fact")
    assert sorted(refs(store, "fact")) == ["a", "b"]
    with Store.open(home) as later:
        assert sorted(refs(later, "fact")) == ["a", "b"]


def other_format(path):
    with closing(sqlite3.connect(path)) as connection:
        connection.execute("PRAGMA user_version = 9999")


@pytest.mark.parametrize(
    "damage",
    [
        lambda path: path.write_bytes(b"not a database" * 500),
        lambda path: path.write_bytes(path.read_bytes()[:10_000]),
        lambda path: path.write_bytes(path.read_bytes()[:8192].ljust(path.stat().st_size, b"\7")),
        lambda path: path.write_bytes(path.read_bytes().replace(b"memories", b"mem\xffries")),
        lambda path: path.write_bytes(path.read_bytes().replace(b"description", b"descriptiom")),
        other_format,
    ],
    ids=["replaced", "cut", "overwritten", "not-utf8", "other-column", "other-format"],
)
def test_a_damaged_cache_is_rebuilt(put, home, damage):
    put("a", "fact")
    with Store.open(home) as first:
        first.rescan()
    damage(next(home.glob("cache/*.db")))
    with Store.open(home) as second:
        assert refs(second, "fact") == ["a"]


@pytest.fixture
def work(store, tmp_path):
    folder = tmp_path / "work"
    folder.mkdir()
    (folder / "plan.md").write_text("zeppelin [[note]]")
    store.settings.attach(str(folder), "work")
    return folder


def test_agents_see_a_location_only_while_it_is_shared(store, agent, put, work):
    put("note", "see [[plan]]")
    assert refs(store, "zeppelin") == ["work:plan"]
    store.settings.set("locations.work.share", "true")
    assert agent.read("work:plan").text == "zeppelin [[note]]"
    store.settings.set("locations.work.share", "false")
    for address in ("work:plan", "plan", str(work / "plan.md")):
        with pytest.raises(NotFound):
            agent.read(address)
    assert [refs(agent, query) for query in ("zeppelin", "in:work", "")] == [[], [], ["note"]]
    assert agent.hits(["work:plan"]) == []
    assert agent.links.incoming("note") == []
    assert [link.to for link in agent.links.outgoing(agent.read("note"))] == [None]


def test_unshared_words_do_not_change_an_agents_results(agent, put, work):
    put("note", "zeppelim")
    assert refs(agent, "zeppelin") == ["note"]


def test_an_offline_location_leaves_and_returns(store, work):
    assert refs(store) == ["work:plan"]
    away = work.rename(work.with_name("away"))
    assert refs(store) == []
    away.rename(work)
    assert refs(store) == ["work:plan"]
