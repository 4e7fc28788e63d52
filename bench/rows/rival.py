"""Beside Basic Memory, which also keeps Markdown and an index. It is slow, so at 1,000 only."""

import os
import statistics
import tempfile
from functools import partial
from pathlib import Path

from client import Client
from peers import BASIC_MEMORY, basic_memory_environment
from report import print_row
from usage import peak_megabytes

from .index import forget_everything
from .search import search_seconds
from .tools import median_of, save, search, warm_server

_NAME = "Basic Memory"


def commands(rig, environment):
    def theirs(*words):
        return rig.seconds([BASIC_MEMORY, *words], environment=environment)

    forget_everything(rig)
    rig.report("First index", rig.memtui("search", "cache"), _NAME, theirs("reindex", "--search"))
    pairs = [
        (search_seconds(rig), theirs("tool", "search-notes", rig.prose.query())) for _ in range(3)
    ]
    mine, other = map(statistics.median, zip(*pairs, strict=True))
    rig.report("`memtui search`", mine, _NAME, other)


def tools(rig, environment):
    with warm_server(rig) as server:
        ours = [median_of(partial(call, rig, server)) for call in (search, save)]
        megabytes = peak_megabytes(server.process)
    with Client([BASIC_MEMORY, "mcp"], environment, rig.project) as peer:
        peer.seconds("search_notes", query="cache")
        if "cache" not in peer.answer or "Search Failed" in peer.answer:
            raise RuntimeError(f"{_NAME} finds nothing: {peer.answer}")

        def write():
            note = {"title": os.urandom(8).hex(), "content": rig.prose.sentence()}
            return peer.seconds("write_note", directory="topics", **note)

        searching = median_of(lambda: peer.seconds("search_notes", query=rig.prose.query()), 40)
        rig.report("Warm MCP search, p50", ours[0], _NAME, searching)
        rig.report("Warm durable MCP write, p50", ours[1], _NAME, median_of(write))
        theirs = peak_megabytes(peer.process)
    print_row(rig.size, "Peak memory of the MCP server", megabytes, _NAME, theirs, "MB", None)


def run(rig):
    if BASIC_MEMORY and rig.size <= 1_000:
        with tempfile.TemporaryDirectory() as scratch:
            environment = basic_memory_environment(rig, Path(scratch))
            commands(rig, environment)
            tools(rig, environment)
