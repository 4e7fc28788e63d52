"""Pages to read and close: help and health."""

from collections.abc import Iterator

from textual.app import ComposeResult
from textual.binding import Binding
from textual.dom import DOMNode
from textual.screen import ModalScreen

from ...store.config import MODES
from ...store.health import Health
from ...store.phrases import count, short_path
from ..markdown import heading
from ..widgets.bars import STATE_GLYPHS, STATE_INKS
from ..widgets.reader import Line, Page, Reader, page_of

MOVING = {
    "j k ↑ ↓": "Move",
    "g G": "Go to the first or last",
    "tab": "Go to the next pane",
    "esc": "Go back one level",
    "ctrl+p": "Find any command by name",
}
_FILTERS = {
    "type:": "type:decision",
    "tag:": "tag:auth, or -tag:auth to leave out",
    "project:": "project:shop",
    "in:": "in:areas, or the name of a location",
    "by:": "by:pi, by:me",
    "after:": "after:2026-05, after:7d; also before:",
    "is:": "is:broken, is:daily, is:superseded, is:untagged",
}


class PageScreen(ModalScreen[None]):
    BINDINGS = [Binding("escape,q,question_mark,f1,enter,exclamation_mark", "dismiss")]

    def __init__(self, page: Page) -> None:
        super().__init__()
        self._reader = Reader(page)

    def compose(self) -> ComposeResult:
        yield self._reader

    def on_mount(self) -> None:
        self.set_focus(self._reader)


def keys_of(owner: type[DOMNode]) -> dict[str, str]:
    """Each key with its tooltip. Help, the palette and the manual all come from these."""
    described = (it for it in owner.BINDINGS if isinstance(it, Binding) and it.tooltip)
    return {it.key_display or it.key.partition(",")[0]: it.tooltip for it in described}


def _table(rows: dict[str, str]) -> Iterator[Line]:
    for key, says in rows.items():
        yield Line([(f"{key:>9}  ", "primary bold"), (says, "")], hang=11)


def help_page(label: str, pane: DOMNode, app: DOMNode) -> Page:
    lines = [
        *heading(label)[1:],
        *_table(keys_of(type(pane))),
        *heading("Everywhere"),
        *_table(MOVING | keys_of(type(app))),
        *heading("Search", 'typos and word endings are forgiven; "quotes" keep words together'),
        *_table(_FILTERS),
    ]
    return page_of("help", "Help", lines, "j k scroll · esc close")


def health_page(health: Health, home: str) -> Page:
    lines = [Line([(health.state.capitalize(), f"{STATE_INKS[health.state]} bold")])]
    lines += [Line([(problem, "warning")], ("! ", "warning bold")) for problem in health.problems]
    if not health.problems:
        lines.append(
            Line([("The home can be written, and every location is being followed.", "muted")])
        )
    if health.flagged:
        flagged = f"{count(health.flagged, 'memory')} broken or read-only: search for "
        lines.append(Line([(flagged, ""), ("is:broken", "primary")]))
    lines += [*heading("Gate", health.mode), Line([(MODES[health.mode], "")])]
    lines.append(Line([("The mode is changed in Agents (5).", "muted")]))
    lines += heading("Locations", short_path(home))
    for location in health.locations:
        word = location.condition
        state = (f"{STATE_GLYPHS[word]} ", STATE_INKS[word])
        held = " · ".join(location.holdings)
        sharing = "shared with agents" if location.shared else "hidden from agents"
        lines.append(Line([state, (location.name, "bold"), (f"  {held} · {sharing}", "")]))
        lines.append(Line([(short_path(location.path), "muted")], ("  ", "")))
        if location.why and not any(location.why in it for it in health.problems):
            lines.append(Line([(location.why, "warning")], ("  ", "")))
    return page_of("health", "Health", lines, "esc close")
