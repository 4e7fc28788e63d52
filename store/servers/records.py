"""A server's memory in memtui's own terms, and the Markdown that it reads as."""

import math
from collections.abc import Iterable
from contextlib import suppress
from datetime import UTC, datetime
from functools import lru_cache
from typing import Any, NamedTuple, cast

from ..documents.document import Document
from ..documents.header_edit import inline
from ..documents.links import DEFAULT_STRENGTH, WrittenLink
from ..errors import MemtuiError

Json = dict[str, Any]


class Malformed(MemtuiError):
    """JSON that does not have the shape which the server documents."""


class Record(NamedTuple):
    """The fields after `content` are the header's keys, in its order."""

    id: str
    content: str
    name: str = ""
    description: str = ""
    type: str = ""
    category: str = ""
    tags: tuple[str, ...] = ()
    importance: float | None = None
    sources: tuple[str, ...] = ()
    aliases: tuple[str, ...] = ()
    files: tuple[str, ...] = ()
    # The text as it was sent, where the server kept only its own summary as the content.
    original: str = ""
    # Not in the header: seconds since 1970, or 0 if unknown, and whether a newer one replaced it.
    created: float = 0
    modified: float = 0
    superseded: bool = False


HEADER_KEYS = Record._fields[2 : Record._fields.index("created")]


class Relation(NamedTuple):
    """Between two records' ids, with one of memtui's link types and in its direction."""

    source: str
    target: str
    type: str
    strength: float = DEFAULT_STRENGTH


def as_markdown(record: Record, links: Iterable[WrittenLink] = ()) -> str:
    """There is always a header, so that content which begins with `---` is never read as one."""
    values = ((key, getattr(record, key)) for key in HEADER_KEYS)
    lines = [f"{key}: {_inline(value)}\n" for key, value in values if value or value == 0]
    items = (
        f"{{to: {_inline(it.target)}, type: {_inline(it.type)}, strength: {_inline(it.strength)}}}"
        for it in links
    )
    if linked := ", ".join(items):
        lines.append(f"links: [{linked}]\n")
    return f"---\n{''.join(lines)}---\n\n{record.content}\n"


# YAML's emitter is slow, and a server's records repeat the same few tags and numbers.
@lru_cache(maxsize=4096, typed=True)
def _inline(value: str | float | tuple[str, ...]) -> str:
    return f"[{', '.join(map(_inline, value))}]" if isinstance(value, tuple) else inline(value)


def from_markdown(document: Document, record_id: str = "") -> Record:
    """Its links are `typed_links(document.header)`."""
    header, original = document.header, document.header.value("original")
    return Record(
        record_id,
        document.body.strip(),
        header.text("name"),
        header.text("description"),
        document.type,
        document.category,
        tuple(document.tags),
        document.importance,
        tuple(document.sources),
        tuple(header.items("aliases")),
        tuple(header.items("files")),
        original if isinstance(original, str) else "",
    )


def table(value: object) -> Json:
    return cast("Json", value) if isinstance(value, dict) else {}


def listed(value: object, key: str) -> list[object]:
    """The list that an answer must hold under this key."""
    if not isinstance(items := table(value).get(key), list):
        raise Malformed(f"it holds no list called `{key}`")
    return cast("list[object]", items)


def text(value: object) -> str:
    # JSON can spell half of a surrogate pair, which UTF-8 cannot hold.
    return value.encode(errors="replace").decode() if isinstance(value, str) else ""


def texts(value: object) -> tuple[str, ...]:
    """A list, or a string split at commas."""
    items = cast("list[object]", value) if isinstance(value, list) else text(value).split(",")
    return tuple(dict.fromkeys(filter(None, (" ".join(text(it).split()) for it in items))))


def required(value: object, key: str) -> str:
    if not (found := text(table(value).get(key)).strip()):
        raise Malformed(f"a record has no `{key}`")
    return found


def _number(value: object) -> float | None:
    """These servers store what a client sends, and some clients send numbers as text."""
    if isinstance(value, str | int | float) and not isinstance(value, bool):
        with suppress(ValueError, OverflowError):
            return found if math.isfinite(found := float(value)) else None
    return None


def flag(value: object) -> bool | None:
    return {"true": True, "false": False}.get(str(value).strip().lower())


def fraction(value: object) -> float | None:
    return None if (given := _number(value)) is None else round(min(max(given, 0.0), 1.0), 3)


def strength(value: object) -> float:
    return DEFAULT_STRENGTH if (given := fraction(value)) is None else given


def seconds(value: object) -> float:
    """From an ISO date, or from seconds or milliseconds since 1970. 0 if it is none of those."""
    given = _number(value) or 0
    if counted := next((it for it in (given, given / 1000) if 1e9 <= it < 1e10), 0):
        return counted
    try:
        moment = datetime.fromisoformat(text(value).strip())
        return moment.replace(tzinfo=moment.tzinfo or UTC).timestamp()
    except (ValueError, OverflowError):
        return 0
