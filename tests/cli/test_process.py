"""What only a real process shows: imports, pipes and completion in a shell."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest


def modules_after(code):
    script = f"import sys\n{code}\nprint(*sys.modules, file=sys.stderr)"
    command = [sys.executable, "-c", script]
    return set(subprocess.run(command, capture_output=True, text=True, check=True).stderr.split())


def test_the_store_and_the_commands_never_import_textual():
    loaded = modules_after(
        "import importlib, pkgutil, memtui.store as store\n"
        "for it in pkgutil.walk_packages(store.__path__, 'memtui.store.'):\n"
        "    importlib.import_module(it.name)\n"
        "from memtui.cli.parsing import all_commands\n"
        "all_commands()"
    )
    assert {"memtui.store.erasing.purge", "memtui.cli.managing"} <= loaded
    assert not {"textual", "rich", "memtui.tui"} & loaded


def test_a_search_imports_nothing_of_the_writing_side():
    loaded = modules_after(
        "from memtui.cli import main\nsys.argv = ['memtui', 'search', 'zebra']\nmain()"
    )
    assert "memtui.cli.finding" in loaded
    heavy = {"memtui.store.writer", "memtui.cli.writing", "yaml", "filelock", "argcomplete"}
    assert not heavy & loaded


@pytest.mark.parametrize("args", [["show", "a", "--json"], ["show", "a", "--raw"]])
def test_a_reader_that_leaves_early_is_no_error(put, args):
    put("a", "text\n")
    reading, writing = os.pipe()
    os.close(reading)
    with open(writing, "wb") as closed:
        command = [sys.executable, "-m", "memtui.cli", *args]
        result = subprocess.run(command, stdout=closed, stderr=subprocess.PIPE)
    assert (result.returncode, result.stderr) == (0, b"")


@pytest.mark.skipif(not shutil.which("bash"), reason="bash is not installed")
@pytest.mark.parametrize(
    ("line", "wanted"),
    [
        ("memtui re", ["rename", "reject", "restore"]),
        ("memtui show topics/a", ["topics/apples", "topics/auth"]),
        ("memtui link topics/auth PA", ["PART_OF"]),
        ("memtui approve ", ["1"]),
    ],
)
def test_bash_completes_commands_refs_types_and_ids(run, put, line, wanted):
    put("topics/auth", "x\n"), put("topics/apples", "y\n"), put("topics/beans", "z\n")
    run("propose", "Likes tea")
    script = f"""{run("completion", "bash").out}
        COMP_LINE=$1 COMP_POINT=${{#1}} COMP_TYPE=9
        $(complete -p memtui | sed 's/.*-F \\([^ ]*\\).*/\\1/') memtui
        echo "${{COMPREPLY[@]}}"
    """
    path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    result = subprocess.run(
        ["bash", "-c", script, "bash", line],
        env={**os.environ, "PATH": path},
        capture_output=True,
        text=True,
    )
    assert sorted(result.stdout.split()) == sorted(wanted)
