"""Styled text as plain data. Every character that the widgets draw passes through here."""

import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import pairwise

from rich.cells import cell_len, chop_cells, set_cell_size

from ..store.visible import visible

# Text, and the names of its inks.
Run = tuple[str, str]
Span = tuple[int, int, str]

MATCH = "warning bold underline"
_WORD = re.compile(r"\S+ *| +")


def drawable(runs: Iterable[Run]) -> list[Run]:
    return [(_drawable(text), ink) for text, ink in runs if text]


def _drawable(text: str) -> str:
    if text.isascii() and text.isprintable():
        return text
    # Terminals disagree on whether the emoji selector widens a sign, which would break the frames.
    shown = visible(text).replace("\ufe0f", "")
    return shown.replace("\t", "    ").replace("\r\n", " ").replace("\n", " ")


def width_of(runs: Iterable[Run]) -> int:
    return sum([len(text) if text.isascii() else cell_len(text) for text, _ in runs])


def inked(text: str, spans: Sequence[Span], base: str = "") -> list[Run]:
    """Runs for text with spans over it. Where spans overlap, the later one wins."""
    edges = sorted({0, len(text), *(edge for start, end, _ in spans for edge in (start, end))})
    inks = dict.fromkeys(edges, base)
    place = {edge: number for number, edge in enumerate(edges)}
    for start, end, ink in spans:
        for edge in edges[place[start] : place[end]]:
            inks[edge] += f" {ink}"
    return [(text[start:end], inks[start]) for start, end in pairwise(edges)]


def joined(parts: Iterable[Run], separator: str = " · ") -> list[Run]:
    runs = [run for part in parts if part[0] for run in (part, (separator, "muted"))]
    return runs[:-1]


def key_hint(key: str, does: str) -> list[Run]:
    return [(f"  {key}", "primary bold"), (f" {does}", "muted")]


def fitted(runs: Iterable[Run], width: int) -> list[Run]:
    """Drawable runs, cut with an ellipsis if they are wider than `width`."""
    kept = drawable((text[: 4 * width + 4], ink) for text, ink in runs)
    if width_of(kept) <= width:
        return kept
    room, cut = width - 1, list[Run]()
    for text, ink in kept:
        if cell_len(text) > room:
            return [*cut, (set_cell_size(text, max(room, 0)) + "…", ink)] if width > 0 else []
        cut.append((text, ink))
        room -= cell_len(text)
    return cut


def spread(left: Iterable[Run], right: Iterable[Run], width: int) -> list[Run]:
    """One line with `right` at its far end."""
    ending = fitted(right, width // 2)
    start = fitted(left, width - width_of(ending) - bool(ending))
    return [*start, (" " * (width - width_of(start) - width_of(ending)), ""), *ending]


def wrapped(runs: Iterable[Run], width: int, hang: int = 0) -> Iterator[list[Run]]:
    """Lines no wider than `width`; all but the first are indented by `hang`."""
    whole = drawable(runs)
    if width_of(whole) <= width:
        yield whole
        return
    hang = min(hang, width // 2)
    breaks = iter(_breaks("".join(text for text, _ in whole), width, width - hang))
    line: list[Run] = []
    at, next_break = 0, next(breaks, None)
    for text, ink in whole:
        used = 0
        while next_break is not None and next_break < at + len(text):
            yield [*line, (text[used : next_break - at], ink)]
            line, used, next_break = [(" " * hang, "")], next_break - at, next(breaks, None)
        line.append((text[used:], ink))
        at += len(text)
    yield line


def _breaks(text: str, first_width: int, width: int) -> Iterator[int]:
    room = first_width
    for match in _WORD.finditer(text):
        word, at = match[0], match.start()
        needed = cell_len(word.rstrip(" ") or word)
        if needed <= room:
            room -= cell_len(word)
        elif needed <= (width if word.isascii() else width // 2):
            yield at
            room = width - cell_len(word)
        else:
            # A long path, or a sentence in a script without spaces, breaks where the line ends.
            head = chop_cells(word[:room], room)[0] if room > 1 else ""
            at += len(head)
            for piece in chop_cells(word[len(head) :], max(width, 2)):
                if piece.strip(" ") or not word.strip(" "):
                    yield at
                    room = width - cell_len(piece)
                at += len(piece)
