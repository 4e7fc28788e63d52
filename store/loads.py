"""What each location's agent loads into every session, against its limit."""

from typing import NamedTuple

from .catalog import Catalog
from .documents.lines import bare, split_lines
from .home import ALWAYS_LOADED
from .layouts import Load
from .locations import Location
from .memory import find_memory
from .refs import HOME, ref_of


class Meter(NamedTuple):
    """`unloaded` holds the lines that lie past the cut, which the agent never sees."""

    ref: str
    load: Load
    unloaded: list[str]


def meters(catalog: Catalog, location: Location) -> list[Meter]:
    def read(path: str) -> str | None:
        memory = find_memory(catalog, ref_of(location.name, path))
        return memory.text if memory else None

    if location.name == HOME:
        bodies = (find_memory(catalog, ref) for ref in ALWAYS_LOADED)
        used = sum(len(memory.body.strip().encode()) for memory in bodies if memory)
        load = Load("", used, catalog.config.recall.start_bytes, "bytes")
        return [Meter(", ".join(ALWAYS_LOADED), load, [])] * bool(used)
    found: list[Meter] = []
    for load in location.layout.loads(location.address, read):
        past = split_lines(read(load.path) or "")[load.cut :] if load.cut is not None else []
        found.append(
            Meter(ref_of(location.name, load.path), load, [bare(it) for it in past if it.strip()])
        )
    return found


def cut_in(catalog: Catalog, ref: str) -> tuple[int, str] | None:
    """The line from which a memory is not loaded, and by whom."""
    location = catalog.location_for(ref)
    if ref != ref_of(location.name, location.layout.index_file or ""):
        return None
    cuts = (meter.load.cut for meter in meters(catalog, location) if meter.ref == ref)
    return next(((cut, location.layout.owner) for cut in cuts if cut is not None), None)
