"""A scrolling page of text, wrapped only around what has been read."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from textual import events
from textual.binding import Binding
from textual.message import Message

from ...store.documents.entries import Entry
from ..ink import Run, fitted, width_of, wrapped
from .canvas import Painted, Panel, filled

# How many lines are wrapped to reach a place. Those above a place further off are passed over.
_NEAR = 60


class Line(NamedTuple):
    """`stop` is the place in `Page.stops` of what this line belongs to."""

    runs: list[Run]
    gutter: Run = ("", "")
    fill: str = ""
    stop: int | None = None
    hang: int = 0
    # Cut short: to one row on a narrow screen, and to a few on any other.
    brief: bool = False


@dataclass(frozen=True)
class Page:
    """`stops` are what the cursor visits. A page that keeps its `key` keeps its place."""

    key: str
    title: str
    # The lines from a given one on.
    lines: Callable[[int], Iterable[Line]]
    subtitle: str = ""
    stops: Sequence[object] = ()
    # How many lines it has at least.
    length: int = 0
    # The page opens scrolled to this line.
    anchor: int = 0
    # What is shown. Actions take it from here, so they act on what the person sees.
    subject: object = None
    # Differs whenever an action on the subject would do something else.
    version: object = None


def page_of(
    key: str, title: str, lines: Sequence[Line], subtitle: str = "", subject: object = None
) -> Page:
    return Page(
        key, title, lambda first: lines[first:], subtitle, length=len(lines), subject=subject
    )


def essence(stop: object) -> object:
    """What makes it the same stop when lines come or go above it."""
    return stop.text if isinstance(stop, Entry) else stop


class Reader(Panel, can_focus=True):
    BINDINGS = [
        Binding("down,j", "step(1)", show=False),
        Binding("up,k", "step(-1)", show=False),
        Binding("pagedown,ctrl+d", "turn(1)", show=False),
        Binding("pageup,ctrl+u", "turn(-1)", show=False),
        Binding("home,g", "jump(False)", show=False),
        Binding("end,G", "jump(True)", show=False),
    ]

    class Opened(Message):
        """A stop was double-clicked."""

    def __init__(self, page: Page | None = None, id: str | None = None) -> None:
        super().__init__(id)
        self.page = page or page_of("", "", [])
        self._cursor: int = 0
        self._width = 0
        self._restart()

    @property
    def stop(self) -> object | None:
        """What the cursor is on. There is a cursor only while the reader has the focus."""
        focused = self.screen.focused is self  # also while the palette lies over the screen
        return self.page.stops[self._cursor] if focused and self.page.stops else None

    def on_mount(self) -> None:
        self.show(self.page)

    def show(self, page: Page) -> None:
        same, old = page.key == self.page.key, self.page.stops[self._cursor : self._cursor + 1]
        self.page = page
        self.title, self.subtitle = page.title, page.subtitle
        wanted = [*map(essence, old)] if same else []
        alike = [n for n, it in enumerate(page.stops if wanted else ()) if essence(it) in wanted]
        if alike:
            self._cursor = min(alike, key=lambda it: abs(it - self._cursor))
        else:
            self._cursor = max(0, min(self._cursor, len(page.stops) - 1)) if same else 0
        self.go(self._same_place() if same else self._anchor_row())

    def _restart(self, skipped: int = 0) -> None:
        """Each skipped line stands as one blank row, until it is scrolled to."""
        self._rows: list[tuple[list[Run], Line]] = [([], Line([]))] * skipped
        self._extents: dict[int, tuple[int, int]] = {}
        self._skipped = skipped
        self._first_rows: dict[int, int] = {}
        self._source: Iterator[tuple[list[Run], Line]] | None = self._wrap_all()

    def _wrap_all(self) -> Iterator[tuple[list[Run], Line]]:
        for number, line in enumerate(self.page.lines(self._skipped), self._skipped):
            self._first_rows[number] = len(self._rows)
            room = max(self._width - 2 - width_of([line.gutter]), 8)
            most = room if self.screen.has_class("-narrow") else 3 * room
            shown = fitted(line.runs, most) if line.brief else line.runs
            for runs in wrapped(shown, room, line.hang):
                yield runs, line

    def _read_until(self, enough: Callable[[], bool]) -> None:
        while self._source and self._width and not enough():
            if row := next(self._source, None):
                if (stop := row[1].stop) is not None:
                    first = self._extents.get(stop, (len(self._rows), 0))[0]
                    self._extents[stop] = (first, len(self._rows) + 1)
                self._rows.append(row)
            else:
                self._source = None

    @property
    def length(self) -> int:
        unread = max(self.page.length - self._skipped - len(self._first_rows), 1)
        return len(self._rows) + unread * bool(self._source)

    def _row_of(self, number: int) -> int:
        """Wrap the page afresh from a little above a line, and give that line's first row."""
        self._restart(max(0, min(number, self.page.length - self.room.height) - _NEAR))
        self._read_until(lambda: number in self._first_rows)
        return self._first_rows.get(number, len(self._rows))

    def _same_place(self) -> int:
        """The row that shows what the top one did, now that the page or its width has changed."""
        above = (it for it in self._first_rows.items() if it[1] <= self.top)
        number, row = max(above, default=(0, 0))
        return self._row_of(number) + self.top - row

    def _anchor_row(self) -> int:
        found = self._row_of(self.page.anchor)
        return found - 2 if found >= self.room.height - 2 else 0

    def go(self, top: int) -> None:
        top = max(top, 0)
        above = self._skipped - top
        if 0 < above <= _NEAR:
            top = max(self._row_of(self._skipped) - above, self._skipped)
        elif above > 0 or len(self._rows) + 4 * _NEAR < min(top, self.length):
            top = self._row_of(top)
        enough = top + self.room.height + 1
        self._read_until(lambda: len(self._rows) > enough)
        super().go(top)

    def paint(self, width: int, height: int) -> list[Painted]:
        if self.room.width != self._width:
            first_layout, self._width = not self._width, self.room.width
            self.top = self._anchor_row() if first_layout else self._same_place()
        enough = self.top + self.room.height
        self._read_until(lambda: len(self._rows) > enough)
        self.top = max(0, min(self.top, self.length - self.room.height))
        return super().paint(width, height)

    def line(self, number: int, width: int) -> Painted:
        if number >= len(self._rows):
            return filled([], width)
        runs, line = self._rows[number]
        if self.has_focus and line.stop == self._cursor:
            return filled([("▌", "primary"), line.gutter, *runs], width, "on-cursor")
        return filled([(" ", ""), line.gutter, *runs], width, line.fill)

    def on_focus(self) -> None:
        self._cursor_into_view()

    def reveal_stop(self) -> None:
        """Scroll to what the cursor is on, so that nothing is done to it unseen."""
        self._read_until(lambda: not self.page.stops or self._cursor in self._extents)
        first, _ = self._extents.get(self._cursor, (self.top, 0))
        if not self.top <= first < self.top + self.room.height:
            self.go(first - 2)

    def _cursor_into_view(self) -> None:
        top, height = self.top, self.room.height
        seen = [
            stop
            for stop, (first, end) in self._extents.items()
            if end > top and first < top + height
        ]
        if seen and self._cursor not in seen:
            self._cursor = seen[0] if self._cursor < seen[0] else seen[-1]
        self.redraw()

    def action_step(self, by: int) -> None:
        top, height, wanted = self.top, self.room.height, self._cursor + by
        self._read_until(lambda: len(self._rows) > top + 3 * height)
        first, end = self._extents.get(self._cursor, (top, top))
        unread = end > top + height if by > 0 else first < top
        first, end = self._extents.get(wanted, (-height, -height))
        # An entry taller than the window, or a far one, is scrolled to, not jumped over.
        if unread or end < top - height // 2 or first > top + height + height // 2 or end < 0:
            self.go(top + by * (3 if self.page.stops else 1))
            return
        self._cursor = wanted
        self.go(
            min(first, max(top, end - height + 1)) if by > 0 else min(top, max(first, end - height))
        )

    def action_turn(self, by: int) -> None:
        self.go(self.top + by * max(self.room.height - 2, 1))
        self._cursor_into_view()

    def action_jump(self, to_end: bool) -> None:
        if to_end:
            self.go(self.length)
            self._read_until(lambda: False)
        self._cursor = max(len(self.page.stops) - 1, 0) if to_end else 0
        self.go(len(self._rows) if to_end else 0)

    def on_click(self, event: events.Click) -> None:
        number = self.line_at(event)
        line = self._rows[number][1] if number is not None and number < len(self._rows) else None
        if line and (stop := line.stop) is not None:
            self._cursor = stop
            self.redraw()
            if event.chain == 2:
                self.post_message(self.Opened())
