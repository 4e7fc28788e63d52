"""The layout of each kind of server, by the name of the module in `servers` that holds its API."""

from .base import Layout


class AutoMem(Layout):
    name, owner = "automem", "AutoMem"
    hides_superseded = True


class AgentMemory(Layout):
    name = owner = "agentmemory"
