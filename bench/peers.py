"""The other tools, on the same content. `make bench-peers` installs them, and any may be absent."""

import json
import os
import shutil
from pathlib import Path

from client import Client
from stores import entries_of

_INSTALLED = Path(__file__).parents[1] / ".peers"
_PATH = f"{_INSTALLED}/bin:{_INSTALLED}/node_modules/.bin:{os.environ['PATH']}"
RIPGREP, SERVER_MEMORY, BASIC_MEMORY = (
    shutil.which(name, path=_PATH) for name in ("rg", "mcp-server-memory", "basic-memory")
)


def absent():
    peers = {"ripgrep": RIPGREP, "server-memory": SERVER_MEMORY, "Basic Memory": BASIC_MEMORY}
    return [name for name, program in peers.items() if not program]


def ripgrep_seconds(rig):
    """Unranked: the names of the files that hold any word of a query."""
    words = [part for word in ["cache", *rig.prose.query().split()] for part in ("-e", word)]
    return rig.seconds([RIPGREP, "--no-config", "-ilF", *words, rig.memories])


class ServerMemory(Client):
    def __init__(self, rig):
        graph, self._prose = rig.scratch / "memory.jsonl", rig.prose
        with graph.open("w") as file:
            for path in rig.files:
                entity = {"name": path.stem, "entityType": "note", "observations": entries_of(path)}
                print(json.dumps({"type": "entity", **entity}), file=file)
        environment = rig.environment | {"MEMORY_FILE_PATH": str(graph), "PATH": _PATH}
        super().__init__([SERVER_MEMORY], environment, rig.project)

    def search(self):
        return self.seconds("search_nodes", query=self._prose.query())

    def write(self):
        entity = {"name": os.urandom(8).hex(), "entityType": "note"}
        entity["observations"] = [self._prose.sentence()]
        return self.seconds("create_entities", entities=[entity])


def basic_memory_environment(rig, scratch):
    """It rewrites the files that it indexes, so it is given a copy. It is kept off the network."""
    shutil.copytree(rig.memories, scratch / "notes")
    return rig.environment | {
        "HOME": str(scratch),
        "BASIC_MEMORY_HOME": str(scratch / "notes"),
        "BASIC_MEMORY_NO_PROMOS": "1",  # also turns its telemetry off
        "BASIC_MEMORY_AUTO_UPDATE": "false",
        "BASIC_MEMORY_FORCE_LOCAL": "true",
        "BASIC_MEMORY_DEFAULT_SEARCH_TYPE": "text",
        "HF_HUB_OFFLINE": "1",
        "FASTMCP_CHECK_FOR_UPDATES": "off",
        "LITELLM_LOCAL_MODEL_COST_MAP": "True",
    }
