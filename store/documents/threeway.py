"""Three-way merge by line."""

import re
from typing import Literal, NamedTuple

from .diff import Hunk, hunks
from .document import Document
from .entries import BULLET, SEPARATOR
from .lines import BOM, bare, ended, line_end_of, split_lines, with_line_ends

MINE, DIVIDER, THEIRS = "<<<<<<< mine", "=======", ">>>>>>> theirs"
Side = Literal["mine", "theirs"]


class Merged(NamedTuple):
    """Where both sides changed the same lines, `text` holds both between markers."""

    text: str
    clashes: int


def has_markers(text: str) -> bool:
    return bool(re.search(rf"^\ufeff?(?:{MINE}|{THEIRS})\s*$", text, re.MULTILINE))


def merge(base: str, mine: str, theirs: str, winner: Side | None = None) -> Merged:
    """With a `winner`, a clash holds that side's lines alone."""
    if base in (mine, theirs) or mine == theirs:
        return Merged(mine if base == theirs else theirs, 0)
    line_end = line_end_of(theirs + mine)
    if line_end_of(mine) != line_end:
        mine = with_line_ends(mine, line_end)
    original, my_lines, their_lines = (
        split_lines(text.removeprefix(BOM)) for text in (base, mine, theirs)
    )
    # Line ends are not compared, so a file converted to CRLF still merges.
    compared = [bare(line) for line in original]
    my_hunks = hunks(compared, [bare(line) for line in my_lines])
    their_hunks = hunks(compared, [bare(line) for line in their_lines])
    lines: list[str] = []
    clashes = at = shift = 0
    for start, end, mine_here, theirs_here in _regions(my_hunks, their_hunks):
        lines += their_lines[at + shift : start + shift]
        ours = _side(original, my_lines, mine_here, start, end)
        other = _side(original, their_lines, theirs_here, start, end)
        if not mine_here or list(map(bare, ours)) == list(map(bare, other)):
            lines += other
        elif not theirs_here:
            lines += ours
        elif start == end:
            lines += _both_added(other, ours)
        else:
            marked = [MINE, *ours, DIVIDER, *other, THEIRS]
            lines += {"mine": ours, "theirs": other, None: marked}[winner]
            clashes += 1
        shift += sum((h.new_end - h.new_start) - (h.old_end - h.old_start) for h in theirs_here)
        at = end
    lines += their_lines[at + shift :]
    if lines and lines[-1] == THEIRS:
        lines[-1] += line_end
    text = "".join(ended(line, line_end) for line in lines[:-1]) + "".join(lines[-1:])
    return Merged(BOM * theirs.startswith(BOM) + text, clashes)


def _both_added(first: list[str], second: list[str]) -> list[str]:
    """Two additions at one place, as two appends are. Entries that both open with stand once."""
    shared = 0
    for at in range(min(len(first), len(second))):
        if bare(first[at]) != bare(second[at]):
            break
        following = [*first[at + 1 : at + 2], *second[at + 1 : at + 2]]
        opening = (it.strip() in ("", SEPARATOR) or BULLET.match(it) for it in following)
        if len(following) < 2 or all(opening):
            shared = at + 1
    return first + second[shared:]


def _regions(mine: list[Hunk], theirs: list[Hunk]) -> list[tuple[int, int, list[Hunk], list[Hunk]]]:
    """Runs of base lines that were changed, with each side's hunks in them."""
    regions: list[tuple[int, int, list[Hunk], list[Hunk]]] = []
    tagged = [(hunk, side) for side, found in enumerate((mine, theirs)) for hunk in found]
    for hunk, side in sorted(tagged):
        start, end, *sides = regions[-1] if regions else (-1, -1, [], [])
        if hunk.old_start < end or start == end == hunk.old_start == hunk.old_end:
            regions.pop()
        else:
            start, sides = hunk.old_start, [list[Hunk](), list[Hunk]()]
        sides[side].append(hunk)
        regions.append((start, max(end, hunk.old_end), sides[0], sides[1]))
    return regions


def _side(base: list[str], lines: list[str], found: list[Hunk], start: int, end: int) -> list[str]:
    """What one side made of base lines `start` up to `end`."""
    if not found:
        return base[start:end]
    first, last = found[0], found[-1]
    return lines[first.new_start - (first.old_start - start) : last.new_end + (end - last.old_end)]


def merged_cleanly(base: bytes | None, mine: bytes | None, theirs: bytes | None) -> bytes | None:
    """None if the sides clash, or if any of them is absent or is not text."""
    if base is None or mine is None or theirs is None:
        return None
    sides = [Document("", it) for it in (base, mine, theirs)]
    merged = merge(sides[0].text, sides[1].text, sides[2].text)
    return None if merged.clashes or any(it.read_only for it in sides) else merged.text.encode()
