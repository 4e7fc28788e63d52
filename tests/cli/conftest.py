import json
import sys
from typing import NamedTuple

import pytest

from memtui.cli import main


class Result(NamedTuple):
    code: int
    out: str
    err: str

    @property
    def json(self):
        return json.loads(self.out)


@pytest.fixture
def run(monkeypatch, capsys):
    """Run the command in this process, which is quicker than the `memtui` fixture."""

    def call(*args):
        monkeypatch.setattr(sys, "argv", ["memtui", *map(str, args)])
        try:
            code = main()
        except SystemExit as stop:
            code = stop.code
        return Result(code, *capsys.readouterr())

    return call
