"""How a finding looks: as a row, and as a page with the diff of its fix."""

from collections.abc import Iterator, Mapping
from dataclasses import replace
from typing import TYPE_CHECKING

from ...store.documents.entries import fact_of
from ...store.phrases import ago, some
from ..ink import MATCH, fitted, key_hint
from ..markdown import diff_lines, heading, text_lines, tinted
from ..widgets.reader import Line, Page, page_of
from ..widgets.rows import Row
from .memory import ref_runs
from .review import step_lines

if TYPE_CHECKING:
    from ...store.changes.plan import Plan
    from ...store.cleanup.findings import Finding

_INKS = {
    "secret": "error",
    "injection": "error",
    "hidden": "error",
    "over-limit": "warning",
    "contradiction": "warning",
    "duplicate": "primary",
}
_MOST_LISTED = 6
_LISTED_WIDTH = 66
_MOST_DIFFS = 12


def size_text(size: int) -> str:
    return f"{size:,} B" if size < 1000 else f"{size / 1000:,.1f} kB"


def finding_row(finding: "Finding", label: str) -> Row:
    ink, refs = _INKS.get(finding.kind, "secondary"), finding.refs
    more = [(f" +{len(refs) - 1:,}", "warning")] * (len(refs) > 1)
    return Row(
        [*ref_runs(refs[0], room=34), *more],
        [(label, ink)],
        [(finding.message, "muted")],
        ("! " if ink == "error" else "• ", f"{ink} bold"),
    )


def finding_page(
    finding: "Finding", chosen: int, plan: "Plan | None", problem: str, ages: Mapping[str, float]
) -> Page:
    """The title names the chosen fix, so that it is in view however far the page is scrolled."""
    fixes = list(_fix_lines(finding, chosen, problem))
    if is_pair_of_statements(finding):
        lines = [*_statement_lines(finding, ages), *fixes]
    else:
        lines = [Line([(finding.message, _INKS.get(finding.kind, "secondary"))])]
        if len(finding.refs) > 1 and not plan:
            lines.append(Line([(some(finding.refs, 6), "muted")]))
        lines += [*fixes, *_side_lines(finding)]
    if plan:
        lines += [Line([(note, "warning")]) for note in plan.notes]
        lines += heading("What the fix changes") * bool(finding.sides)
        lines += step_lines(plan.steps, "", _MOST_DIFFS)
    title = f"Fix: {finding.fixes[chosen].label}" if finding.fixes else finding.refs[0]
    saves = f"saves about {size_text(finding.saves)}" * bool(finding.saves)
    return replace(page_of(finding.key, title, lines, saves, (finding, chosen)), version=title)


def fixes_listed(choices: "list[tuple[Finding, int]]") -> str:
    """A line for each of the first few, for a question about them all."""
    said = (f"{it.refs[0]}: {it.fixes[chosen].label}" for it, chosen in choices[:_MOST_LISTED])
    lines = ["".join(text for text, _ in fitted([(it, "")], _LISTED_WIDTH)) for it in said]
    more = len(choices) - len(lines)
    return "\n".join([*lines, *[f"and {more:,} more"] * bool(more)])


def is_pair_of_statements(finding: "Finding") -> bool:
    return finding.kind == "contradiction" or finding.is_guess


def _statement_lines(finding: "Finding", ages: Mapping[str, float]) -> Iterator[Line]:
    """Each under its ref, with the words that differ marked. Neither is a change to the other."""
    from ...store.documents.diff import diff

    (first, ours), (second, theirs) = finding.sides
    compared = diff(ours, theirs, len(ours))
    if finding.is_guess:
        labels = ("", "")
        yield Line([("These may say the same in other words.", "primary")])
    else:
        labels = ("Newer  ", "Older  ")
        yield Line([("These contradict each other.", "warning")])
    for label, ref, own in zip(labels, (first, second), "-+", strict=True):
        changed = f"  changed {ago(ages[ref])}" if ref in ages else ""
        yield Line([(label, "bold"), (ref, "primary"), (changed, "muted")])
        for mark, text, words in compared:
            if mark in (own, " "):
                # A bullet or a mark of origin is no part of what the two disagree on.
                lead = len(text.rstrip()) - len(fact_of(text))
                marked = [(max(start, lead), end, MATCH) for start, end in words if end > lead]
                yield Line(tinted(text, marked), ("│ ", "faint"))


def _side_lines(finding: "Finding") -> Iterator[Line]:
    if len(finding.sides) == 2:
        (first, ours), (second, theirs) = finding.sides
        yield from heading("How they differ")
        yield Line([(second, "primary")], ("- ", "error bold"))
        yield Line([(first, "primary")], ("+ ", "success bold"))
        yield Line([])
        yield from diff_lines(theirs + "\n", ours + "\n", 1)
    else:
        for ref, text in finding.sides:
            yield from [*heading(ref), *text_lines(text[:4000], ("│ ", "faint"))]


def _fix_lines(finding: "Finding", chosen: int, problem: str) -> Iterator[Line]:
    choices = finding.fixes if len(finding.fixes) > 1 else ()  # the title names a lone fix
    yield from heading("Fixes", "x picks another") * bool(choices)
    for number, fix in enumerate(choices):
        on = number == chosen
        glyph = ("● ", "success") if on else ("○ ", "faint")
        yield Line([glyph, (fix.label, "" if on else "muted")], hang=2)
    if not finding.fixes:
        yield from [Line([]), Line([("No fix is automatic.", ""), *key_hint("e", "edits it")])]
    if problem:
        yield from [Line([]), Line([(problem, "error")])]
