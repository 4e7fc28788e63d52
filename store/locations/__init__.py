"""Where memories live. A new kind of place implements `Location` and is opened here."""

from ..config import Attachment, Config
from ..home import Home
from ..refs import HOME
from .base import Location, Moved, Offline, Stored
from .folder import Folder, HomeFolder

__all__ = ["Folder", "Location", "Moved", "Offline", "Stored", "open_locations"]


def open_locations(home: Home, config: Config) -> dict[str, Location]:
    own = HomeFolder(HOME, Attachment(home.memories, share=True, review=config.home.review))
    return {HOME: own, **{name: Folder(name, it) for name, it in config.locations.items()}}
