"""The one-line bars: tabs above, keys and health below."""

from collections.abc import Sequence

from textual import events
from textual.binding import Binding
from textual.dom import DOMNode
from textual.timer import Timer
from textual.widgets import Input

from ...store.health import Health, LocationHealth
from ...store.phrases import count
from ..ink import Run, drawable, fitted, joined, spread, width_of
from .canvas import Canvas, Painted, filled

# A piece of a bar, and the key that a click on it stands for.
Button = tuple[list[Run], str]

STATE_INKS = {
    "healthy": "success",
    "degraded": "warning",
    "offline": "error",
    "wrong token": "error",
}
STATE_GLYPHS = {"healthy": "●", "degraded": "◐", "offline": "○", "wrong token": "○"}
_FLASH_SECONDS = 5
_ALWAYS_SHOWN = ("u", "question_mark")


class Bar(Canvas):
    FILL = ""

    def buttons(self) -> list[Button]:
        raise NotImplementedError

    def paint(self, width: int, height: int) -> list[Painted]:
        runs = [run for runs, _ in self.buttons() for run in runs]
        return [filled(fitted(runs, width), width, self.FILL)]

    def on_click(self, event: events.Click) -> None:
        edge = 0
        for runs, key in self.buttons():
            edge += width_of(drawable(runs))
            if event.x < edge:
                if key:
                    self.app.simulate_key(key)  # pyright: ignore[reportUnknownMemberType]
                return


class TabBar(Bar):
    def __init__(self, names: Sequence[str]) -> None:
        super().__init__()
        self._names = names
        self.active = ""
        self.counts: dict[str, int] = {}

    def buttons(self) -> list[Button]:
        buttons: list[Button] = [([(" memtui ", "accent bold"), (" ", "")], "")]
        for key, name in enumerate(self._names, 1):
            active, number = name == self.active, self.counts.get(name)
            fill = "on-cursor" if active else ""
            urgent = "warning bold" if name == "Inbox" else "muted"
            runs = [
                (f" {key} ", f"{fill} muted"),
                (name, f"{fill} primary bold underline" if active else ""),
                (f" {number:,} " if number else " ", f"{fill} {urgent}"),
                (" ", ""),
            ]
            buttons.append((runs, str(key)))
        return buttons


def _place_of(binding: Binding, node: DOMNode) -> int:
    actions = [it.action for it in node.BINDINGS if isinstance(it, Binding)]
    return actions.index(binding.action) if binding.action in actions else -1


class KeyBar(Bar):
    """The keys that apply where the focus is, as many as fit. Undo and help always do."""

    def on_mount(self) -> None:
        self.screen.bindings_updated_signal.subscribe(self, self._keys_changed)  # pyright: ignore[reportUnknownMemberType]

    def _keys_changed(self, _: object) -> None:
        self.redraw()

    def buttons(self) -> list[Button]:
        active = [it for it in self.screen.active_bindings.values() if it.binding.show]
        # Textual lists a key where its first binding stands, though a later one may be in force.
        nodes = [it.node for it in active]
        active.sort(key=lambda it: (nodes.index(it.node), _place_of(it.binding, it.node)))
        shown = [it.binding for it in active]
        if isinstance(self.screen.focused, Input):
            shown = [it for it in shown if len(it.key_display or it.key) > 1]  # the rest are typed
        name_of = self.app.get_key_display  # pyright: ignore[reportUnknownMemberType]
        buttons: list[Button] = [
            (
                [
                    (f" {name_of(it)}", "primary bold"),
                    (f" {it.description} ", "muted"),
                ],
                it.key,
            )
            for it in {binding.action: binding for binding in reversed(shown)}.values()
        ][::-1]
        buttons.sort(key=lambda button: button[1] in _ALWAYS_SHOWN)
        kept = sum(key in _ALWAYS_SHOWN for _, key in buttons)
        while (
            len(buttons) > kept + 1 and sum(width_of(runs) for runs, _ in buttons) > self.size.width
        ):
            del buttons[-1 - kept]
        return buttons


def _server(place: LocationHealth) -> Run:
    state = place.condition
    held = f"{place.memories:,}" if place.online or place.memories else ""
    words = [place.name, STATE_GLYPHS[state], state * (state != "healthy"), held]
    return " ".join(filter(None, words)), "muted" if state == "healthy" else STATE_INKS[state]


class HealthBar(Bar):
    FILL = "on-panel"

    def __init__(self) -> None:
        super().__init__()
        self.health: Health | None = None
        self.progress: list[Run] = []
        self._flash: list[Run] = []
        self._timer: Timer | None = None

    def flash(self, runs: list[Run]) -> None:
        """Say what just happened, in place of the counts, for a moment."""
        self._flash = runs
        if self._timer:
            self._timer.stop()
        self._timer = self.set_timer(_FLASH_SECONDS, lambda: self._expire(runs)) if runs else None
        self.redraw()

    def _expire(self, runs: list[Run]) -> None:
        # A timer that has fired can no longer be stopped, and a newer message may stand by now.
        if self._flash is runs:
            self.flash([])

    def show_progress(self, label: str, done: int = 0, total: int = 0) -> None:
        filled = 10 * done // total if total else 0
        meter = [("━" * filled, "primary"), ("━" * (10 - filled), "faint")]
        counted = [*meter, (f" {done:,}/{total:,}", "muted")] if total else []
        self.progress = [(f"{label} ", "primary"), *counted] if label else []
        self.redraw()

    def buttons(self) -> list[Button]:
        health = self.health
        if not health:
            return [([(" ○ measuring", "muted")], "")]
        state = (f" {STATE_GLYPHS[health.state]} {health.state}", STATE_INKS[health.state])
        servers = [_server(it) for it in health.locations if it.state]
        why = ("! says why" if health.problems else "", "warning")
        held, mode = (count(health.memories, "memory"), ""), (health.mode, "muted")
        review = (health.review_phrase, "warning" if health.waiting else "muted")
        facts = [why, held, review, mode]
        # Where the line is too short, servers outrank what the tabs show anyway.
        for spared in (held, mode, review) if servers else ():
            if width_of(joined([state, *facts, *servers])) >= self.size.width:
                facts.remove(spared)
        line = [state, (" · ", "muted"), *(self._flash or joined([*facts, *servers]))]
        if self._flash and width_of(line) >= self.size.width:
            # What happened gives way to the key that follows it.
            lead = [(" ", "")] if health.state == "healthy" else line[:2]
            said, *hint = self._flash
            line = [*fitted([*lead, said], self.size.width - 1 - width_of(hint)), *hint]
        return [(spread(line, self.progress, self.size.width - 1), "exclamation_mark")]
