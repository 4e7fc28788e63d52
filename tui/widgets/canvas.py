"""Widgets that draw themselves, frame and scrollbar included.

Textual's own borders and scrollbars cost a layout and a full repaint on every change: three times
the budget for a keystroke. These widgets send only the lines that differ.
"""

from collections.abc import Iterable, Sequence
from functools import lru_cache

from rich.segment import Segment
from textual import events
from textual.containers import Container
from textual.filter import ANSIToTruecolor
from textual.geometry import Region, Size
from textual.strip import Strip
from textual.widget import Widget

from ..ink import Run, fitted, width_of
from ..theme import style_of

Painted = tuple[Run, ...]

_WHEEL_LINES = 3


def filled(runs: Iterable[Run], width: int, fill: str = "") -> Painted:
    """Drawable runs, padded to the width, over the background `fill`."""
    line = [(text, f"{fill} {ink}") for text, ink in runs] if fill else list(runs)
    return (*line, (" " * (width - width_of(line)), fill))


@lru_cache(maxsize=1024)
def _strip(dark: bool, line: Painted, width: int) -> Strip:
    segments = [Segment(text, style_of(dark, ink)) for text, ink in line if text]
    return Strip(segments).adjust_cell_length(width, style_of(dark, ""))


class Holder(Container):
    """Only lays widgets out. A plain container is drawn beneath them anew in every frame."""

    def render_lines(self, crop: Region) -> list[Strip]:
        return []


class Canvas(Widget):
    ALLOW_SELECT = False

    _painted: Sequence[Painted] = ()
    _painted_size: Size | None = None

    def paint(self, width: int, height: int) -> list[Painted]:
        raise NotImplementedError

    def redraw(self) -> None:
        size = self.size
        if size != self._painted_size:
            self.refresh()
            return
        old, self._painted = self._painted, self.paint(*size)
        changed = [y for y, line in enumerate(self._painted) if (line,) != tuple(old[y : y + 1])]
        if changed:
            self.refresh(*(Region(0, y, size.width, 1) for y in changed))

    def render_lines(self, crop: Region) -> list[Strip]:
        size = self.size
        if size != self._painted_size:
            self._painted, self._painted_size = self.paint(*size), size
        dark = self.app.current_theme.dark  # pyright: ignore[reportUnknownMemberType]
        # Every ink is a true colour already.
        filters = [it for it in self.get_line_filters() if not isinstance(it, ANSIToTruecolor)]
        strips: list[Strip] = []
        for y in crop.line_range:
            strip = _strip(dark, self._painted[y] if y < len(self._painted) else (), size.width)
            for line_filter in filters:
                strip = strip.apply_filter(line_filter, self.styles.background)
            strips.append(strip.crop(crop.x, crop.right))
        return strips


class Panel(Canvas):
    """Scrolling lines in a frame whose right edge is the scrollbar."""

    def __init__(self, id: str | None = None, *, framed: bool = True) -> None:
        super().__init__(id=id)
        self.title = self.subtitle = ""
        self.top: int = 0
        # Lines left blank under the title, for a widget that lies over them.
        self.inset = 0
        self._edge = int(framed)

    @property
    def room(self) -> Size:
        width, height = self.size
        return Size(max(width - 2 * self._edge, 0), max(height - 2 * self._edge - self.inset, 0))

    @property
    def length(self) -> int:
        raise NotImplementedError

    @property
    def lit(self) -> bool:
        return self.has_focus

    def line(self, number: int, width: int) -> Painted:
        raise NotImplementedError

    def go(self, top: int) -> None:
        self.top = max(0, min(top, self.length - self.room.height))
        self.redraw()

    def line_at(self, event: events.MouseEvent) -> int | None:
        y = event.y - self._edge - self.inset
        return self.top + y if 0 <= y < self.room.height and not self._on_scrollbar(event) else None

    def paint(self, width: int, height: int) -> list[Painted]:
        room = self.room
        lines = [self.line(self.top + y, room.width) for y in range(room.height)]
        if not self._edge:
            return lines
        ink, thumb = "primary" if self.lit else "faint", self._thumb()
        side, slider = ("│", ink), ("┃", "primary bold" if self.lit else "muted")
        title = self._rule(self.title, "primary bold" if self.lit else "", width)
        subtitle = self._rule(self.subtitle, "muted", width)
        return [
            (("╭─", ink), *title[0], (f"{title[1]}╮", ink)),
            *[(side, *filled([], room.width), side)] * self.inset,
            *((side, *line, slider if y in thumb else side) for y, line in enumerate(lines)),
            ((f"╰{subtitle[1]}", ink), *subtitle[0], ("─╯", ink)),
        ]

    @staticmethod
    def _rule(text: str, ink: str, width: int) -> tuple[list[Run], str]:
        """A label for the frame, and the dashes that fill the rest of its edge."""
        label = [(" ", ""), *fitted([(text, ink)], width - 6), (" ", "")] if text else []
        return label, "─" * (width - 3 - width_of(label))

    def _thumb(self) -> range:
        height, length = self.room.height, self.length
        if length <= height:
            return range(0)
        size = max(1, height * height // length)
        start = round((height - size) * self.top / (length - height))
        return range(start, start + size)

    def _on_scrollbar(self, event: events.MouseEvent) -> bool:
        return bool(self._edge) and event.x == self.size.width - 1

    def _slide(self, event: events.MouseEvent) -> None:
        share = (event.y - self._edge - self.inset) / max(self.room.height - 1, 1)
        self.go(round(share * (self.length - self.room.height)))

    def on_mouse_down(self, event: events.MouseDown) -> None:
        if self._on_scrollbar(event):
            self.capture_mouse()
            self._slide(event)

    def on_mouse_move(self, event: events.MouseMove) -> None:
        if self.app.mouse_captured is self:  # pyright: ignore[reportUnknownMemberType]
            self._slide(event)

    def on_mouse_up(self) -> None:
        self.release_mouse()

    def on_mouse_scroll_down(self) -> None:
        self.go(self.top + _WHEEL_LINES)

    def on_mouse_scroll_up(self) -> None:
        self.go(self.top - _WHEEL_LINES)

    def watch_has_focus(self, _has_focus: bool) -> None:
        # No stylesheet rule depends on a panel's focus, so there is nothing to restyle.
        self.redraw()
