"""Host set-up in the form that the app's Agents tab takes, since `tui` does not import `agents`."""

from functools import partial

from ..agents.hosts import HOSTS, connection_of, plan_setup
from ..agents.settings_files import apply_all
from ..store.errors import FAILURES, explain
from ..store.gate.secrets import scanner
from ..store.phrases import short_path
from ..tui.panes.hosts import HostChange, HostState


def host_states(home: str) -> list[HostState]:
    states: list[HostState] = []
    for name, host in HOSTS.items():
        try:
            connection = connection_of(name, home)
            plan = partial(_host_change, name, home, remove=connection == "connected")
            states.append(HostState(name, host.label, connection, plan=plan))
        except FAILURES as error:
            states.append(HostState(name, host.label, "unreadable", explain(error)))
    return states


def _host_change(name: str, home: str, *, remove: bool) -> HostChange:
    edits = plan_setup(name, home, remove=remove)

    def apply() -> str:
        apply_all(edits)
        if not remove:
            scanner()  # its first load takes seconds, which a hook does not have
        return HOSTS[name].next_step(removed=remove)

    lines: list[str] = []
    for edit in edits:
        # The commands are too long for a dialog, so each setting is only named.
        settings = dict.fromkeys(f" {it[1:].partition(': ')[0]}" for it in edit.summary)
        lines += [f"{edit.verb.capitalize()} {short_path(edit.path)}", *settings]
    return HostChange("\n".join(lines), apply)
