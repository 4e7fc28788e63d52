"""A server's memory in memtui's own terms, and the Markdown that it reads as."""

from collections.abc import Iterable
from functools import lru_cache
from typing import NamedTuple

from ..documents.document import Document
from ..documents.header_edit import inline
from ..documents.links import DEFAULT_STRENGTH, WrittenLink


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
