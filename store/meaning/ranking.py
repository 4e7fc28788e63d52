"""Find the passages nearest to a text, and blend them with what its words found."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np

from ..search.find import Scope
from .encoder import Floats, Reading, unit
from .vectors import Sketches, Vectors, differences, signs_of

_SHORTLIST = 256
# Of a memory that the words found, whether or not any of it is among the nearest.
_OWN_PASSAGES = 6
_REREAD = 16
_MOST_ADDED = 20


class Near(NamedTuple):
    """A memory's passage that is nearest to a text."""

    ref: str
    text: str
    likeness: float
    # The same without what all the nearest passages have in common, such as a project's name.
    distinct: float

    def is_in(self, text: str) -> bool:
        return " ".join(self.text.split()) in " ".join(text.split())


def nearest(
    vectors: Vectors, texts: Sequence[str], scope: Scope, including: Sequence[str] = ()
) -> list[list[Near]]:
    """For each text, the memories nearest first."""
    sketches = vectors.sketches(scope)
    if not sketches.refs:
        return [[] for _ in texts]
    wanted = set(including)
    owners = [at for at, ref in enumerate(sketches.refs) if ref in wanted] if wanted else []
    readings = vectors.encoder.read_all(texts)
    return [_nearest(vectors, sketches, it.vector, owners) for it in readings]


def _nearest(vectors: Vectors, sketches: Sketches, ours: Floats, owners: list[int]) -> list[Near]:
    distances = differences(sketches.signs, signs_of(ours[None]))
    most = min(_SHORTLIST, len(distances))
    chosen: set[int] = {*np.argpartition(distances, most - 1)[:most].tolist()}
    for owner in owners:
        start, end = np.searchsorted(sketches.owners, [owner, owner + 1])
        chosen.update((start + np.argsort(distances[start:end])[:_OWN_PASSAGES]).tolist())
    keys = {at: int(sketches.keys[at]) for at in sorted(chosen)}
    stored = vectors.passages(list({*keys.values()}))
    held = [
        (sketches.refs[int(sketches.owners[at])], *stored[key])
        for at, key in keys.items()
        if key in stored
    ]
    if not held:
        return []
    theirs = np.array([vector for _, _, vector in held])
    # The mean of a few passages says little, so it counts for less.
    common = theirs.sum(axis=0) / (len(theirs) + 8)
    plain, distinct = vectors.likeness(theirs @ ours), unit(theirs - common) @ unit(ours - common)
    best: dict[str, Near] = {}
    order: list[int] = np.argsort(-(plain + distinct), kind="stable").tolist()
    for at in order:
        ref, text, _ = held[at]
        best.setdefault(ref, Near(ref, text, float(plain[at]), float(distinct[at])))
    return list(best.values())


def blended(
    vectors: Vectors, text: str, scope: Scope, by_words: Mapping[str, float]
) -> dict[str, str]:
    """Refs, best first, each with its nearest passage."""
    strongest = max(by_words.values(), default=0) or 1
    words = {ref: score / strongest for ref, score in by_words.items()}
    near = nearest(vectors, [text], scope, list(words))[0]
    least = _least_likeness(vectors, text, has_known_words=bool(words))
    added = [it for it in near if it.ref not in words and it.likeness >= least][:_MOST_ADDED]
    near = [*(it for it in near if it.ref in words), *added]
    if not near:
        return dict.fromkeys(by_words, "")
    # The best is 1, and one that is no nearer than the common run is about a third.
    span = max(0.25, *(it.distinct for it in near)) + 0.25
    meanings = {it.ref: (it.distinct + 0.25) / span for it in near}
    scores = {ref: 2 * meaning + words.get(ref, 0) for ref, meaning in meanings.items()}
    passages = {it.ref: it.text for it in near}
    # With no vectors yet, or in a script that the model cannot read, the words alone decide.
    scores |= {ref: 3 * score for ref, score in words.items() if ref not in passages}
    ranked = sorted(scores, key=lambda ref: -scores[ref])
    places = [at for at, ref in enumerate(ranked) if ref in passages][:_REREAD]
    leaders = [ranked[at] for at in places]
    readings = vectors.encoder.read_all([text, *(vectors.readable(passages[it]) for it in leaders)])
    coverage = _coverage(vectors, readings[0], readings[1:]).tolist()
    # The model reads only the start of a long text, while every word of it was looked up.
    by_word = 0.25 if len(readings[0].ids) < 64 else 1
    final = {
        ref: 3 * covered + meanings[ref] + by_word * words.get(ref, 0)
        for ref, covered in zip(leaders, coverage, strict=True)
    }
    for at, ref in zip(places, sorted(leaders, key=lambda ref: -final[ref]), strict=True):
        ranked[at] = ref
    return {ref: passages.get(ref, "") for ref in ranked}


def _least_likeness(vectors: Vectors, text: str, *, has_known_words: bool) -> float:
    """For a memory that shares no word with the query to be a result."""
    words = len(text.split())
    # The model spells out a word that it does not know, and finds others that are spelled so.
    if not has_known_words and len(vectors.encoder.read(text).ids) > 2.4 * words:
        return 0.45
    return 0.25 if words > 3 else 0.33


def _coverage(vectors: Vectors, query: Reading, passages: list[Reading]) -> Floats:
    """How well each passage has a counterpart for every word of the query (late interaction)."""
    common = np.concatenate([it.tokens for it in passages]).mean(axis=0)
    ours = unit(query.tokens - common)
    # A word that every passage holds tells none of them apart.
    holders = np.array([sum(token in it.ids for it in passages) for token in query.ids])
    weights = np.log(1 + (len(passages) + 1) / (holders + 1))
    weights *= [1 if vectors.encoder.is_telling(it) else 0.01 for it in query.ids]
    matches = np.array([(ours @ unit(it.tokens - common).T).max(axis=1) for it in passages])
    return (matches @ weights / weights.sum()).astype(np.float32)
