"""Make this process see one folder as macOS would: each spelling of a name reaches its file."""

import builtins
import io
import os
import unicodedata

from memtui.store.locations import swap

_TAKE_ONE = ("stat", "lstat", "open", "unlink", "mkdir", "rmdir", "listdir", "scandir", "access")
_TAKE_TWO = ("link", "rename", "replace")


def _folded(name):
    return unicodedata.normalize("NFD", name).casefold()


def ignore_case(monkeypatch, folder):
    root, listdir = str(folder), os.listdir

    def stored(given):
        path = os.fspath(given) if isinstance(given, str | os.PathLike) else ""
        if not _folded(path).startswith(_folded(root) + "/"):
            return given
        found = root
        for part in path[len(root) + 1 :].split("/"):
            try:
                names = listdir(found)
            except (OSError, ValueError):
                names = []
            found += "/" + next((it for it in names if _folded(it) == _folded(part)), part)
        return found

    def patch(owner, name, paths):
        def call(*args, **options):
            found = [*map(stored, args[:paths])]
            if name == "rename" and found[0] == found[1]:  # only the spelling changes
                found[1] = os.path.join(os.path.dirname(found[1]), os.path.basename(args[1]))
            return real(*found, *args[paths:], **options)

        real = getattr(owner, name)
        monkeypatch.setattr(owner, name, call)

    for name in (*_TAKE_ONE, *_TAKE_TWO, "utime", "chmod"):
        patch(os, name, 1 + (name in _TAKE_TWO))
    patch(builtins, "open", 1), patch(io, "open", 1), patch(swap, "exchange", 2)
