"""A one-line text box."""

from textual import events
from textual.binding import Binding
from textual.geometry import Size
from textual.reactive import Reactive
from textual.widgets import Input

from ...store.visible import one_line
from .rows import Rows


class Field(Input):
    BINDINGS = [Binding("enter", "submit", "ok")]

    # The box never changes size, so a keystroke need not lay the whole screen out again.
    virtual_size = Reactive(Size(0, 0), layout=False)

    def __init__(self, value: str = "", placeholder: str = "") -> None:
        super().__init__(one_line(value), placeholder, compact=True, select_on_focus=False)
        self.cursor_blink = False

    def on_paste(self, event: events.Paste) -> None:
        # Textual's own handler, which runs next, would keep the first line and drop the rest.
        event.text = one_line(event.text.strip())

    def take_focus(self) -> None:
        self.screen.set_focus(self)
        self.cursor_position = len(self.value)


class ListBox(Field):
    """Lies over the first line of a list, and moves its cursor."""

    BINDINGS = [
        Binding("enter", "submit", "to the list"),
        Binding("escape", "dismiss", "clear"),
        Binding("down", "move(1)", "move", key_display="↑↓"),
        Binding("up", "move(-1)", show=False),
    ]

    def __init__(self, rows: Rows, placeholder: str) -> None:
        super().__init__(placeholder=placeholder)
        self._rows = rows
        rows.inset = 1

    def action_move(self, by: int) -> None:
        self._rows.action_move(by)

    def action_dismiss(self) -> None:
        self.value = ""
        self.screen.set_focus(self._rows)

    def on_input_submitted(self) -> None:
        self.screen.set_focus(self._rows)
