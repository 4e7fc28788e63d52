"""The built-in editor. It keeps a draft on disk, and warns when the file changes beneath it."""

from dataclasses import replace

from textual.app import ComposeResult
from textual.binding import Binding
from textual.containers import Container
from textual.content import Content
from textual.screen import ModalScreen
from textual.timer import Timer
from textual.widgets import Static, TextArea

from ...store.documents.buffer import from_buffer, to_buffer
from ...store.documents.lines import ended, line_end_of
from ...store.editing.drafts import Draft
from ...store.errors import FAILURES, explain
from ...store.visible import one_line, visible
from ..desk import Desk
from ..widgets.bars import KeyBar
from .dialogs import Choice

_KEEP_AFTER_SECONDS = 0.2
_CHECK_SECONDS = 0.25
_TITLES = {
    "edit": "Editing {}",
    "new": "New memory {}",
    "correct": "Correcting {}: make it say what is true now",
    "proposal": "Editing {} before you approve it",
}


class EditorScreen(ModalScreen[Draft]):
    """Answers with the draft to save, or with nothing if it was left."""

    BINDINGS = [
        Binding("ctrl+s", "save", "save", key_display="ctrl+s", priority=True),
        Binding("escape", "leave", "close", priority=True),
        Binding("ctrl+q", "keep_and_quit", show=False, priority=True),
    ]

    def __init__(
        self, desk: Desk, draft: Draft, *, unsaved: bool, line: int | None, warning: str
    ) -> None:
        super().__init__()
        self._desk, self._start, self._unsaved, self._line = desk, draft, unsaved, line
        self._warning = warning
        self._pending: Timer | None = None
        self._banner = Static(id="banner")
        self._area = TextArea(
            to_buffer(draft.text),
            soft_wrap=True,
            tab_behavior="indent",
            show_line_numbers=True,
            compact=True,
        )
        self._area.cursor_blink = False

    @property
    def _draft(self) -> Draft:
        original = self._start.text
        text = from_buffer(original, self._area.text)
        line_end = line_end_of(original)
        # A file that ended with a line end still does.
        return replace(
            self._start,
            text=ended(text, line_end) if ended(original, line_end) == original else text,
        )

    @property
    def _changed(self) -> bool:
        return self._unsaved or self._draft.text != self._start.text

    def compose(self) -> ComposeResult:
        with Container(id="editor") as frame:
            frame.border_title = Content(
                one_line(_TITLES[self._start.purpose].format(self._start.ref).strip())
            )
            yield self._banner
            yield self._area
        yield KeyBar()

    def on_mount(self) -> None:
        self.set_focus(self._area)
        end = self._area.document.end
        self._area.move_cursor(end if self._line is None else (min(self._line, end[0]), 0))
        self.call_after_refresh(self._area.scroll_cursor_visible, center=True)
        self._warn(self._warning)
        self.set_interval(
            _CHECK_SECONDS, lambda: self._desk.start(self._check, replacing="beneath")
        )

    def _warn(self, text: str) -> None:
        if self._banner.display != bool(text) or str(self._banner.content) != visible(text):
            self._banner.update(Content(visible(text)))
            self._banner.display = bool(text)

    async def _check(self) -> None:
        news = ""
        try:
            if clash := await self._desk.read(lambda: self._desk.store.editing.clash(self._start)):
                what = "was deleted" if clash.theirs is None else "has changed"
                news = f"! {clash.draft.ref} {what} on disk. Your text is safe: saving shows both."
        except FAILURES as error:
            news = "" if explain(error) in self._warning else f"! {explain(error)}"
        self._warn("\n".join(filter(None, [self._warning, news])))

    def on_text_area_changed(self) -> None:
        if not self._pending:
            self._pending = self.set_timer(
                _KEEP_AFTER_SECONDS, lambda: self._desk.start(self._keep)
            )

    async def _keep(self) -> None:
        self._stop_keeping()
        if self._changed:
            draft = self._draft
            await self._desk.write(lambda: self._desk.store.editing.drafts.keep(draft))

    def _stop_keeping(self) -> None:
        if self._pending:
            self._pending.stop()
        self._pending = None

    def action_save(self) -> None:
        self._stop_keeping()
        self.dismiss(self._draft)

    def action_leave(self) -> None:
        async def leave() -> None:
            answer: str | None = "d"
            if self._changed:
                await self._keep()
                if not self.is_active:
                    return  # it was saved while the draft was being written
                options = {"s": "save", "k": "keep as a draft", "d": "discard"}
                answer = await self._desk.ask(
                    Choice("Unsaved changes", "What should happen to them?", options)
                )
            if answer == "s":
                self.action_save()
            elif answer:
                self._stop_keeping()
                self.dismiss(None)
                if answer == "d":
                    await self._desk.write(
                        lambda: self._desk.store.editing.drafts.discard(self._start)
                    )

        self._desk.start(leave, replacing="leave")

    def action_keep_and_quit(self) -> None:
        async def keep_and_quit() -> None:
            await self._keep()
            self._desk.app.exit()

        self._desk.start(keep_and_quit)
