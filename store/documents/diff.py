"""Differences between two texts, by line and by word."""

import re
from collections.abc import Sequence
from typing import NamedTuple

from rapidfuzz.distance import Indel

from .lines import bare, split_lines

Span = tuple[int, int]

# Aligning takes a bit for each pair of items. Past this the middle counts as one replacement.
_MAX_PAIRS = 400_000_000
_WORD = re.compile(r"[A-Za-z0-9_\u00c0-\u052f]+|\s+|.", re.DOTALL)


class Hunk(NamedTuple):
    """Items `old_start` up to `old_end` became items `new_start` up to `new_end`."""

    old_start: int
    old_end: int
    new_start: int
    new_end: int


class DiffLine(NamedTuple):
    """`mark` is a space, `-`, `+`, or `…` for unchanged lines that are left out."""

    mark: str
    text: str
    changed: Sequence[Span] = ()


def hunks(old: Sequence[str], new: Sequence[str]) -> list[Hunk]:
    shortest = min(len(old), len(new))
    head = next((n for n in range(shortest) if old[n] != new[n]), shortest)
    tail = next((n for n in range(shortest - head) if old[-1 - n] != new[-1 - n]), shortest - head)
    old, new = old[head : len(old) - tail], new[head : len(new) - tail]
    if len(old) * len(new) > _MAX_PAIRS:
        return [Hunk(head, head + len(old), head, head + len(new))]
    found: list[Hunk] = []
    for step in Indel.opcodes(old, new):
        if step.tag == "equal":
            continue
        edges = (step.src_start, step.src_end, step.dest_start, step.dest_end)
        hunk = Hunk(*(head + edge for edge in edges))
        if found and found[-1].old_end == hunk.old_start:
            found[-1] = found[-1]._replace(old_end=hunk.old_end, new_end=hunk.new_end)
        else:
            found.append(hunk)
    return found


def _bare_lines(text: str) -> list[str]:
    return [bare(line) for line in split_lines(text)]


def changed_lines(before: str, after: str) -> tuple[list[str], list[str]]:
    """The lines that were removed, and those that were added."""
    old, new = _bare_lines(before), _bare_lines(after)
    found = hunks(old, new)
    return (
        [line for hunk in found for line in old[hunk.old_start : hunk.old_end]],
        [line for hunk in found for line in new[hunk.new_start : hunk.new_end]],
    )


def diff(before: str, after: str, context: int = 3) -> list[DiffLine]:
    old, new = _bare_lines(before), _bare_lines(after)
    lines: list[DiffLine] = []
    at = 0
    for hunk in hunks(old, new):
        lines += _unchanged(old[at : hunk.old_start], context if lines else 0, context)
        lines += _replaced(old[hunk.old_start : hunk.old_end], new[hunk.new_start : hunk.new_end])
        at = hunk.old_end
    if not lines:
        return [DiffLine("…", "only line ends differ" if before != after else "no difference")]
    return lines + _unchanged(old[at:], context, 0)


def _unchanged(lines: list[str], lead: int, trail: int) -> list[DiffLine]:
    hidden = len(lines) - lead - trail
    if hidden < 2:
        return [DiffLine(" ", line) for line in lines]
    return [
        *(DiffLine(" ", line) for line in lines[:lead]),
        DiffLine("…", f"{hidden:,} unchanged lines"),
        *(DiffLine(" ", line) for line in lines[len(lines) - trail :]),
    ]


def _replaced(old: list[str], new: list[str]) -> list[DiffLine]:
    removed: list[DiffLine] = [DiffLine("-", line) for line in old]
    added: list[DiffLine] = [DiffLine("+", line) for line in new]
    start = 0
    for number, line in enumerate(old):
        # Words are compared only between lines that are versions of each other.
        near = range(start, min(start + 8, len(new)))
        scores = {n: Indel.normalized_similarity(line[:500], new[n][:500]) for n in near}
        partner = max(scores, key=scores.__getitem__, default=None)
        if partner is not None and scores[partner] >= 0.5:
            old_spans, new_spans = _changed_words(line, new[partner])
            removed[number] = DiffLine("-", line, old_spans)
            added[partner] = DiffLine("+", new[partner], new_spans)
            start = partner + 1
    return removed + added


def _changed_words(old: str, new: str) -> tuple[list[Span], list[Span]]:
    old_words, new_words = _WORD.findall(old), _WORD.findall(new)
    found = hunks(old_words, new_words)
    return (
        _spans(old_words, [(hunk.old_start, hunk.old_end) for hunk in found]),
        _spans(new_words, [(hunk.new_start, hunk.new_end) for hunk in found]),
    )


def _spans(words: list[str], ranges: list[Span]) -> list[Span]:
    offsets = [0]
    for word in words:
        offsets.append(offsets[-1] + len(word))
    spans: list[Span] = []
    for first, last in ranges:
        if first == last:
            continue
        if spans and offsets[first] - spans[-1][1] <= 1:
            spans[-1] = (spans[-1][0], offsets[last])
        else:
            spans.append((offsets[first], offsets[last]))
    return spans
