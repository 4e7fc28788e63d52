"""Many writers of every sort at once, and changes that hold the lock for long."""

import asyncio
import os
import random
import select
import subprocess
import sys
import time
from collections import Counter

import pytest
from app.conftest import Session
from faults.rig import STRESS, Child, sized
from mcp import Client, StdioServerParameters

from memtui.store import Store
from memtui.store.changes.kinds import Append
from memtui.store.changes.lock import LONGEST_SECONDS
from memtui.tui.app import MemtuiApp

# An agent's addition to a daily log is stored at once.
LOG = "daily/2020-01-01"
MEMTUI = [sys.executable, "-m", "memtui.cli"]
only_long = pytest.mark.skipif(not STRESS, reason="a measurement, made by `make stress`")


async def through_mcp(lines, ready):
    words = [*MEMTUI[1:], "mcp"]
    server = StdioServerParameters(command=MEMTUI[0], args=words, env=dict(os.environ))
    async with Client(server) as client:
        ready()
        for line in lines:
            answer = await client.call_tool("memory_append", {"ref": LOG, "content": line})
            assert answer.content[0].text.startswith("stored"), answer


async def through_commands(lines, ready):
    ready()
    for line in lines:
        words = [*MEMTUI, "append", LOG, "-"]
        done = subprocess.run(words, input=line, text=True, capture_output=True)
        assert not done.returncode, done.stderr


async def through_the_app(lines, ready):
    with Store.open() as store:
        app = MemtuiApp(store)
        async with app.run_test(size=(80, 24), notifications=True) as pilot:
            ui = Session(app, pilot)
            await ui.until("2020-01-01")
            ready()
            for line in lines:
                # Others keep the app busy, so it is this line that is waited for.
                ui.settle = lambda: app.keys.drained()
                await ui.press("2", "i", line.removeprefix("- "), "<enter>")
                await ui.wait_for(lambda line=line: line in store.read(LOG).text, LONGEST_SECONDS)
            assert [it.message for it in app._notifications if it.severity == "error"] == []


def append_unlocked(path, line):
    with path.open("a") as file:
        file.write(f"{line}\n")


def are_running(children):
    ready = select.select([it.pipe for it in children], [], [], 0)[0]
    return len(ready) < len(children)


def test_no_append_is_lost_or_refused_in_a_crowd(put, report):
    path, chance = put(LOG, "- start\n"), random.Random(1)
    ways = [through_mcp, through_commands, through_the_app] * sized(1, 5) + [through_mcp]
    waiting, go = os.pipe()

    def new_line():
        return "- " + " ".join("".join(chance.choices("bdfgklmnprtz", k=6)) for _ in range(3))

    def start(way, lines):
        def work(say):
            asyncio.run(way(lines, lambda: (say("ready"), os.read(waiting, 1))))

        return Child(work)

    shares = [[new_line() for _ in range(sized(3, 40))] for _ in ways]
    children, unlocked = list(map(start, ways, shares)), []
    for child in children:
        child.listen()
    os.write(go, bytes(len(children)))
    while are_running(children) and len(unlocked) < 1500:
        unlocked.append(new_line())
        append_unlocked(path, unlocked[-1])
        time.sleep(chance.random() / 5)
    for child in children:
        child.wait()
    os.close(waiting), os.close(go)
    wanted = [line for lines in shares for line in lines]
    assert Counter(path.read_text().splitlines()[1:]) == Counter(wanted + unlocked)
    report(f"crowd: {len(ways)} writers, {len(wanted)} appends, and {len(unlocked)} with no lock")


@only_long
def test_a_writer_that_takes_no_lock_and_never_rests(put, report):
    """It appends far more often than any agent does."""
    path, tally = put(LOG, ""), Counter()

    def hammer(say):
        for number in range(4000):
            append_unlocked(path, f"- u{number}")
            time.sleep(0.0005)

    for _ in range(25):
        path.write_text("- start\n")
        child, stored = Child(hammer), []
        with Store.open() as store:
            while are_running([child]):
                line = f"- m{tally['ours']}"
                tally["ours"] += 1
                if store.write(Append(LOG, line)).status == "stored":
                    stored.append(line)
                else:
                    tally["refused"] += 1
                time.sleep(0.01)
        child.wait()
        lines = Counter(path.read_text().splitlines())
        assert [line for line in stored if lines[line] != 1] == []
        tally["theirs"] += 4000
        tally["lost"] += sum(not lines[f"- u{number}"] for number in range(4000))
        tally["doubled"] += sum(lines[f"- u{number}"] > 1 for number in range(4000))
    report(f"a restless writer with no lock: {dict(tally)}")
    assert (tally["refused"], tally["lost"], tally["doubled"]) == (0, 0, 0)


@only_long
def test_appends_go_on_around_changes_to_ten_thousand_memories(tmp_path, home, put, report):
    (source := tmp_path / "source").mkdir()
    for number in range(10_000):
        (source / f"m{number}.md").write_text(f"- Fact {number} links to [[gone-{number}]]\n")
    subprocess.run(["git", "init", "--quiet", "--bare", remote := tmp_path / "remote"], check=True)

    def fix_all(store):
        findings = [it for it in store.cleanup.findings() if it.kind == "broken-link" and it.fixes]
        assert len(findings) == 10_000
        return store.cleanup.fix([(it, 0) for it in findings]).change

    def appending_during(name, root, change):
        def work(say):
            with Store.open(root) as store:
                assert change(store)

        child, waits = Child(work), []
        with Store.open(root, agent="pi") as agent:
            while are_running([child]):
                began = time.monotonic()
                outcome = agent.write(Append(LOG, f"- {os.urandom(6).hex()}"))
                assert outcome.status == "stored", outcome
                waits.append(time.monotonic() - began)
                time.sleep(0.3)
        child.wait()
        report(f"{name} of 10,000: {len(waits)} appends, the longest took {max(waits):.0f} s")

    def undo_import(store):
        return store.undo(next(it.id for it in store.history.records() if it.kind == "import"))

    appending_during("import", home, lambda it: it.importer(str(source)).run().outcome.change)
    with Store.open(home) as store:
        assert store.sync.run(str(remote)).sent
    appending_during("first sync", tmp_path / "other", lambda it: it.sync.run(str(remote)).change)
    appending_during("Cleanup fix", tmp_path / "other", fix_all)
    appending_during("undo", home, lambda it: undo_import(it).change)
