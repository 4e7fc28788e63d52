"""The package: how its parts import each other, and how it is installed."""

import ast
import re
import subprocess
import sys
import tomllib
import zipfile
from importlib.util import resolve_name
from pathlib import Path
from shutil import copytree, ignore_patterns

import platformdirs
import pytest

from memtui.store.home import Home

ROOT = Path(__file__).parents[1]
SETUP = tomllib.loads((ROOT / "pyproject.toml").read_text())["tool"]["setuptools"]
# Each folder, and what nothing in it may import.
ABOVE = {
    "store": ["agents", "tui", "cli"],
    "agents": ["tui", "cli"],
    "tui": ["agents", "cli"],
    "tui/screens": ["tui.panes"],
    "tui/pages": ["tui.panes", "tui.screens", "tui.desk"],
    "tui/widgets": ["tui.panes", "tui.screens", "tui.desk", "tui.pages"],
}


def imports_of(path):
    """Those inside functions and those only for types count too."""
    package = ".".join(["memtui", *path.parent.relative_to(ROOT).parts])
    for node in ast.walk(ast.parse(path.read_text(encoding="utf-8"))):
        if isinstance(node, ast.Import):
            yield from (it.name for it in node.names)
        elif isinstance(node, ast.ImportFrom):
            module = resolve_name("." * node.level + (node.module or ""), package)
            yield from (f"{module}.{it.name}" for it in node.names)


@pytest.mark.parametrize("folder", ABOVE)
def test_imports_run_one_way(folder):
    found = [(path, name) for path in (ROOT / folder).rglob("*.py") for name in imports_of(path)]
    assert any(name.startswith("memtui.store.") for _, name in found)
    above = tuple(f"memtui.{it}." for it in ABOVE[folder])
    assert [(path, name) for path, name in found if f"{name}.".startswith(above)] == []


def test_the_architecture_page_lists_exactly_the_packages():
    page = (ROOT / "docs" / "architecture.md").read_text(encoding="utf-8")
    listed = re.findall(r"^\| `([a-z/]+)` \|", page, re.MULTILINE)
    assert {f"memtui.{it.replace('/', '.')}" for it in listed} == set(SETUP["packages"])


def test_the_wheel_holds_every_source_file(tmp_path):
    source = copytree(
        ROOT,
        tmp_path / "source",
        ignore=ignore_patterns(".*", "build", "*.egg-info", "__pycache__"),
    )
    build = [
        sys.executable,
        "-m",
        "build",
        "--wheel",
        "--no-isolation",
        "--outdir",
        tmp_path,
        source,
    ]
    subprocess.run(build, check=True, capture_output=True)
    packed = set(zipfile.ZipFile(next(tmp_path.glob("*.whl"))).namelist())
    expected = {
        f"memtui/{path.relative_to(source).as_posix()}"
        for folder in SETUP["package-dir"].values()
        for path in (source / folder).rglob("*")
        if path.is_file()
    }
    assert "memtui/styles/app.tcss" in expected
    assert expected - packed == set()


def test_the_default_home_is_the_platforms_data_folder(monkeypatch, tmp_path):
    monkeypatch.delenv("MEMTUI_HOME")
    assert Home().root == platformdirs.user_data_dir("memtui", appauthor=False)
    monkeypatch.setenv("XDG_DATA_HOME", str(tmp_path / "data"))
    assert Home().root == platformdirs.user_data_dir("memtui", appauthor=False)
