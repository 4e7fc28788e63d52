"""What the tabs share: a list, and a page that follows its cursor."""

import time
from collections.abc import Collection, Sequence
from typing import ClassVar

from textual.actions import parse
from textual.app import ComposeResult
from textual.binding import Binding

from ..desk import Desk
from ..widgets.canvas import Holder
from ..widgets.reader import Page, Reader, essence
from ..widgets.rows import Row, Rows

# Nobody reacts faster, so a key that soon after a row gave way to another was meant for the first.
GLANCE_SECONDS = 0.3
SHARED_BINDINGS = [
    Binding("J,ctrl+d", "turn(1)", "scroll", False, tooltip="Scroll the preview down"),
    Binding("K,ctrl+u", "turn(-1)", "scroll", False, tooltip="Scroll the preview up"),
]
SELECTING = [
    Binding("space", "select", "select", tooltip="Select, to act on several at once"),
    Binding("ctrl+a", "select_all", "select all", False, tooltip="Select every row, or none"),
]


class Pane(Holder):
    LABEL: ClassVar[str]
    ROOMY: ClassVar[bool] = True
    # The actions that change something without first naming it in a question.
    AT_ONCE: ClassVar[Collection[str]] = ()

    def __init__(self, desk: Desk) -> None:
        super().__init__()
        self.desk = desk
        self.store = desk.store
        self.rows = Rows(self.row, id="rows", roomy=self.ROOMY)
        self.reader = Reader(id="reader")
        self.rows.counted = True
        self._showing = 0
        # The row whose page is shown.
        self._paged: str | None = None
        # From when on a key can be meant for what is shown now.
        self.seen_from = 0.0

    def compose(self) -> ComposeResult:
        with Holder(id="list"):
            yield self.rows
        yield self.reader

    def row(self, key: str) -> Row:
        raise NotImplementedError

    async def reload(self, *, settling: bool = False) -> None:
        """Read the rows again. `settling` is true until the first scan is over."""
        raise NotImplementedError

    async def page(self) -> Page:
        """The page for the row under the cursor."""
        raise NotImplementedError

    def point_at(self, ref: str) -> None:
        """Put the cursor on what an undo has just brought back, if it is listed."""

    def show_rows(
        self, title: str, keys: Sequence[str], cursor_on: str | None = None, *, to_top: bool = False
    ) -> None:
        was, self.rows.title = self.rows.key, title
        self.rows.show(keys, cursor_on, to_top=to_top)
        if was != self.rows.key:
            self._shifted(GLANCE_SECONDS if was else 0)
        if bool(was) != self.has_rows:
            self.refresh_bindings()

    def _shifted(self, glance: float) -> None:
        if self.desk.unprompted:
            self.seen_from = max(self.seen_from, time.monotonic() + glance)

    def is_too_early(self, action: str) -> bool:
        """Whether the key would act on something that came too late for the person to see."""
        _, name, parameters = parse(action)
        early = action in self.AT_ONCE and self.desk.app.keys.pressed < self.seen_from
        return early and bool(self.check_action(name, parameters))

    @property
    def has_rows(self) -> bool:
        return bool(self.rows.keys)

    def take_focus(self) -> None:
        if self.display:  # slow work may end after the person has gone to another tab
            self.screen.set_focus(self.rows)

    async def show_page(self, page: Page | None = None) -> None:
        self._showing = mine = self._showing + 1
        page = page or await self.page()
        if mine == self._showing:
            old, stop = self.reader.page, self.reader.stop
            self.reader.show(page)
            if self._paged == self.rows.key and (old.key, old.version) != (page.key, page.version):
                self._shifted(0 if essence(stop) == essence(self.reader.stop) else GLANCE_SECONDS)
            self._paged = self.rows.key
            self.page_shown()

    def page_shown(self) -> None:
        """For a pane whose keys depend on what its page shows."""

    def follow_cursor(self) -> None:
        self.desk.start(self.show_page, replacing="page")

    def on_rows_moved(self, message: Rows.Moved) -> None:
        if message.rows is self.rows:
            self.follow_cursor()

    def on_descendant_focus(self) -> None:
        self.set_class(self.reader.has_focus, "-reading")
        self.rows.redraw()

    def action_turn(self, by: int) -> None:
        self.reader.action_turn(by)

    def action_read(self) -> None:
        self.screen.set_focus(self.reader)

    def action_select(self) -> None:
        self.rows.toggle()
        self.select(self.rows.selected)

    def action_select_all(self) -> None:
        listed, selected = set(self.rows.keys), self.rows.selected
        self.select(set() if listed <= selected else listed | selected)

    def select(self, keys: set[str]) -> None:
        self.rows.selected = keys
        self.refresh_bindings()
        self.rows.redraw()

    def deselect(self, gone: set[str]) -> None:
        """Without a selection, keys act on the row under the cursor."""
        if gone:
            self.select(self.rows.selected - gone)
            self._shifted(GLANCE_SECONDS)

    def step_back(self) -> bool:
        """Leave the reader, or else drop the selection. False if there was neither."""
        if not self.rows.has_focus:
            self.take_focus()
        elif self.rows.selected:
            self.select(set())
        else:
            return False
        return True

    def action_back(self) -> None:
        self.step_back()

    def copy(self, text: str, what: str) -> None:
        self.desk.app.copy_to_clipboard(text)
        self.desk.app.health_bar.flash([(f"Copied {what}", "")])

    async def confirm(self, title: str, detail: str, verb: str, *, dangerous: bool = False) -> bool:
        from ..screens.dialogs import Choice

        return await self.desk.ask(Choice(title, detail, {"y": verb}, dangerous=dangerous)) == "y"

    async def purge(self, ref: str) -> None:
        detail = (
            "This erases it from the files, the history, the queue and the index. There is no undo."
        )
        if await self.confirm(f"Purge {ref}?", detail, "purge for good", dangerous=True):
            await self.desk.change(lambda: self.store.purge(ref), "purging")
