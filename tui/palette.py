"""Find any command by name, among those that apply where the focus is."""

from typing import TYPE_CHECKING

from textual.binding import Binding
from textual.dom import DOMNode

from ..store import Refused
from .screens.picker import pick
from .widgets.rows import Row

if TYPE_CHECKING:
    from .app import MemtuiApp


async def run_by_name(app: "MemtuiApp") -> None:
    pane, row = app.pane, app.pane.rows.key
    commands: dict[str, tuple[DOMNode, Binding]] = {
        it.tooltip: (owner, it)
        for owner in (pane, app)
        for it in owner.BINDINGS
        if isinstance(it, Binding) and it.tooltip
        if owner.check_action(it.action.partition("(")[0], ())
    }
    rows = {
        name: Row([(name, "")], [(it.key_display or it.key.partition(",")[0], "primary bold")])
        for name, (_, it) in commands.items()
    }
    if name := await pick(app.desk, "Commands", rows):
        owner, binding = commands[name]
        if owner is pane and pane.rows.key != row:
            raise Refused("The list changed meanwhile, so nothing was done.")
        await app.run_action(binding.action, owner)
