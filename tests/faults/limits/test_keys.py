"""Random keys and sizes while two other processes write, some of them to the row in view."""

import asyncio
import random
import subprocess
import sys
from collections import Counter
from contextlib import ExitStack
from functools import partial

from app.conftest import launch  # noqa: F401
from faults.limits import meddler
from faults.rig import STRESS, sized

from memtui.cli.demo import build_demo
from memtui.store.changes.kinds import Merge, Unlink
from memtui.tui.desk import FOLLOWING
from memtui.tui.screens.editor import EditorScreen
from memtui.tui.screens.links import LinksScreen

ACTING = "ardbu"
KEYS = [*"12345123LLARemoylfstiNHcnBTwJKgGjkxCMDvpP?!/ [", "e", "e", "<enter>", "<escape>", "<tab>"]
KEYS += ["<ctrl+a>", "<backspace>", "<ctrl+p>"]
ANSWERS = [*"yyedma12", "<enter>", "<enter>", "<escape>", "<escape>", "<ctrl+s>", "<ctrl+s>"]
SCREENS = {"InboxPane", "MemoriesPane", "CleanupPane", "HistoryPane", "AgentsPane", "LinksScreen"}
SCREENS |= {"Ask", "Choice", "Picker", "EditorScreen", "ConflictScreen", "PageScreen"}


def in_view(pane, key):
    """What keys may act on: the selection or the cursor's row, named as the store names them."""
    rows = pane.rows.chosen
    if pane.LABEL == "Inbox":
        rows = pane.rows.keys if key == "A" else rows
        return {*rows, *(it.key for row in rows for it in pane._outside.get(row, ()))}
    if pane.LABEL == "Cleanup" and key == "A":
        return set(pane.rows.keys)
    if pane.LABEL == "History":
        return {part for row in rows for part in row.split(" ", 1)}
    # With the preview in focus, a key acts on the memory in it, selected or not.
    return {*rows, pane.rows.key} if pane.reader.stop else set(rows)


def subjects(change):
    if isinstance(change, Merge):
        return change.others
    return [] if isinstance(change, Unlink) else [change.ref]  # a backlink starts elsewhere


def watch_writes(store, seen):
    """Tell `seen` the rows that each write of the app is aimed at."""
    aims = {
        (store, "write"): lambda *changes: [ref for it in changes for ref in subjects(it)],
        (store, "undo"): lambda number=None: [str(number)] if number else [],
        (store, "purge"): lambda ref: [ref],
        (store.inbox, "approve"): lambda numbers, *_: map(str, numbers),
        (store.inbox, "reject"): lambda numbers, *_: map(str, numbers),
        (store.inbox, "fold"): lambda number, _: [str(number)],
        (store.inbox, "supplant"): lambda number, _: [str(number)],
        (store.outside, "keep"): lambda changes, *_: [it.key for it in changes],
        (store.outside, "revert"): lambda changes, *_: [it.key for it in changes],
        (store.cleanup, "fix"): lambda choices, *_: [it.key for it, _ in choices],
        (store.cleanup, "dismiss"): lambda findings: [it.key for it in findings],
    }

    def spy(real, aim, *args, **options):
        seen(set(aim(*args)))
        return real(*args, **options)

    for (owner, name), aim in aims.items():
        setattr(owner, name, partial(spy, getattr(owner, name), aim))


def next_key(app, dice):
    """Any key anywhere, but mostly one that does something there."""
    if dice.random() < 0.2:
        return dice.choice(KEYS)
    if len(app.screen_stack) > 1 or app.focused is getattr(app.pane, "box", None):
        return dice.choice(ANSWERS)
    acting = [it.key for it in app.pane.BINDINGS if it.key in ACTING]
    return dice.choice(acting if dice.random() < 0.4 else KEYS)


async def until_quiet(app):
    """Other writers keep the app busy for good, so only the work of keys is waited for."""
    async with asyncio.timeout(60):
        await app.keys.drained()
        while any(it.group != FOLLOWING and not it.is_finished for it in app.desk._working):
            await asyncio.sleep(0.002)


async def play(ui, dice, orders, tally):
    app, shown, strays = ui.app, set(), []

    def seen(aimed):
        if aimed and shown is not None and not isinstance(app.screen, LinksScreen):
            tally["actions"] += 1
            strays.extend(aimed - shown)

    watch_writes(app.store, seen)
    for _ in range(sized(80, 500)):
        on_pane, pane, key = len(app.screen_stack) == 1, app.pane, next_key(app, dice)
        tally[type(pane if on_pane else app.screen).__name__] += 1
        if on_pane and key in ACTING and pane.rows.key and dice.random() < 0.3:
            orders.write(f"remove {pane.rows.key}\n".encode())
            await asyncio.sleep(dice.uniform(0, 0.2))
        elif isinstance(app.screen, EditorScreen) and key == "<ctrl+s>":
            orders.write(f"rewrite {app.screen._start.ref}\n".encode())
            ui.send("x")
            await asyncio.sleep(dice.uniform(0, 0.2))
        on_pane, pane = len(app.screen_stack) == 1, app.pane
        if on_pane:
            shown = in_view(pane, key)
        ui.send(key)
        await until_quiet(app)
        assert (app.is_running, strays) == (True, []), f"{key} in {pane.LABEL} with {shown}"
        tally["keys"] += 1
        tally["keys that came too early"] += "changed as you pressed" in ui.toasts
        app.clear_notifications()
        if dice.random() < 0.08:
            tally["resizes"] += 1
            await ui.pilot.resize_terminal(dice.randint(20, 180), dice.randint(5, 60))


async def test_no_key_crashes_the_app_or_lands_on_another_row(launch, tmp_path, report):  # noqa: F811
    tally = Counter()
    for seed in range(sized(1, 6)):
        home = build_demo(str(tmp_path / str(seed)))
        with ExitStack() as stack:
            meddlers = [
                stack.enter_context(
                    subprocess.Popen(
                        [sys.executable, meddler.__file__, home, f"{seed} {number}", "0.5"],
                        stdin=subprocess.PIPE,
                        stdout=subprocess.PIPE,
                        bufsize=0,
                    )
                )
                for number in range(2)
            ]
            async with launch(at=home) as ui:
                await play(ui, random.Random(seed), meddlers[0].stdin, tally)
            for process in meddlers:
                tally["writes by others"] += len(process.communicate(timeout=60)[0])
                assert process.returncode == 0
    report(f"random keys: {dict(sorted(tally.items()))}")
    assert tally["actions"] and tally["writes by others"]
    assert not STRESS or tally.keys() >= SCREENS
