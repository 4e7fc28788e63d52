"""Basic Memory: notes with a title, whose bullets can be typed relations."""

import os
from collections.abc import Iterator
from typing import Any, cast

from .base import Layout, NewMemory, Sighted, dig, folder_from, json_setting


class BasicMemory(Layout):
    name = "basic-memory"
    owner = "Basic Memory"
    dialect = "relations"

    def discover(self) -> Iterator[Sighted]:
        shared = os.environ.get("XDG_CONFIG_HOME")
        for base in {
            folder_from("BASIC_MEMORY_CONFIG_DIR", "~/.basic-memory"),
            shared and f"{shared}/basic-memory",
        }:
            projects = base and json_setting(os.path.join(base, "config.json"), "projects")
            for name, project in cast(
                "dict[str, Any]", projects if isinstance(projects, dict) else {}
            ).items():
                if isinstance(path := dig(project, "path") or project, str):
                    yield Sighted(
                        "basic-memory" if name == "main" else f"basic-{name}",
                        os.path.expanduser(path),
                    )
        yield Sighted("basic-memory", folder_from("BASIC_MEMORY_HOME", "~/basic-memory"))

    def new_text(self, memory: NewMemory) -> str:
        from ..documents.header_edit import with_values

        tags = {"tags": memory.tags} if memory.tags else {}
        return with_values(memory.body, {"title": memory.name, "type": "note", **tags})
