"""The MCP server's start, and each tool once the server is warm."""

import re
import statistics
import time
from contextlib import contextmanager
from functools import partial

from floors import SDK_IMPORT, python, write_and_sync
from peers import SERVER_MEMORY, ServerMemory
from report import Target

_WARM_UP_CALLS = 5


def median_of(call, calls=20):
    samples = [call() for _ in range(_WARM_UP_CALLS + calls)][_WARM_UP_CALLS:]
    return statistics.median(filter(None, samples))


@contextmanager
def warm_server(rig):
    with rig.server() as server:
        time.sleep(2 + rig.size / 50_000)  # it scans, and loads its scanner, after the handshake
        yield server


def search(rig, server):
    return server.seconds("memory_search", query=rig.prose.query())


def save(rig, server):
    """Only a write that is stored counts; one that the gate queues writes no file."""
    return server.seconds("memory_save", "stored", content=rig.prose.sentence(), type="Decision")


def other_tools(rig, server):
    call, sentence, ref = server.seconds, rig.prose.sentence, rig.take_ref

    def edit():
        call("memory_read", ref=(edited := ref()))
        version = re.search(r"version: (\w+)", server.answer)[1]
        return call("memory_edit", "queued", ref=edited, version=version, content=sentence())

    return {
        "list": lambda: call("memory_list"),
        "read": lambda: call("memory_read", ref=ref()),
        "status": lambda: call("memory_status"),
        "append": lambda: call("memory_append", "stored", ref="daily/today", content=sentence()),
        "edit": edit,
        "correct": lambda: call("memory_correct", "queued", ref=ref(), content=sentence()),
        "link": lambda: call("memory_link", ref=ref(), type="RELATES_TO", to=ref()),
        "forget": lambda: call("memory_forget", "queued", ref=ref()),
    }


def beside_peer(rig, server):
    """In turns of many calls, so that both see the same machine and both stay warm."""
    third = Target(1 / 3)
    with ServerMemory(rig) as peer:
        for work, ours, theirs, target in [
            ("Warm MCP search, p50", search, peer.search, third if rig.size == 10_000 else None),
            ("Warm durable MCP write, p50", save, peer.write, third),
        ]:
            few = partial(median_of, theirs, 1 if rig.large else 10)
            many = partial(median_of, partial(ours, rig, server), 10)
            rig.compare(work, many, "server-memory", few, target)


def run(rig):
    def start():
        with rig.server() as server:
            return server.start_seconds

    sdk = partial(rig.seconds, python(SDK_IMPORT))
    starts, imports = zip(*((start(), sdk()) for _ in range(3)), strict=True)
    rig.report("MCP server, start to tool list", min(starts), "SDK import", min(imports))
    with warm_server(rig) as server:
        empty = median_of(lambda: server.seconds("memory_list", prefix="none/"), 100)
        searching = median_of(partial(search, rig, server), 100)
        rig.report("Warm MCP search, p50", searching, "empty listing", empty)
        writing = median_of(partial(save, rig, server), 50)
        synced = median_of(lambda: write_and_sync(rig.project, rig.prose.sentence()), 50)
        rig.report("Warm durable MCP write, p50", writing, "write and sync", synced)
        if SERVER_MEMORY:
            beside_peer(rig, server)
        for name, call in other_tools(rig, server).items():
            rig.report(f"Warm `memory_{name}`, p50", median_of(call, 10), "empty listing", empty)
