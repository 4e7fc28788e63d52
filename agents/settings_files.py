"""Change one part of another program's JSON or TOML settings, and keep the rest."""

import json
import os
import re
import tomllib
from collections.abc import Callable, Generator, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from typing import Any, NamedTuple, Self, TypeVar, cast

import tomlkit
from tomlkit.exceptions import TOMLKitError

from ..store import Refused
from ..store.documents.lines import BOM, line_end_of, with_line_ends
from ..store.locations import Moved
from ..store.locations.swap import swap_file
from ..store.opening import read_whole
from .json_text import respelled

Table = dict[str, Any]
C = TypeVar("C", dict[str, Any], list[Any])
# The keys that lead to a list or table. With none, it is the whole file.
Place = list[str]
# For each file, the places that stay though nothing is left in them.
Kept = Mapping[str, Sequence[Place]]
# Stands in a list or table while memtui is taken out, so that it is not left empty and dropped.
_KEEP = "\0keep"


class Edit(NamedTuple):
    """None means that the file is absent. `summary` is what the person is shown.

    `filled` has the lists and tables that were empty before it.
    """

    path: str
    before: bytes | None
    after: bytes | None
    summary: Sequence[str] = ()
    filled: Sequence[Place] = ()

    @classmethod
    def of(cls, path: str, change: Callable[[bytes | None], bytes | None]) -> Self:
        before = read_whole(path) if os.path.exists(path) else None
        try:
            after = change(before)
        except (ValueError, RecursionError, TOMLKitError) as error:
            raise Refused(
                f"{path} cannot be read ({error}). Mend it first; nothing was changed."
            ) from None
        return cls(path, before, after)

    @property
    def verb(self) -> str:
        return "create" if self.before is None else "delete" if self.after is None else "change"

    def apply(self) -> None:
        try:
            # Settings are often a link into a repository of dotfiles.
            target = self.path if self.after is None else os.path.realpath(self.path)
            swap_file(target, self.before, self.after)
        except Moved:
            raise Refused(f"{self.path} changed meanwhile. Run the command again.") from None
        except Refused as refusal:
            raise Refused(f"{self.path} {refusal}.") from None


def apply_all(edits: Sequence[Edit]) -> None:
    """All of them or none, since hooks without their tools would only mislead an agent."""
    for number, edit in enumerate(edits):
        try:
            edit.apply()
        except (Refused, OSError):
            for done in edits[:number]:
                Edit(done.path, done.after, done.before).apply()
            raise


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


def _containers(value: Any, place: Place) -> Iterator[tuple[Place, Any]]:
    if isinstance(value, dict | list):
        yield place, value
    if isinstance(value, dict):
        for key, item in cast("Table", value).items():
            yield from _containers(item, [*place, key])


def _empty_places(settings: Table) -> list[Place]:
    return [place for place, it in _containers(settings, []) if not it]


@contextmanager
def _keeping(settings: Table, places: Sequence[Place]) -> Generator[None]:
    kept = [it for place, it in _containers(settings, []) if place and place in places]
    for it in kept:
        it.update({_KEEP: None}) if isinstance(it, dict) else it.append(_KEEP)  # pyright: ignore[reportUnknownMemberType]
    yield
    for it in kept:
        it.pop(_KEEP) if isinstance(it, dict) else it.remove(_KEEP)  # pyright: ignore[reportUnknownMemberType]


def _without_repeats(pairs: list[tuple[str, Any]]) -> Table:
    if len(table := dict(pairs)) != len(pairs):
        raise ValueError("a key is given twice")
    return table


def _not_json(word: str) -> None:
    raise ValueError(f"{word} is not JSON")


def read_json(data: bytes | None) -> Table:
    text = (data or b"").decode("utf-8-sig").strip() or "{}"
    settings = json.loads(text, object_pairs_hook=_without_repeats, parse_constant=_not_json)
    if not isinstance(settings, dict):
        raise ValueError("it is not a JSON object")
    return cast("Table", settings)


