"""Make two paths trade their files in one step. Python has no call for it."""

import os
import sys
from collections.abc import Callable
from functools import cache

_AT_FDCWD, _RENAME_EXCHANGE = -100, 2


@cache
def _renameat2() -> Callable[..., int] | None:
    if sys.platform != "linux":
        return None
    import ctypes

    return getattr(ctypes.CDLL(None), "renameat2", None)


def exchange(path: str, new: str) -> bool:
    """False if it was not done, as where the system or the file system has no such step."""
    call = _renameat2()
    # In this order, the last that a watcher hears of `path` is that a file arrived there.
    names = (_AT_FDCWD, os.fsencode(path), _AT_FDCWD, os.fsencode(new))
    return call is not None and call(*names, _RENAME_EXCHANGE) == 0
