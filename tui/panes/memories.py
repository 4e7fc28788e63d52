"""The Memories tab: the browser, and the keys that change what it shows."""

from collections.abc import Awaitable, Callable
from functools import partial

from textual.binding import Binding

from ...store import Refused
from ...store.changes import kinds
from ...store.documents.entries import Entry
from ...store.documents.links import LINK_TYPES
from ...store.links import Link
from ...store.phrases import count, some
from ...store.refs import location_of, stem_of
from ..pages.memory import Opened
from ..widgets.rows import Row
from .browser import Browser
from .pane import SELECTING, SHARED_BINDINGS

_INTO_A_MEMORY = "…"
_FOR_ONE = {"edit", "add", "correct", "rename", "purge", "links", "link_tree", "history", "copy"}
_FOR_ANY = {"link", "forget", "tag", "merge", "carry"}


class MemoriesPane(Browser):
    LABEL = "Memories"
    AT_ONCE = ("forget", "forget_part")
    BINDINGS = [
        Binding(
            "backspace",
            "retrace",
            "back",
            key_display="bksp",
            tooltip="Go back along a link; so does esc",
        ),
        Binding("enter", "open", "open", tooltip="Step through the entries; follow a link"),
        Binding("d", "forget_part", "forget this one"),
        Binding("n", "new", "new", tooltip="Write a new memory"),
        Binding("e", "edit(False)", "edit", tooltip="Edit"),
        Binding("l", "link", "link", tooltip="Link to another memory"),
        Binding(
            "d", "forget", "forget", tooltip="Forget the memory, or the entry or link you are on"
        ),
        Binding("f", "filter", "filter", tooltip="Filter by location, collection, type or tag"),
        *SELECTING,
        Binding("s", "sort", "sort", tooltip="Change the order"),
        Binding("o", "links", "links", tooltip="Follow a link or backlink"),
        Binding(
            "L",
            "link_tree",
            "link tree",
            tooltip="Show the tree of links, corrections and suggestions",
        ),
        Binding("t", "tag", "tag", tooltip="Add or remove tags"),
        Binding("i", "add", "add entry", False, tooltip="Add one entry"),
        Binding("E", "edit(True)", "$EDITOR", False, tooltip="Edit in $EDITOR"),
        Binding("c", "correct", "correct", False, tooltip="Correct: store what is true now"),
        Binding("m", "merge", "merge", False, tooltip="Merge into another memory"),
        Binding(
            "C",
            "carry(False)",
            "copy to",
            False,
            tooltip="Copy it, or the entry, to another location",
        ),
        Binding(
            "M",
            "carry(True)",
            "move to",
            False,
            tooltip="Move it, or the entry, to another location",
        ),
        Binding("N,f2", "rename", "rename", False, tooltip="Rename or move; links follow"),
        Binding("H", "history", "history", False, tooltip="Show this memory's history"),
        Binding("y", "copy", "copy", False, tooltip="Copy the memory, or the entry you are on"),
        Binding("D", "purge", "purge", False, tooltip="Purge: erase with all history"),
        Binding("escape", "back", show=False),
        *SHARED_BINDINGS,
    ]

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        if action == "forget_part":
            return self.reader.stop is not None
        in_sidebar, selected = self.screen.focused is self.facet_rows, bool(self.rows.selected)
        if action in _FOR_ONE | _FOR_ANY:
            return not in_sidebar and (action in _FOR_ANY if selected else self.has_rows)
        if action in ("filter", "sort"):
            return self.has_rows or bool(self.box.value)
        if action in ("open", "select"):
            return in_sidebar or self.has_rows
        return super().check_action(action, parameters)

    def _with_memory(self, job: Callable[[Opened], Awaitable[object]]) -> None:
        if opened := self.opened:
            self.desk.start(lambda: job(opened))

    async def _apply(self, *changes: kinds.Change, then_visit: bool = False) -> None:
        from ..editing import save_past_secrets

        store = self.store
        outcome = await save_past_secrets(
            self.desk, lambda allow: store.write(*changes, allow_secrets=allow)
        )
        self.desk.report(outcome)
        if not outcome.failed:
            self.select(set())
        await self.desk.app.reload()
        if then_visit and not outcome.failed:
            await self.visit(outcome.ref)

    async def _ask(
        self, title: str, detail: str, value: str = "", placeholder: str = ""
    ) -> str | None:
        from ..screens.dialogs import Ask

        return await self.desk.ask(Ask(title, detail, value, placeholder))

    def action_new(self) -> None:
        async def new() -> None:
            from ..editing import edit

            name, detail = "", "Leave it empty to name it after its first words."
            examples = "auth, areas/billing, or LOCATION:auth"
            while (
                name := await self._ask("Name the new memory", detail, name, examples)
            ) is not None:
                try:
                    draft = await self.desk.write(partial(self.store.editing.begin_new, name))
                except Refused as refusal:
                    detail = str(refusal)
                    continue
                if ref := await edit(self.desk, draft):
                    await self.visit(ref)
                return

        self.desk.start(new)

    def action_edit(self, outside: bool) -> None:
        stop = self.reader.stop

        async def edit_memory(opened: Opened) -> None:
            from ..editing import edit

            draft = await self.desk.read(lambda: self.store.editing.begin(opened.memory.ref))
            await edit(
                self.desk,
                draft,
                outside=outside,
                line=stop.first if isinstance(stop, Entry) else None,
            )

        self._with_memory(edit_memory)

    def action_correct(self) -> None:
        async def correct(opened: Opened) -> None:
            from ..editing import edit

            draft = await self.desk.read(lambda: self.store.editing.begin_correction(opened.memory))
            if ref := await edit(self.desk, draft):
                await self.visit(ref)

        self._with_memory(correct)

    def action_add(self) -> None:
        async def add(opened: Opened) -> None:
            ref = opened.memory.ref
            if text := await self._ask(f"Add to {ref}", "One fact, as a new entry.", "- "):
                await self._apply(kinds.Append(ref, text))

        self._with_memory(add)

    def action_forget(self) -> None:
        refs = self.rows.chosen

        async def forget_selected() -> None:
            detail = f"{some(refs)}. One undo brings them back."
            if await self.confirm(f"Forget {count(len(refs), 'memory')}?", detail, "forget"):
                await self._apply(*map(kinds.Forget, refs))

        if self.reader.stop is not None:
            self.action_forget_part()
        elif self.rows.selected:
            self.desk.start(forget_selected)
        else:
            self._with_memory(
                lambda it: self._apply(kinds.Forget(it.memory.ref, None, it.memory.version))
            )

    def action_forget_part(self) -> None:
        stop = self.reader.stop

        async def forget(opened: Opened) -> None:
            memory = opened.memory
            if isinstance(stop, Entry):
                await self._apply(
                    kinds.Forget(memory.ref, memory.entries.index(stop) + 1, memory.version)
                )
            elif isinstance(stop, Link) and stop.written.kind == "typed":
                await self._apply(
                    kinds.Unlink(stop.source, stop.written.type, stop.to or stop.written.target)
                )
            elif isinstance(stop, Link):
                raise Refused(f"This link is part of the text of {stop.source}. Edit it there.")

        self._with_memory(forget)

    def action_purge(self) -> None:
        self._with_memory(lambda opened: self.purge(opened.memory.ref))

    def action_link(self) -> None:
        refs = self.rows.chosen

        async def link() -> None:
            from ..screens.picker import pick, pick_memory

            what = stem_of(refs[0]) if len(refs) == 1 else count(len(refs), "memory")
            if not (to := await pick_memory(self.desk, f"Link {what} to", refs, like=refs[0])):
                return
            types = {
                name: Row([(f"{name:<16}", "accent"), (says, "muted")])
                for name, says in LINK_TYPES.items()
            }
            if kind := await pick(self.desk, f"How does it relate to {to}?", types):
                await self._apply(*(kinds.Link(ref, kind, to) for ref in refs))

        self.desk.start(link)

    def action_link_tree(self) -> None:
        async def show(opened: Opened) -> None:
            from ..screens.links import LinksScreen

            if ref := await self.desk.ask(LinksScreen(self.desk, opened.memory.ref)):
                await self.visit(ref)

        self._with_memory(show)

    def action_tag(self) -> None:
        refs = self.rows.chosen

        async def tag() -> None:
            what = refs[0] if len(refs) == 1 else count(len(refs), "memory")
            detail = "Separate tags with spaces. A minus removes one."
            if words := (
                await self._ask(f"Tag {what}", detail, placeholder="auth project:shop -old") or ""
            ).split():
                add = [word.lstrip("+") for word in words if not word.startswith("-")]
                remove = [word[1:] for word in words if word.startswith("-")]
                await self._apply(*(kinds.Tag(ref, add, remove) for ref in refs))

        self.desk.start(tag)

    def action_merge(self) -> None:
        refs = self.rows.chosen

        async def merge() -> None:
            from ..screens.picker import pick, pick_memory

            if len(refs) > 1:
                into = await pick(
                    self.desk, "Merge these. Which one stays?", {it: Row([(it, "")]) for it in refs}
                )
            else:
                into = await pick_memory(self.desk, f"Merge {refs[0]} into", refs, like=refs[0])
            if into:
                await self._apply(kinds.Merge(into, refs), then_visit=True)

        self.desk.start(merge)

    def action_carry(self, move: bool) -> None:
        refs, stop, opened = self.rows.chosen, self.reader.stop, self.opened

        async def carry() -> None:
            from ..screens.picker import pick, pick_memory

            verb, entry, version, sources = "Move" if move else "Copy", None, None, refs
            if opened and isinstance(stop, Entry):
                memory = opened.memory
                entry, version, sources = (
                    memory.entries.index(stop) + 1,
                    memory.version,
                    [memory.ref],
                )
            what = (
                "this entry" if entry else refs[0] if len(refs) == 1 else count(len(refs), "memory")
            )
            places = {
                name: Row([(name, "bold")], detail=[(location.layout.name, "muted")])
                for name, location in self.store.locations.items()
                if entry or name != location_of(sources[0])
            }
            places[_INTO_A_MEMORY] = Row([("into a memory…", "primary")])
            to = await pick(self.desk, f"{verb} {what} to", places)
            if to == _INTO_A_MEMORY:
                to = await pick_memory(self.desk, f"{verb} {what} into", excluding=set(sources))
            if to:
                await self._apply(*(kinds.Copy(ref, to, entry, move, version) for ref in sources))

        self.desk.start(carry)

    def action_rename(self) -> None:
        async def rename(opened: Opened) -> None:
            ref = opened.memory.ref
            if name := await self._ask(
                f"Rename {ref}", "Links to it follow. folder/name moves it.", stem_of(ref)
            ):
                await self._apply(kinds.Rename(ref, name), then_visit=True)

        self._with_memory(rename)

    def action_history(self) -> None:
        async def show(opened: Opened) -> None:
            from .history import HistoryPane

            await (await self.desk.app.open(HistoryPane)).narrow(opened.memory.ref)

        self._with_memory(show)

    def action_copy(self) -> None:
        if isinstance(stop := self.reader.stop, Entry):
            self.copy(stop.text, "the entry")
        elif self.opened:
            self.copy(self.opened.memory.text, self.opened.memory.ref)
