"""Commands for the home as a whole, and the app."""

import os
import sys
from collections.abc import Callable
from functools import partial
from typing import TYPE_CHECKING

from ..store import Refused, Store
from ..store.phrases import ago, count
from ..store.visible import one_line
from . import output
from .parsing import Call, argument, command

if TYPE_CHECKING:
    from ..tui.panes.hosts import HostState


def _require_terminal() -> None:
    if not (sys.stdin.isatty() and sys.stdout.isatty()):
        raise Refused("The app needs a terminal. `memtui --help` lists the commands for scripts.")


def _host_states(home: str) -> "list[HostState]":
    from .hosts import host_states  # only when the Agents tab opens

    return host_states(home)


def _run_app(store: Store, hosts: "Callable[[], list[HostState]]") -> int | None:
    from ..tui.app import MemtuiApp
    from ..tui.hangup import end_with_terminal

    end_with_terminal()
    store.on_indexing = None  # the app draws its own
    app = MemtuiApp(store, hosts)
    app.run()
    return app.return_code


@command("", argument("--version", action="store_true", help="print the version"))
def open_app(call: Call) -> int | None:
    """Review, search and curate what your coding agents remember.

    With no command, memtui opens the app. `memtui demo` opens it on sample data.
    """
    if call.args.version:
        from importlib.metadata import version

        return output.lines([f"memtui {version('memtui')}"])
    _require_terminal()
    return _run_app(call.store, partial(_host_states, call.store.home.root))


@command("demo")
def demo(_: Call) -> int | None:
    """Open the app on a throwaway home of sample data."""
    from tempfile import TemporaryDirectory

    from .demo import build_demo

    _require_terminal()
    with (
        TemporaryDirectory(prefix="memtui-demo-") as folder,
        Store.open(build_demo(folder)) as store,
    ):
        # No hosts: connecting one would point its real settings at a home that is about to go.
        return _run_app(store, list)


@command(
    "status", argument("--short", action="store_true", help="one line, for a prompt or status bar")
)
def status(call: Call) -> None:
    """Report health, counts, the gate's mode, the kind of search and the last sync."""
    if not call.args.short:
        call.store.check()
    health, home = call.store.health(), call.store.home.root
    meaning = call.store.meaning
    if not call.args.short:
        meaning.load()
    sync = None if call.args.short and not call.args.json else call.store.last_sync()
    if call.args.json:
        locations = [location._asdict() for location in health.locations]
        last, search = sync and sync._asdict(), meaning.kind()._asdict()
        more = {"locations": locations, "home": home, "sync": last, "search": search}
        output.print_json(health._asdict() | more)
        return
    output.lines([str(health)])
    if call.args.short:
        return
    notes = [f"! {problem}" for problem in health.problems]
    if health.flagged:
        notes.append(
            f"{count(health.flagged, 'memory')} broken or read-only: memtui list is:broken"
        )
    if sync:
        when = ago(call.store.clock() - sync.time) if sync.time else "never"
        notes.append(f"last sync: {when}" + f", with {sync.remote}" * bool(sync.remote))
        notes += [f"! The latest sync stopped: {sync.problem}"] * bool(sync.problem)
    output.lines(map(one_line, [*notes, f"search: {meaning.kind()}", f"home: {home}"]))


def _setting_names(call: Call, _: str) -> list[str]:
    return list(call.store.settings.all())


@command(
    "config",
    argument("key", metavar="KEY", nargs="?", help="such as gate.mode", complete=_setting_names),
    argument("value", metavar="VALUE", nargs="?", help="the new value"),
)
def config(call: Call) -> None:
    """Show the settings, or change one.

    memtui config gate.mode propose
    memtui config locations.notes.share true
    """
    import json

    key, settings = call.args.key, call.store.settings
    if call.args.value is not None:
        settings.set(key, call.args.value)
    values = {key: settings.get(key)} if key else settings.all()
    if call.args.json:
        output.print_json(values)
    else:
        output.lines(
            one_line(f"{it} = {json.dumps(value, ensure_ascii=False)}")
            for it, value in values.items()
        )


@command("completion", argument("shell", nargs="?", choices=("bash", "zsh", "fish", "powershell")))
def completion(call: Call) -> None:
    """Print the script that completes commands, refs and IDs in a shell.

    bash, zsh:  eval "$(memtui completion)"
    fish:       memtui completion fish | source
    """
    from argcomplete.shell_integration import shellcode  # pyright: ignore[reportUnknownVariableType]

    shell = call.args.shell or ("fish" if os.environ.get("SHELL", "").endswith("fish") else "bash")
    output.write(shellcode(["memtui"], shell=shell))
