"""Choose from a list by typing a few letters."""

from collections.abc import Callable, Collection, Mapping

from textual.app import ComposeResult
from textual.binding import Binding
from textual.fuzzy import Matcher

from ...store.link_tree import suggestions
from ...store.memory import find_memory
from ..desk import Desk
from ..pages.memory import memory_row
from ..widgets.bars import KeyBar
from ..widgets.field import Field
from ..widgets.rows import Row, Rows
from .dialogs import Dialog

_MOST_CHOICES = 50
_MOST_IN_VIEW = 13
# The border, the box, the keys and the space between them.
_FRAME_ROWS = 7


class Picker(Dialog[str]):
    """`choices` gives the rows for what has been typed. It runs off the interface's thread."""

    BINDINGS = [
        Binding("down,ctrl+n", "move(1)", "move", key_display="↑↓"),
        Binding("up", "move(-1)", show=False),
        Binding("pagedown", "move(10)", show=False),
        Binding("pageup", "move(-10)", show=False),
    ]

    def __init__(self, desk: Desk, title: str, choices: Callable[[str], Mapping[str, Row]]) -> None:
        super().__init__(title)
        self._desk, self._choices = desk, choices
        self._shown: Mapping[str, Row] = {}
        self._field = Field(placeholder="Type to find")
        self._rows = Rows(lambda key: self._shown[key], id="choices", framed=False)
        self._rows.when_empty = "No match."

    def compose(self) -> ComposeResult:
        with self.frame:
            yield self._field
            yield self._rows
            yield KeyBar()

    def on_mount(self) -> None:
        self._field.take_focus()
        self.on_input_changed()

    def on_input_changed(self) -> None:
        typed = self._field.value

        async def fill() -> None:
            self._shown = await self._desk.read(lambda: self._choices(typed))
            self._rows.show(list(self._shown), to_top=True)

        self._desk.start(fill, replacing="choices")

    def action_move(self, by: int) -> None:
        self._rows.action_move(by)

    def on_input_submitted(self) -> None:
        if self._rows.key is not None:
            self.dismiss(self._rows.key)

    def on_rows_clicked(self) -> None:
        self.on_input_submitted()


async def pick(desk: Desk, title: str, choices: Mapping[str, Row]) -> str | None:
    labels = {key: "".join(text for text, _ in row.main) for key, row in choices.items()}

    def matching(typed: str) -> Mapping[str, Row]:
        if not typed.strip():
            return choices
        matcher = Matcher(typed.strip()[:40])
        scores = {key: matcher.match(label[:120]) for key, label in labels.items()}
        # Letters scattered over a sentence are noise beside a label that holds the very words.
        whole = {key for key, label in labels.items() if typed.strip().lower() in label.lower()}
        scores = {key: scores[key] or 1 for key in labels if key in whole} or scores
        return {
            key: choices[key] for key in sorted(scores, key=lambda it: -scores[it]) if scores[key]
        }

    picker = Picker(desk, title, matching)
    picker.frame.styles.height = min(max(len(choices), 1), _MOST_IN_VIEW) + _FRAME_ROWS
    return await desk.ask(picker)


async def pick_memory(
    desk: Desk, title: str, excluding: Collection[str] = (), like: str = ""
) -> str | None:
    """Until something is typed, memories that resemble the memory `like` come first."""
    store = desk.store

    def matching(typed: str) -> Mapping[str, Row]:
        found = store.find(typed, _MOST_CHOICES, narrow=True)
        model = find_memory(store, like) if like and not typed.strip() else None
        alike = dict(suggestions(store, model)) if model else {}
        refs = [
            ref
            for ref in dict.fromkeys([*alike, *found.refs, *store.refs_like(typed)])
            if ref not in excluding
        ]
        rows = {it.ref: memory_row(it, found, store.clock(), 40) for it in store.hits(refs, found)}
        return {
            ref: row._replace(aside=[(alike[ref], "success")]) if ref in alike else row
            for ref, row in rows.items()
        }

    return await desk.ask(Picker(desk, title, matching))
