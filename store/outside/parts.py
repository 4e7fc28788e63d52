"""An outside change entry by entry, so that some can be kept and the others dropped."""

from collections.abc import Callable, Collection
from itertools import zip_longest
from typing import NamedTuple

from ..documents.diff import hunks
from ..documents.document import Document
from ..documents.entries import BULLET, Entry, without_entry
from ..documents.lines import BOM, bare, ended, line_end_of, split_lines, with_line_ends


class Part(NamedTuple):
    """An entry that was added (no `old`), removed (no `new`) or changed.

    `place` is how many of the new entries stand before it.
    """

    old: Entry | None
    new: Entry | None
    place: int

    @property
    def mark(self) -> str:
        return "~" if self.old and self.new else "+" if self.new else "-"

    @property
    def text(self) -> str:
        entry = self.new or self.old
        return entry.text if entry else ""


def parts_of(old: Document, new: Document) -> list[Part]:
    if old.read_only or new.read_only:
        return []
    before, after = ([with_line_ends(it.text, "\n") for it in side.entries] for side in (old, new))
    return [
        Part(gone, came, min(hunk.new_start + number, hunk.new_end))
        for hunk in hunks(before, after)
        for number, (gone, came) in enumerate(
            zip_longest(
                old.entries[hunk.old_start : hunk.old_end],
                new.entries[hunk.new_start : hunk.new_end],
            )
        )
    ]


def without_parts(
    new: Document, parts: list[Part], dropped: Collection[int], extend: Callable[[str, str], str]
) -> str:
    """The new text with these parts, numbered from 1, taken back. `extend` appends an entry."""
    text, line_end = new.text, line_end_of(new.text)
    sectioned = new.dialect == "sections" or any(it.strip() == "§" for it in split_lines(text))
    returning: list[str] = []
    # From the bottom, so that the line numbers of the others still hold.
    for number in sorted(dropped, reverse=True):
        old, added, place = parts[number - 1]
        if added and not old:
            text = without_entry(text, added)
        elif old and not added and (sectioned or not new.entries):
            returning.insert(0, old.text)
        elif old:
            lines, bom = split_lines(text.removeprefix(BOM)), BOM * text.startswith(BOM)
            restored = with_line_ends(old.text, line_end)
            gap = "" if BULLET.match(restored) else line_end
            if added:
                last = lines[added.last - 1]
                lines[added.first : added.last] = [restored + last[len(bare(last)) :]]
            elif place:
                at = new.entries[place - 1].last
                lines[at - 1 : at] = [ended(lines[at - 1], line_end), gap + restored + line_end]
            else:
                lines.insert(new.entries[0].first, restored + line_end + gap)
            text = bom + "".join(lines)
    for entry in returning:
        text = extend(text, entry)
    return text
