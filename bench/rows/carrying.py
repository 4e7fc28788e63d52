"""Export, import and sync. All but the export stop at 10,000, as they sync each file to disk."""

import statistics
import tempfile
from pathlib import Path

from rig import Rig


def git_seconds(rig, scratch):
    """Plain git on the same files: the first commit and push, and then a clone."""
    remote, work = scratch / "floor.git", f"--git-dir={scratch / 'work.git'}"
    rig.output(["git", "init", "--bare", "--initial-branch=main", remote])
    git = ["git", "-c", "user.name=bench", "-c", "user.email=bench@example.com", work]
    git += ["-c", "gc.auto=0", f"--work-tree={rig.memories}"]
    steps = [["init"], ["add", "--all"], ["commit", "-m", "all"], ["push", remote, "HEAD:main"]]
    sent = sum(rig.seconds([*git, *step]) for step in steps)
    return sent, rig.seconds(["git", "clone", "--no-local", remote, scratch / "clone"])


def sync(first, second, scratch):
    sent, cloned = git_seconds(first, scratch)
    first.output(["git", "init", "--bare", remote := scratch / "remote.git"])
    sending, receiving = (rig.memtui("sync", "--remote", remote) for rig in (first, second))
    first.report("`memtui sync` that sends everything", sending, "git commit and push", sent)
    first.report("`memtui sync` that receives everything", receiving, "git clone", cloned)
    samples = []
    for _ in range(3):
        first.memtui("add", first.prose.sentence())
        samples.append((first.memtui("sync"), first.stat_only()))
    ours, floor = map(statistics.median, zip(*samples, strict=True))
    first.report("`memtui sync` that sends one memory", ours, "stat only", floor)


def run(rig):
    with tempfile.TemporaryDirectory() as folder:
        scratch, floor = Path(folder), rig.parse_and_fts5
        export = scratch / "export.jsonl"
        rig.report("`memtui export`", rig.memtui("export", export), "parse and FTS5", floor)
        if rig.large:
            return
        first, second = (Rig(scratch / name, rig.size, empty=True) for name in ("first", "second"))
        for new in (first, second):
            new.settle()
        importing = first.memtui("import", export, "--yes")
        rig.report("`memtui import`", importing, "parse and FTS5", floor)
        sync(first, second, scratch)
