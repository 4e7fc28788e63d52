"""Basic Memory: notes with a title, whose bullets can be typed relations."""

import os
from collections.abc import Iterator

from .base import Layout, NewMemory, Sighted, dig, expanded, folders_from, json_table


class BasicMemory(Layout):
    name = "basic-memory"
    owner = "Basic Memory"
    dialect = "relations"
    reserved_keys = ("permalink", "schema")

    def discover(self) -> Iterator[Sighted]:
        shared = os.path.join(os.environ.get("XDG_CONFIG_HOME") or "~/.config", "basic-memory")
        for base in folders_from("BASIC_MEMORY_CONFIG_DIR", "~/.basic-memory", shared):
            for name, project in json_table(os.path.join(base, "config.json"), "projects").items():
                # A project is a table in newer versions, and only its path in older ones.
                path = expanded(dig(project, "path") or project)
                yield Sighted("basic-memory" if name == "main" else f"basic-{name}", path)
        for path in folders_from("BASIC_MEMORY_HOME", "~/basic-memory"):
            yield Sighted("basic-memory", path)

    def new_text(self, memory: NewMemory) -> str:
        from ..documents.header_edit import with_values

        values: dict[str, object] = {"title": memory.title, "type": "note"}
        if memory.description not in memory.body:
            values["description"] = memory.description
        if memory.tags:
            values["tags"] = memory.tags
        return with_values(memory.body, values)
