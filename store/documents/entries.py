"""Find, remove and add the single facts inside a memory."""

import re
import time
from collections.abc import Iterator
from itertools import pairwise
from typing import NamedTuple

from ..errors import Refused
from .header import Header, read_header
from .lines import bare, ended, line_end_of, split_lines, with_line_ends
from .normal import normalized

SEPARATOR = "§"
ONE_AT_A_TIME = f"A line holding only {SEPARATOR} separates entries; add each on its own."
BULLET = re.compile(r" {0,1}(?:[-*+•]|\d{1,9}[.)])[ \t]+(?=\S)")
HEADING = re.compile(r" {0,3}#{1,6}(?:[ \t]|$)")
RULE = re.compile(r" {0,3}([-*_=])(?:[ \t]*\1){2,}+\s*$")
STAMP = re.compile(r"<!-- \d{4}-\d\d-\d\d[ T]\d\d:\d\d[^\r\n]*-->\s*$")
_FENCE = re.compile(r"\s*+(?:(?:[-*+]|\d{1,9}[.)])[ \t]++)?(`{3,}+(?![^`]*+`)|~{3,})")
_LEAD = re.compile(
    r"(?:<!-- \d{4}-[^\r\n]*-->\s*)?(?:(?:[-*+•]|\d{1,9}[.)])\s+)?"
    r"(?:\[(?:stated|observed|inferred)\]\s*)?",
    re.IGNORECASE,
)
_HINT = r"_?\([^()]*\)_?"
_EMPTY_LABEL = rf"\*\*[^*]+(?::\*\*|\*\*:)\s*(?:{_HINT})?"
_COMMENT = r"(?s)<!--(?:(?!-->).)*-->"


class Entry(NamedTuple):
    """`text` is lines `first` up to `last` of the whole memory, counted from 0."""

    text: str
    first: int
    last: int


def fact_of(entry: str) -> str:
    """An entry without its stamp, bullet and mark of origin."""
    entry = entry.strip()
    lead = _LEAD.match(entry)
    return entry[lead.end() :] if lead else entry


def is_template(entry: str) -> bool:
    """A hint in brackets, or a label with no value, as fresh files have them."""
    forms = [_HINT, _COMMENT, *[_EMPTY_LABEL] * bool(BULLET.match(entry))]
    return any(re.fullmatch(form, fact_of(entry)) for form in forms)


def comparable(entry: str) -> str:
    """Equal for two entries that differ only in marks, letter case, spacing or a full stop."""
    return " ".join(normalized("NFKC", fact_of(entry)).casefold().split()).rstrip(".。")


def fenced_lines(lines: list[str]) -> set[int]:
    """The lines of each code block after its opening one. A fence that never closes is text."""
    inside: set[int] = set()
    opened, fence = 0, ""
    for number, line in enumerate(lines):
        if not (("```" in line or "~~~" in line) and (found := _FENCE.match(line))):
            continue
        if not fence:
            opened, fence = number, found[1]
        elif found[1].startswith(fence) and line.strip() == found[1]:
            inside.update(range(opened + 1, number + 1))
            fence = ""
    return inside


class _Body:
    def __init__(self, text: str, header: Header | None = None) -> None:
        start = (header or read_header(text)).body_start
        head = split_lines(text[:start])
        self.bom = "" if start > 1 else text[:start]
        self.first = 0 if self.bom else len(head)
        self.lines = head[: self.first] + split_lines(text[start:])
        self.fenced = fenced_lines(self.lines)
        plain = [n for n in range(self.first, len(self.lines)) if n not in self.fenced]
        self.separators = [n for n in plain if self.lines[n].strip() == SEPARATOR]
        self.stamps = [n for n in plain if STAMP.match(self.lines[n])]

    def entries(self, sectioned: bool = False) -> list[Entry]:
        end = len(self.lines)
        if self.separators or sectioned:
            starts = [self.first, *(number + 1 for number in self.separators)]
            spans = list(zip(starts, [*self.separators, end], strict=True))
        else:
            edges = [*self.stamps, end]
            spans = [*self._blocks(edges[0]), *pairwise(edges)]
        return [entry for first, last in spans if (entry := self._trimmed(first, last)).text]

    def _trimmed(self, first: int, last: int) -> Entry:
        while first < last and not self.lines[first].strip():
            first += 1
        while first < last and not self.lines[last - 1].strip():
            last -= 1
        return Entry(bare("".join(self.lines[first:last])), first, last)

    def _blocks(self, end: int) -> Iterator[tuple[int, int]]:
        start: int | None = None
        in_bullet = after_blank = False
        for number in range(self.first, end):
            line = self.lines[number]
            if number in self.fenced:
                continue
            if not line.strip():
                after_blank = True
                continue
            nested = in_bullet and line.startswith(("  ", "\t"))
            divides = not nested and bool(HEADING.match(line) or RULE.match(line))
            bullet = not divides and bool(BULLET.match(line))
            if start is None or divides or bullet or (after_blank and not nested):
                if start is not None:
                    yield start, number
                start, in_bullet = None if divides else number, bullet
            after_blank = False
        if start is not None:
            yield start, end


def find_entries(
    text: str, header: Header | None = None, *, sectioned: bool = False
) -> list[Entry]:
    """In `sectioned` text only a separator ends an entry, even if there is just one."""
    return _Body(text, header).entries(sectioned)


def stamped(addition: str, now: float) -> str:
    addition = addition.strip("\r\n")
    if STAMP.match(addition.partition("\n")[0]):
        return addition
    return time.strftime("<!-- %Y-%m-%d %H:%M:%S -->\n", time.gmtime(now)) + addition


def without_entry(text: str, entry: Entry) -> str:
    body = _Body(text)
    first, last, lines = entry.first, entry.last, body.lines
    if following := [number for number in body.separators if number >= last]:
        last = following[0] + 1
    elif body.separators:
        first = body.separators[-1]
        if not lines[-1].endswith(("\n", "\r")) and first > body.first:
            last = len(lines)  # blanks after the entry would run into the line before it
            lines[first - 1] = bare(lines[first - 1])
    return body.bom + "".join(lines[:first] + lines[last:])


def with_entry(text: str, addition: str, now: float) -> str:
    """Add at the end, set apart in the way that this memory sets its entries apart."""
    extended = _extended(text, addition, now)
    if read_header(extended).fields != read_header(text).fields:
        raise Refused("The text would be read as this memory's header; leave out its --- lines.")
    return extended


def _extended(text: str, addition: str, now: float) -> str:
    body, line_end = _Body(text), line_end_of(text)
    addition = with_line_ends(addition.strip("\r\n").rstrip(), line_end)
    if _Body(f"\n{addition}").separators:
        raise Refused(ONE_AT_A_TIME)
    last = body.lines[-1] if body.lines else ""
    if body.separators:
        closed = body.lines[body.separators[-1] + 1 :]
        separator = SEPARATOR + line_end if "".join(closed).strip() else ""
        return ended(text, line_end) + separator + addition + last[len(bare(last)) :]
    if body.stamps:
        addition = with_line_ends(stamped(addition, now), line_end)
    entries = body.entries()
    in_list = entries and entries[-1].last == len(body.lines) and BULLET.match(entries[-1].text)
    gap = line_end if last.strip() and not (in_list and BULLET.match(addition)) else ""
    return body.bom + ended(text[len(body.bom) :], line_end) + gap + addition + line_end


def count_separators(text: str) -> int:
    return sum(line.strip() == SEPARATOR for line in split_lines(text))
