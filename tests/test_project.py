"""The package as it is installed."""

import subprocess
import sys
import tomllib
import zipfile
from pathlib import Path
from shutil import copytree, ignore_patterns

import platformdirs

from memtui.store.home import Home

ROOT = Path(__file__).parents[1]
SETUP = tomllib.loads((ROOT / "pyproject.toml").read_text())["tool"]["setuptools"]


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
