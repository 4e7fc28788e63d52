"""Change one part of another program's JSON or TOML settings, and keep the rest."""

import json
import os
import re
from collections.abc import Callable, Generator
from contextlib import contextmanager
from typing import Any, NamedTuple, Self, TypeVar, cast

import tomlkit

from ..store import Refused
from ..store.documents.lines import line_end_of, with_line_ends
from ..store.locations import Moved
from ..store.locations.swap import swap_file

Table = dict[str, Any]
C = TypeVar("C", dict[str, Any], list[Any])


class Edit(NamedTuple):
    """None means that the file is absent."""

    path: str
    before: bytes | None
    after: bytes | None

    @classmethod
    def of(cls, path: str, change: Callable[[bytes | None], bytes | None]) -> Self:
        before = None
        if os.path.exists(path):
            with open(path, "rb") as file:
                before = file.read()
        try:
            after = change(before)
        except (ValueError, RecursionError) as error:
            raise Refused(
                f"{path} cannot be read ({error}). Mend it first; nothing was changed."
            ) from None
        return cls(path, before, after)

    def apply(self) -> None:
        try:
            # Settings are often a link into a repository of dotfiles.
            swap_file(os.path.realpath(self.path), self.before, self.after)
        except Moved:
            raise Refused(f"{self.path} changed meanwhile. Run the command again.") from None
        except Refused as refusal:
            raise Refused(f"{self.path} {refusal}.") from None


@contextmanager
def section(table: Table, key: str, kind: type[C]) -> Generator[C]:
    """A table or list inside another. It comes with its first item and goes with its last."""
    existed = key in table
    inner: Any = table[key] if existed else kind()
    if not isinstance(inner, type(kind())):
        raise ValueError(f"{key} has the wrong type")
    was_empty = not inner
    yield inner
    if inner and not existed:
        table[key] = inner
    elif existed and not inner and not was_empty:
        del table[key]


def _without_repeats(pairs: list[tuple[str, Any]]) -> Table:
    if len(table := dict(pairs)) != len(pairs):
        raise ValueError("a key is given twice")
    return table


def read_json(data: bytes | None) -> Table:
    text = (data or b"").decode("utf-8-sig")
    settings = json.loads(text, object_pairs_hook=_without_repeats) if text.strip() else Table()
    if not isinstance(settings, dict):
        raise ValueError("it is not a JSON object")
    return cast("Table", settings)


def _emptied(path: str, empty: bytes) -> bytes | None:
    """A file with nothing left in it goes, unless a link to it would be left dangling."""
    return empty if os.path.islink(path) else None


def change_json(path: str, change: Callable[[Table], None]) -> Edit:
    def rewrite(before: bytes | None) -> bytes | None:
        settings, old = read_json(before), (before or b"").decode("utf-8-sig")
        change(settings)
        if settings == read_json(before):
            return before
        indent = re.search(r"\n([ \t]+)\S", old)
        escaped = old.isascii() and "\\u" in old
        text = json.dumps(settings, indent=indent[1] if indent else 2, ensure_ascii=escaped)
        text = with_line_ends(text + "\n" * (not old or old[-1] == "\n"), line_end_of(old))
        return text.encode(errors="backslashreplace") if settings else _emptied(path, b"{}\n")

    return Edit.of(path, rewrite)


def change_toml(path: str, change: Callable[[Table], None]) -> Edit:
    def rewrite(before: bytes | None) -> bytes | None:
        old = (before or b"").decode("utf-8-sig")
        document = tomlkit.parse(old)
        original = document.unwrap()
        change(document)
        if document.unwrap() == original:
            return before
        text = document.as_string().rstrip("\r\n") + "\n"
        text = with_line_ends(text, line_end_of(old))
        return text.encode() if text.strip() else _emptied(path, b"")

    return Edit.of(path, rewrite)
