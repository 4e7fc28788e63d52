"""How a server last answered. It is kept in a file, so that an outage is paid for only once."""

import time
from contextlib import suppress
from typing import TYPE_CHECKING, NamedTuple

from ..opening import read_json

if TYPE_CHECKING:
    from .client import State

# Asking takes about a thirtieth of the time: a quick server is asked often, a slow one seldom.
_REST_FACTOR = 30
_LONGEST_REST = 120


class Status(NamedTuple):
    state: "State" = "offline"
    # Why it is not healthy, in words that follow its name.
    why: str = "has not been reached yet"
    # When it was last asked for its memories, and how long that took.
    asked: float = 0
    took: float = 0
    # How long its last good listing took, and how often it has failed since.
    listing_took: float = 0
    failures: int = 0
    # Until when recall leaves out its search, which was too slow.
    search_rests: float = 0

    def is_due(self) -> bool:
        return self.is_older(min(_REST_FACTOR * self.took, _LONGEST_REST))

    def is_older(self, seconds: float) -> bool:
        return not 0 <= time.time() - self.asked < seconds


def read_status(path: str) -> Status:
    with suppress(OSError, ValueError, TypeError):
        return Status(*read_json(path))
    return Status()
