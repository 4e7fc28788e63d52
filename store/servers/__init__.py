"""Memory servers as locations. A new kind is one module with an `Api`, and its layout here.

Every start reads this file, so it stays light. `records` and `*_records` use no network.
"""

from ..layouts import Layout


class _AutoMem(Layout):
    name, owner = "automem", "AutoMem"
    hides_superseded = True


class _AgentMemory(Layout):
    name = owner = "agentmemory"


# By the name of the module that holds its `API`.
KINDS: dict[str, Layout] = {kind.name: kind for kind in (_AutoMem(), _AgentMemory())}
