"""A memory as it is on disk at this moment."""

from typing import TYPE_CHECKING

from .documents.document import Document
from .errors import NotFound
from .locations import Stored
from .refs import location_of, path_of

if TYPE_CHECKING:
    from .catalog import Catalog


class Memory(Document):
    def __init__(self, ref: str, path: str, stored: Stored) -> None:
        super().__init__(ref, stored.data, stored.unreadable)
        self.path = path
        self.location = location_of(ref)
        self.modified = stored.modified


def find_memory(catalog: "Catalog", ref: str) -> Memory | None:
    location, path = catalog.visible_locations.get(location_of(ref)), path_of(ref)
    stored = location.read(path) if location and location.holds(path) else None
    return Memory(ref, location.full_path(path), stored) if location and stored else None


def read_memory(catalog: "Catalog", ref: str) -> Memory:
    if memory := find_memory(catalog, ref):
        return memory
    raise NotFound(f"There is no memory called {ref}.")
