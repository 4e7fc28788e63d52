"""The files on each side, and which of them a sync must leave alone."""

import os
from collections.abc import Collection, Mapping

from ..config import Attachment
from ..locations import Location
from ..locations.folder import MAX_READ_BYTES, Folder
from ..refs import HOME, SIDE_LINKS, folders_above, ref_of, spelling
from .repository import EXECUTABLE, FILE, SYMLINK, Item, blob_of

TOO_LARGE = "larger than 4 MiB"
_MAX_NAME_BYTES, _MAX_PATH_BYTES = 255, 700


def ref_at(path: str) -> str:
    return ref_of(HOME, path)


class _AnyHome(Folder):
    """The home's rules for names, whatever symlinks this machine has today."""

    def is_alias(self, path: str) -> bool:
        return False


_ANY_HOME = _AnyHome(HOME, Attachment(""))


def _name_problem(path: str) -> str:
    if any(it < " " or "\ud800" <= it <= "\udfff" for it in path * (not path.isprintable())):
        return "its name is not plain text"
    name = path.encode()
    if len(name) > _MAX_PATH_BYTES or max(map(len, name.split(b"/"))) > _MAX_NAME_BYTES:
        return "its name is too long"
    return "" if path == SIDE_LINKS or _ANY_HOME.holds(path) else "not a memory"


class RemoteFiles:
    """A commit's tree, which anyone may have written."""

    def __init__(self, tree: Mapping[str, Item]) -> None:
        self._tree = tree
        self._folders = {folder for path in tree for folder in folders_above(path)}
        self.blobs: dict[str, str] = {}
        self.left_alone: dict[str, str] = {}
        for path, item in tree.items():
            if item.mode not in (FILE, EXECUTABLE):
                self.left_alone[path] = "a symlink" if item.mode == SYMLINK else "a submodule"
            elif problem := _name_problem(path) or self.obstacle(path):
                self.left_alone[path] = problem
            elif item.size > MAX_READ_BYTES:
                self.left_alone[path] = TOO_LARGE
            else:
                self.blobs[path] = item.blob

    def obstacle(self, path: str) -> str:
        """Why a file cannot be put there without displacing something else."""
        taken = path in self._folders or any(it in self._tree for it in folders_above(path))
        return "something else on the remote is in its place" * taken


class LocalFiles:
    """The home's files at one moment. One that cannot be read is not one that was deleted."""

    def __init__(self, location: Location, expected: Collection[str]) -> None:
        self._location = location
        self.data: dict[str, bytes] = {}
        self.blobs: dict[str, str] = {}
        self.left_alone: dict[str, str] = {}
        self._spellings: dict[str, set[str]] = {}
        for path in [*location.scan(), SIDE_LINKS]:
            self._read(path)
        for path in expected:
            # Where accents are respelled, reading a name that was not listed would find its twin.
            if spelling(path) not in self._spellings:
                self._read(path)

    def _read(self, path: str) -> None:
        location = self._location
        linked = any(map(location.is_alias, [path, *folders_above(path)]))
        problem = "a symlink" if linked else _name_problem(path)
        stored = None if problem else location.read(path)
        if problem := problem or (stored and stored.unreadable):
            self.left_alone[path] = problem
        elif stored:
            self.put(path, stored.data)

    def put(self, path: str, data: bytes | None) -> None:
        twins = self._spellings.setdefault(spelling(path), set())
        if data is None:
            del self.data[path], self.blobs[path]
            twins.remove(path)
        else:
            self.data[path], self.blobs[path] = data, blob_of(data)
            twins.add(path)

    def twin_of(self, path: str) -> str:
        """This path if it is here or free, or else the one that differs from it only in case."""
        if twins := self._spellings.get(spelling(path)):
            return path if path in twins else min(twins)
        folder, slash, name = path.rpartition("/")
        folder = self._location.spelled(folder) if self._location.ignores_case else folder
        return folder + slash + name

    def obstacle(self, path: str) -> str:
        """Why a write there would fail, and take the whole sync with it."""
        places = [self._location.full_path(it) for it in (path, *folders_above(path), "")]
        folder = next(filter(os.path.lexists, places[1:]))
        if os.path.isdir(places[0]) or not os.path.isdir(folder):
            return "something else here is in its place"
        written = [folder, *places[: path in self.data]]
        return "" if all(os.access(it, os.W_OK) for it in written) else "read-only here"
