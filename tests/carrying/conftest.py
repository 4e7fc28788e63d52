import itertools
import json
from pathlib import Path

import pytest

from memtui.store import Store


@pytest.fixture
def token():
    return "ghp_" + "T4nYb9ZcD1fHs6JpR8vLq2Xw7KmA3eUg5WiO"


@pytest.fixture
def other(tmp_path):
    """A second, empty home."""
    with Store.open(tmp_path / "other") as opened:
        yield opened


@pytest.fixture
def bring(tmp_path):
    """Import bytes, or a value as JSON, from a file whose name says nothing."""
    numbers = itertools.count()

    def run(store, content, dry_run=False, **options):
        path = tmp_path / f"file-{next(numbers)}"
        path.write_bytes(content if isinstance(content, bytes) else json.dumps(content).encode())
        return store.importer(str(path), **options).run(dry_run=dry_run)

    return run


@pytest.fixture
def files():
    """Every file under a store's memories, with its bytes."""

    def read(store):
        root = Path(store.home.memories)
        found = (it for it in root.rglob("*") if it.is_file())
        return {it.relative_to(root).as_posix(): it.read_bytes() for it in found}

    return read
