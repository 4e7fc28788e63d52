"""The links that a memory's text holds: typed ones in its header, mentions in its body."""

import posixpath
import re
from collections.abc import Iterator
from typing import NamedTuple

from ..errors import Refused
from ..refs import SUFFIXES
from .entries import fenced_lines
from .header import Header, Value
from .lines import split_lines

LINK_TYPES = {
    "RELATES_TO": "has to do with",
    "LEADS_TO": "causes or brings about",
    "OCCURRED_BEFORE": "happened before",
    "PREFERS_OVER": "is preferred to",
    "EXEMPLIFIES": "is an example of",
    "CONTRADICTS": "disagrees with",
    "REINFORCES": "supports",
    "INVALIDATED_BY": "is no longer true, because of",
    "EVOLVED_INTO": "was replaced by",
    "DERIVED_FROM": "follows from",
    "PART_OF": "belongs to",
}
SUPERSEDING = ("EVOLVED_INTO", "INVALIDATED_BY")
DEFAULT_STRENGTH = 0.5

_MENTION = re.compile(
    r"(?P<code>(?P<ticks>``?)[^`\r\n]{1,500}+(?P=ticks))"
    r"|\[\[(?P<wiki>[^\[\]|#\\\r\n]{1,200}+)(?:\\?[|#][^\[\]\r\n]{0,200}+)?\]\]"
    r"|\]\(<?(?P<markdown>[^()<>#:\r\n]{1,400}?)(?:#[^()\s]{0,200})?>?(?: \"[^\"\r\n]*\")?\)",
)


class WrittenLink(NamedTuple):
    """A link as the text gives it. `kind` is typed, wiki or markdown."""

    target: str
    type: str = "RELATES_TO"
    strength: float = DEFAULT_STRENGTH
    kind: str = "typed"


class Mention(NamedTuple):
    """A wiki or Markdown link whose target stands from `start` to `end`."""

    link: WrittenLink
    start: int
    end: int


def _type_key(name: str) -> str:
    return re.sub(r"[\s-]+", "_", name.strip()).upper()


def checked_link_type(name: str) -> str:
    if _type_key(name) not in LINK_TYPES:
        raise Refused(f"{name} is not a link type. Use one of {', '.join(LINK_TYPES)}.")
    return _type_key(name)


def typed_link(item: Value) -> WrittenLink | None:
    if isinstance(item, str):
        return WrittenLink(item) if item else None
    if not isinstance(item, dict):
        return None
    keys = {key.lower(): value for key, value in item.items() if isinstance(value, str)}
    if not keys.get("to"):
        return None
    strength = keys.get("strength", "")
    return WrittenLink(
        keys["to"],
        _type_key(keys.get("type") or "RELATES_TO"),
        float(strength) if re.fullmatch(r"0?\.\d+|[01](\.0*)?", strength) else DEFAULT_STRENGTH,
    )


def typed_links(header: Header) -> list[WrittenLink]:
    value = header.value("links")
    items = header.items("links") if isinstance(value, str) else value
    return [] if isinstance(items, dict) else [link for it in items if (link := typed_link(it))]


def mentions(text: str, start: int = 0) -> Iterator[Mention]:
    if "[[" not in text and "](" not in text:
        return
    lines = split_lines(text[start:])
    fenced = fenced_lines(lines)
    for number, line in enumerate(lines):
        if "]" in line and number not in fenced:
            yield from _mentions_between(text, start, start + len(line))
        start += len(line)


def _mentions_between(text: str, start: int, end: int) -> Iterator[Mention]:
    for found in _MENTION.finditer(text, start, end):
        if found["wiki"] and found["wiki"].strip():
            yield Mention(WrittenLink(found["wiki"].strip(), kind="wiki"), *found.span("wiki"))
        elif found["markdown"] and found["markdown"].lower().endswith(SUFFIXES):
            from urllib.parse import unquote  # slow to import, and few memories need it

            link = WrittenLink(unquote(found["markdown"]), kind="markdown")
            yield Mention(link, *found.span("markdown"))


def relations(body: str) -> list[WrittenLink]:
    """Bullets such as `- depends_on [[Other]] (why)`, whose type is free text."""
    bullet = r"\s{0,8}[-*] +([\w -]{0,60}?) ?\[\[([^\[\]|#]{1,200})\]\](?: ?\(.*\))?\s*"
    lines = split_lines(body) if "[[" in body else []
    fenced = fenced_lines(lines)
    found = (
        re.fullmatch(bullet, line)
        for n, line in enumerate(lines)
        if n not in fenced and "[[" in line
    )
    return [
        WrittenLink(it[2].strip(), _type_key(it[1]) or "RELATES_TO", kind="wiki")
        for it in found
        if it
    ]


def link_target(path: str) -> str:
    """The path as a Markdown link must spell it, to be read back as that path."""
    from urllib.parse import quote

    return re.sub(r"[\s%()<>#:]", lambda found: quote(found[0]), path)


def path_meant(folder: str, link: WrittenLink) -> str:
    """Where in its location a link leads from a file in this folder."""
    return posixpath.normpath(posixpath.join(folder, link.target))
