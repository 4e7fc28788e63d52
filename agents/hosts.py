"""Each host's settings files, and what memtui adds to them."""

import json
import os
import shlex
import shutil
import subprocess
import sys
from collections.abc import Callable
from functools import partial
from importlib.resources import files
from typing import Any, NamedTuple, cast

from ..store import Refused
from ..store.config.parsing import load_config, read_config_bytes
from ..store.home import Home
from .settings_files import Edit, Kept, Table, change_json, change_toml, read_json, section

HOOK_TIMEOUT_SECONDS = 10
# -P keeps a project's own files from being imported in place of Python's.
_MODULE = ["-P", "-m", "memtui.cli"]
_PINNED = '["memtui"]; // pinned by set-up'
_EXTENSION_MARK = b"// memtui for pi."

# memtui's command line, which ends in its home, or None to take memtui out.
Command = list[str] | None


class Host(NamedTuple):
    label: str
    folder: Callable[[], str]
    edits: Callable[[str, Command, Kept], list[Edit]]
    # What the person must do once it is connected, beyond a restart.
    afterwards: str = ""

    def next_step(self, *, removed: bool) -> str:
        if removed:
            return f"{self.label} is disconnected. Restart it. Your memories are kept."
        return f"{self.label} is connected. Restart it. {self.afterwards}".rstrip()


def pinned_command(home: str) -> list[str]:
    """Hosts start servers with another PATH and few variables, so nothing is left to either."""
    script = shutil.which("memtui", path=os.path.dirname(sys.executable))
    return [*([script] if script else [sys.executable, *_MODULE]), "--home", home]


def _folder(variable: str, default: str) -> str:
    return os.path.abspath(os.path.expanduser(os.environ.get(variable) or default))


def _shell_line(words: list[str]) -> str:
    return subprocess.list2cmdline(words) if sys.platform == "win32" else shlex.join(words)


def _tables(items: Any) -> list[Table]:
    listed = cast("list[Any]", items) if isinstance(items, list) else []
    return [item for item in listed if isinstance(item, dict)]


def _is_ours(hook: Any, host: str) -> bool:
    """A line of the person's own that calls memtui among other things is not."""
    line = str(hook.get("command")) if isinstance(hook, dict) else ""  # pyright: ignore
    try:
        program, *words = shlex.split(line, posix=sys.platform != "win32")
    except ValueError:
        return False
    name = os.path.basename(program.strip('"')).lower().removesuffix(".exe")
    return (name == "memtui" or words[:3] == _MODULE) and words[-2:] == ["hook", host]


def _set_server(key: str, host: str, command: Command, extra: Table, settings: Table) -> None:
    with section(settings, key, dict[str, Any]) as servers:
        if not command:
            servers.pop("memtui", None)
            return
        with section(servers, "memtui", dict[str, Any]) as server:
            wanted = {
                **extra,
                "command": command[0],
                "args": [*command[1:], "mcp", "--agent", host],
            }
            server.update({key: value for key, value in wanted.items() if server.get(key) != value})


def _set_hooks(host: str, command: Command, settings: Table) -> None:
    """Claude Code's form, which Codex shares: for each event, groups of hooks."""
    line = _shell_line([*command, "hook", host]) if command else ""
    ours = {"type": "command", "command": line, "timeout": HOOK_TIMEOUT_SECONDS}
    with section(settings, "hooks", dict[str, Any]) as events:
        for event in ("SessionStart", "UserPromptSubmit", "Stop"):
            with section(events, event, list[Any]) as groups:
                mine = [
                    (group, hook)
                    for group in _tables(groups)
                    for hook in _tables(group.get("hooks"))
                    if _is_ours(hook, host)
                ]
                if command and mine:
                    mine[0][1]["command"] = line
                elif command:
                    groups.append({"hooks": [ours]})
                for group, hook in mine[bool(command) :]:
                    group["hooks"].remove(hook)
                    if not group["hooks"]:
                        groups.remove(group)


def _claude(folder: str, command: Command, kept: Kept) -> list[Edit]:
    def settle(settings: Table) -> None:
        _set_hooks("claude", command, settings)
        # The gate guards the writes, so Claude Code need not ask about each call as well.
        with (
            section(settings, "permissions", dict[str, Any]) as permissions,
            section(permissions, "allow", list[Any]) as allowed,
        ):
            if not command:
                allowed[:] = [rule for rule in allowed if rule != "mcp__memtui"]
            elif "mcp__memtui" not in allowed:
                allowed.append("mcp__memtui")

    extra = {"type": "stdio", "alwaysLoad": True}
    account = os.path.join(_folder("CLAUDE_CONFIG_DIR", "~"), ".claude.json")
    return [
        change_json(os.path.join(folder, "settings.json"), settle, kept),
        change_json(account, partial(_set_server, "mcpServers", "claude", command, extra), kept),
    ]


