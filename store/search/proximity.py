"""Prefer a memory in which a question's words stand together. BM25 only counts them."""

import re
from collections import Counter
from collections.abc import Mapping, Sequence
from itertools import islice, pairwise

from .words import STOP_WORDS

# In characters of stems: about one long sentence.
_WINDOW = 200
_MOST_MATCHES = 300


def rescored(
    candidates: Sequence[tuple[str, float, str]], weights: Mapping[str, float]
) -> dict[str, float]:
    """Best first. A candidate is a ref, its BM25 score and its stems.

    `weights` is in the query's order.
    """
    wanted = re.compile(f" ({'|'.join(map(re.escape, weights))})(?= )")
    neighbours = {frozenset(pair) for pair in pairwise(weights)}
    measured: list[tuple[str, float, float, float]] = []
    for ref, score, stems in candidates:
        matches = list(islice(wanted.finditer(f" {stems} "), _MOST_MATCHES))
        phrases = {
            pair
            for one, other in pairwise(matches)
            if (pair := frozenset((one[1], other[1]))) in neighbours
            and STOP_WORDS.issuperset(one.string[one.end() : other.start()].split(maxsplit=4))
        }
        measured.append((ref, score, _densest(matches, weights), len(phrases) / len(weights)))
    best, densest = max(it[1] for it in measured) or 1, max(it[2] for it in measured) or 1
    scores = {it[0]: it[1] / best + 2 * it[2] / densest + 0.6 * it[3] for it in measured}
    return dict(sorted(scores.items(), key=lambda it: -it[1]))


def _densest(matches: list[re.Match[str]], weights: Mapping[str, float]) -> float:
    """The greatest weight of different terms in one window."""
    inside, first, best = Counter[str](), 0, 0.0
    for match in matches:
        inside[match[1]] += 1
        while match.start() - matches[first].start() > _WINDOW:
            inside[matches[first][1]] -= 1
            first += 1
        best = max(best, sum(weights[term] for term, times in inside.items() if times))
    return best
