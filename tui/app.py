"""The app wires the panes, the bars and the watcher together."""

import gc
import time
import traceback
from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import TypeVar, cast

from rich.text import Text
from textual import events
from textual.actions import ActionParseResult
from textual.app import App, ComposeResult
from textual.binding import Binding
from textual.dom import DOMNode
from textual.message import Message

from ..store import MemtuiError, Store
from ..store.errors import FAILURES
from ..store.phrases import some
from ..store.state import count_outside, count_waiting
from ..store.visible import visible
from .desk import FOLLOWING, Desk
from .keys import KeyQueue
from .meaning import keep_up
from .panes.agents import AgentsPane
from .panes.cleanup import CleanupPane
from .panes.history import HistoryPane
from .panes.hosts import HostState
from .panes.inbox import InboxPane
from .panes.memories import MemoriesPane
from .panes.pane import Pane
from .theme import THEMES
from .widgets.bars import HealthBar, KeyBar, TabBar
from .widgets.canvas import Holder

P = TypeVar("P", bound=Pane)

PANES: tuple[type[Pane], ...] = (InboxPane, MemoriesPane, CleanupPane, HistoryPane, AgentsPane)
_REFRESH_SECONDS = 60
_KEY_FIRST_SECONDS = 0.2


class StoreChanged(Message):
    pass


@dataclass
class Progress(Message):
    label: str
    done: int
    total: int


