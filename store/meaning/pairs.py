"""Find all pairs of passages that are alike, without comparing every pair."""

from typing import NamedTuple

import numpy as np

from ..search.find import Scope
from .vectors import Signs, Vectors, differences

_ORDERS = 48
_NEIGHBOURS = 8
# Signs that differ in a larger share than this belong to vectors that are far apart.
_DIFFERING = 0.24
_MOST_PAIRS = 20_000


class Pair(NamedTuple):
    """Each side is a passage, with the memories that hold it."""

    first: tuple[str, list[str]]
    second: tuple[str, list[str]]
    likeness: float


def alike_pairs(vectors: Vectors, scope: Scope, least: float) -> list[Pair]:
    """Most alike first."""
    sketches = vectors.sketches(scope)
    keys, firsts = np.unique(sketches.keys, return_index=True)
    if len(keys) < 2:
        return []
    close = [(int(keys[a]), int(keys[b])) for a, b in _close(sketches.signs[firsts])]
    stored = vectors.passages(list({key for pair in close for key in pair}))
    holders: dict[int, list[str]] = {key: [] for key in stored}
    held = np.isin(sketches.keys, list(stored))
    owners: list[int] = sketches.owners[held].tolist()
    for key, owner in zip(sketches.keys[held].tolist(), owners, strict=True):
        holders[key].append(sketches.refs[owner])
    pairs = [
        Pair((stored[a][0], holders[a]), (stored[b][0], holders[b]), likeness)
        for a, b in close
        if a in stored
        and b in stored
        and (likeness := float(vectors.likeness(stored[a][1] @ stored[b][1]))) >= least
    ]
    return sorted(pairs, key=lambda it: -it.likeness)


def _close(signs: Signs) -> list[tuple[int, int]]:
    """Sorted by some of their signs, close vectors are likely to be neighbours in some order."""
    total, octets = len(signs), signs.view(np.uint8)
    random, most = np.random.default_rng(0), _DIFFERING * 8 * octets.shape[1]
    found, places = np.zeros(0, np.intp), np.array([total * total, total, 1], np.intp)
    for _ in range(_ORDERS):
        chosen = np.ascontiguousarray(octets[:, random.choice(octets.shape[1], 4, replace=False)])
        order = np.argsort(chosen.view(np.uint32).ravel(), kind="stable")
        ordered, codes = signs[order], [found]
        for gap in range(1, min(_NEIGHBOURS + 1, total)):
            distances = differences(ordered[gap:], ordered[:-gap])
            at = np.flatnonzero(distances <= most)
            ends = np.sort(np.stack([order[at], order[at + gap]]), axis=0)
            # One number for a pair, which sorts by its distance.
            codes.append(np.dot(places, np.vstack([distances[at], ends])))
        found = np.unique(np.concatenate(codes))[:_MOST_PAIRS]
    return [(code // total % total, code % total) for code in found.tolist()]
