"""An agent host in the Agents tab: its row, its page, and connecting it."""

from collections.abc import Callable
from typing import NamedTuple

from ...store.phrases import ago, count
from ..desk import Desk
from ..pages.notice import notice
from ..widgets.reader import Page
from ..widgets.rows import Row

_CONNECTIONS = {
    "connected": ("●", "success", "connected", "It has the memory tools, and is given recall."),
    "outdated": ("◐", "warning", "outdated", "It is set up for another home or another memtui."),
    "found": ("○", "muted", "not connected", "It is installed, but does not use memtui."),
    "absent": ("○", "faint", "not found", "Its settings folder was not found."),
    "unreadable": ("!", "error", "unreadable", ""),
}


class HostChange(NamedTuple):
    """`apply` makes exactly the change that `summary` describes, and says what to do next."""

    summary: str
    apply: Callable[[], str]


class HostState(NamedTuple):
    """`plan` disconnects a host that is connected, and connects any other."""

    name: str
    label: str
    connection: str
    problem: str = ""
    plan: Callable[[], HostChange] | None = None

    @property
    def verb(self) -> str:
        return "disconnect" if self.connection == "connected" else "connect"


def host_row(host: HostState) -> Row:
    glyph, ink, word, _ = _CONNECTIONS[host.connection]
    state = (word, "muted" if ink == "faint" else ink)
    return Row([(host.label, "")], [state], glyph=(f"{glyph} ", ink))


def host_page(host: HostState, activity: tuple[int, float] | None, now: float) -> Page:
    done = "It has changed no memory yet."
    if activity:
        done = f"It has made {count(activity[0], 'change')}, the last {ago(now - activity[1])}."
    said = f"{host.problem or _CONNECTIONS[host.connection][3]} {done}"
    keys = [("enter", f"{host.verb} it")] if host.plan else []
    return notice(host.name, host.label, said, *keys)


async def switch_host(desk: Desk, host: HostState) -> None:
    from ..screens.dialogs import Choice

    if host.plan:
        change = await desk.read(host.plan)
        question = Choice(
            f"{host.verb.capitalize()} {host.label}?", change.summary, {"y": host.verb}
        )
        if await desk.ask(question) == "y":
            desk.tell(await desk.write(change.apply, "setting up"))
            await desk.app.reload()
