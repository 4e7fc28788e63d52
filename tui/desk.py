"""Call the store off the interface's thread, and report what came of it."""

import asyncio
import time
from collections.abc import Awaitable, Callable
from concurrent.futures import ThreadPoolExecutor
from typing import TYPE_CHECKING, Any, TypeVar

from textual.dom import NoScreen
from textual.notifications import SeverityLevel
from textual.screen import Screen
from textual.worker import Worker, active_worker, get_current_worker  # pyright: ignore[reportUnknownVariableType]

from ..store import Refused, Store
from ..store.errors import FAILURES, explain
from ..store.visible import visible
from .ink import key_hint

if TYPE_CHECKING:
    from ..store.outcome import Outcome
    from .app import MemtuiApp

T = TypeVar("T")

_SLOW_SECONDS = 0.3
# The name of the job that follows what other programs change.
FOLLOWING = "following"


def _running_job() -> Worker[Any] | None:
    return active_worker.get(None)  # pyright: ignore


class Desk:
    def __init__(self, app: "MemtuiApp", store: Store) -> None:
        self.app = app
        self.store = store
        self._reader = ThreadPoolExecutor(1, "memtui-read")
        # One thread, so that writes land in the order of the keys that asked for them.
        self._writer = ThreadPoolExecutor(1, "memtui-write")
        self._scanner = ThreadPoolExecutor(1, "memtui-scan")
        self._model = ThreadPoolExecutor(1, "memtui-meaning")
        self._background: set[Worker[None]] = set()
        self.closing = False
        self._just_purged = False
        self.syncing = False
        self._working: set[Worker[None]] = set()
        self._writing: set[Worker[Any] | None] = set()

    def close(self) -> None:
        self.closing = True
        self._scanner.shutdown(cancel_futures=True)
        self._model.shutdown(cancel_futures=True)
        self._reader.shutdown(cancel_futures=True)
        self._writer.shutdown()

    def start(
        self, job: Callable[[], Awaitable[object]], replacing: str = "", *, background: bool = False
    ) -> None:
        """Run a job. A newer job with the same `replacing` name cancels it.

        Keys do not wait for one in the `background`.
        """

        async def guarded() -> None:
            try:
                await job()
            except FAILURES as error:
                self.complain(explain(error))
            except NoScreen:
                pass  # the screen that would show it was closed meanwhile

        self._forget_ended()
        (self._background if background else self._working).add(
            self.app.run_worker(guarded, group=replacing or "jobs", exclusive=bool(replacing))  # pyright: ignore
        )

    def _forget_ended(self) -> None:
        for jobs in (self._working, self._background):
            jobs -= {it for it in jobs if it.is_finished or it.is_cancelled}
        self._writing &= self._working

    @property
    def unprompted(self) -> bool:
        """Whether the running job shows something that no key of the person's has caused."""
        self._forget_ended()
        job = _running_job()
        behind = job in self._background or (job is not None and job.group == FOLLOWING)
        return behind and not self._writing

    @property
    def scanning(self) -> bool:
        self._forget_ended()
        return bool(self._background)

    @property
    def busy(self) -> bool:
        """Whether any job is running, other than those that wait for the person."""
        self._forget_ended()
        return bool(self._working)

    async def settled(self, seconds: float) -> None:
        """Wait, for at most so long, until no job but the caller's is running."""
        deadline = time.monotonic() + seconds
        own: set[Worker[Any]] = {get_current_worker()}
        while self.busy and self._working != own and time.monotonic() < deadline:
            await asyncio.sleep(0.002)

    async def read(self, work: Callable[[], T]) -> T:
        return await self._on(self._reader, work)

    async def at_length(self, work: Callable[[], T]) -> T:
        """A read that takes seconds, and so must not hold up the others."""
        return await self._on(self._scanner, work)

    async def with_model(self, work: Callable[[], T]) -> T:
        """Work for search by meaning, which typing must never wait for."""
        return await self._on(self._model, work)

    async def _on(self, thread: ThreadPoolExecutor, work: Callable[[], T]) -> T:
        # Shielded, so that a write which was asked for lands even if the person quits at once.
        pending = asyncio.get_running_loop().run_in_executor(thread, work)
        result = await (asyncio.shield(pending) if thread is self._writer else pending)
        if not self.app.is_running:
            raise asyncio.CancelledError  # the widgets that would show it are gone
        return result

    async def write(self, work: Callable[[], T], label: str = "saving") -> T:
        bar = self.app.health_bar
        self._writing.add(_running_job())
        slow = self.app.set_timer(_SLOW_SECONDS, lambda: bar.show_progress(f"{label}…"))
        try:
            return await self._on(self._writer, work)
        finally:
            slow.stop()
            bar.show_progress("")

    async def change(self, work: "Callable[[], Outcome]", label: str = "saving") -> "Outcome":
        """Write, say what happened, and show the result."""
        try:
            outcome = await self.write(work, label)
            self.report(outcome)
            return outcome
        finally:
            await self.app.reload()

    async def undo(self) -> "Outcome":
        if self._just_purged:
            self._just_purged = False
            raise Refused("A purge cannot be undone. Press u again to undo the change before it.")
        return await self.change(lambda: self.store.undo(mine=True))

    async def ask(self, screen: Screen[T]) -> T | None:
        """Show a screen and wait for its answer."""
        answer: asyncio.Future[T | None] = asyncio.get_running_loop().create_future()
        worker: Worker[Any] = get_current_worker()  # pyright: ignore[reportUnknownVariableType]

        def answered(value: T | None) -> None:
            self._working.add(worker)
            if not answer.done():
                answer.set_result(value)

        await self.app.push_screen(screen, answered)
        if not answer.done():
            self._working.discard(worker)
        return await answer

    def report(self, outcome: "Outcome", summary: str = "") -> None:
        if outcome.failed:
            self.complain("\n".join(outcome.reasons))
            return
        self._just_purged = outcome.status == "purged"
        said = summary or outcome.summary
        if said:
            undoable = outcome.change and not said.startswith("undid")
            hint = key_hint("u", "undo") if undoable else []
            self.app.health_bar.flash([(said[0].upper() + said[1:], ""), *hint])
        if outcome.reasons:
            self.tell("\n".join(outcome.reasons))

    def tell(self, text: str, severity: SeverityLevel = "information") -> None:
        """One message at a time. The next key clears it."""
        self.app.clear_notifications()
        self.app.notify(visible(text), markup=False, severity=severity, timeout=10)

    def complain(self, text: str) -> None:
        self.tell(text, "error")
