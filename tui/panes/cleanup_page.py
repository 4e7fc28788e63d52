"""How a finding looks: as a row, and as a page with the diff of its fix."""

from typing import TYPE_CHECKING

from ...store.phrases import some
from ..markdown import diff_lines, heading, text_lines
from ..widgets.reader import Line, Page, page_of
from ..widgets.rows import Row
from .memory_page import ref_runs
from .review_page import step_lines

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


def finding_page(finding: "Finding", chosen: int, plan: "Plan | None", problem: str) -> Page:
    lines = [Line([(finding.message, _INKS.get(finding.kind, "secondary"))])]
    if len(finding.refs) > 1:
        lines.append(Line([(some(finding.refs, 6), "muted")]))
    if len(finding.sides) == 2:
        (first, ours), (second, theirs) = finding.sides
        lines += [
            Line([]),
            Line(
                [
                    ("- ", "error bold"),
                    (second, "primary"),
                    ("   + ", "success bold"),
                    (first, "primary"),
                ]
            ),
        ]
        lines += diff_lines(theirs + "\n", ours + "\n", 1)
    for ref, text in finding.sides if len(finding.sides) != 2 else ():
        lines += [*heading(ref), *text_lines(text[:4000], ("│ ", "faint"))]
    lines += heading("Fix", "x picks another" * (len(finding.fixes) > 1))
    for number, fix in enumerate(finding.fixes):
        on = number == chosen
        lines.append(
            Line([(fix.label, "" if on else "muted")], ("● ", "success") if on else ("○ ", "faint"))
        )
    if not finding.fixes:
        lines.append(
            Line(
                [("It needs your hand: ", "muted"), ("e", "primary bold"), (" edits it.", "muted")]
            )
        )
    if problem:
        lines += [Line([]), Line([(problem, "error")])]
    if plan:
        lines += [Line([(note, "warning")]) for note in plan.notes]
        lines += step_lines(plan.steps, "", _MOST_DIFFS)
    saves = f"saves about {size_text(finding.saves)}" * bool(finding.saves)
    return page_of(finding.key, finding.refs[0], lines, saves, (finding, chosen))
