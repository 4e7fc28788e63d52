"""What a person or a prompt waits for in a new process: a search, and the two hooks."""

import json
import os
import time
from functools import partial

from peers import RIPGREP, ripgrep_seconds
from report import Target
from rig import MEMTUI
from stores import entries_of


def target_for(rig):
    return {10_000: Target(3), 100_000: Target(2)}.get(rig.size)


def hook(rig, name, **fields):
    event = json.dumps({"hook_event_name": name, "cwd": str(rig.project), **fields})
    started = time.perf_counter()
    reply = rig.output([MEMTUI, "hook", "claude"], event)
    return time.perf_counter() - started, reply


def start_seconds(rig):
    return hook(rig, "SessionStart", session_id=os.urandom(8).hex())[0]


def ask(rig, prompt):
    """The first prompt of a new conversation."""
    session = os.urandom(8).hex()
    hook(rig, "SessionStart", session_id=session)
    return hook(rig, "UserPromptSubmit", session_id=session, prompt=prompt)


def prompt_seconds(rig, memories):
    """A new conversation asks about one entry of a memory, and must be given it."""
    for memory in rig.prose.random.choices(memories, k=5):
        entry = rig.prose.random.choice(entries_of(memory))
        seconds, reply = ask(rig, f"What did we decide about {entry}")
        if memory.stem in reply:
            return seconds
    raise RuntimeError(f"The hook recalls nothing: {reply}")


def own_memories(rig):
    return [path for path in rig.files if int(path.stem.rpartition("-")[2]) % 20 == 0]


def search_seconds(rig):
    return rig.memtui("search", rig.prose.query())


def compare_with_stat(rig, work, ours):
    rig.compare(work, ours, "stat only", rig.stat_only, target_for(rig))


def run(rig):
    search = partial(search_seconds, rig)
    compare_with_stat(rig, "`memtui search`", search)
    if RIPGREP:
        rig.compare("`memtui search`", search, "ripgrep", partial(ripgrep_seconds, rig))
    first = start_seconds(rig)
    rig.report("Start-up hook, the first in a project", first, "stat only", rig.stat_only())
    for _ in range(rig.size // 10_000):
        start_seconds(rig)  # each screens some more of the project's memories, until all are
    prompt = partial(prompt_seconds, rig, own_memories(rig))
    compare_with_stat(rig, "Prompt hook that recalls", prompt)
    compare_with_stat(rig, "Start-up hook", partial(start_seconds, rig))
