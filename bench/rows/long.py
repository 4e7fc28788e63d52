"""A few very long files among the others, and memories of the largest size that memtui writes."""

import statistics
from functools import partial

from report import Target, p95

from .app import keystrokes
from .search import ask, compare_with_stat, own_memories, prompt_seconds, search_seconds
from .tools import median_of, save, search, warm_server

_KIB = 1024
_VERY_LONG = [256 * _KIB, 1024 * _KIB, 4096 * _KIB]
_LONG = [64 * _KIB] * 12


def moves(rig, app, tag, files):
    app.press(f"/tag:{tag}", 1)
    app.press("\r", rig.quiet)
    keys = ("j" * (files - 1) + "k" * (files - 1)) * (1 + 10 // files)
    delays = [app.press(key, 3 * rig.quiet) for key in keys[:20]]
    app.press("\x1b", 1)
    return delays


def measure(rig):
    suffix = ", with very long files"
    compare_with_stat(rig, f"`memtui search`{suffix}", partial(search_seconds, rig))
    compare_with_stat(rig, f"Prompt hook{suffix}", partial(prompt_seconds, rig, own_memories(rig)))
    named = statistics.median(
        ask(rig, f"What do the very long notes say of {rig.prose.query()}?")[0] for _ in range(3)
    )
    rig.report("Prompt hook that names the very long files", named, "stat only", rig.stat_only())
    with warm_server(rig) as server:
        empty = median_of(lambda: server.seconds("memory_list", prefix="none/"))
        for work, call in [("search", search), ("write", save)]:
            seconds = median_of(partial(call, rig, server), 40)
            rig.report(f"Warm MCP {work}{suffix}, p50", seconds, "empty listing", empty)
    with rig.app() as app:
        delays = moves(rig, app, "long", len(_LONG))
        rig.report_key("Cursor move with preview, 64 KiB, p95", p95(delays), Target(50, "ms"))
        delays = moves(rig, app, "very-long", len(_VERY_LONG))
        rig.report_key("Cursor move with preview, up to 4 MiB, p95", p95(delays))
        keystrokes(rig, app, f"Keystroke{suffix}, p95", 60)


def write_files(rig, tag, sizes):
    paths = [rig.memories / "topics" / f"{tag}-{number}-notes.md" for number in range(len(sizes))]
    for path, size in zip(paths, sizes, strict=True):
        header = f"---\ntags: [{tag}]\n---\n\n"
        path.write_text(header + rig.prose.entries(size - len(header)))
    return paths


def run(rig):
    long, very_long = write_files(rig, "long", _LONG), write_files(rig, "very-long", _VERY_LONG)
    try:
        rig.settle()
        measure(rig)
    finally:
        for path in long + very_long:
            path.unlink()
