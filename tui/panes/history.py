"""The History tab: who changed what, and the trash."""

import time
from collections.abc import Awaitable, Callable
from typing import TYPE_CHECKING

from textual.binding import Binding

from ...store import Refused
from ...store.state import SET_ASIDE
from ..desk import Desk
from ..ink import joined
from ..markdown import heading, text_lines
from ..pages.memory import age_run, ref_runs
from ..pages.notice import notice
from ..pages.review import step_lines
from ..widgets.reader import Line, Page, page_of
from ..widgets.rows import Row
from .pane import SHARED_BINDINGS, Pane

if TYPE_CHECKING:
    from ...store.history import Record

_MOST_RECORDS = 5000
_VERB_INKS = {
    "create": "success",
    "append": "success",
    "restore": "success",
    "forget": "error",
    "reject": "error",
    "undo": "warning",
    "revert": "warning",
    SET_ASIDE: "warning",
}


def _approval(record: "Record") -> str:
    verb = "kept" if record.author == "outside" else "run" if record.kind == "sync" else "approved"
    return f"{verb} by you" * (record.author != record.actor and record.kind != SET_ASIDE)


class HistoryPane(Pane):
    LABEL = "History"
    ROOMY = False
    AT_ONCE = ("restore(False)", "restore(True)", "undo_this")
    BINDINGS = [
        Binding(
            "b", "restore(False)", "bring back", tooltip="Bring back this version, or this memory"
        ),
        Binding("u", "undo_this", "undo this", tooltip="Undo the change you are on"),
        Binding("D", "purge_trashed", "purge"),
        Binding("T", "changes", "all changes"),
        Binding("T", "trash", "trash", tooltip="Switch between the changes and the trash"),
        Binding("o", "open", "open", tooltip="Open the memory"),
        Binding(
            "B", "restore(True)", "before", False, tooltip="Bring back the version before this"
        ),
        Binding("D", "purge", "purge", False, tooltip="Purge: erase the memory with all history"),
        Binding("enter", "read", show=False),
        Binding("escape", "back", show=False),
        *SHARED_BINDINGS,
    ]

    def __init__(self, desk: Desk) -> None:
        super().__init__(desk)
        self._records: dict[str, Record] = {}
        self._ref: str | None = None
        self._in_trash = False

    def _caption(self) -> str:
        if self._in_trash:
            return "Trash"
        return f"Changes to {self._ref} · esc for all" if self._ref else "Changes"

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        if action in ("undo_this", "open") and self._in_trash:
            return False
        if action in ("changes", "purge_trashed"):
            return self._in_trash and (action == "changes" or bool(self._records))
        return action not in ("restore", "undo_this", "open", "purge") or bool(self._records)

    def row(self, key: str) -> Row:
        record = self._records[key]
        ink = "muted" if record.undone else _VERB_INKS.get(record.kind, "primary")
        struck = " muted strike" * record.undone
        name = [(text, style + struck) for text, style in ref_runs(record.ref)]
        return Row(
            [(f"{record.verb:<10}", ink), *name],
            [(record.author, "accent"), age_run(self.store.clock() - record.time)],
            [("undone", "warning") if record.undone else (record.detail, "muted")],
        )

    async def narrow(self, ref: str | None, *, trash: bool = False) -> None:
        self._ref, self._in_trash = ref, trash
        self.rows.show([])
        await self.reload()

    async def reload(self, *, settling: bool = False) -> None:
        ref, in_trash, store = self._ref, self._in_trash, self.store

        def read() -> "list[Record]":
            return store.history.trash() if in_trash else store.history.records(ref, _MOST_RECORDS)

        records = await self.desk.read(read)
        if (ref, in_trash) == (self._ref, self._in_trash):
            self._records = {f"{record.id} {record.ref}": record for record in records}
            self.show_rows(self._caption(), list(self._records))
            self.refresh_bindings()
            await self.show_page()

    def take_focus(self) -> None:
        if not self.has_focus_within:
            self.rows.show([])  # on arriving, the latest change is the one to see
        super().take_focus()

    async def page(self) -> Page:
        key = self.rows.key
        if key:
            record = self._records[key]
            return await self.desk.read(lambda: self._record_page(key, record))
        if self._in_trash:
            return notice(
                "no trash",
                "The trash is empty",
                "Forgotten memories wait here.",
                ("T", "back to the changes"),
            )
        return notice(
            "no history",
            "No changes yet",
            "Every change made through memtui is listed here, with its diff.",
        )

    def _record_page(self, key: str, record: "Record") -> Page:
        history = self.store.history
        steps = [
            it for it in history.steps(record.id) if not self._in_trash or it.ref == record.ref
        ]
        facts = [
            (time.strftime("%Y-%m-%d %H:%M", time.localtime(record.time)), "muted"),
            (f"by {record.author}", "accent"),
            (_approval(record), "success"),
            ("undone" * record.undone, "warning"),
        ]
        lines = [Line(joined(facts))]
        if record.kind == SET_ASIDE:
            lost = "This text lost a conflict and was not written. b brings it back."
            lines.append(Line([(lost, "warning")]))
        lines += step_lines(steps, record.ref)
        for text in [] if steps else history.decided_texts(record.id)[:50]:
            lines += [*heading("Proposed"), *text_lines(text, ("│ ", "faint"))]
        return page_of(
            key,
            f"{record.actor if record.kind == 'keep' else record.author} {record.summary}",
            lines,
            f"change {record.id}",
        )

    def _with_record(self, job: "Callable[[Record], Awaitable[object]]") -> None:
        if key := self.rows.key:
            record = self._records[key]
            self.desk.start(lambda: job(record))

    def action_undo_this(self) -> None:
        self._with_record(lambda record: self.desk.change(lambda: self.store.undo(record.id)))

    def action_restore(self, before: bool) -> None:
        async def restore(record: "Record") -> None:
            store, ref = self.store, self._ref or record.ref
            old, new = await self.desk.read(lambda: store.history.versions_in(record, self._ref))
            if not (version := old if before else new or old):
                raise Refused("There is no such version: the memory did not exist then.")
            await self.desk.change(
                lambda: store.restore(store.history.fate(ref, record.time) or ref, version)
            )

        self._with_record(restore)

    def action_open(self) -> None:
        async def open_memory(record: "Record") -> None:
            ref = await self.desk.read(lambda: self.store.history.fate(record.ref, record.time))
            if not ref or not await self.desk.read(lambda: self.store.exists(ref)):
                raise Refused(f"{record.ref} is not among the memories now.")
            await self.desk.app.show_memory(ref)

        self._with_record(open_memory)

    def action_purge(self) -> None:
        self._with_record(lambda record: self.purge(record.ref))

    def action_purge_trashed(self) -> None:
        self.action_purge()

    def action_changes(self) -> None:
        self.action_trash()

    def action_trash(self) -> None:
        self.desk.start(lambda: self.narrow(None, trash=not self._in_trash))

    def action_back(self) -> None:
        if not self.step_back() and (self._ref or self._in_trash):
            self.desk.start(lambda: self.narrow(None))
