"""Where memories live. A new kind of place implements `Location` and is opened here."""

from ..config import Attachment, Config
from ..home import Home
from ..refs import HOME
from .base import Location, Moved, Offline, Stored, Unconfirmed
from .folder import Folder, HomeFolder

__all__ = ["Folder", "Location", "Moved", "Offline", "Stored", "Unconfirmed", "open_locations"]


def open_locations(home: Home, config: Config) -> dict[str, Location]:
    own = HomeFolder(HOME, Attachment(home.memories, share=True, review=config.home.review))
    return {HOME: own, **{name: _open(home, name, it) for name, it in config.locations.items()}}


def _open(home: Home, name: str, attachment: Attachment) -> Location:
    if not attachment.is_server:
        return Folder(name, attachment)
    from ..servers.location import Server

    return Server(name, attachment, home)
