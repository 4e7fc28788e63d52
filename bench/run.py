"""Time memtui as users call it, each figure beside a floor from the same run.

make bench                   1,000 and 10,000 memories
make bench SIZES=100000
"""

import os
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from stores import Prose, build_home
from terminal import Terminal

from agents import Agents

MEMTUI = str(Path(sys.executable).with_name("memtui"))
RUNS = 15
LOCATIONS = 200

STAT_ONLY = """
import os, sys
def walk(folder):
    for entry in os.scandir(folder):
        walk(entry.path) if entry.is_dir() else entry.stat()
walk(sys.argv[1])
"""
READ_AND_INDEX = """
import frontmatter, pathlib, sqlite3, sys
db = sqlite3.connect("")
db.execute("CREATE VIRTUAL TABLE t USING fts5(name, body, tokenize = porter)")
for path in pathlib.Path(sys.argv[1]).rglob("*.md"):
    post = frontmatter.load(str(path))
    db.execute("INSERT INTO t VALUES (?, ?)", (post["name"], post.content))
db.commit()
"""
EMPTY_APP = """
from textual.app import App
from textual.widgets import Static
class Empty(App):
    def compose(self):
        yield Static("first frame")
Empty().run()
"""
# The least that a Textual app can do for a key: change one label.
ECHO_APP = """
from textual.app import App
from textual.widgets import Static
class Echo(App):
    def compose(self):
        yield Static("first frame")
    def on_key(self, event):
        self.query_one(Static).update(event.key)
Echo().run()
"""


