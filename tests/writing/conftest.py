import subprocess
import sys
import textwrap

import pytest

PRELUDE = """\
import os, sys
from memtui.store import Store
from memtui.store.changes.kinds import *
"""


@pytest.fixture
def files(home):
    """Every file among the home's memories, hidden ones too, with its bytes."""

    def snapshot(root=home / "memories"):
        found = (path for path in root.rglob("*") if path.is_file())
        return {path.relative_to(root).as_posix(): path.read_bytes() for path in found}

    return snapshot


@pytest.fixture
def traces(home, files):
    """The files anywhere in the home that hold this text, in any letter case."""
    return lambda text: [
        name for name, data in files(home).items() if text.lower().encode() in data.lower()
    ]


@pytest.fixture
def attach(store, tmp_path):
    """Attach a new folder that holds these files."""

    def attached(name, contents, *, share=False):
        folder = tmp_path / name
        folder.mkdir()
        for stem, text in contents.items():
            (folder / f"{stem}.md").write_bytes(text.encode())
        store.settings.attach(str(folder), name, share=share)
        return folder

    return attached


@pytest.fixture
def spawn():
    """Start a Python process that has the store and the kinds of change imported."""
    children = []

    def start(code, *args):
        command = [sys.executable, "-c", PRELUDE + textwrap.dedent(code), *map(str, args)]
        pipe = subprocess.PIPE
        children.append(subprocess.Popen(command, stdin=pipe, stdout=pipe, text=True))
        return children[-1]

    yield start
    for child in children:
        with child:
            child.kill()
