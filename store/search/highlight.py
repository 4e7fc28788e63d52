"""Show why a memory matched."""

import re
from collections.abc import Iterator
from itertools import islice

from ..documents.lines import with_line_ends
from .find import Found
from .words import STOP_WORDS, fold, stem, word_pattern

_SNIPPET_LEAD = 24
_SNIPPET_LENGTH = 200
_LONG = 128 * 1024


def match_spans(text: str, found: Found) -> list[tuple[int, int]]:
    return [*_literal_spans(text, found), *_word_spans(text, found)]


def _literal_spans(text: str, found: Found) -> list[tuple[int, int]]:
    return [it.span() for literal in found.literals for it in re.finditer(re.escape(literal), text)]


def _word_spans(text: str, found: Found) -> Iterator[tuple[int, int]]:
    for match in word_pattern(text).finditer(text) if found.stems else ():
        word = fold(match[0])
        if stem(word) in found.stems:
            yield match.span()
        elif word.startswith(found.prefixes) and word not in STOP_WORDS:
            typed = max(len(prefix) for prefix in found.prefixes if word.startswith(prefix))
            yield match.start(), match.start() + min(typed, len(match[0]))


def best_line(text: str, found: Found) -> int | None:
    """The number, from 0, of the line after the header that holds most of the query."""
    text = with_line_ends(text, "\n") if "\r" in text else text
    if not found.stems:
        return _best_line(text, found)
    # Folding a long text that is not ASCII is slow, and lower case nearly always does as well.
    if len(text) > _LONG and not text.isascii() and (number := _best_line(text.lower(), found)):
        return number
    return _best_line(fold(text), found)


def _best_line(folded: str, found: Found) -> int | None:
    closing = re.match(r"(?s)\ufeff?---.{0,4000}?\n---", folded)
    # A stem can end in a letter that the word lacks: `librari`, `library`.
    needles = {it[:-1] if len(it) > 4 else it for it in found.stems}
    votes: dict[int, set[str]] = {}
    for needle in [*needles, *found.prefixes, *found.literals]:
        at = folded.find(needle, closing.end() if closing else 0)
        for _ in range(12):
            if at < 0:
                break
            if not (needle.isascii() and needle[0].isalnum() and folded[at - 1 : at].isalnum()):
                votes.setdefault(folded.rfind("\n", 0, at) + 1, set()).add(needle)
            at = folded.find(needle, at + 1)
    if not votes:
        return None
    return folded.count("\n", 0, max(votes, key=lambda start: (len(votes[start]), -start)))


def snippet(text: str, found: Found) -> str:
    text = with_line_ends(text, "\n") if "\r" in text else text
    number = best_line(text, found)
    if number is None:
        return ""
    line = text.split("\n", number + 1)[number][:5000].strip().removeprefix("- ")
    spans = [*_literal_spans(line, found), *islice(_word_spans(line, found), 1)]
    first = min((start for start, _ in spans), default=0)
    if first <= _SNIPPET_LEAD:
        return line[:_SNIPPET_LENGTH]
    start = line.find(" ", first - _SNIPPET_LEAD, first) + 1 or first - _SNIPPET_LEAD // 2
    return "…" + line[start : start + _SNIPPET_LENGTH]
