"""Finding and reading memories: search, filters, sorting, and following links."""

import asyncio
from collections.abc import Sequence
from functools import partial
from typing import NamedTuple

from textual.app import ComposeResult
from textual.widgets import Input

from ...store.documents.entries import Entry
from ...store.links import Link
from ...store.search.find import SORTS, Found
from ...store.search.hits import Hit
from ...store.search.query import parse_query, toggled
from ..desk import Desk
from ..pages.memory import Opened, link_runs, memory_page, memory_row, open_memory, ref_runs
from ..pages.notice import notice
from ..widgets.canvas import Holder
from ..widgets.field import ListBox
from ..widgets.reader import Page, Reader
from ..widgets.rows import Row, Rows
from .facets import FacetList
from .pane import Pane

_MOST_MATCHES = 200
_FIRST_ROWS = 60
_PAUSE_SECONDS = 0.12
_MOST_KEPT_ROWS = 5000
_FACETS_IN_A_GROUP = 8


class Place(NamedTuple):
    """Where a link was followed from."""

    query: str
    ref: str | None


class Browser(Pane):
    def __init__(self, desk: Desk) -> None:
        super().__init__(desk)
        self.box = ListBox(self.rows, "/ to search")
        self.facet_rows = Rows(self._facet_row, id="facets")
        self._facets = FacetList()
        self._found = Found([])
        # The latest query that the model has answered, and its answer.
        self._blended = ("", Found([]))
        self._hits: dict[str, Hit] = {}
        self._query: str | None = None
        self._sort: str | None = None
        self._trail: list[Place] = []
        self._listing = asyncio.Lock()
        self._drawn: dict[tuple[str, int], Row] = {}

    def compose(self) -> ComposeResult:
        self.facet_rows.title = "Filter"
        yield self.facet_rows
        with Holder(id="list"):
            yield self.box
            yield self.rows
        yield self.reader

    def _caption(self) -> str:
        found = self._found
        searched = bool(found.stems)
        order = self._sort or ("best match" if searched else "recent")
        partly = " · no memory has every word" * bool(
            searched and found.refs and not found.complete
        )
        if found.passages and len(found.refs) > found.complete:
            order, partly = (
                f"{found.complete:,} by words, then " * bool(found.complete),
                "by meaning",
            )
        return f"Memories · {order}{partly}" + f" · top {_MOST_MATCHES}" * (
            searched and len(found.refs) == _MOST_MATCHES
        )

    def row(self, key: str) -> Row:
        room = self.rows.size.width - 13 if self.rows.size.width < 76 else 44
        if key not in self._hits:
            return Row(ref_runs(key, room=room), glyph=("  ", ""))
        if (key, room) not in self._drawn:
            self._drawn[key, room] = memory_row(
                self._hits[key], self._found, self.store.clock(), room
            )
        return self._drawn[key, room]

    def _facet_row(self, key: str) -> Row:
        return self._facets.row(key, parse_query(self.box.value).filters)

    async def reload(self, *, settling: bool = False) -> None:
        if self._query is None:
            # A screenful first, so that the first paint never waits for a long list.
            await self._list(limit=_FIRST_ROWS)
            self.call_after_refresh(self.desk.app.on_store_changed)
            return
        await self._list(to_top=settling and not self.rows.cursor)
        # A selection outlasts a search, but not its memories.
        if unlisted := list(self.rows.selected.difference(self.rows.keys)):
            alive = {hit.ref for hit in await self.desk.read(lambda: self.store.hits(unlisted))}
            self.deselect(set(unlisted) - alive)
        if self.facet_rows.display:
            self._facets = FacetList(await self.desk.read(self.store.facets), _FACETS_IN_A_GROUP)
            self.facet_rows.show(self._facets.keys)

    async def _list(
        self,
        cursor_on: str | None = None,
        *,
        to_top: bool = False,
        limit: int | None = None,
        blend: bool = True,
    ) -> None:
        # One at a time, so that a reload never undoes the move of a cursor.
        async with self._listing:
            query, sort, store = self.box.value, self._sort, self.store
            to_top = to_top or query != self._query
            in_view = [] if to_top else list(self.rows.nearby())
            wanted, first = cursor_on or (None if to_top else self.rows.key), self.rows.capacity

            ranked = bool(parse_query(query).terms) and not sort
            # Until the model answers again, the rows that it brought stay where they are.
            earlier = self._blended[1] if ranked and self._blended[0] == query else Found([])

            def read() -> tuple[Found, list[Hit], str | None, Page]:
                most = _MOST_MATCHES if ranked else None
                found = store.find(query, limit or most, sort, narrow=True)
                if earlier.passages:
                    found = found.joined(
                        [it.ref for it in store.hits(earlier.refs)], earlier.passages
                    )
                ref = wanted if wanted in found.refs else next(iter(found.refs), None)
                hits = store.hits([*found.refs[:first], *in_view], found)
                return found, hits, ref, self._page_for(ref, found, query)

            found, hits, ref, page = await self.desk.read(read)
            self._query, self._found, self._hits = query, found, {hit.ref: hit for hit in hits}
            self._drawn.clear()
            self.rows.when_empty = "No match." if query.strip() else ""
            self.show_rows(self._caption(), found.refs, cursor_on, to_top=to_top)
            if ranked and blend:
                self.desk.start(lambda: self._blend(query, found), "meaning", background=True)
        # The page was read along with the rows, so that both usually arrive in one frame.
        await self.show_page(page if ref == self.rows.key else None)
        await self._fill_rows(self.rows.in_view())

    async def _blend(self, query: str, found: Found) -> None:
        """Add what the model finds, once typing pauses."""
        await asyncio.sleep(_PAUSE_SECONDS)
        if query != self.box.value:
            return
        words = found._replace(refs=found.refs[: found.complete], passages={})
        blended = await self.desk.with_model(
            lambda: self.store.meaning.blend(query, words, _MOST_MATCHES)
        )
        if blended is not words and query == self.box.value:
            first, self._blended = self._blended[0] != query, (query, blended)
            # Outside the box, the next key may act on the row under the cursor.
            to_top = first and self.box.has_focus and not self.rows.cursor
            await self._list(to_top=to_top, blend=False)

    async def _fill_rows(self, refs: Sequence[str]) -> None:
        if len(self._hits) > _MOST_KEPT_ROWS:
            self._hits, self._drawn = {}, {}
        found, known = self._found, self._hits
        if missing := [ref for ref in refs if ref not in known]:
            hits = await self.desk.read(lambda: self.store.hits(missing, found))
            known.update((hit.ref, hit) for hit in hits)
            self.rows.redraw()

    def on_rows_scrolled(self, message: Rows.Scrolled) -> None:
        if message.rows is self.rows:
            self.desk.start(lambda: self._fill_rows(self.rows.nearby()), replacing="rows")
        elif not self._facets.keys and not self.desk.app.indexing:
            self.desk.start(self.reload)  # the window has just become wide enough for them

    async def page(self) -> Page:
        return await self.desk.read(
            partial(self._page_for, self.rows.key, self._found, self._query)
        )

    @property
    def opened(self) -> Opened | None:
        """The memory on the screen, provided that the cursor is still on it."""
        shown = self.reader.page.subject
        return shown if isinstance(shown, Opened) and shown.memory.ref == self.rows.key else None

    def _page_for(self, ref: str | None, found: Found, query: str | None) -> Page:
        if ref and (opened := open_memory(self.store, ref)):
            return memory_page(opened, found, self.store.clock())
        if ref:
            return notice("gone", f"{ref} is gone")
        if self.desk.app.indexing:
            return notice("indexing", "Reading your memories…")
        if query:
            filters = "Filters: type: tag: project: in: by: before: after: is:"
            return notice("no match", "No memory matches", filters, ("esc", "clear the search"))
        return notice(
            "empty",
            "No memories yet",
            "A memory is a Markdown file that your agents can recall.",
            ("n", "write the first one"),
            ("5", "connect an agent, or attach notes that you already have"),
            ("memtui demo", "look around a sample home"),
        )

    def point_at(self, ref: str) -> None:
        if ref in self.rows.keys:
            self.rows.show(self.rows.keys, ref)
            self.follow_cursor()

    async def visit(self, ref: str | None, query: str | None = None) -> None:
        """Put the cursor on a memory, dropping the search if that hides it."""
        for attempt in dict.fromkeys([self.box.value if query is None else query, ""]):
            with self.box.prevent(Input.Changed):
                self.box.value = attempt
            await self._list(ref)
            if ref in (None, self.rows.key):
                break
        self.facet_rows.redraw()
        self.refresh_bindings()

    def on_input_changed(self) -> None:
        if parse_query(self.box.value).filters != parse_query(self._query or "").filters:
            self.facet_rows.redraw()
        if self._query is not None or self.box.value:
            self.desk.start(self._list, replacing="search")

    def on_rows_clicked(self, message: Rows.Clicked) -> None:
        if message.rows is self.facet_rows:
            self._toggle_facet()
        elif message.twice:
            self.action_read()

    def on_reader_opened(self, _: Reader.Opened) -> None:
        self.action_open()

    def _toggle_facet(self) -> None:
        if key := self.facet_rows.key:
            self.box.value = toggled(self.box.value, self._facets.filters[key][0])

    def action_select(self) -> None:
        if self.facet_rows.has_focus:
            self._toggle_facet()
        elif self.rows.has_focus:
            super().action_select()

    def action_open(self) -> None:
        stop, opened = self.reader.stop, self.opened
        if self.facet_rows.has_focus:
            self._toggle_facet()
        elif opened and isinstance(stop, Entry | Link):
            self._follow(
                opened, opened.links_in(stop) if isinstance(stop, Entry) else [stop], ask=False
            )
        elif opened:
            self.action_read()

    def action_links(self) -> None:
        if opened := self.opened:
            links = [*opened.links, *opened.backlinks]
            if not links:
                self.desk.tell("Nothing links to or from this memory. Press l to add a link.")
            self._follow(opened, links, ask=True)

    def _follow(self, opened: Opened, links: list[Link], *, ask: bool) -> None:
        async def follow() -> None:
            from ..screens.picker import pick

            link = links[0]
            if ask or len(links) > 1:
                choices = {str(n): Row(link_runs(opened, it)) for n, it in enumerate(links)}
                if (picked := await pick(self.desk, "Follow a link", choices)) is None:
                    return
                link = links[int(picked)]
            if ref := opened.far_end(link):
                self._trail.append(Place(self.box.value, opened.memory.ref))
                await self.visit(ref)
            else:
                self.desk.tell(f"No memory is called {link.written.target}.")

        if links:
            self.desk.start(follow)

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        return action != "retrace" or bool(self._trail)

    def action_retrace(self) -> None:
        place = self._trail.pop()
        self.desk.start(lambda: self.visit(place.ref, place.query))

    def action_back(self) -> None:
        if self._trail and not self.rows.selected and not self.facet_rows.has_focus:
            self.action_retrace()
        elif not self.step_back():
            ref = self.rows.key
            self.desk.start(lambda: self.visit(ref, ""))

    def action_sort(self) -> None:
        orders = [None, *(it for it in SORTS if it != "recent" or self._found.stems)]
        self._sort = (
            orders[(orders.index(self._sort) + 1) % len(orders)] if self._sort in orders else None
        )
        self.desk.start(lambda: self._list(to_top=True))

    def action_filter(self) -> None:
        async def choose() -> None:
            from ..screens.picker import pick

            facets = FacetList(await self.desk.read(self.store.facets))
            choices = {
                key: Row([(key, "")], [(f"{n:,}", "muted")])
                for key, (_, n) in facets.filters.items()
            }
            if key := await pick(self.desk, "Filter by", choices):
                await self.visit(None, toggled(self.box.value, facets.filters[key][0]))

        self.desk.start(choose)
