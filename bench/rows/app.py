"""The app on a pseudo-terminal: its launch, its keys and tabs, its memory, and its rest."""

import statistics
import time

from floors import EMPTY_APP, python
from report import Target, p95, print_row
from rig import MEMTUI
from usage import peak_megabytes, processor_seconds

# Long enough to take in the app's periodic refresh.
_IDLE_SECONDS = 60


def launch(rig, name):
    def first_paint(command, text):
        with rig.terminal(command) as terminal:
            return terminal.wait_for(text) - terminal.started

    rig.compare(
        f"Launch to first rows, {name}",
        lambda: first_paint([MEMTUI], "1 of "),
        "empty app",
        lambda: first_paint(python(EMPTY_APP), "first frame"),
        Target(2),
    )


def keystrokes(rig, app, name="Keystroke to painted results, p95", keys=120):
    typed = []
    while len(typed) < keys:
        app.press("/", rig.quiet)
        typed += [app.press(key, rig.quiet) for key in rig.prose.query()]
        app.press("\x1b", 0.2 + rig.quiet)
    rig.report_key(name, p95(typed), Target(100 if rig.large else 30, "ms"))


def report_memory(rig, work, megabytes):
    with rig.empty_app() as empty:
        floor = peak_megabytes(empty.process)
    target = Target(250 if rig.large else 150, "MB")
    print_row(rig.size, work, megabytes, "empty app", floor, "MB", target)


def wait_until_resting(app):
    """Not all work paints, so the processor tells when it is over."""
    used = 0
    while used + 0.05 < (used := processor_seconds(app.process)):
        app.wait_until_quiet(2)


def idle(rig, app):
    with rig.empty_app() as empty:
        before = [processor_seconds(it.process) for it in (app, empty)]
        time.sleep(_IDLE_SECONDS)
        ours, floor = (
            100 * (processor_seconds(it.process) - used) / _IDLE_SECONDS
            for it, used in zip((app, empty), before, strict=True)
        )
    print_row(rig.size, "Processor when idle", ours, "empty app", floor, "%", Target(1, "%"))


def changes(rig, app):
    """Each ends when its message is painted; the list follows."""
    saves, forgets, undos = [], [], []
    for _ in range(3):
        app.press("e", 0.5)
        app.press("x", rig.quiet)
        for samples, key, said in [
            (saves, "\x13", "Edited"),
            (undos, "u", "Undid"),
            (forgets, "d", "Forgot"),
            (undos, "u", "Undid"),
        ]:
            samples.append(app.press_until(key, said))
            app.wait_until_quiet(2 * rig.quiet)
    for work, samples in [("Save an edit", saves), ("Forget", forgets), ("Undo", undos)]:
        rig.report_key(f"{work}, p50", statistics.median(samples))


def tabs(rig, app):
    samples = {"History": [], "Agents": [], "Inbox": [], "Memories": []}
    for _ in range(3):
        for key, seconds in zip("4512", samples.values(), strict=True):
            seconds.append(app.press(key, 2 * rig.quiet))
    for name, seconds in samples.items():
        rig.report_key(f"Go to {name}, p50", statistics.median(seconds))


def during_scan(rig, app):
    """The scan paints its progress, so a move ends when its row's number is painted."""
    app.press("g", rig.quiet)
    app.press_until("3", "scanning")
    app.press_until("2", "1 of ")
    delays = []
    for row in range(2, 22):
        delays.append(app.press_until("j", f"{row} of "))
        time.sleep(0.03)
    rig.report_key("Cursor move during a Cleanup scan, p95", p95(delays))


def run(rig):
    launch(rig, "Memories")
    with rig.app() as app:
        moves = [app.press("j", rig.quiet) for _ in range(30)]
        rig.report_key("Cursor move with preview, p95", p95(moves), Target(50, "ms"))
        keystrokes(rig, app)
        changes(rig, app)
        tabs(rig, app)
        if rig.size >= 10_000:
            idle(rig, app)
        report_memory(rig, "Peak memory after all that", peak_megabytes(app.process))
        during_scan(rig, app)
        wait_until_resting(app)
        report_memory(rig, "Peak memory with a Cleanup scan", peak_megabytes(app.process))
