"""A cache that is deleted or damaged is rebuilt, also beneath a program that is running."""

import asyncio
import os
import random
import shutil
import sqlite3
import sys
from contextlib import closing

import pytest
from app.conftest import launch  # noqa: F401
from faults.rig import STRESS, sized
from faults.scenes import SCENES, Stage
from mcp import Client, StdioServerParameters

from memtui.store import Store, watch
from memtui.store.changes.kinds import Create
from memtui.store.search.soundness import is_due


def index_of(home):
    return next(home.glob("cache/index-*.db"))


def overwrite(home):
    for path in home.glob("cache/index-*.db*"):
        if not path.name.endswith("-shm"):
            with path.open("r+b") as file:
                file.write(b"\7" * path.stat().st_size)


def lose_the_terms(home):
    """Damage that raises no error: searches merely find nothing."""
    with closing(sqlite3.connect(index_of(home))) as connection, connection:
        connection.execute(
            "UPDATE texts_data SET block = CAST(replace(block, 'zebra', 'zebrb') AS BLOB)"
        )


def make_due(home):
    (home / "cache" / "checked").touch()
    os.utime(home / "cache" / "checked", (0, 0))


def server_of(home):
    words = ["-m", "memtui.cli", "--home", str(home), "mcp"]
    return StdioServerParameters(command=sys.executable, args=words, env=dict(os.environ))


def found(home, query="zebra"):
    with Store.open(home) as store:
        return store.find(query).refs


@pytest.fixture
def silently_damaged(home, put):
    put("a", "zebra")
    while found(home):  # a file that was written this instant is indexed again
        lose_the_terms(home)


def test_status_finds_damage_that_no_search_reports(home, silently_damaged, memtui):
    assert memtui("status").stdout.startswith("healthy")
    assert found(home) == ["a"]


def test_the_check_is_not_due_again_on_the_same_day(home, store):
    assert not is_due(store.index)
    make_due(home)
    assert is_due(store.index)
    store.refresh(), store.check()
    assert not is_due(store.index)


async def test_the_app_makes_the_daily_check(home, silently_damaged, launch, monkeypatch):  # noqa: F811
    monkeypatch.setattr(watch, "_RESCAN_SECONDS", 0)
    make_due(home)
    async with launch() as ui:
        await ui.until(lambda: found(home) == ["a"])


async def test_an_mcp_server_makes_the_daily_check(home, silently_damaged):
    make_due(home)
    async with Client(server_of(home)), asyncio.timeout(60):
        while not found(home):
            await asyncio.sleep(0.1)


def test_a_sound_index_is_left_alone(store, put, home):
    for number, text in enumerate([b"\xef\xbb\xbfa\r\n", b"\xff", b"", b"a\0b", b"---\n[\n---\n"]):
        put(f"odd-{number}", text)
    store.refresh()
    store.check()
    assert not store.index.was_replaced()


def test_no_damage_to_the_index_outlasts_a_check(home, put, report):
    chance = random.Random(1)
    words = ["".join(chance.choices("bdfgklmnprtaiou", k=7)) for _ in range(sized(30, 200))]
    for number in range(sized(20, 300)):
        put(f"m{number}", " ".join(chance.choices(words, k=20 if number % 20 else 1500)))

    def answers(*, checked):
        with Store.open(home) as store:
            store.refresh()
            if checked:
                store.check(), store.refresh()
            store.watched = True
            return [sorted(store.find(word, narrow=True).refs) for word in words]

    wanted, sound, silent = answers(checked=False), index_of(home).read_bytes(), 0
    # Every other damage is aimed at a term, where it is least likely to raise an error.
    with closing(sqlite3.connect(index_of(home))) as connection:
        pages = connection.execute("SELECT block FROM texts_data WHERE id > 10").fetchall()
    parts = (page[at : at + 32] for (page,) in pages for at in range(0, len(page) - 32, 32))
    in_terms = [sound.index(part) for part in parts if part in sound]
    for trial in range(trials := sized(10, 300)):
        size = 1 if trial % 2 else chance.choice([1, 512, 4096])
        at = chance.choice(in_terms) if trial % 2 else chance.randrange(len(sound) // size) * size
        damaged = sound[:at] + chance.choice([bytes, chance.randbytes])(size) + sound[at + size :]
        index_of(home).write_bytes(damaged)
        silent += answers(checked=False) != wanted
        assert answers(checked=True) == wanted, (at, size)
    report(f"index: {trials} damages, of which {silent} changed results until the check")


def test_every_change_goes_through_with_any_table_of_the_index_damaged(tmp_path, report):
    names = sized(["rename", "dedupe"], SCENES)
    stage = Stage(tmp_path, [SCENES[name] for name in names])
    stage.reset()
    with Store.open(stage.home) as store:
        tables = store.index_rows("SELECT name, rootpage FROM sqlite_master WHERE rootpage")
    tables = [it for it in tables if STRESS or it[0] in ("texts_data", "texts_content", "links")]

    def damaged(page):
        stage.reset()
        found(stage.home)  # the copied files are indexed again
        with index_of(stage.home).open("r+b") as file:
            file.seek((page - 1) * 4096)
            file.write(b"\7" * 4096)

    for table, page in tables:
        damaged(page)
        with Store.open(stage.home, agent="pi") as agent:
            assert agent.write(Create("The first of many facts")).status == "queued", table
        damaged(page)
        stage.play(stage.scenes)
        assert stage.observe(stage.scenes) == stage.whole, table
    report(f"index: {len(names)} kinds of change with each of {len(tables)} tables damaged")


BENEATH = [lambda home: shutil.rmtree(home / "cache"), overwrite]


async def test_the_cache_is_lost_beneath_an_mcp_server(home, put):
    put("a", "A zebra")
    async with Client(server_of(home)) as client:

        async def call(tool, **arguments):
            return (await client.call_tool(f"memory_{tool}", arguments)).content[0].text

        for harm, word in zip(BENEATH, ["walrus", "pelican"], strict=True):
            for _ in range(5):  # from then on it follows events, and scans no more
                assert "A zebra" in await call("search", query="zebra")
            harm(home)
            assert "A zebra" in await call("search", query="zebra")
            stored = await call("append", ref="daily/today", content=f"Saw a {word}")
            assert stored.startswith("stored")
            assert "daily/" in await call("search", query=word)
            assert "healthy" in await call("status")


async def test_the_cache_is_lost_beneath_the_app(home, put, launch):  # noqa: F811
    put("topics/stripes", "A zebra")
    async with launch() as ui:
        for harm, word in zip(BENEATH, ["walrus", "pelican"], strict=True):
            harm(home)
            put(f"topics/{word}", "Another")
            await ui.until(word)
            await ui.until("healthy")
            assert "stripes" in ui.text
