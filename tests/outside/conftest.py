import subprocess
import sys
import textwrap
import time

import pytest

from memtui.store import Store
from memtui.store.outside import decisions

PRELUDE = """\
import os, signal, sys
from memtui.store import Store
from memtui.store.changes.kinds import *
store = Store.open()
"""


class Place:
    """A location's folder, as another program changes it."""

    def __init__(self, store, root, name):
        self.store, self.root, self.name = store, root, name

    def ref(self, stem):
        return stem if self.name == "home" else f"{self.name}:{stem}"

    def path(self, stem):
        return self.root / f"{stem}.md"

    def put(self, stem, content):
        self.path(stem).parent.mkdir(parents=True, exist_ok=True)
        self.path(stem).write_bytes(content if isinstance(content, bytes) else content.encode())

    def begin(self, contents):
        """These files are there when memtui first looks."""
        for stem, content in contents.items():
            self.put(stem, content)
        assert self.items() == []

    def files(self):
        found = (path for path in self.root.rglob("*") if path.is_file())
        return {it.relative_to(self.root).as_posix()[:-3]: it.read_bytes() for it in found}

    def items(self, store=None):
        waiting = (store or self.store).outside.waiting()
        return sorted((it.kind, it.ref.removeprefix(f"{self.name}:")) for it in waiting)

    def item(self):
        (only,) = self.store.outside.waiting()
        return only

    def stop_reviewing(self):
        table = "home" if self.name == "home" else f"locations.{self.name}"
        self.store.settings.set(f"{table}.review", "false")


@pytest.fixture(autouse=True)
def no_grace(monkeypatch):
    """Deletions are listed at once, except in the tests of that wait."""
    monkeypatch.setattr(decisions, "ABSENCE_SECONDS", 0)


@pytest.fixture
def own(store, home):
    return Place(store, home / "memories", "home")


@pytest.fixture
def attached(store, tmp_path):
    (tmp_path / "notes").mkdir()
    store.settings.attach(str(tmp_path / "notes"), "notes", "markdown", share=True)
    return Place(store, tmp_path / "notes", "notes")


@pytest.fixture(params=["own", "attached"])
def place(request):
    return request.getfixturevalue(request.param)


@pytest.fixture
def later(home):
    """The person's store, as it is opened some days from now."""
    return lambda days: Store.open(home, clock=lambda: time.time() + days * 86400)


@pytest.fixture
def traces(home):
    """The files anywhere in the home that hold this text."""
    return lambda text: [
        it.name for it in home.rglob("*") if it.is_file() and text.encode() in it.read_bytes()
    ]


@pytest.fixture
def start():
    """Start a Python process in which `store` is open."""
    children = []

    def started(code, *args):
        command = [sys.executable, "-c", PRELUDE + textwrap.dedent(code), *map(str, args)]
        children.append(subprocess.Popen(command))
        return children[-1]

    yield started
    for child in children:
        with child:
            child.kill()
