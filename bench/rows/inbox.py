"""The Inbox with 1,000 proposals waiting."""

import statistics
import subprocess
import time

from report import Target, p95
from rig import MEMTUI

from memtui.store import Store
from memtui.store.changes.kinds import Create

from .app import launch

_WAITING = 1000
_DECISIONS = 20


def arrival_seconds(rig, app):
    """From the start of another process to its proposal's count on the screen."""
    started, words = time.perf_counter(), [MEMTUI, "propose", rig.prose.sentence()]
    with subprocess.Popen(words, env=rig.environment, stdout=subprocess.DEVNULL):
        seconds = app.wait_for(" to review") - started
    app.wait_until_quiet(0.5)
    return seconds


def run(rig):
    with Store.open(rig.home, agent="bench") as store:
        while store.queue.size() < _WAITING + 2 * _DECISIONS:
            store.write(Create(rig.prose.sentence(), type="Preference"))
    launch(rig, "Inbox")
    with rig.app() as app:
        for work, key in [("Inbox cursor move", "j"), ("Approve", "a"), ("Reject", "r")]:
            delays = [app.press(key, 2 * rig.quiet) for _ in range(_DECISIONS)]
            rig.report_key(f"{work}, {_WAITING:,} waiting, p95", p95(delays), Target(50, "ms"))
        arrivals = [arrival_seconds(rig, app) for _ in range(3)]
        rig.report_key("Start of `propose` to the Inbox, p50", statistics.median(arrivals))
    with Store.open(rig.home) as store:
        # Approved, since a thousand refusals would weigh on the writes of later rows.
        store.inbox.approve([proposal.id for proposal in store.queue.waiting()])
