"""Each product's conventions for its folder. A new layout is one file, and a line here.

Every start looks for their folders, so these modules import what is slow only where they use it.
"""

from .base import Layout, Load, NewMemory, Sighted
from .basic_memory import BasicMemory
from .claude import Claude
from .hermes import Hermes
from .mythic import Mythic
from .openclaw import OpenClaw
from .pi_memory import PiMemory
from .servers import AgentMemory, AutoMem

__all__ = ["LAYOUTS", "SERVER_LAYOUTS", "Layout", "Load", "NewMemory", "Sighted"]

LAYOUTS: dict[str, Layout] = {
    layout.name: layout
    for layout in (Layout(), Mythic(), PiMemory(), Claude(), OpenClaw(), Hermes(), BasicMemory())
}
SERVER_LAYOUTS: dict[str, Layout] = {layout.name: layout for layout in (AutoMem(), AgentMemory())}
