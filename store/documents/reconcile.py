"""Merge two machines' copies of a file without markers: where they clash, one side wins.

The copies conflict exactly when it matters which side that is.
"""

import re
from contextlib import suppress

from ..errors import Refused
from .diff import hunks
from .document import Document
from .entries import BULLET
from .header import Value, read_header
from .header_edit import with_item, without_items
from .lines import BOM, bare, line_end_of, split_lines, with_line_ends
from .threeway import DIVIDER, MINE, THEIRS, Side, merge

_LISTS = ("sources", "tags", "aliases", "links")
# Git lengthens its markers by two when it nests them.
_MARKER = re.compile(rb"(?:\xef\xbb\xbf)?([<|=>])\1{6}(?:\1\1)?(?: [^\r\n]*)?[\r\n]*")


def reconcile(
    base: bytes | None,
    mine: bytes | None,
    theirs: bytes | None,
    winner: Side,
    *,
    is_log: bool = False,
) -> bytes | None:
    """None is a file that is absent. A log that both sides began holds the entries of both."""
    if mine in (base, theirs) or theirs == base:
        return mine if theirs == base else theirs
    whole = mine if winner == "mine" else theirs
    if mine is None or theirs is None:
        return whole
    old, ours, other = (Document("", it or b"") for it in (base, mine, theirs))
    if old.read_only or ours.read_only or other.read_only:
        return whole
    if base is None and not is_log:
        return theirs if _extends(other, ours) else mine if _extends(ours, other) else whole
    shared = _shared_bullets(ours, other) if base is None else old.text
    return merge(*_with_keys_settled(shared, ours.text, other.text, winner), winner).text.encode()


def _lines(text: str) -> list[str]:
    return [bare(line) for line in split_lines(text.removeprefix(BOM))]


def _extends(longer: Document, shorter: Document) -> bool:
    """As when a folder was copied to a second machine, and one of them has added to it since."""
    lines = _lines(shorter.text)
    return _lines(longer.text)[: len(lines)] == lines


def _shared_bullets(one: Document, other: Document) -> str:
    ours, theirs = ([it for it in _lines(side.body) if BULLET.match(it)] for side in (one, other))
    for hunk in reversed(hunks(ours, theirs)):
        del ours[hunk.old_start : hunk.old_end]
    return "".join(f"{line}\n" for line in ours)


def _with_keys_settled(base: str, mine: str, theirs: str, winner: Side) -> tuple[str, str, str]:
    """Leave each header key that both sides changed to one of them, so that lines can be merged.

    Two agents' appends both add to `sources`, and a key that both added must not stand twice.
    """
    old, ours, other = map(read_header, (base, mine, theirs))
    if not (ours.present and other.present) or old.problem or ours.problem or other.problem:
        return base, mine, theirs
    if not old.present:
        base = with_line_ends("---\n---\n", line_end_of(theirs)) + base.removeprefix(BOM)
    for key in dict.fromkeys([*ours.fields, *other.fields]):
        if old.value(key) in (ours.value(key), other.value(key)):
            continue
        agreed = ours.value(key) == other.value(key)
        if key in _LISTS and not agreed:
            with suppress(Refused):
                theirs, agreed = _with_list_changes(theirs, key, base, mine), True
        base = _without_key(base, key)
        if agreed or winner == "theirs":
            mine = _without_key(mine, key)
        else:
            theirs = _without_key(theirs, key)
    return base, mine, theirs


def _with_list_changes(text: str, key: str, before: str, after: str) -> str:
    held, old, new = (_items(it, key) for it in (text, before, after))
    for item in new:
        if item not in old and item not in held:
            text = with_item(text, key, item)
    return without_items(text, key, lambda item: item in old and item not in new)


def _items(text: str, key: str) -> list[Value]:
    header = read_header(text)
    if isinstance(value := header.value(key), dict):
        raise Refused(f"The header's `{key}` is not a list.")
    return value if isinstance(value, list) else list(header.items(key))


def _without_key(text: str, key: str) -> str:
    field = read_header(text).fields.get(key)
    return text[: field.start] + text[field.end :] if field else text


def reconcile_set(base: bytes | None, mine: bytes | None, theirs: bytes | None) -> bytes | None:
    """For a file whose lines stand alone and in no order, which therefore cannot clash."""
    if mine in (base, theirs) or theirs == base:
        return mine if theirs == base else theirs
    old, ours, other = (dict.fromkeys((it or b"").splitlines()) for it in (base, mine, theirs))
    kept = (line for line in other | ours if line not in old or (line in ours and line in other))
    return b"".join(line + b"\n" for line in kept) or None


def without_markers(data: bytes) -> bytes:
    """Both sides of each conflict that git or an editor left in the text, one after the other."""
    if b"<<<<<<<" not in data and b">>>>>>>" not in data:
        return data
    kept: list[bytes] = []
    last = b">"
    for line in data.splitlines(keepends=True):
        sign = marker[1] if (marker := _MARKER.fullmatch(line)) else None
        # Outside a conflict, a row of equals signs underlines a heading.
        if sign in (b"<", b">") or (sign and last in (b"<", b"|")):
            last = sign
        elif last != b"|":  # the text that both sides began from
            kept.append(line)
    return b"".join(kept)


def side_by_side(mine: str, theirs: str) -> str:
    """For the editor: one text with each difference between markers."""
    ours, other, line_end = _lines(mine), _lines(theirs), line_end_of(mine)
    for hunk in reversed(hunks(ours, other)):
        span = slice(hunk.old_start, hunk.old_end)
        ours[span] = [MINE, *ours[span], DIVIDER, *other[hunk.new_start : hunk.new_end], THEIRS]
    return BOM * mine.startswith(BOM) + "".join(line + line_end for line in ours)
