"""The package as it is installed, and the manual as it is written."""

import re
import subprocess
import sys
import tomllib
import zipfile
from pathlib import Path
from shutil import copytree, ignore_patterns

import platformdirs
import pytest

from memtui.cli.parsing import all_commands
from memtui.store.home import Home
from memtui.tui.app import PANES, MemtuiApp
from memtui.tui.screens.pages import keys_of

ROOT = Path(__file__).parents[1]
SETUP = tomllib.loads((ROOT / "pyproject.toml").read_text())["tool"]["setuptools"]


def manual(page):
    return (ROOT / "docs" / page).read_text(encoding="utf-8")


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


@pytest.mark.parametrize("owner", [MemtuiApp, *PANES])
def test_every_key_is_in_the_manual(owner):
    rows = [f"| `{key}` | {says} |" for key, says in keys_of(owner).items()]
    assert [row for row in rows if row not in manual("app.md")] == []


def test_the_manual_lists_exactly_the_commands():
    listed = set(
        re.findall(r"^\| `([a-z]+)[ `]", manual("commands.md").split("## Output")[0], re.MULTILINE)
    )
    assert listed == set(all_commands()) - {""}


def test_every_setting_is_in_the_manual(store):
    assert [key for key in store.settings.all() if f"`{key}`" not in manual("settings.md")] == []


@pytest.mark.parametrize(
    "page", [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))], ids=lambda it: it.name
)
def test_links_in_the_manual_lead_somewhere(page):
    prose = re.sub(r"(?s)```.*?```|`[^`]*`", "", page.read_text(encoding="utf-8"))
    targets = re.findall(r"\]\((?!https?:)([^)#]+)", prose)
    assert [target for target in targets if not (page.parent / target).exists()] == []
