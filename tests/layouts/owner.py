"""Append lines to a file as its owner does: `owner.py mythic|hermes ROOT FILE COUNT`."""

import fcntl
import hashlib
import shutil
import sys
import time
import uuid
from pathlib import Path


def mythic(root, path, line):
    lock = root / ".locks" / f"{hashlib.sha256(b'/.catalog').hexdigest()}.lock"
    while True:
        try:
            lock.mkdir(parents=True)
            break
        except FileExistsError:
            time.sleep(0.01)
    old = path.read_text()
    new, backup = (path.with_name(f".{path.name}.{it}-{uuid.uuid4()}") for it in ("tmp", "backup"))
    new.write_text(f"{old}- [stated] {line}\n")
    path.rename(backup)
    time.sleep(0.003)
    assert backup.read_text() == old
    assert not path.exists()
    new.rename(path)
    backup.unlink()
    shutil.rmtree(lock)


def hermes(root, path, line):
    with open(f"{path}.lock", "a+") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        new = root / ".mem.tmp"
        new.write_text("\n§\n".join([*path.read_text().split("\n§\n"), line]))
        time.sleep(0.003)
        new.replace(path)


if __name__ == "__main__":
    kind, root, file, count = sys.argv[1:]
    print("ready", flush=True)
    for number in range(int(count)):
        {"mythic": mythic, "hermes": hermes}[kind](
            Path(root), Path(root, file), f"theirs {number}."
        )
        time.sleep(0.002)
