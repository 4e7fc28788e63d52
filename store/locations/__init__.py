"""Where memories live. A new layout or server implements `Location` and is listed here."""

from collections.abc import Callable

from ..config import Attachment, Config
from ..home import Home
from ..refs import HOME
from .base import Location, Moved, Offline, Stored
from .folder import Folder, HomeFolder

__all__ = ["Location", "Moved", "Offline", "Stored", "open_locations"]

_LAYOUTS: dict[str, Callable[[str, Attachment], Location]] = {"markdown": Folder}


def open_locations(home: Home, config: Config) -> dict[str, Location]:
    attached = {name: _LAYOUTS[it.layout](name, it) for name, it in config.locations.items()}
    return {HOME: HomeFolder(HOME, Attachment(home.memories, share=True)), **attached}
