"""The same files, spread over Claude Code projects that memtui has to find. At 10,000 only."""

import shutil
import tempfile
from functools import partial
from pathlib import Path

from rig import Rig

from .app import launch
from .search import compare_with_stat, search_seconds

_LOCATIONS = 200


def run(rig):
    if rig.size != 10_000:
        return
    with tempfile.TemporaryDirectory() as scratch:
        spread = Rig(Path(scratch), rig.size)
        projects = spread.scratch / ".claude" / "projects"
        for number, path in enumerate(spread.files):
            folder = projects / f"-code-app{number % _LOCATIONS}" / "memory"
            folder.mkdir(parents=True, exist_ok=True)
            path.rename(folder / path.name)
        shutil.rmtree(spread.home)
        spread.memories = projects
        spread.settle()
        search = partial(search_seconds, spread)
        compare_with_stat(spread, f"`memtui search`, {_LOCATIONS} locations", search)
        launch(spread, f"{_LOCATIONS} locations")
