"""How a proposal looks: as a row, and as the page on which it is judged."""

from dataclasses import replace
from typing import TYPE_CHECKING

from ...store.changes.kinds import Take, kind_of, texts_of
from ...store.documents.entries import fact_of
from ...store.gate.queue import Proposal
from ...store.phrases import ago
from ...store.refs import SIDE_LINKS
from ..ink import Run, joined, key_hint
from ..markdown import diff_lines, heading, text_lines
from ..widgets.reader import Line, Page, page_of
from ..widgets.rows import Row
from .memory import age_run, ref_runs

if TYPE_CHECKING:
    from ...store.changes.plan import Step
    from ...store.gate.likeness import Similar
    from ...store.inbox.review import Review

_BADGES = {
    "create": ("+", "new", "success"),
    "append": ("+", "add", "success"),
    "replace": ("~", "rewrite", "primary"),
    "patch": ("~", "change", "primary"),
    "forget": ("-", "forget", "error"),
    "link": ("→", "link", "secondary"),
    "unlink": ("-", "unlink", "secondary"),
}


def _caution_ink(proposal: Proposal) -> str:
    return "error" if proposal.caution == "injection" else "warning"


def proposal_row(proposal: Proposal, now: float) -> Row:
    change = proposal.change
    glyph, word, ink = _BADGES.get(kind_of(change), ("~", kind_of(change), "primary"))
    if proposal.caution:
        glyph, word, ink = "!", proposal.caution, _caution_ink(proposal)
    times = f"{proposal.times_proposed}× " * (proposal.times_proposed > 1)
    # A change with no new text is told apart by what it acts on.
    others = (text for name, text in texts_of(change) if name != "ref")
    said = proposal.text.strip() or " ".join(others) or "the whole memory"
    if isinstance(change, Take):
        said = proposal.reasons[0]
    return Row(
        ref_runs(proposal.ref),
        [(times, "warning"), (proposal.author, "accent"), age_run(now - proposal.time)],
        [(f"{word}: ", ink), (fact_of(said.partition("\n")[0]), "muted")],
        (f"{glyph} ", f"{ink} bold"),
    )


def step_lines(steps: "list[Step]", main: str, most: int = 200) -> list[Line]:
    """Each file's diff, the main one first, under its name if there are several."""
    from ...store.changes.plan import with_renames_joined

    lines: list[Line] = []
    shown = sorted(with_renames_joined(steps), key=lambda it: it.ref != main)
    for step in shown[:most]:
        if step.origin:
            lines += heading(step.ref, f"was {step.origin}")
        elif len(steps) > 1 or step.ref != main:
            state = "new" if step.before is None else "removed" if step.after is None else ""
            lines += (
                heading("Links kept in the home")
                if step.ref == SIDE_LINKS
                else heading(step.ref, state)
            )
        else:
            lines.append(Line([]))
        lines += diff_lines(step.old_text, step.new_text)
    return lines + (heading(f"and {len(shown) - most:,} more files") if len(shown) > most else [])


def review_page(review: "Review", now: float) -> Page:
    proposal = review.proposal
    ink = _caution_ink(proposal)
    lines = [
        Line([("Held because: " if not number else " " * 14, "muted"), (reason, ink)], hang=14)
        for number, reason in enumerate(proposal.reasons)
    ]
    lines.append(Line(_facts(review, now)))
    lines += [Line([(note, "primary")]) for note in review.notes]
    if review.moved:
        lines.append(
            Line(
                [("The memory has changed since; this is the change as it applies now.", "primary")]
            )
        )
    if review.plan:
        lines += step_lines(review.plan.steps, review.plan.ref)
    else:
        lines += [Line([]), Line([(f"Conflict: {review.conflict}", "error bold")])]
        lines += [*heading("It proposed"), *text_lines(proposal.text, ("+ ", "success"))]
    if similar := review.similar:
        lines += _similar_lines(similar, usable=bool(review.standing))
    if proposal.rewordings:
        lines += heading("Also proposed as")
        closed = {other.id for other in proposal.mere_repeats}
        for other in proposal.rewordings[:50]:
            lines += text_lines(other.text, ("│ ", "faint"))
            if other.id not in closed:
                stays = "It says more, so it stays in the Inbox if you approve."
                lines.append(Line([(stays, "muted italic")], ("│ ", "faint")))
    page = page_of(str(proposal.id), review.headline, lines, f"proposal {proposal.id}", review)
    return replace(page, version=(review.shown, review.similar))


def _similar_lines(similar: "Similar", *, usable: bool) -> list[Line]:
    title = ("May contradict ", "warning bold") if similar.contradicts else ("Similar ", "bold")
    facts = f" {similar.score:.0%}" + " · superseded" * similar.superseded
    keys = {"c": "replace that text", "m": "fold in beside it"} if usable else {}
    return [
        Line([]),
        Line([title, (similar.ref, "primary"), (facts, "muted")]),
        *text_lines(similar.text, ("│ ", "faint")),
        Line([run for it in {**keys, "o": "open"}.items() for run in key_hint(*it)]),
    ]


def _facts(review: "Review", now: float) -> list[Run]:
    from ...store.documents.document import Document

    proposal, main = review.proposal, review.plan and review.plan.main
    target = Document(proposal.ref, (main and (main.after or main.before)) or b"")
    times = proposal.times_proposed
    return joined(
        [
            (target.project and f"project {target.project}", "secondary"),
            (target.type, "accent"),
            ("" if target.importance is None else f"importance {target.importance:g}", "muted"),
            ("proposed " + f"{times}×, first " * (times > 1) + ago(now - proposal.time), "muted"),
        ]
    )
