"""Where memories live. A new kind of place implements `Location`, and the catalog opens it."""

from .base import Location, Moved, Offline, Stored, Unconfirmed
from .folder import Folder, HomeFolder

__all__ = ["Folder", "HomeFolder", "Location", "Moved", "Offline", "Stored", "Unconfirmed"]