def _read_toml(data: bytes | None) -> Table:
    return tomllib.loads((data or b"").decode("utf-8-sig"))


def _facts(value: Any, place: str = "") -> Iterator[str]:
    """One line for each setting. A hook or a server is its command alone: the rest holds tokens."""
    if isinstance(value, list):
        for item in cast("list[Any]", value):
            yield from _facts(item, place)
    elif not isinstance(value, dict):
        yield f"{place}: {value}"
    elif "command" in value and place:
        table = cast("Table", value)
        args = cast("list[Any]", table["args"]) if isinstance(table.get("args"), list) else []
        yield f"{place}: {' '.join(map(str, [table['command'], *args]))}"
        yield from _facts(table.get("env_vars", []), f"{place}.env_vars")  # names, not values
    else:
        for key, item in cast("Table", value).items():
            within = place if place.startswith(f"{key}.") else f"{place}.{key}".lstrip(".")
            yield from _facts(item, within)


def _change_file(
    path: str,
    change: Callable[[Table], None],
    read: Callable[[bytes | None], Table],
    spell: Callable[[str, Table], str],
    kept: Sequence[Place],
) -> Edit:
    def rewrite(before: bytes | None) -> bytes | None:
        settings, old = read(before), (before or b"").decode()
        with _keeping(settings, kept):
            change(settings)
        if repr(settings) == repr(read(before)):  # by their text, as NaN equals nothing
            return before
        text = spell(old.removeprefix(BOM), settings)
        # A file with nothing left in it goes, unless a link to it would be left dangling.
        if text.strip() in ("", "{}") and [] not in kept and not os.path.islink(path):
            return None
        return (BOM * old.startswith(BOM) + text).encode()

    edit = Edit.of(path, rewrite)
    found, left = read(edit.before), read(edit.after)
    old, new = dict.fromkeys(_facts(found)), dict.fromkeys(_facts(left))
    gone = [f"- {fact}" for fact in old if fact not in new]
    was_empty = [] if edit.before is None else _empty_places(found)
    is_empty = _empty_places(left)
    return edit._replace(
        summary=gone + [f"+ {fact}" for fact in new if fact not in old],
        filled=[place for place in was_empty if place not in is_empty],
    )


def change_json(path: str, change: Callable[[Table], None], kept: Kept) -> Edit:
    def spell(old: str, settings: Table) -> str:
        return respelled(old if old.strip() else "{}\n", settings)

    return _change_file(path, change, read_json, spell, kept.get(path, ()))


def change_toml(
    path: str, parent: str, name: str, change: Callable[[Table], None], kept: Kept
) -> Edit:
    """`change` may touch only the table `parent.name`."""
    # It ends at its last key: the comments after that belong to whatever follows.
    own_lines = re.compile(
        rf"(?:\r?\n){{0,2}}^\[{parent}\.{name}[.\]][^\r\n]*"
        r"(?:(?:\s*\n[ \t]*#[^\r\n]*)*+\s*\n[ \t]*[^\s#\[][^\r\n]*)*+",
        re.MULTILINE,
    )

    def spell(old: str, settings: Table) -> str:
        line_end, text = line_end_of(old), own_lines.sub("", old)
        if table := settings.get(parent, {}).get(name):
            block = with_line_ends(tomlkit.dumps({parent: {name: table}}).strip(), line_end)  # pyright: ignore[reportUnknownMemberType]
            rest = text.removesuffix(line_end)
            text = rest + line_end * 2 * bool(rest) + block + line_end * (rest != text or not rest)
        with suppress(ValueError):
            if tomllib.loads(text) == settings:
                return text
        # Inline tables and dotted keys have no lines of their own.
        document = tomlkit.parse(old)
        change(document)
        if tomllib.loads(text := document.as_string()) != settings:
            raise ValueError(f"{parent} is not written as [{parent}.NAME] tables")
        return text

    return _change_file(path, change, _read_toml, spell, kept.get(path, ()))
