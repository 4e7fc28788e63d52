"""Tell from its answers what kind of server is at a URL."""

import os
from contextlib import closing

from ..config import Attachment, Config
from ..config.urls import checked_url
from ..errors import Refused
from ..layouts import SERVER_LAYOUTS
from ..servers.api import api_of
from ..servers.client import Client, Failure, Unanswered, Unreachable, token_for

_SECONDS = 5


def _from_environment(layout: str | None) -> tuple[str, str]:
    """The URL that a server's other clients use, and its kind."""
    for kind in SERVER_LAYOUTS:
        if layout in (None, kind) and (url := os.environ.get(api_of(kind).url_variable)):
            return url, kind
    raise Refused("Give a folder, or a server's URL.")


def attachment_for(
    config: Config, url: str, layout: str | None, variable: str
) -> tuple[str | None, Attachment]:
    """The name under which it is attached already, if any, and its settings."""
    if not url:
        url, layout = _from_environment(layout)
    try:
        url = checked_url(url)
    except ValueError as wanted:
        raise Refused(f"A server's address must be {wanted}.") from None
    if layout and layout not in SERVER_LAYOUTS:
        raise Refused(f"A server's layout is {' or '.join(SERVER_LAYOUTS)}.")
    if variable and not os.environ.get(variable):
        raise Refused("Give the name of a variable that is set and holds the token, not the token.")
    old = next((name for name, it in config.locations.items() if it.path == url), None)
    known = config.locations[old] if old else Attachment(url, "")
    layout, variable = layout or known.layout, variable or known.token_variable
    try:
        kind = layout or _recognise(url, variable)
    except Failure as failure:
        raise Refused(f"{url} {failure}.") from None
    return old, known._replace(layout=kind, token_variable=variable)


def _recognise(url: str, variable: str) -> str:
    for kind in SERVER_LAYOUTS:  # a token that could not be sent is refused before any connection
        token_for(url, variable or api_of(kind).token_variable)
    for kind in SERVER_LAYOUTS:
        try:
            with closing(Client(url, "", _SECONDS)) as client:
                if api_of(kind)(client).is_this_kind():
                    return kind
        except Failure as failure:
            if isinstance(failure, Unreachable | Unanswered) or 300 <= failure.status < 400:
                raise
    raise Failure(
        f"does not answer as {' or '.join(it.owner for it in SERVER_LAYOUTS.values())} does"
    )
