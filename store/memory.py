"""A memory as it is on disk at this moment."""

from typing import TYPE_CHECKING

from .documents.document import Document
from .errors import NotFound
from .locations import Location, Stored
from .refs import location_of, path_of

if TYPE_CHECKING:
    from .catalog import Catalog


class Memory(Document):
    def __init__(self, ref: str, location: Location, stored: Stored) -> None:
        super().__init__(ref, stored.data, stored.unreadable, location.layout.dialect)
        self.path = location.full_path(path_of(ref))
        self._location_project = location.project
        self.location = location_of(ref)
        self.modified = stored.modified

    @property
    def project(self) -> str:
        return super().project or self._location_project


def find_memory(catalog: "Catalog", ref: str) -> Memory | None:
    location, path = catalog.visible_locations.get(location_of(ref)), path_of(ref)
    stored = location.read(path) if location and location.holds(path) else None
    return Memory(ref, location, stored) if location and stored else None


def read_memory(catalog: "Catalog", ref: str) -> Memory:
    if memory := find_memory(catalog, ref):
        return memory
    raise NotFound(f"There is no memory called {ref}.")
