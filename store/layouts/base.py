"""Plain Markdown, which is also what every other layout starts from."""

import os
from collections.abc import Callable, Iterable, Sequence
from contextlib import AbstractContextManager, nullcontext, suppress
from typing import Any, NamedTuple, cast

from ..opening import settings_text

# A memory's text by its path, or None if it is absent.
Reader = Callable[[str], str | None]


class Sighted(NamedTuple):
    """A folder that may exist, with the name to give it."""

    name: str
    path: str


class NewMemory(NamedTuple):
    """`name` is its file's, and `title` that name as it was given."""

    name: str
    title: str
    body: str
    description: str
    type: str
    tags: list[str]
    by_person: bool


class Load(NamedTuple):
    """What goes into every session. Nothing does from line `cut` on, counted from 0."""

    path: str
    used: int
    limit: int | None
    unit: str
    cut: int | None = None

    @property
    def over(self) -> bool:
        return self.limit is not None and self.used > self.limit

    def __str__(self) -> str:
        return f"{self.used:,}{'' if self.limit is None else f' of {self.limit:,}'} {self.unit}"


class Layout:
    name = "markdown"
    owner = "Its owner"
    # How its text is read: see `Document`.
    dialect = ""
    # Where a new memory goes: into this folder, or, if files cannot be added, onto this file.
    new_folder = ""
    catch_all: str | None = None
    # The file that lists the others, one line each.
    index_file: str | None = None
    # Files that the owner looks for, and reads whole, with no header.
    fixed_files: tuple[str, ...] = ()
    # What the header of any other file can hold.
    has_descriptions = True
    has_tags = True
    has_free_keys = True
    # Keys that mean something of their own here, so a memory from elsewhere does not bring them.
    reserved_keys: tuple[str, ...] = ()
    # Whether a header's `name` may be a title, which a new file name leaves as it is.
    has_titles = False
    # Whether two folders may not hold one name.
    unique_names = False
    # Whether the owner passes over a memory that is linked to its successor.
    hides_superseded = False

    def discover(self) -> Iterable[Sighted]:
        return ()

    def project_folder(self, root: str) -> str | None:
        """The project that a folder's memories belong to. Asked once, when it is attached."""
        return None

    def enters(self, folder: str) -> bool:
        return True

    def counts(self, path: str) -> bool:
        return True

    def looks_for(self, path: str) -> bool:
        """Whether the owner finds this file by its name alone."""
        return path in self.fixed_files

    def usable_name(self, name: str) -> str:
        """The nearest name to this that the owner accepts for a file."""
        return name

    def lock(self, root: str, paths: Sequence[str]) -> AbstractContextManager[object]:
        return nullcontext()

    def is_being_replaced(self, full_path: str) -> bool:
        """Whether the file is absent only because its owner is in the middle of a write."""
        return False

    def new_text(self, memory: NewMemory) -> str | None:
        """The whole file in the owner's format, or None for memtui's own."""
        return None

    def extended(self, text: str, addition: str, now: float, *, by_person: bool) -> str:
        from ..documents.entries import with_entry

        return with_entry(text, addition, now)

    def problem(self, root: str, path: str, before: str, after: str) -> str:
        """Why the owner could not read this text back, or nothing."""
        return ""

    def index_line(self, path: str, title: str, description: str) -> str:
        raise NotImplementedError

    def loads(self, root: str, read: Reader) -> list[Load]:
        return []


def whole_files(paths: Iterable[str], read: Reader) -> list[Load]:
    texts = ((path, read(path)) for path in paths)
    return [Load(path, len(text.encode()), None, "bytes") for path, text in texts if text]


def expanded(path: object) -> str:
    """A path from another product's settings, or nothing if it cannot be one."""
    usable = isinstance(path, str) and path.isprintable()
    return os.path.expanduser(str(path)) if usable else ""


def folders_from(variable: str, *defaults: str) -> list[str]:
    """The defaults count too, since a variable is often set in only some of a person's shells."""
    paths = map(expanded, (os.environ.get(variable), *defaults))
    return list(dict.fromkeys(filter(None, paths)))


def in_pi_folders(name: str) -> list[str]:
    return [os.path.join(it, name) for it in folders_from("PI_CODING_AGENT_DIR", "~/.pi/agent")]


def json_setting(path: str, *keys: str) -> Any:
    if keys[-1] not in (text := settings_text(path)):
        return None
    import json

    with suppress(ValueError, RecursionError):
        return dig(json.loads(text), *keys)
    return None


def dig(value: Any, *keys: str) -> Any:
    for key in keys:
        value = cast("dict[str, Any]", value).get(key) if isinstance(value, dict) else None
    return value


def json_table(path: str, key: str) -> dict[str, Any]:
    value = json_setting(path, key)
    return cast("dict[str, Any]", value) if isinstance(value, dict) else {}


def subfolders(path: str) -> list[str]:
    with suppress(OSError):
        return sorted(name for name in os.listdir(path) if not name.startswith("."))
    return []
