"""Small questions: a choice by key, and a line of text."""

from collections.abc import Mapping
from typing import TypeVar

from textual import events
from textual.app import ComposeResult
from textual.binding import Binding
from textual.containers import Container
from textual.content import Content
from textual.screen import ModalScreen
from textual.widgets import Input, Static

from ...store.visible import one_line, visible
from ..widgets.bars import Bar, Button, KeyBar
from ..widgets.field import Field

T = TypeVar("T")


class Dialog(ModalScreen[T]):
    BINDINGS = [Binding("escape", "cancel", "cancel")]

    def __init__(self, title: str, *, dangerous: bool = False) -> None:
        super().__init__()
        self.frame = Container(classes="dialog -dangerous" if dangerous else "dialog")
        self.frame.border_title = Content(one_line(title))

    def action_cancel(self) -> None:
        self.dismiss(None)


class _Options(Bar):
    def __init__(self, options: Mapping[str, str]) -> None:
        super().__init__()
        self._options = options

    def buttons(self) -> list[Button]:
        options = [*self._options.items(), ("escape", "cancel")]
        return [
            ([(f"{key[:3]}", "primary bold"), (f" {says}   ", "")], key) for key, says in options
        ]


class Choice(Dialog[str]):
    """Answers with the key that was pressed. Enter and escape both cancel, to be safe."""

    BINDINGS = [Binding("enter,n", "cancel", show=False)]

    def __init__(
        self, title: str, detail: str, options: Mapping[str, str], *, dangerous: bool = False
    ) -> None:
        super().__init__(title, dangerous=dangerous)
        self._detail, self._options = detail, options

    def compose(self) -> ComposeResult:
        with self.frame:
            yield Static(Content(visible(self._detail)), classes="detail")
            yield _Options(self._options)

    def on_key(self, event: events.Key) -> None:
        if event.key in self._options:
            event.stop()
            self.dismiss(event.key)


class Ask(Dialog[str]):
    def __init__(self, title: str, detail: str, value: str = "", placeholder: str = "") -> None:
        super().__init__(title)
        self._detail, self._field = detail, Field(value, placeholder)

    def compose(self) -> ComposeResult:
        with self.frame:
            yield self._field
            yield Static(Content(visible(self._detail)), classes="detail -hint")
            yield KeyBar()

    def on_mount(self) -> None:
        self._field.take_focus()

    def on_input_submitted(self, message: Input.Submitted) -> None:
        self.dismiss(message.value.strip())