class MemtuiApp(App[None]):
    TITLE = "memtui"
    CSS_PATH = Path(__file__).parents[1] / "styles" / "app.tcss"
    HORIZONTAL_BREAKPOINTS = [(0, "-narrow"), (100, "-medium"), (124, "-wide")]
    AUTO_FOCUS = None
    ENABLE_COMMAND_PALETTE = False
    BINDINGS = [
        *(
            Binding(str(key), f"tab({key - 1})", pane.LABEL, False, tooltip=f"Go to {pane.LABEL}")
            for key, pane in enumerate(PANES, 1)
        ),
        Binding("slash", "search", "search", key_display="/", tooltip="Search the memories"),
        Binding("u", "undo", "undo", tooltip="Undo your last change or decision"),
        Binding("w", "drafts", "drafts", False, tooltip="Pick up an unsaved draft"),
        Binding("S", "sync", "sync", False, tooltip="Sync with your other machines"),
        Binding("exclamation_mark", "health", "health", False, "!", tooltip="Health and locations"),
        Binding("ctrl+t", "theme", "theme", False, tooltip="Switch between dark and light"),
        Binding("question_mark,f1", "help", "help", key_display="?", tooltip="Help"),
        Binding("ctrl+p", "commands", show=False),
        Binding("q", "quit", "quit", False, tooltip="Quit"),
    ]

    def __init__(self, store: Store, hosts: Callable[[], list[HostState]] = list) -> None:
        """`hosts` tells how each agent host is set up, which only the command line knows."""
        super().__init__()
        self.hosts = hosts
        self.store = store
        self.desk = Desk(self, store)
        self.keys = KeyQueue(self, super().on_event)
        self.tab_bar = TabBar([pane.LABEL for pane in PANES])
        self.health_bar = HealthBar()
        self.indexing = True
        self._panes: dict[type[Pane], Pane] = {}
        self._deck = Holder(id="deck")
        self._reloading = self._stale = False
        for theme in THEMES.values():
            self.register_theme(theme)
        self.theme = THEMES[store.config.app.theme].name
        # Rows come from the index as it is; the watcher then brings it up to date.
        store.watched = True
        waiting = 0
        with suppress(*FAILURES):  # health says why
            waiting = count_waiting(store.state)[0] or len(count_outside(store.state))
        self.pane = self._pane_for(InboxPane if waiting else MemoriesPane)

    @property
    def idle(self) -> bool:
        """Whether the first scan is over and no work is in hand. For scripts that drive the app."""
        working = self.indexing or self.desk.busy or self.desk.scanning
        return not working and self.pane.seen_from <= time.monotonic()

    def get_theme_variable_defaults(self) -> dict[str, str]:
        return THEMES["dark"].variables

    def compose(self) -> ComposeResult:
        yield self.tab_bar
        with self._deck:
            yield self.pane
        yield KeyBar()
        yield self.health_bar

    def on_mount(self) -> None:
        self.tab_bar.active = self.pane.LABEL
        self.pane.take_focus()
        self.run_worker(self.keys.run(), group="keys")
        self.desk.start(self._begin)
        self.set_interval(_REFRESH_SECONDS, self.on_store_changed)  # ages move, and disks fill

    async def _begin(self) -> None:
        try:
            await self.pane.reload()
        finally:
            self.call_after_refresh(self._follow_store)

    def _follow_store(self) -> None:
        def changed() -> None:
            self.post_message(StoreChanged())

        # What start-up made lives on. Collections that walked it all would stall a keystroke.
        gc.freeze()
        self.store.watch(changed, self.progress_of("indexing"))
        self.on_store_changed()
        self.desk.start(self._greet)

    def progress_of(self, label: str) -> Callable[[int, int], None]:
        """A callback for long work on another thread. It ends that work when the app quits."""

        def report(done: int, total: int) -> None:
            if self.desk.closing:
                raise MemtuiError("memtui is closing.")
            self.post_message(Progress(label, done, total))

        return report

    async def _greet(self) -> None:
        if found := self.store.discovered:
            self.desk.tell(
                f"Found the memories of {some(list(found), 6)}. They are shown in place, "
                "and stay hidden from other agents until you share them in Agents (5)."
            )
        if await self.desk.read(self.store.has_drafts):
            self.desk.tell("An unsaved draft was kept. Press w to pick it up.")

    def on_unmount(self) -> None:
        self.desk.close()

    async def on_event(self, event: events.Event) -> None:
        if isinstance(event, events.Key | events.Paste) and not event.is_forwarded:
            self.clear_notifications()
            self.keys.put(event)
        else:
            await super().on_event(event)

    async def run_action(
        self,
        action: "str | ActionParseResult",
        default_namespace: DOMNode | None = None,
        namespaces: Mapping[str, DOMNode] | None = None,
    ) -> bool:
        if default_namespace is self.pane and self.pane.is_too_early(str(action)):
            self.desk.tell("That changed as you pressed the key, so nothing was done.", "warning")
            return True
        return await super().run_action(action, default_namespace, namespaces)

    def on_progress(self, message: Progress) -> None:
        label = message.label if message.done < message.total else ""
        self.health_bar.show_progress(label, message.done, message.total)
        if label == "indexing" and not self.pane.has_rows:
            self.on_store_changed()

    def on_store_changed(self) -> None:
        self._stale = True
        if not self._reloading:
            self._reloading = True
            self.desk.start(self._catch_up, FOLLOWING)

    async def _catch_up(self) -> None:
        try:
            # The change is often a key's own, and that key's work ends with a reload.
            await self.desk.settled(_KEY_FIRST_SECONDS)
            while self._stale:
                await self.reload()
        finally:
            self._reloading = False

    async def reload(self) -> None:
        watcher, self._stale = self.store.watcher, False
        scanned = bool(watcher and watcher.scanned.is_set())
        settling, self.indexing = self.indexing, not scanned
        with suppress(*FAILURES):  # health says why, without a toast for each attempt
            await self.pane.reload(settling=settling)
        health = self.health_bar.health = await self.desk.read(self.store.health)
        self.tab_bar.counts |= {"Inbox": health.waiting, "Memories": health.memories}
        self.tab_bar.redraw()
        self.health_bar.redraw()
        if scanned and await self.desk.read(lambda: self.store.meaning.on):
            self.desk.start(lambda: keep_up(self.desk), replacing="vectors", background=True)
        # What changed while memtui was closed is known only after the first scan.
        if (
            settling
            and scanned
            and health.waiting
            and not self.keys.any_pressed
            and not isinstance(self.pane, InboxPane)
        ):
            self.action_tab(0)

    def _pane_for(self, kind: type[P]) -> P:
        if kind not in self._panes:
            self._panes[kind] = kind(self.desk)
        return cast("P", self._panes[kind])

    async def open(self, kind: type[P]) -> P:
        pane = self._pane_for(kind)
        if not pane.is_attached:
            await self._deck.mount(pane)
        for other in self._panes.values():
            other.display = other is pane
        self.pane, self.tab_bar.active = pane, pane.LABEL
        self.tab_bar.redraw()
        pane.take_focus()
        return pane

    async def show_memory(self, ref: str) -> None:
        await (await self.open(MemoriesPane)).visit(ref)

    def action_tab(self, number: int) -> None:
        async def switch() -> None:
            await (await self.open(PANES[number])).reload()

        self.desk.start(switch)

    def action_search(self) -> None:
        async def search() -> None:
            elsewhere = not isinstance(self.pane, MemoriesPane)
            pane = await self.open(MemoriesPane)
            pane.box.take_focus()
            if elsewhere:
                await pane.reload()

        self.desk.start(search)

    def action_undo(self) -> None:
        async def undo() -> None:
            outcome = await self.desk.undo()
            if outcome.ref and not outcome.failed:
                self.pane.point_at(outcome.ref)

        self.desk.start(undo)

    def action_drafts(self) -> None:
        from .editing import pick_draft

        self.desk.start(lambda: pick_draft(self.desk))

    def action_sync(self) -> None:
        from .syncing import sync

        self.desk.start(lambda: sync(self.desk))

    def action_health(self) -> None:
        from .screens.pages import PageScreen, health_page

        async def show() -> None:
            health = await self.desk.read(self.store.health)
            await self.desk.ask(PageScreen(health_page(health, self.store.home.root)))

        self.desk.start(show)

    def action_help(self) -> None:
        from .screens.pages import PageScreen, help_page

        page = help_page(self.pane.LABEL, self.pane, self)
        self.desk.start(lambda: self.desk.ask(PageScreen(page)))

    def action_help_quit(self) -> None:
        self.desk.tell("Press q to quit, or ctrl+q from anywhere.")

    def action_theme(self) -> None:
        name = "light" if self.current_theme.dark else "dark"
        self.theme = THEMES[name].name
        self.desk.start(lambda: self.desk.write(lambda: self.store.settings.set("app.theme", name)))

    def action_commands(self) -> None:
        from .palette import run_by_name

        self.desk.start(lambda: run_by_name(self))

    def _fatal_error(self) -> None:
        # Textual's own report prints local variables, and those hold memory text.
        self.panic(Text(visible(traceback.format_exc())))