def _token_variables(home: str) -> list[str]:
    """Those of the servers that agents can see."""
    path = Home(home).config
    places = load_config(path, read_config_bytes(path)).locations.values()
    if not (servers := [it for it in places if it.is_server and it.share]):
        return []
    from ..store.servers.api import token_variable_of

    return sorted(set(map(token_variable_of, servers)))


def _codex(folder: str, command: Command, kept: Kept) -> list[Edit]:
    tokens = _token_variables(command[-1]) if command else []

    def settle(settings: Table) -> None:
        _set_server("mcp_servers", "codex", command, {}, settings)
        if tokens:  # Codex gives a server only the variables that its entry names
            with section(settings["mcp_servers"]["memtui"], "env_vars", list[Any]) as names:
                names.extend([it for it in tokens if it not in names])

    return [
        change_toml(os.path.join(folder, "config.toml"), "mcp_servers", "memtui", settle, kept),
        change_json(
            os.path.join(folder, "hooks.json"), partial(_set_hooks, "codex", command), kept
        ),
    ]


def _cursor(folder: str, command: Command, kept: Kept) -> list[Edit]:
    def set_hooks(settings: Table) -> None:
        if command:
            settings.setdefault("version", 1)
        ours = [{"command": _shell_line([*command, "hook", "cursor"])}] if command else []
        with section(settings, "hooks", dict[str, Any]) as events:
            for event in ("sessionStart", "beforeSubmitPrompt", "afterAgentResponse"):
                with section(events, event, list[Any]) as hooks:
                    mine = [hook for hook in hooks if _is_ours(hook, "cursor")]
                    if [{"command": hook["command"]} for hook in mine] != ours:
                        hooks[:] = [hook for hook in hooks if hook not in mine] + ours
        if not command and list(settings) == ["version"]:
            settings.clear()

    server = partial(_set_server, "mcpServers", "cursor", command, {})
    return [
        change_json(os.path.join(folder, "mcp.json"), server, kept),
        change_json(os.path.join(folder, "hooks.json"), set_hooks, kept),
    ]


def _pi(folder: str, command: Command, _kept: Kept) -> list[Edit]:
    source = files(__package__ or "").joinpath("pi_extension.js").read_text(encoding="utf-8")
    pinned = source.replace(_PINNED, f"{json.dumps(command)};").encode() if command else None
    edit = Edit.of(os.path.join(folder, "extensions", "memtui.js"), lambda _: pinned)
    if edit.before and _EXTENSION_MARK not in edit.before:
        if command:
            raise Refused(f"{edit.path} was not written by memtui. Move it away first.")
        return []
    what = "the extension: tools, recall, a footer and two commands"
    summary = [f"+ {what}", f"+ it runs {_shell_line(command)}"] if command else [f"- {what}"]
    return [edit._replace(summary=summary)]


HOSTS = {
    "pi": Host("pi", partial(_folder, "PI_CODING_AGENT_DIR", "~/.pi/agent"), _pi),
    "claude": Host("Claude Code", partial(_folder, "CLAUDE_CONFIG_DIR", "~/.claude"), _claude),
    "codex": Host(
        "Codex",
        partial(_folder, "CODEX_HOME", "~/.codex"),
        _codex,
        "Then trust the hooks with /hooks; until you do, it skips them silently.",
    ),
    "cursor": Host("Cursor", partial(os.path.expanduser, "~/.cursor"), _cursor),
}


def plan_setup(host: str, home: str, *, remove: bool = False) -> list[Edit]:
    """The files that would change. Nothing is written, and nothing is if any cannot be parsed."""
    note = Edit.of(os.path.join(Home(home).hosts, f"{host}.json"), _checked_note)
    kept: Kept = read_json(note.before)
    edits = HOSTS[host].edits(HOSTS[host].folder(), None if remove else pinned_command(home), kept)
    edits = [edit for edit in edits if edit.before != edit.after]
    if remove and edits:
        note = note._replace(after=None)
    elif filled := {it.path: [*kept.get(it.path, ()), *it.filled] for it in edits if it.filled}:
        summary = ["+ which lists were empty, so that --remove leaves them"]
        note = note._replace(after=json.dumps({**kept, **filled}).encode(), summary=summary)
    return edits + [note] * (note.before != note.after)


def _checked_note(data: bytes | None) -> bytes | None:
    if not all(isinstance(places, list) for places in read_json(data).values()):
        raise ValueError("it is not as memtui wrote it")
    return data


def connection_of(host: str, home: str) -> str:
    """`connected`, `outdated` (set up for another home or install), `found` or `absent`."""
    if not plan_setup(host, home):
        return "connected"
    if plan_setup(host, home, remove=True):
        return "outdated"
    return "found" if os.path.isdir(HOSTS[host].folder()) else "absent"
