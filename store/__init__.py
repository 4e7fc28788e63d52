"""Every rule of memtui. The app and the command line only call this and present the result."""

from .errors import Conflict, MemtuiError, NotFound, Refused
from .store import Store

__all__ = ["Conflict", "MemtuiError", "NotFound", "Refused", "Store"]
