"""A remote's URL: which ones are accepted, and how one is shown without its credentials."""

import os
import re
from urllib.parse import unquote

from ..errors import Refused

PROTOCOLS = ("ssh", "https", "http", "git", "file")
_URL = re.compile(r"(?P<scheme>[A-Za-z][\w+.-]*)://(?:(?P<user>.*)@)?(?P<place>[^?#]*)(?P<more>.*)")
# Git takes `host:path` for ssh, unless a slash comes before the colon.
_SSH = re.compile(r"(?:(?P<user>[^/]*)@)?(?P<place>[^/]+:.*)")


def checked_url(url: str) -> str:
    """The URL in a form that means the same from any folder."""
    url = url.strip()
    if not url or not url.isprintable():
        raise Refused("A remote is a git URL or a path, on one line.")
    if re.match(r"[\w+.-]*::", url):
        raise Refused("A remote cannot be a command or a helper, such as ext::. Give a git URL.")
    parts = _parts(url)
    if any(it.startswith("-") for it in (url, *(parts.groups("")[:3] if parts else ()))):
        raise Refused("A remote, its user and its host cannot begin with a dash.")
    if not parts:
        return os.path.abspath(os.path.expanduser(url))
    if parts.re is _URL and parts["scheme"] not in PROTOCOLS:
        raise Refused(f"A remote's URL begins with one of {', '.join(PROTOCOLS)}.")
    return url


def _parts(url: str) -> re.Match[str] | None:
    return None if os.path.isabs(url) else _URL.fullmatch(url) or _SSH.fullmatch(url)


def _credentials(url: str) -> list[str]:
    """Over HTTP a user's name may be a token, and so may the query."""
    parts = _parts(url)
    if not parts:
        return []
    user, web = parts["user"] or "", url.startswith("http") and parts.re is _URL
    hidden = [f"{user}@"] * bool(user and (web or ":" in user))
    return hidden + ([parts["more"]] if web and parts["more"] else [])


def shown_url(url: str) -> str:
    for hidden in _credentials(url):
        url = url.replace(hidden, "", 1)
    return url


def without_credentials(message: str, url: str) -> str:
    """Git leaves them out of most of its messages, but quotes pieces of a URL that it misreads."""
    message = message.replace(url, shown_url(url))
    pieces = {it for hidden in _credentials(url) for it in re.split("[:@/?#&=]", hidden)}
    for piece in sorted({*pieces, *map(unquote, pieces)} - {""}, key=len, reverse=True):
        message = re.sub(rf"(?<![^\W_]){re.escape(piece)}(?![^\W_])", "***", message)
    return message
