"""Source text and diffs as lines. Markdown is tinted but never interpreted: nothing is hidden."""

import re
from collections.abc import Iterator, Sequence

from ..store.documents.entries import BULLET, HEADING
from ..store.documents.header import read_header
from .ink import Run, Span, inked
from .widgets.reader import Line

_INLINE = re.compile(
    r"(?P<secondary>`[^`]{1,300}`)"
    r"|(?P<primary>\[\[[^\[\]]{1,200}\]\]|\[[^\[\]]{1,200}\]\([^()\s]{1,400}\))"
    r"|(?P<accent>\[(?:stated|observed|inferred)\])"
    r"|(?P<bold>\*\*[^*]{1,300}\*\*)"
    r"|(?P<muted><!--.{0,300}?-->)"
)
_DIFF_INKS = {
    "+": ("success bold", "on-added", "on-added-word bold"),
    "-": ("error bold", "on-removed", "on-removed-word bold"),
    " ": ("", "", ""),
}


def tinted(text: str, extra: Sequence[Span] = (), *, code: bool = False) -> list[Run]:
    if code:
        return inked(text, extra, "secondary")
    if HEADING.match(text):
        return inked(text, extra, "primary bold")
    spans = [(*found.span(), found.lastgroup or "") for found in _INLINE.finditer(text)]
    return inked(text, [(0, hang_of(text), "muted"), *spans, *extra])


def hang_of(text: str) -> int:
    """How far a line's continuation is indented: to the text after its bullet."""
    indent = len(text) - len(text.lstrip(" "))
    bullet = BULLET.match(text, indent)
    return bullet.end() if bullet else indent


def text_lines(text: str, gutter: Run = ("", "")) -> Iterator[Line]:
    for line in text.splitlines():
        yield Line(tinted(line), gutter, hang=hang_of(line))


def diff_lines(before: str, after: str, context: int = 3) -> list[Line]:
    from ..store.documents.diff import diff

    lines: list[Line] = []
    whole = before or after
    header_lines = whole.count("\n", 0, read_header(whole).body_start)
    for mark, text, changed in diff(
        before.removeprefix("\ufeff"), after.removeprefix("\ufeff"), context
    ):
        if mark == "…":
            lines.append(Line([(text, "muted italic")], ("⋯ ", "muted")))
            continue
        sign, fill, word = _DIFF_INKS[mark]
        words = [(start, end, word) for start, end in changed]
        # In a file that comes or goes whole, the header would otherwise outshine the text.
        quiet = not fill or (not (before and after) and len(lines) < header_lines)
        runs = [(text, "muted")] if quiet else tinted(text, words)
        # Long unchanged lines would push the change itself out of view.
        lines.append(Line(runs, (f"{mark} ", sign), fill, hang=hang_of(text), brief=not fill))
    return lines


def heading(text: str, aside: str = "") -> list[Line]:
    return [Line([]), Line([(text, "bold"), (f"  {aside}", "muted")])]
