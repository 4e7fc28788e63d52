"""A list that costs the same with ten rows or a hundred thousand."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from textual import events
from textual.binding import Binding
from textual.message import Message
from textual.widget import Widget

from ..ink import Run, fitted, spread, width_of
from .canvas import Painted, Panel, filled

HEADING = "\0"


class Row(NamedTuple):
    """`detail` has a line of its own in a roomy list, and follows `main` in a compact one."""

    main: Sequence[Run]
    aside: Sequence[Run] = ()
    detail: Sequence[Run] = ()
    glyph: Run = ("", "")


class Rows(Panel, can_focus=True):
    """Rows are known by key, so the cursor and the selection stay on theirs as others come and go.

    A key that begins with `HEADING` is a heading, which the cursor passes over.
    """

    BINDINGS = [
        Binding("down,j", "move(1)", show=False),
        Binding("up,k", "move(-1)", show=False),
        Binding("pagedown", "turn(1)", show=False),
        Binding("pageup", "turn(-1)", show=False),
        Binding("home,g", "jump(False)", show=False),
        Binding("end,G", "jump(True)", show=False),
    ]

    @dataclass
    class Moved(Message):
        """The cursor is on another row."""

        rows: "Rows"

    @dataclass
    class Scrolled(Message):
        rows: "Rows"

    @dataclass
    class Clicked(Message):
        rows: "Rows"
        twice: bool

    def __init__(
        self, draw: Callable[[str], Row], id: str, *, roomy: bool = False, framed: bool = True
    ) -> None:
        super().__init__(id, framed=framed)
        self.can_focus = framed
        self._draw = draw
        self._may_be_roomy = roomy
        self.keys: Sequence[str] = ()
        self.selected: set[str] = set()
        self.cursor = 0
        self.when_empty = ""
        # A pane's main list shows its count, and its cursor even without the focus.
        self.counted = False
        self._frame = (1, False)
        self._drawn: dict[str, Row] = {}

    @property
    def key(self) -> str | None:
        return self.keys[self.cursor] if self.keys else None

    @property
    def chosen(self) -> list[str]:
        """The selected rows, or else the one under the cursor."""
        if self.selected:
            listed = [key for key in self.keys if key in self.selected]
            return listed + sorted(self.selected.difference(listed))
        return list(self.keys[self.cursor : self.cursor + 1])

    @property
    def _height(self) -> int:
        return 2 if self._may_be_roomy and not self.screen.has_class("-narrow") else 1

    @property
    def length(self) -> int:
        return len(self.keys) * self._height

    @property
    def lit(self) -> bool:
        """Also while a box that lies over the list has the focus, and when nothing else can."""
        over = self.inset and isinstance(self.parent, Widget) and self.parent.has_focus_within
        return self.has_focus or bool(over) or not self.can_focus

    @property
    def capacity(self) -> int:
        return (self.room.height or self.screen.size.height) // self._height + 1

    def in_view(self) -> Sequence[str]:
        top = self.top // self._height
        return self.keys[top : top + self.capacity]

    def nearby(self) -> Sequence[str]:
        """The keys in view, with a screenful on either side."""
        top = self.top // self._height
        return self.keys[max(top - self.capacity, 0) : top + 2 * self.capacity]

    def show(
        self, keys: Sequence[str], cursor_on: str | None = None, *, to_top: bool = False
    ) -> None:
        """Replace the rows. By default the cursor keeps its row, and its place on the screen."""
        wanted, was = cursor_on or (None if to_top else self.key), self.cursor
        self.keys = keys
        place = keys.index(wanted) if wanted and wanted in keys else 0 if to_top else was
        if self.top:
            self.top += (place - was) * self._height
        if place == was < len(keys) and wanted == keys[place] and not cursor_on:
            self.go(self.top)  # the wheel may have left the cursor out of view, on purpose
        else:
            self._place(place, 1)

    def go(self, top: int) -> None:
        was = self.top
        super().go(top)
        if self.top != was:
            self.post_message(self.Scrolled(self))

    def _place(self, place: int, direction: int) -> None:
        place = max(0, min(place, len(self.keys) - 1))
        for way in (direction, -direction):
            while 0 <= place + way < len(self.keys) and self.keys[place].startswith(HEADING):
                place += way
        self.cursor, height, room = place, self._height, self.room.height
        margin = height if room >= 4 * height else 0
        top = min(max(self.top, (place + 1) * height + margin - room), place * height - margin)
        self.go(top if room else 0)

    def action_move(self, by: int) -> None:
        was = self.cursor
        self._place(was + by, 1 if by > 0 else -1)
        if self.cursor != was:
            self.post_message(self.Moved(self))

    def action_turn(self, by: int) -> None:
        self.action_move(by * max(self.room.height // self._height - 1, 1))

    def action_jump(self, to_end: bool) -> None:
        self.action_move(len(self.keys) if to_end else -len(self.keys))

    def toggle(self) -> None:
        if self.key:
            self.selected ^= {self.key}
            self.action_move(1)

    def on_resize(self) -> None:
        self._place(self.cursor, 1)
        self.post_message(self.Scrolled(self))

    def on_click(self, event: events.Click) -> None:
        number = self.line_at(event)
        place = len(self.keys) if number is None else number // self._height
        if place < len(self.keys) and not self.keys[place].startswith(HEADING):
            self.action_move(place - self.cursor)
            self.post_message(self.Clicked(self, event.chain == 2))

    def paint(self, width: int, height: int) -> list[Painted]:
        if self.counted and not any(key.startswith(HEADING) for key in self.keys[:1]):
            selected = f"{len(self.selected):,} selected · " * bool(self.selected)
            self.subtitle = f"{selected}{self.cursor + 1:,} of {len(self.keys):,}" * bool(self.keys)
        self._frame = (self._height, self.lit)
        self._drawn = {}
        return super().paint(width, height)

    def line(self, number: int, width: int) -> Painted:
        height, lit = self._frame
        place, second = divmod(number, height)
        if place >= len(self.keys):
            hint = self.when_empty if not self.keys and number == 0 else ""
            return filled(fitted([(f"  {hint}", "muted")], width), width)
        key = self.keys[place]
        if key.startswith(HEADING):
            return filled(fitted([(f" {key[1:]}", "muted bold")], width), width)
        row = self._drawn[key] = self._drawn.get(key) or self._draw(key)
        if second:
            runs = fitted([(" " * len(row.glyph[0]), ""), *row.detail], width - 3)
        else:
            trail = [("  ", ""), *row.detail] if height == 1 and width_of(row.detail) else []
            runs = spread([row.glyph, *row.main, *trail], row.aside, width - 3)
        tick = ("✓", "success bold") if key in self.selected and not second else (" ", "")
        if place != self.cursor or not (lit or self.counted):
            return filled([(" ", ""), tick, *runs], width)
        bar = ("▌", "primary" if lit else "muted")
        return filled([bar, tick, *runs], width, "on-cursor" if lit else "on-panel")
