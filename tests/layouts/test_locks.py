import hashlib
import os
import subprocess
import sys
import threading
from pathlib import Path

import pytest

from memtui.store.changes.kinds import Append
from memtui.store.errors import MemtuiError
from memtui.store.layouts import mythic

LOCK = f".locks/{hashlib.sha256(b'/.catalog').hexdigest()}.lock"


@pytest.mark.parametrize(("name", "file"), [("mythic", "topics/tea.md"), ("hermes", "MEMORY.md")])
def test_writing_beside_the_owner_loses_nothing(opened, places, name, file):
    place = places[name]
    assert opened.write(Append(place.ref, "mine 0.")).status == "stored"
    command = [sys.executable, Path(__file__).with_name("owner.py"), name, place.root, file, "90"]
    with subprocess.Popen(command, stdout=subprocess.PIPE) as child:
        child.stdout.readline()
        outcomes = [opened.write(Append(place.ref, f"mine {n}.")) for n in range(1, 30)]
    assert child.returncode == 0
    assert [it for it in outcomes if it.status != "stored"] == []
    text = place.text()
    lines = [f"mine {n}." for n in range(30)] + [f"theirs {n}." for n in range(90)]
    assert [line for line in lines if text.count(line) != 1] == []


def test_a_held_lock_is_respected_until_it_is_stale(opened, places, monkeypatch):
    monkeypatch.setattr(mythic, "_LOCK_SECONDS", 0.05)
    lock = places["mythic"].root / LOCK
    lock.mkdir(parents=True)
    with pytest.raises(MemtuiError, match="Nothing was written"):
        opened.write(Append("mythic:tea", "Oolong"))
    assert lock.exists()
    os.utime(lock, (1, 1))
    assert opened.write(Append("mythic:tea", "Oolong")).status == "stored"
    assert places["mythic"].text().count("Oolong") == 1
    assert not lock.exists()


def test_a_lock_that_is_held_for_long_stays_fresh(tmp_path, monkeypatch):
    touched = threading.Event()
    monkeypatch.setattr(mythic, "_STALE_SECONDS", 0.01)
    monkeypatch.setattr(os, "utime", lambda path: Path(path) == tmp_path / LOCK and touched.set())
    with mythic.Mythic().lock(str(tmp_path), []):
        assert touched.wait(30)
