"""Statements that differ only in a negation, or in one number or name."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from itertools import combinations
from typing import NamedTuple

from ..documents.document import Document
from ..search.words import content_terms
from . import repairs
from .claims import Claim, Stance, claims_in, stances_of, subject_of
from .findings import Finding, Fix, quoted
from .survey import Survey, holders

# More answers than this are the rows of a table, not a disagreement.
_MOST_ANSWERS = 3


class _Side(NamedTuple):
    survey: Survey
    claim: Claim
    stance: Stance
    # What the headings, or the memory's place, say that it is about.
    topic: str


def contradictions(
    surveys: Sequence[Survey], document_of: Callable[[str], Document]
) -> Iterator[Finding]:
    asked = _disputed(surveys)
    sides: dict[int, dict[str, _Side]] = defaultdict(dict)
    involved = {it.ref: it for group in asked.values() for it in group}
    for survey in sorted(involved.values(), key=lambda it: (it.modified, it.ref)):
        document = document_of(survey.ref)
        for claim in claims_in(document, catch_all=survey.fixed):
            topic = f"{subject_of(document)} {claim.setting}".strip()
            for stance in stances_of(claim):
                if (question := hash((survey.project, stance.question))) in asked:
                    answers = sides[question]
                    # The latest to give an answer speaks for it, and the latest answer is last.
                    answers.pop(stance.answer, None)
                    answers[stance.answer] = _Side(survey, claim, stance, topic)
    for answers in sides.values():
        for older, newer in combinations(answers.values(), 2):
            if _are_rivals(newer, older, len(answers)):
                yield _finding(newer, older)


def _disputed(surveys: Sequence[Survey]) -> dict[int, list[Survey]]:
    """The questions with a few different answers, and the memories that answer them."""
    asked = holders(surveys, lambda it: it.questions)
    given: dict[int, set[str]] = defaultdict(set)
    for survey in {it.ref: it for group in asked.values() for it in group}.values():
        for question, answer in zip(survey.questions, survey.answers, strict=True):
            if question in asked:
                given[question].add(answer)
    return {it: asked[it] for it, answers in given.items() if 1 < len(answers) <= _MOST_ANSWERS}


def _are_rivals(first: _Side, second: _Side, answers: int) -> bool:
    kind = first.stance.kind
    if first.survey.ref == second.survey.ref:
        # Each section has its own subject, and one list may well name several things.
        is_series = kind == "name" or answers > 2
        return first.topic == second.topic and not is_series
    if kind == "negation" or not (first.topic and second.topic):
        return True
    # Under "Staging" and under "Production", a value may differ.
    ours, theirs, said = (
        set(content_terms(it)) for it in (first.topic, second.topic, first.claim.fact)
    )
    return ours == theirs or any(it <= said for it in (ours - theirs, theirs - ours))


def _finding(newer: _Side, older: _Side) -> Finding:
    def fix(age: str, winner: _Side, loser: _Side) -> Fix:
        repair = partial(
            repairs.overrule,
            winner=winner.survey.ref,
            winning_key=winner.claim.key,
            loser=loser.survey.ref,
            losing_key=loser.claim.key,
        )
        return Fix(f"keep the {age}: {quoted(winner.claim.fact, 50)}", repair)

    return Finding(
        "contradiction",
        {it.survey.ref: it.survey.version for it in (newer, older)},
        f"{quoted(newer.claim.fact, 50)} against {quoted(older.claim.fact, 50)}",
        [fix("newer", newer, older), fix("older", older, newer)],
        [(it.survey.ref, it.claim.entry.text) for it in (newer, older)],
        detail=newer.claim.fact + older.claim.fact,
    )
