"""Who is at the keyboard: the person, or an agent running commands in its shell."""

import os
import re
import sys

from .errors import Refused

PERSON = "you"

_AGENT_VARIABLES = {
    "CLAUDECODE": "claude",
    "PI_CODING_AGENT": "pi",
    "CODEX_THREAD_ID": "codex",
    "CODEX_SANDBOX": "codex",
    "CURSOR_AGENT": "cursor",
    "GEMINI_CLI": "gemini",
    "OPENCODE": "opencode",
}


def _is_terminal(stream: int) -> bool:
    if sys.platform != "win32":
        return os.isatty(stream)
    try:
        # There `isatty` holds for the null device too, which is what hosts give a command.
        return bool(os.get_terminal_size(stream))
    except OSError:
        return False


def shell_agent() -> str | None:
    """The agent whose shell this is. A terminal on any standard stream means a person."""
    if any(map(_is_terminal, (0, 1, 2))):
        return None
    for variable, agent in _AGENT_VARIABLES.items():
        if os.environ.get(variable):
            return agent
    if announced := os.environ.get("AI_AGENT"):
        name = re.match(r"[a-z][a-z-]{0,22}[a-z]", announced.lower())
        return name[0] if name and name[0] != PERSON else "agent"
    return None


def checked_agent_name(name: str) -> str:
    name = name.lower()
    if name in (PERSON, "outside") or not re.fullmatch(r"[a-z0-9][a-z0-9._-]{0,23}", name):
        raise Refused(f'An agent\'s name is up to 24 letters, digits and hyphens, not "{PERSON}".')
    return name
