"""A list that costs the same with ten rows or a hundred thousand."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from textual import events
from textual.binding import Binding
from textual.geometry import Size
from textual.message import Message
from textual.scroll_view import ScrollView
from textual.strip import Strip

from ..ink import Run, fitted, spread, strip_of, width_of

HEADING = "\0"


class Row(NamedTuple):
    """`detail` has a line of its own in a roomy list, and follows `main` in a compact one."""

    main: Sequence[Run]
    aside: Sequence[Run] = ()
    detail: Sequence[Run] = ()
    glyph: Run = ("", "")


class Rows(ScrollView, can_focus=True):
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

    def __init__(self, draw: Callable[[str], Row], id: str, *, roomy: bool = False) -> None:
        super().__init__(id=id)
        self._draw = draw
        self._may_be_roomy = roomy
        self.keys: Sequence[str] = ()
        self.selected: set[str] = set()
        self.cursor = 0
        self.when_empty = ""

    @property
    def key(self) -> str | None:
        return self.keys[self.cursor] if self.keys else None

    @property
    def chosen(self) -> list[str]:
        """The selected rows, or else the one under the cursor."""
        if self.selected:
            return [key for key in self.keys if key in self.selected]
        return list(self.keys[self.cursor : self.cursor + 1])

    @property
    def _height(self) -> int:
        return 2 if self._may_be_roomy and not self.screen.has_class("-narrow") else 1

    def nearby(self, keys: Sequence[str] | None = None) -> Sequence[str]:
        """The keys in view, with a screenful on either side."""
        top, span = self.scroll_offset.y // self._height, max(self.size.height // self._height, 20)
        return (self.keys if keys is None else keys)[max(top - span, 0) : top + 2 * span]

    def show(
        self, keys: Sequence[str], cursor_on: str | None = None, *, to_top: bool = False
    ) -> None:
        """Replace the rows. By default the cursor keeps its row, and its place on the screen."""
        wanted, was = cursor_on or (None if to_top else self.key), self.cursor
        self.keys = keys
        if self.selected:
            self.selected.intersection_update(keys)
        try:
            place = keys.index(wanted)
        except ValueError:
            place = 0 if to_top else was
        self.virtual_size = Size(0, len(keys) * self._height)
        if self.scroll_offset.y:
            self._scroll(self.scroll_offset.y + (place - was) * self._height)
        self._place(place, 1)

    def _scroll(self, top: int) -> None:
        self.scroll_to(y=max(top, 0), animate=False, immediate=True, force=True)

    def _place(self, place: int, direction: int) -> None:
        place = max(0, min(place, len(self.keys) - 1))
        for way in (direction, -direction):
            while 0 <= place + way < len(self.keys) and self.keys[place].startswith(HEADING):
                place += way
        self.cursor, height = place, self._height
        margin = height if self.size.height >= 4 * height else 0
        lowest = (place + 1) * height + margin - self.size.height
        self._scroll(
            min(max(self.scroll_offset.y, lowest), place * height - margin)
            if self.size.height
            else 0
        )
        self.refresh()

    def action_move(self, by: int) -> None:
        was = self.cursor
        self._place(was + by, 1 if by > 0 else -1)
        if self.cursor != was:
            self.post_message(self.Moved(self))

    def action_turn(self, by: int) -> None:
        self.action_move(by * max(self.size.height // self._height - 1, 1))

    def action_jump(self, to_end: bool) -> None:
        self.action_move(len(self.keys) if to_end else -len(self.keys))

    def toggle(self) -> None:
        if self.key:
            self.selected ^= {self.key}
            self.action_move(1)

    def on_resize(self) -> None:
        self.virtual_size = Size(0, len(self.keys) * self._height)
        self._place(self.cursor, 1)
        self.post_message(self.Scrolled(self))

    def watch_scroll_y(self, old_value: float, new_value: float) -> None:
        super().watch_scroll_y(old_value, new_value)
        self.post_message(self.Scrolled(self))

    def on_focus(self) -> None:
        self.refresh()

    def on_click(self, event: events.Click) -> None:
        offset = event.get_content_offset(self)
        place = (self.scroll_offset.y + offset.y) // self._height if offset else len(self.keys)
        if place < len(self.keys) and not self.keys[place].startswith(HEADING):
            self.action_move(place - self.cursor)
            self.post_message(self.Clicked(self, event.chain == 2))

    def render_line(self, y: int) -> Strip:
        width, height = self.scrollable_content_region.width, self._height
        place, second = divmod(self.scroll_offset.y + y, height)
        if place >= len(self.keys):
            hint = self.when_empty if not self.keys and y == 0 else ""
            return strip_of(self, fitted([(f"  {hint}", "muted")], width), width)
        key = self.keys[place]
        if key.startswith(HEADING):
            return strip_of(self, fitted([(f" {key[1:]}", "muted bold")], width), width)
        row, current = self._draw(key), place == self.cursor
        if second:
            runs = fitted([(" " * len(row.glyph[0]), ""), *row.detail], width - 3)
        else:
            trail = [("  ", ""), *row.detail] if height == 1 and width_of(row.detail) else []
            runs = spread([row.glyph, *row.main, *trail], row.aside, width - 3)
        active = self.has_focus or not self.can_focus
        bar = (
            ("▌", "primary" if active else "muted")
            if current and (active or self.id == "rows")
            else (" ", "")
        )
        tick = ("✓", "success bold") if key in self.selected and not second else (" ", "")
        fill = ("on-cursor" if active else "on-panel") if bar[0] != " " else ""
        return strip_of(self, [bar, tick, *runs], width, fill)