class Bench:
    def __init__(self, scratch: Path, size: int):
        self.size = size
        # No --home and no MEMTUI_HOME: finding the default home is part of what users wait for.
        self.environment = {"HOME": str(scratch), "TERM": "xterm-256color", "LANG": "C.UTF-8"}
        self.environment["COLORTERM"] = "truecolor"
        find = "import platformdirs; print(platformdirs.user_data_dir('memtui', appauthor=False))"
        self.home = Path(
            subprocess.check_output(python(find), env=self.environment, text=True).strip()
        )
        self.memories = str(self.home / "memories")
        self.prose = Prose(seed=os.urandom(8))  # fresh queries each run, so none is tuned to
        self.quiet = 0.15 if size <= 10_000 else 0.6
        build_home(self.home, size)

    def seconds(self, command):
        started = time.perf_counter()
        subprocess.run(
            command,
            env=self.environment,
            stdout=subprocess.DEVNULL,
            stderr=subprocess.DEVNULL,
            check=True,
        )
        return time.perf_counter() - started

    def first_paint(self, command, text):
        with Terminal(command, self.environment) as terminal:
            return terminal.wait_for(text) - terminal.started

    def report(self, work, seconds, floor_name, floor, target=""):
        self.row(work, seconds * 1000, floor_name, floor * 1000, "ms", target)

    def row(self, work, ours, floor_name, floor, unit, target):
        mine, theirs = (f"{it:,.{int(it < 20)}f} {unit}" for it in (ours, floor))
        figures = f"{mine} | {floor_name} {theirs} | {ours / floor:.1f}×"
        print(f"| {self.size:,} | {work} | {figures} | {target} |", flush=True)

    def compare(self, work, ours, floor_name, floor, target=""):
        """Alternate the two, so that both see the same machine."""
        pairs = [(ours(), floor()) for _ in range(RUNS)]
        mine, theirs = (statistics.median(side) for side in zip(*pairs, strict=True))
        self.report(work, mine, floor_name, theirs, target)

    def stat_only(self):
        return self.seconds(python(STAT_ONLY, self.memories))

    def command_line(self):
        stat_only = self.stat_only

        def timed(*words):
            return lambda: self.seconds([MEMTUI, *(it() if callable(it) else it for it in words)])

        first = self.seconds([MEMTUI, "search", "cache"])
        parsing = self.seconds(python(READ_AND_INDEX, self.memories))
        self.report("First index", first, "parse and FTS5", parsing)
        self.seconds([MEMTUI, "search", "cache"])
        self.compare(
            "`memtui search`", timed("search", self.prose.query), "stat only", stat_only, "3×"
        )
        self.compare("`memtui add`", timed("add", self.prose.sentence), "stat only", stat_only)
        self.compare(
            "`memtui propose`",
            timed("propose", self.prose.sentence, "--type", "insight"),
            "stat only",
            stat_only,
        )

        # The writes above have compiled the secret rules, which happens once.
        scan = self.seconds([MEMTUI, "cleanup"])
        self.report("`memtui cleanup`", scan, "parse and FTS5", parsing, "5 s at 10,000")

    def launch(self, name):
        self.compare(
            f"Launch to first rows, {name}",
            lambda: self.first_paint([MEMTUI], "1 of "),
            "empty app",
            lambda: self.first_paint(python(EMPTY_APP), "first frame"),
            "2×",
        )

    def keys(self):
        with Terminal(python(ECHO_APP), self.environment) as echo:
            echo.wait_for("first frame")
            echo.wait_until_quiet(0.5)
            floor = p95([echo.press(key, 0.1) for key in "abcdefghij" * 3])
        with Terminal([MEMTUI], self.environment) as app:
            app.wait_for("healthy")
            app.wait_until_quiet(2 + self.size / 25_000)
            moves = [app.press("j", self.quiet) for _ in range(40)]
            self.report("Cursor move with preview, p95", p95(moves), "echo app", floor)
            typed = []
            while len(typed) < 150:
                app.press("/", self.quiet)
                typed += [app.press(key, self.quiet) for key in self.prose.query()]
                app.press("\x1b", 0.3 + self.quiet)
            self.report("Keystroke to painted results, p95", p95(typed), "echo app", floor, "50 ms")
            app.press("1", self.quiet)
            arrivals, decisions = [], []
            for number in range(RUNS):
                started = time.perf_counter()
                words = [MEMTUI, "propose", self.prose.sentence(), "--name", f"arrival-{number}"]
                with subprocess.Popen(words, env=self.environment, stdout=subprocess.DEVNULL):
                    arrivals.append(app.wait_for(f"arrival-{number}") - started)
                app.wait_until_quiet(0.5)
                decisions.append(app.press("a", self.quiet))
            self.report(
                "Start of `propose` to its row in the Inbox",
                statistics.median(arrivals),
                "echo app",
                floor,
                "500 ms",
            )
            self.report("Approve", statistics.median(decisions), "echo app", floor)
            ours = app.megabytes()
            self.report("Cursor move during a scan, p95", self.during_scan(app), "echo app", floor)
        with Terminal(python(EMPTY_APP), self.environment) as empty:
            empty.wait_for("first frame")
            theirs = empty.megabytes()
        self.row("Memory after all that", ours, "empty app", theirs, "MB", "150 MB")

    def during_scan(self, app):
        """The scan paints its progress, so a move ends when its row's number is painted."""
        app.press("2g", self.quiet)
        app.send("3")
        app.wait_for("scanning")
        app.send("2")
        app.wait_for("1 of ")
        delays = []
        for row in range(2, 22):
            sent = time.perf_counter()
            app.send("j")
            delays.append(app.wait_for(f"{row} of ") - sent)
            time.sleep(0.03)
        return p95(delays)

    def many_locations(self):
        """The same files, spread over Claude Code projects that memtui has to find."""
        projects = Path(self.environment["HOME"], ".claude", "projects")
        for number, path in enumerate(sorted(Path(self.memories).rglob("*.md"))):
            folder = projects / f"-code-app{number % LOCATIONS}" / "memory"
            folder.mkdir(parents=True, exist_ok=True)
            path.rename(folder / path.name)
        shutil.rmtree(self.home)
        self.memories = str(projects)
        for _ in range(2):
            self.seconds([MEMTUI, "search", "cache"])
        self.compare(
            f"`memtui search`, {LOCATIONS} locations",
            lambda: self.seconds([MEMTUI, "search", self.prose.query()]),
            "stat only",
            self.stat_only,
            "3×",
        )
        self.launch(f"{LOCATIONS} locations")

    def run(self):
        self.command_line()
        Agents(self, MEMTUI).run()
        self.seconds([MEMTUI, "approve", "--all", "--yes"])
        self.launch("Memories")
        self.keys()
        self.seconds([MEMTUI, "propose", self.prose.sentence()])
        self.launch("Inbox")
        if self.size == 10_000:
            self.many_locations()


def python(code, *arguments):
    return [sys.executable, "-c", code, *arguments]


def p95(samples):
    return statistics.quantiles([sample for sample in samples if sample], n=20)[-1]


if __name__ == "__main__":
    print("| Memories | Work | memtui | Floor | Ratio | Target |\n|---|---|---|---|---|---|")
    for size in [int(word) for word in sys.argv[1:]] or [1_000, 10_000]:
        with tempfile.TemporaryDirectory() as scratch:
            Bench(Path(scratch), size).run()
