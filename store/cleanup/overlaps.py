"""Memories that say nearly the same. Two are compared only if they already share a hash."""

from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from itertools import combinations

from ..documents.document import Document
from ..gate.likeness import may_contradict
from ..search.words import content_terms
from .claims import Claim, claims_in, is_pointer, stances_of, subject_of
from .survey import SKETCH_SIZE, Survey, holders, terms_in

_NEARLY_THE_SAME = 0.8
_LARGEST_BUCKET = 12
# A passage in more memories than this comes from a template.
_MOST_HOLDERS = 4
_LEAST_SHARED = 3
_LEAST_SHARE = 0.3
# Entries with this share of their terms in common are versions of each other.
_VERSIONS = 0.5
_MOST_COMPARISONS = 40_000


def near_copies(
    surveys: Sequence[Survey], document_of: Callable[[str], Document]
) -> list[list[Survey]]:
    """Groups that can be merged into their first member."""
    groups: dict[str, list[Survey]] = {}
    merged: set[str] = set()
    overlapping = set(_overlapping(surveys))
    pairs = sorted(
        {*overlapping, *_sketched_alike(surveys)},
        key=lambda pair: (pair[0].preference, pair[1].preference),
    )
    for first, second in pairs:
        if first.ref in merged or second.ref in merged or second.ref in groups:
            continue
        # A merge must not carry text to agents or projects that were not to see it.
        if not (first.covers(second) and second.covers(first)):
            continue
        ours, theirs = document_of(first.ref), document_of(second.ref)
        group = groups.get(first.ref, [first])
        reworded = (first, second) not in overlapping
        if (not reworded or _share_terms(ours, theirs)) and not any(
            _differ(document_of(it.ref), theirs, strictly=reworded)
            for it in group[:_LARGEST_BUCKET]
        ):
            groups[first.ref] = [*group, second]
            merged.add(second.ref)
    return list(groups.values())


def _pairs(bucket: list[Survey]) -> Iterator[tuple[Survey, Survey]]:
    first, *others = ordered = sorted(bucket, key=lambda it: it.preference)
    if len(ordered) <= _LARGEST_BUCKET:
        return combinations(ordered, 2)
    return ((first, other) for other in others)


def _overlapping(surveys: Sequence[Survey]) -> Iterator[tuple[Survey, Survey]]:
    groups = holders(surveys, lambda it: it.passages).values()
    shared = Counter(pair for it in groups if len(it) <= _MOST_HOLDERS for pair in _pairs(it))
    for pair, number in shared.items():
        if number >= max(_LEAST_SHARED, _LEAST_SHARE * min(len(it.passages) for it in pair)):
            yield pair


def _sketched_alike(surveys: Sequence[Survey]) -> Iterator[tuple[Survey, Survey]]:
    sketched = [it for it in surveys if len(it.sketch) == SKETCH_SIZE]
    for bucket in holders(sketched, _sketches_less_one).values():
        yield from (pair for pair in _pairs(bucket) if _may_be_alike(*pair))


def _sketches_less_one(survey: Survey) -> list[int]:
    """One term more or less moves the later hashes by a place, so places are not compared."""
    return list(map(hash, combinations(survey.sketch, SKETCH_SIZE - 1)))


def _may_be_alike(first: Survey, second: Survey) -> bool:
    return abs(first.terms - second.terms) <= (1 - _NEARLY_THE_SAME) * max(
        first.terms, second.terms
    )


def _claims(document: Document) -> list[Claim]:
    return claims_in(document, catch_all=False)


def _share_terms(ours: Document, theirs: Document) -> bool:
    first, second = terms_in(ours), terms_in(theirs)
    return len(first & second) >= _NEARLY_THE_SAME * len(first | second)


def _differ(ours: Document, theirs: Document, *, strictly: bool) -> bool:
    """Whether they are about different things, or one says otherwise than the other."""
    first, second = _claims(ours), _claims(theirs)
    if not all(it.free for it in (*first, *second)) and (
        subject_of(ours) != subject_of(theirs)
        or (strictly and {it.setting for it in first} != {it.setting for it in second})
    ):
        return True
    shared = {it.form for it in first} & {it.form for it in second}
    left, right = (
        [(it, set(content_terms(it.fact))) for it in claims if it.form not in shared]
        for claims in (first, second)
    )
    if len(left) * len(right) > _MOST_COMPARISONS:
        return True
    answers = {it.question: it.answer for claim, _ in left for it in stances_of(claim)}
    stances = (it for claim, _ in right for it in stances_of(claim))
    if any(answers.get(it.question, it.answer) != it.answer for it in stances):
        return True
    return any(
        not _rewords(a, b) if strictly else _conflict(a, b)
        for a, a_terms in left
        for b, b_terms in right
        if len(a_terms & b_terms) >= _VERSIONS * min(len(a_terms), len(b_terms))
    )


def _conflict(ours: Claim, theirs: Claim) -> bool:
    """Whether they have as many words, and so differ in a value rather than in detail."""
    return (
        len(ours.form.split()) == len(theirs.form.split())
        and not is_pointer(ours.fact)
        and may_contradict(ours.fact, theirs.fact)
    )


def _rewords(ours: Claim, theirs: Claim) -> bool:
    """Whether one only adds words to the other. A word replaced or moved may change the sense."""
    shorter, longer = sorted((_telling_words(ours), _telling_words(theirs)), key=len)
    remaining = iter(longer)
    return all(word in remaining for word in shorter) and not may_contradict(ours.fact, theirs.fact)


def _telling_words(claim: Claim) -> list[str]:
    """Prose by its stems; numbers, signs and code as they are."""
    return [
        term
        for word in claim.form.split()
        for term in (content_terms(word) if _is_prose(word) else [word])
    ]


def _is_prose(word: str) -> bool:
    return word == word.casefold() and (word.replace("'", "").isalpha() or not word.isascii())
