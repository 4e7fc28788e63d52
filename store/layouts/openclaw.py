"""OpenClaw: a few files at the top of its workspace, and everything under `memory/`."""

import os
import re
import time
from collections.abc import Iterator

from .base import (
    Layout,
    Load,
    NewMemory,
    Reader,
    Sighted,
    folder_from,
    settings_text,
    subfolders,
    whole_files,
)

_ALWAYS_LOADED = ("MEMORY.md", "memory.md", "USER.md", "IDENTITY.md", "SOUL.md")


class OpenClaw(Layout):
    name = "openclaw"
    owner = "OpenClaw"
    new_folder = "memory"

    def discover(self) -> Iterator[Sighted]:
        profile = os.environ.get("OPENCLAW_PROFILE", "default")
        base = folder_from(
            "OPENCLAW_STATE_DIR", "~/.openclaw" + f"-{profile}" * (profile != "default")
        )
        # The settings are JSON5, and each agent in them may name a workspace.
        if text := settings_text(os.path.join(base, "openclaw.json")):
            for path in re.findall(
                r"""(?m)^(?:(?!//).)*?\bworkspace["']?\s*:\s*["']([^"']+)""", text
            ):
                yield Sighted("openclaw", os.path.expanduser(path))
        if chosen := os.environ.get("OPENCLAW_WORKSPACE_DIR"):
            yield Sighted("openclaw", os.path.expanduser(chosen))
        for name in subfolders(base):
            if name.partition("-")[0] == "workspace":
                yield Sighted(name.replace("workspace", "openclaw", 1), os.path.join(base, name))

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
