"""What can go wrong, each with a message that names the cause."""

import sqlite3


class MemtuiError(Exception):
    """A failure that a person or an agent can act on."""


class Refused(MemtuiError):
    """The request breaks a rule. Nothing was written."""


class NotFound(Refused):
    """No memory, proposal or change has this address."""


class Conflict(MemtuiError):
    """The memory is no longer what the change was made for."""

    def __init__(self, message: str, ref: str | None = None, version: str | None = None) -> None:
        super().__init__(message)
        self.ref = ref
        self.version = version


# Every interface catches these and shows `explain`, so none ends in a traceback.
FAILURES = (MemtuiError, OSError, sqlite3.Error)


def explain(error: BaseException) -> str:
    if isinstance(error, OSError) and error.strerror:
        return f"{error.strerror}: {error.filename}" if error.filename else error.strerror
    if isinstance(error, sqlite3.Error):
        return f"Database error: {error}"
    return str(error)
