"""The first index, from the command line and in the app."""

import shutil
import time

from report import Target, p95
from usage import peak_megabytes

from .app import report_memory, wait_until_resting


def forget_everything(rig):
    for folder in ("cache", "state"):
        shutil.rmtree(rig.home / folder, ignore_errors=True)


def run(rig):
    floor = rig.parse_and_fts5
    forget_everything(rig)
    target = Target(4) if rig.size == 10_000 else None
    rig.report("First index", rig.memtui("search", "cache"), "parse and FTS5", floor, target)
    if rig.size < 10_000:
        return  # it is over before a key could be pressed
    forget_everything(rig)
    with rig.terminal() as app:
        first_rows = app.wait_for("1 of ") - app.started
        app.wait_for("indexing")
        searches = []
        for _ in range(20 if rig.large else 8):
            searches.append(app.press_until("/c", "best match"))
            app.press_until("\x1b", "recent")
            time.sleep(rig.size / 100_000)
        wait_until_resting(app)
        megabytes = peak_megabytes(app.process)
    rig.report("First index in the app, to first rows", first_rows, "parse and FTS5", floor)
    rig.report_key("Search during the first index, p95", p95(searches))
    report_memory(rig, "Peak memory of the first index", megabytes)
