"""Links that start in another product's file, kept in the home as one JSON object a line."""

import json
from collections.abc import Callable
from typing import cast

from .links import WrittenLink, typed_link

SideLink = tuple[str, WrittenLink]


def _parsed(line: bytes) -> SideLink | None:
    try:
        item = cast("dict[str, object]", json.loads(line))
        json.dumps(item, ensure_ascii=False).encode()  # an escaped lone surrogate is not text
        link = typed_link({key: str(value) for key, value in item.items()})
        return (str(item["from"]), link) if link else None
    except (ValueError, AttributeError, KeyError, RecursionError):
        return None


def _line(source: str, link: WrittenLink) -> bytes:
    item = {"from": source, "to": link.target, "type": link.type, "strength": link.strength}
    return json.dumps(item, ensure_ascii=False).encode() + b"\n"


def read_side_links(data: bytes | None) -> list[SideLink]:
    return [link for line in (data or b"").splitlines() if (link := _parsed(line))]


def with_side_link(data: bytes | None, source: str, link: WrittenLink) -> bytes:
    kept = data.rstrip(b"\r\n") + b"\n" if data else b""
    return kept + _line(source, link)


def with_side_links_changed(
    data: bytes | None, change: Callable[[str, WrittenLink], SideLink | None]
) -> bytes | None:
    """Rewrite or drop each link. A line that is not a link is kept as it is."""
    lines: list[bytes] = []
    for line in (data or b"").splitlines(keepends=True):
        old = _parsed(line)
        new = change(*old) if old else None
        lines.append(line if new == old else _line(*new) if new else b"")
    return b"".join(lines) or None
