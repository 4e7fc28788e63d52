"""The least that Python can do for each kind of work."""

import os
import sys
import time

STAT_ONLY = """
import os, sys
def walk(folder):
    for entry in os.scandir(folder):
        walk(entry.path) if entry.is_dir() else entry.stat()
walk(sys.argv[1])
"""
PARSE_AND_FTS5 = """
import os, sqlite3, sys, yaml
db = sqlite3.connect("")
db.execute("CREATE VIRTUAL TABLE t USING fts5(name, body, tokenize = porter)")
for folder, _, names in os.walk(sys.argv[1]):
    for name in (name for name in names if name.endswith(".md")):
        with open(f"{folder}/{name}", "rb", buffering=0) as file:
            header, _, body = file.read().decode().rpartition("---\\n")
        fields = yaml.load(header[4:], yaml.CBaseLoader) or {}
        db.execute("INSERT INTO t VALUES (?, ?)", (fields.get("name"), body))
db.commit()
"""
# The least that a Textual app can do for a key: change one label.
EMPTY_APP = """
from textual.app import App
from textual.widgets import Static
class Empty(App):
    def compose(self):
        yield Static("first frame")
    def on_key(self, event):
        self.query_one(Static).update(event.key)
Empty().run()
"""
SDK_IMPORT = "import mcp.server.mcpserver, os; os._exit(0)"


def python(code, *arguments):
    return [sys.executable, "-c", code, *map(str, arguments)]


def write_and_sync(folder, text):
    started, temporary = time.perf_counter(), folder / "floor.tmp"
    with temporary.open("w") as file:
        file.write(text)
        file.flush()
        os.fsync(file.fileno())
    temporary.rename(folder / f"floor-{os.urandom(4).hex()}")
    descriptor = os.open(folder, os.O_RDONLY)
    os.fsync(descriptor)
    os.close(descriptor)
    return time.perf_counter() - started
