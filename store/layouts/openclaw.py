"""OpenClaw: a few files at the top of its workspace, and everything under `memory/`."""

import os
import re
import time
from collections.abc import Iterator

from ..opening import settings_text
from .base import (
    Layout,
    Load,
    NewMemory,
    Reader,
    Sighted,
    expanded,
    folders_from,
    subfolders,
    whole_files,
)

_ALWAYS_LOADED = ("MEMORY.md", "memory.md", "USER.md", "IDENTITY.md", "SOUL.md")
# A comment, a string, a bare word or any other mark.
_JSON5_TOKEN = r"""(?s)//[^\n]*|/\*.*?(?:\*/|\Z)|"(?:[^"\\]|\\.)*+"?|'(?:[^'\\]|\\.)*+'?|\w+|\S"""


def _named_workspaces(settings: str) -> Iterator[str]:
    """The settings are JSON5, and each agent in them may name a workspace."""
    if "workspace" not in settings:
        return
    tokens = [it for it in re.findall(_JSON5_TOKEN, settings) if not it.startswith("/")]
    for key, colon, value in zip(tokens, tokens[1:], tokens[2:], strict=False):
        if key.strip("\"'") == "workspace" and colon == ":" and value[0] in "\"'":
            yield expanded(re.sub(r"\\(u[0-9a-fA-F]{4}|.)", _unescaped, value[1:-1]))


def _unescaped(escape: re.Match[str]) -> str:
    return chr(int(escape[1][1:], 16)) if len(escape[1]) > 1 else escape[1]


def _sighted(path: str) -> Sighted:
    folder = os.path.basename(os.path.normpath(path))
    own_part = folder.removeprefix("workspace").lstrip("-")
    return Sighted(f"openclaw-{own_part}" if own_part else "openclaw", path)


class OpenClaw(Layout):
    name = "openclaw"
    owner = "OpenClaw"
    new_folder = "memory"
    fixed_files = _ALWAYS_LOADED
    has_descriptions = has_tags = has_free_keys = False

    def discover(self) -> Iterator[Sighted]:
        profile = os.environ.get("OPENCLAW_PROFILE")
        defaults = [f"~/.openclaw-{profile}", "~/.openclaw"] if profile else ["~/.openclaw"]
        yield from map(_sighted, folders_from("OPENCLAW_WORKSPACE_DIR"))
        for base in folders_from("OPENCLAW_STATE_DIR", *defaults):
            settings = settings_text(os.path.join(base, "openclaw.json"))
            yield from map(_sighted, _named_workspaces(settings))
            for name in subfolders(base):
                if name.partition("-")[0] == "workspace":
                    yield _sighted(os.path.join(base, name))

    def enters(self, folder: str) -> bool:
        return folder.partition("/")[0] == "memory"

    def counts(self, path: str) -> bool:
        return path in _ALWAYS_LOADED or path.startswith("memory/")

    def new_text(self, memory: NewMemory) -> str:
        return memory.body

    def loads(self, root: str, read: Reader) -> list[Load]:
        days = (time.localtime(time.time() - back) for back in (0, 86400))
        logs = [time.strftime("memory/%Y-%m-%d.md", day) for day in days]
        curated = whole_files(_ALWAYS_LOADED[:1], read) or whole_files(_ALWAYS_LOADED[1:2], read)
        return curated + whole_files([*_ALWAYS_LOADED[2:], *logs], read)
