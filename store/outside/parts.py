"""An outside change entry by entry, so that some can be kept and the others dropped."""

from collections.abc import Collection, Iterator
from itertools import accumulate, pairwise, zip_longest
from typing import NamedTuple

from ..documents.diff import hunks
from ..documents.document import Document
from ..documents.entries import BULLET, SEPARATOR, Entry, count_separators
from ..documents.lines import BOM, ended, line_end_of, split_lines, with_line_ends


class Part(NamedTuple):
    """An entry that was added (no `old`), removed (no `new`) or changed."""

    old: Entry | None
    new: Entry | None

    @property
    def mark(self) -> str:
        return "~" if self.old and self.new else "+" if self.new else "-"

    @property
    def text(self) -> str:
        entry = self.new or self.old
        return entry.text if entry else ""


class _Row(NamedTuple):
    """An entry's place on each side, and its number among the parts, or 0 if it is unchanged."""

    old: int | None
    new: int | None
    part: int = 0


class _Anchor(NamedTuple):
    """An entry that holds its place in the new text. The two ends are anchors with no text."""

    old: int | None
    new: int
    text: str = ""
    taken_back: bool = False


def _rows(old: Document, new: Document) -> Iterator[_Row]:
    before, after = ([with_line_ends(it.text, "\n") for it in side.entries] for side in (old, new))
    old_at = new_at = part = 0
    for hunk in hunks(before, after):
        yield from map(_Row, range(old_at, hunk.old_start), range(new_at, hunk.new_start))
        old_at, new_at = hunk.old_end, hunk.new_end
        for gone, came in zip_longest(range(hunk.old_start, old_at), range(hunk.new_start, new_at)):
            yield _Row(gone, came, part := part + 1)
    yield from map(_Row, range(old_at, len(before)), range(new_at, len(after)))


def parts_of(old: Document, new: Document) -> list[Part]:
    if old.read_only or new.read_only:
        return []
    return [
        Part(
            None if row.old is None else old.entries[row.old],
            None if row.new is None else new.entries[row.new],
        )
        for row in _rows(old, new)
        if row.part
    ]


def without_parts(old: Document, new: Document, dropped: Collection[int]) -> str:
    """The new text with these parts, numbered from 1, taken back. Its header and headings stay."""
    joiner = _Joiner(old, new)
    anchor = _Anchor(-1, -1)
    returning: list[int] = []
    pieces: list[str] = []
    for row in [*_rows(old, new), _Row(len(old.entries), len(new.entries))]:
        taken_back = row.part in dropped
        if row.new is None:
            returning += [row.old] if taken_back and row.old is not None else []
        elif not taken_back or row.old is not None:
            text = "".join(it.text for it in new.entries[row.new : row.new + 1])
            if taken_back and row.old is not None:
                text = joiner.old_texts[row.old]
            following = _Anchor(row.old, row.new, text, taken_back)
            pieces += [joiner.between(anchor, returning, following), text]
            anchor, returning = following, []
    head, body = new.text[: new.header.body_start], "".join(pieces)
    return (ended(head, joiner.line_end) if body and head != BOM else head) + body


class _Joiner:
    """Chooses the gaps between entries: line ends, separators and headings."""

    def __init__(self, old: Document, new: Document) -> None:
        self.line_end = line_end_of(new.text + old.text)
        converted = line_end_of(old.text) != self.line_end
        self.old_texts, self._old_gaps = (
            [with_line_ends(it, self.line_end) if converted else it for it in texts]
            for texts in ([entry.text for entry in old.entries], _gaps(old))
        )
        self._new_gaps = _gaps(new)
        self._sectioned = new.dialect == "sections" or bool(
            count_separators("".join(self._old_gaps + self._new_gaps))
        )

    def between(self, first: _Anchor, returning: list[int], last: _Anchor) -> str:
        """All that stands between two anchors, with the removed entries that return there."""
        gaps = self._new_gaps[first.new + 1 : last.new + 1]
        if len(gaps) == 1 and not (returning or first.taken_back or last.taken_back):
            return gaps[0]
        if first.old is not None and last.old is not None:
            old_gaps = self._old_gaps[first.old + 1 : last.old + 1]
            as_it_was = returning == list(range(first.old + 1, last.old))
            fits = self._fits(first) and self._fits(last)
            if as_it_was and fits and _headings(*old_gaps) == _headings(*gaps):
                texts = [self.old_texts[it] for it in returning]
                return "".join(map("".join, zip_longest(old_gaps, texts, fillvalue="")))
        return self._rejoined(first.text, gaps, returning, last.text)

    def _fits(self, anchor: _Anchor) -> bool:
        """A bullet that has become a paragraph needs a wider gap than it had."""
        was_bullet = anchor.text and BULLET.match(self.old_texts[anchor.old or 0])
        return self._sectioned or not was_bullet or bool(BULLET.match(anchor.text))

    def _rejoined(self, first: str, gaps: list[str], returning: list[int], last: str) -> str:
        texts = [first, *(self.old_texts[it] for it in returning), last]
        joints = [self._joint(*pair) for pair in pairwise(texts)]
        if headed := [gap for gap in gaps if _headings(gap)]:
            # Entries that opened a section go back under the heading, and the others above it.
            opening = (n for n, it in enumerate(returning) if _headings(self._old_gaps[it]))
            at = next(opening, len(returning))
            gap = headed[0] + "".join(it.lstrip("\r\n") for it in headed[1:])
            gap = ended(gap, self.line_end) if texts[at + 1] else gap
            if not texts[at] and headed[0] != gaps[0]:
                gap = gaps[0] + gap.lstrip("\r\n")
            elif texts[at] and not gap.startswith(("\r", "\n")):
                gap = self.line_end * 2 + gap
            joints[at] = gap
        else:
            if not last and texts[-2]:
                joints[-1] = gaps[-1] if first or len(gaps) > 1 else self._old_gaps[-1]
            if not first:
                joints[0] = gaps[0]
            if first and last and not returning:
                joints[0] = max([*gaps, joints[0]], key=len)
        return "".join(map("".join, zip_longest(joints, texts[1:-1], fillvalue="")))

    def _joint(self, above: str, below: str) -> str:
        """The least that keeps two entries apart."""
        if not (above and below):
            return self.line_end * bool(above)
        if self._sectioned:
            return f"{self.line_end}{SEPARATOR}{self.line_end}"
        in_list = BULLET.match(above) and BULLET.match(below)
        return self.line_end * (1 if in_list else 2)


def _gaps(document: Document) -> list[str]:
    """The body before the first entry, between each two, and after the last."""
    text, start = document.text, document.header.body_start
    offsets = [0, *accumulate(map(len, split_lines(text)))]
    gaps: list[str] = []
    for entry in document.entries:
        at = max(start, offsets[entry.first])  # a BOM is no part of the first entry
        gaps.append(text[start:at])
        start = at + len(entry.text)
    return [*gaps, text[start:]]


def _headings(*gaps: str) -> list[str]:
    lines = (line.strip() for gap in gaps for line in split_lines(gap))
    return [line for line in lines if line not in ("", SEPARATOR)]
