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

from .settings_files import Edit, Table, change_json, change_toml, section

HOOK_TIMEOUT_SECONDS = 10
_PINNED = '["memtui"]; // pinned by set-up'

# memtui's command line with its home pinned, or None to take memtui out.
Command = list[str] | None


class Host(NamedTuple):
    label: str
    folder: Callable[[], str]
    edits: Callable[[str, Command], list[Edit]]
    afterwards: str


def pinned_command(home: str) -> list[str]:
    """Hosts start servers with another PATH and few variables, so nothing is left to either."""
    script = shutil.which("memtui", path=os.path.dirname(sys.executable))
    # -P keeps a project's own files from being imported in place of Python's.
    return [*([script] if script else [sys.executable, "-P", "-m", "memtui.cli"]), "--home", home]


def _folder(variable: str, default: str) -> str:
    return os.path.abspath(os.path.expanduser(os.environ.get(variable) or default))


def _shell_line(words: list[str]) -> str:
    return subprocess.list2cmdline(words) if os.name == "nt" else shlex.join(words)


def _tables(items: Any) -> list[Table]:
    listed = cast("list[Any]", items) if isinstance(items, list) else []
    return [item for item in listed if isinstance(item, dict)]


def _is_ours(hook: Any, host: str) -> bool:
    line = str(hook.get("command")) if isinstance(hook, dict) else ""  # pyright: ignore
    return "memtui" in line and f" hook {host}" in line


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
                for group, hook in mine[bool(command) :]:
                    group["hooks"].remove(hook)
                    if not group["hooks"]:
                        groups.remove(group)
                if command and mine:
                    mine[0][1]["command"] = line
                elif command:
                    groups.append({"hooks": [ours]})


def _claude(folder: str, command: Command) -> list[Edit]:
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
        change_json(os.path.join(folder, "settings.json"), settle),
        change_json(account, partial(_set_server, "mcpServers", "claude", command, extra)),
    ]


def _codex(folder: str, command: Command) -> list[Edit]:
    server = partial(_set_server, "mcp_servers", "codex", command, {})
    return [
        change_toml(os.path.join(folder, "config.toml"), server),
        change_json(os.path.join(folder, "hooks.json"), partial(_set_hooks, "codex", command)),
    ]


def _cursor(folder: str, command: Command) -> list[Edit]:
    def set_hooks(settings: Table) -> None:
        if command:
            settings.setdefault("version", 1)
        ours = [{"command": _shell_line([*command, "hook", "cursor"])}] if command else []
        with section(settings, "hooks", dict[str, Any]) as events:
            for event in ("sessionStart", "beforeSubmitPrompt", "afterAgentResponse"):
                with section(events, event, list[Any]) as hooks:
                    if [hook for hook in hooks if _is_ours(hook, "cursor")] != ours:
                        hooks[:] = [hook for hook in hooks if not _is_ours(hook, "cursor")] + ours
        if not command and list(settings) == ["version"]:
            settings.clear()

    server = partial(_set_server, "mcpServers", "cursor", command, {})
    return [
        change_json(os.path.join(folder, "mcp.json"), server),
        change_json(os.path.join(folder, "hooks.json"), set_hooks),
    ]


def _pi(folder: str, command: Command) -> list[Edit]:
    source = files(__package__ or "").joinpath("pi_extension.js").read_text(encoding="utf-8")
    pinned = source.replace(_PINNED, f"{json.dumps(command)};").encode() if command else None
    return [Edit.of(os.path.join(folder, "extensions", "memtui.js"), lambda _: pinned)]


HOSTS = {
    "pi": Host(
        "pi", partial(_folder, "PI_CODING_AGENT_DIR", "~/.pi/agent"), _pi, "Restart pi, or /reload."
    ),
    "claude": Host(
        "Claude Code",
        partial(_folder, "CLAUDE_CONFIG_DIR", "~/.claude"),
        _claude,
        "Restart Claude Code.",
    ),
    "codex": Host(
        "Codex",
        partial(_folder, "CODEX_HOME", "~/.codex"),
        _codex,
        "Restart Codex and trust the hooks with /hooks; until then it skips them silently.",
    ),
    "cursor": Host("Cursor", partial(os.path.expanduser, "~/.cursor"), _cursor, "Restart Cursor."),
}


def plan_setup(host: str, home: str, *, remove: bool = False) -> list[Edit]:
    """The files that would change. Nothing is written, and nothing is if any cannot be parsed."""
    edits = HOSTS[host].edits(HOSTS[host].folder(), None if remove else pinned_command(home))
    return [edit for edit in edits if edit.before != edit.after]


def connection_of(host: str, home: str) -> str:
    """`connected`, `outdated` (set up for another home or install), `found` or `absent`."""
    if not plan_setup(host, home):
        return "connected"
    if plan_setup(host, home, remove=True):
        return "outdated"
    return "found" if os.path.isdir(HOSTS[host].folder()) else "absent"
