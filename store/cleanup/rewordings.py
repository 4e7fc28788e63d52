"""Entries that seem to say the same in other words. Only search by meaning finds these."""

import re
from collections.abc import Callable, Iterable, Iterator, Mapping
from functools import lru_cache, partial
from typing import TYPE_CHECKING

from ..documents.document import Document
from ..gate.likeness import may_contradict
from . import repairs
from .claims import Claim, claims_in
from .findings import Finding, Fix, quoted
from .survey import Survey

if TYPE_CHECKING:
    from ..meaning.pairs import Pair

REWORDED = 0.8
_CODE = re.compile(r"`[^`]+`|(?<![^\s`])[^\s_/=]*+[_/=]\S*")

Side = tuple[Survey, Claim]


def rewordings(
    pairs: "Iterable[Pair]", surveys: Mapping[str, Survey], document_of: Callable[[str], Document]
) -> Iterator[Finding]:
    @lru_cache(maxsize=2000)
    def statements(ref: str) -> dict[str, Claim]:
        claims = claims_in(document_of(ref), catch_all=surveys[ref].fixed)
        return {it.fact: it for it in claims if it.free}

    def side(text: str, refs: list[str]) -> Side | None:
        held = (ref for ref in refs if ref in surveys and text in statements(ref))
        return next(((surveys[ref], statements(ref)[text]) for ref in held), None)

    used: set[int] = set()
    for pair in pairs:
        if (first := side(*pair.first)) and (second := side(*pair.second)):
            keys = {first[1].key, second[1].key}
            if len(keys) == 2 and used.isdisjoint(keys) and not _differ(first[1], second[1]):
                sides = sorted([first, second], key=lambda it: (it[0].reach, -len(it[1].fact)))
                if sides[0][0].covers(sides[1][0]):
                    used |= keys
                    yield _finding(*sides)


def _differ(ours: Claim, theirs: Claim) -> bool:
    """A model finds statements alike that differ in one value, which is their whole point."""
    first, second = ({*_CODE.findall(it.fact)} for it in (ours, theirs))
    swapped = len({*ours.form.split()} - {*theirs.form.split()}) == 1 and (
        len({*theirs.form.split()} - {*ours.form.split()}) == 1
    )
    other_code = bool(first - second and second - first)
    return swapped or other_code or may_contradict(ours.fact, theirs.fact)


def _finding(first: Side, second: Side) -> Finding:
    fixes = [
        Fix(
            f"keep only {quoted(claim.fact, 50)}",
            partial(
                repairs.keep_wording,
                keeper=kept.ref,
                kept_key=claim.key,
                other=other.ref,
                dropped_key=dropped.key,
            ),
        )
        for (kept, claim), (other, dropped) in ((first, second), (second, first))
        if kept.covers(other)
    ]
    return Finding(
        "duplicate",
        {survey.ref: survey.version for survey, _ in (first, second)},
        f"{quoted(first[1].fact, 50)} may be {quoted(second[1].fact, 50)} in other words",
        fixes,
        [(survey.ref, claim.entry.text) for survey, claim in (first, second)],
        detail=first[1].fact + second[1].fact,
        is_guess=True,
    )
