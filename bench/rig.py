"""A generated home under a scratch HOME, and the ways to time memtui in it."""

import json
import os
import statistics
import subprocess
import sys
import time
from contextlib import contextmanager
from functools import cached_property
from pathlib import Path

from client import Client
from floors import EMPTY_APP, PARSE_AND_FTS5, STAT_ONLY, python
from report import p95, print_row
from stores import Prose, build_home
from terminal import Terminal

MEMTUI = str(Path(sys.executable).with_name("memtui"))


class Rig:
    def __init__(self, scratch: Path, size: int, *, empty=False):
        self.scratch, self.size = scratch, size
        # No --home and no MEMTUI_HOME: finding the default home is part of what users wait for.
        self.environment = {
            "HOME": str(scratch),
            "PATH": os.environ["PATH"],
            "TERM": "xterm-256color",
            "COLORTERM": "truecolor",
            "LANG": "C.UTF-8",
        }
        self.home = scratch / ".local" / "share" / "memtui"
        self.memories = self.home / "memories"
        # Agents work in the project to which one in 20 generated memories belongs.
        self.project = scratch / "p0"
        (self.project / ".git").mkdir(parents=True, exist_ok=True)
        self.prose = Prose(seed=os.urandom(8))  # fresh queries each run, so none is tuned to
        self.large = size > 10_000
        self.runs = 5 if self.large else 11
        # A key has had its whole effect once nothing has been painted for this long.
        self.quiet = 0.3 if self.large else 0.12
        if not (empty or self.home.exists()):
            build_home(self.home, size)

    @cached_property
    def files(self):
        """The generated memories."""
        found = self.memories.glob("*/*-[0-9]*.md")
        return sorted(path for path in found if path.stem.rpartition("-")[2].isdigit())

    def take_ref(self):
        """A generated memory that no other row has been given."""
        path = self.files.pop(self.prose.random.randrange(len(self.files)))
        return f"{path.parent.name}/{path.stem}"

    def output(self, command, given="", environment=None):
        done = subprocess.run(
            command,
            env=environment or self.environment,
            cwd=self.project,
            input=given,
            capture_output=True,
            text=True,
        )
        if done.returncode:
            raise RuntimeError(f"{command} failed: {done.stderr or done.stdout}")
        return done.stdout

    def seconds(self, command, given="", environment=None):
        started = time.perf_counter()
        self.output(command, given, environment)
        return time.perf_counter() - started

    def memtui(self, *words):
        return self.seconds([MEMTUI, *map(str, words)])

    def settle(self):
        """Index everything and empty the Inbox, so that no rows depend on those before them."""
        time.sleep(0.3)  # a deletion is listed after a moment's grace
        waiting = json.loads(self.output([MEMTUI, "pending", "--json"]))
        for kind, verb in [("proposal", "reject"), ("outside", "approve")]:
            if numbers := [item["id"] for item in waiting if item["kind"] == kind]:
                self.memtui(verb, "--yes", *numbers)
        # The first write by each user compiles the secret scanner's rules.
        self.memtui("add", "--dry-run", "The token is kept in the vault.")

    def report(self, work, seconds, other, theirs, target=None):
        print_row(self.size, work, seconds * 1000, other, theirs * 1000, "ms", target)

    def compare(self, work, ours, other, theirs, target=None):
        """Alternate the two, so that both see the same machine."""
        pairs = [(ours(), theirs()) for _ in range(self.runs)]
        mine, floor = map(statistics.median, zip(*pairs, strict=True))
        self.report(work, mine, other, floor, target)
        return mine

    def stat_only(self):
        return self.seconds(python(STAT_ONLY, self.memories))

    @cached_property
    def parse_and_fts5(self):
        command = python(PARSE_AND_FTS5, self.memories)
        return statistics.median(self.seconds(command) for _ in range(1 if self.large else 3))

    def server(self):
        return Client([MEMTUI, "mcp", "--agent", "bench"], self.environment, self.project)

    def terminal(self, command=(MEMTUI,)):
        return Terminal(command, self.environment)

    @contextmanager
    def app(self):
        """The app, once its first scan is over."""
        with self.terminal() as app:
            app.wait_for("healthy")
            app.wait_until_quiet(1.5 + self.size / 40_000)
            yield app

    @contextmanager
    def empty_app(self):
        with self.terminal(python(EMPTY_APP)) as empty:
            empty.wait_for("first frame")
            empty.wait_until_quiet(0.3)
            yield empty

    @cached_property
    def _echo_seconds(self):
        with self.empty_app() as empty:
            return p95([empty.press(key, 0.05) for key in "abcdefghij" * 3])

    def report_key(self, work, seconds, target=None):
        self.report(work, seconds, "empty app", self._echo_seconds, target)
