"""Every other command, each as a new process."""

import json
import statistics
from collections import defaultdict

from rig import MEMTUI


def one_round(rig, timed):
    """Use each command once. `timed` takes the name of the row, and the command's words."""
    sentence, first, second = rig.prose.sentence, rig.take_ref(), rig.take_ref()
    timed("list", "list")
    timed("show", "show", first)
    timed("status", "status")
    timed("locations", "locations")
    timed("context", "context", "--prompt", sentence())
    timed("add", "add", sentence())
    timed("append", "append", first, f"- {(entry := sentence())}")
    timed("edit", "edit", first, "--replace", entry, sentence())
    timed("tag", "tag", first, "--add", "timed")
    timed("link", "link", first, "RELATES_TO", second)
    timed("unlink", "unlink", first, second)
    timed("correct", "correct", rig.take_ref(), sentence())
    timed("rename", "rename", second, renamed := f"{second}-renamed")
    timed("merge", "merge", renamed, "--into", first)
    timed("history", "history")
    timed("undo", "undo")
    timed("forget", "forget", first)
    timed("restore", "restore", first)
    for verb in ("approve", "reject"):
        timed("propose", "propose", sentence(), "--type", "preference")
        timed("pending", "pending")
        timed(verb, verb, json.loads(rig.output([MEMTUI, "pending", "--json"]))[0]["id"])


def run(rig):
    samples, floors = defaultdict(list), []
    for _ in range(1 if rig.large else 3):
        one_round(rig, lambda name, *words: samples[name].append(rig.memtui(*words)))
        floors += [rig.stat_only() for _ in range(3)]
    for name, seconds in samples.items():
        floor = statistics.median(floors)
        rig.report(f"`memtui {name}`", statistics.median(seconds), "stat only", floor)
    # These two read or rewrite every memory's text.
    for words in (["cleanup"], ["purge", rig.take_ref(), "--yes"]):
        rig.report(f"`memtui {words[0]}`", rig.memtui(*words), "parse and FTS5", rig.parse_and_fts5)
