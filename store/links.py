"""Resolve links to memories, and find the links that lead to one."""

import posixpath
from itertools import islice, takewhile
from typing import TYPE_CHECKING, NamedTuple

from .documents.document import Document
from .documents.links import SUPERSEDING, WrittenLink, typed_links
from .refs import (
    HOME,
    folder_of,
    location_of,
    name_key,
    path_of,
    ref_of,
    target_key,
    without_suffix,
)

if TYPE_CHECKING:
    from .catalog import Catalog


class Link(NamedTuple):
    """`to` is None when no memory answers to what is written."""

    source: str
    to: str | None
    written: WrittenLink

    @property
    def label(self) -> str:
        written = self.written
        return (
            written.type if written.kind == "typed" or written.type != "RELATES_TO" else "mentions"
        )

    @property
    def facts(self) -> dict[str, object]:
        written = self.written
        return {"type": written.type, "strength": written.strength, "kind": written.kind}


class LinkGraph:
    def __init__(self, catalog: "Catalog") -> None:
        self._catalog = catalog

    def outgoing(self, document: Document, *, typed_only: bool = False) -> list[Link]:
        sql = "SELECT target, type, strength, kind FROM links WHERE source = ? AND side"
        aside = [WrittenLink(*row) for row in self._catalog.index_rows(sql, [document.ref])]
        links = (
            Link(document.ref, self.resolve(document.ref, link), link)
            for link in [*aside, *(typed_links(document.header) if typed_only else document.links)]
        )
        return _distinct([link for link in links if link.to != document.ref])

    def incoming(self, ref: str, limit: int = -1) -> list[Link]:
        rows = self._catalog.index_rows(
            """SELECT source, target, links.type, strength, kind
            FROM links JOIN memories ON ref = source WHERE source != ? AND key IN (
                SELECT key FROM names JOIN memories ON id = memory WHERE ref = ?
            ) ORDER BY source""",
            [ref, ref],
        )
        hidden = self._catalog.hidden_locations
        written = ((source, WrittenLink(*link)) for source, *link in rows)
        links = (
            Link(source, ref, link)
            for source, link in written
            if location_of(source) not in hidden and self.resolve(source, link) == ref
        )
        return _distinct(list(islice(links, None if limit < 0 else limit)))

    def successor(self, ref: str) -> str:
        """The memory that superseded this one, if there is one that the reader may see."""
        sql = "SELECT target, type, strength, kind FROM links WHERE source = ? AND type IN (?, ?)"
        rows = self._catalog.index_rows(sql, [ref, *SUPERSEDING])
        later = (self.resolve(ref, WrittenLink(*row)) for row in rows)
        return next((it for it in later if it and it != ref), "")

    def resolve(self, source: str, link: WrittenLink) -> str | None:
        files = [ref for ref, _ in self._catalog.named(target_key(link.target), endings=True)]
        for wanted in _addresses(source, link):
            if wanted in files:
                return wanted
            loosely = without_suffix(wanted).casefold()
            if ref := next((it for it in files if without_suffix(it).casefold() == loosely), None):
                return ref
        if _is_full_ref(link):
            return None
        named = [ref for ref, _ in self._catalog.named(name_key(without_suffix(link.target)))]
        if local := [ref for ref in named if location_of(ref) == location_of(source)]:
            return max(local, key=lambda ref: _shared_folders(ref, source))
        return named[0] if len(named) == 1 and link.kind != "markdown" else None


def _is_full_ref(link: WrittenLink) -> bool:
    return link.kind == "typed" and ("/" in link.target or ":" in link.target)


def _addresses(source: str, link: WrittenLink) -> list[str]:
    """The refs that a link could spell out, likeliest first."""
    target, here = link.target, location_of(source)
    as_ref = ref_of(location_of(target), path_of(target))
    if _is_full_ref(link):
        return [as_ref]
    path = path_of(f"{HOME}:{target}")
    beside = posixpath.normpath(posixpath.join(folder_of(source), path)).lstrip("/")
    nearby = [ref_of(here, beside), ref_of(here, path)]
    if link.kind == "markdown":
        return nearby
    return [as_ref, *reversed(nearby)] if link.kind == "typed" else [*nearby, as_ref]


def _shared_folders(ref: str, other: str) -> int:
    pairs = zip(folder_of(ref).split("/"), folder_of(other).split("/"), strict=False)
    return sum(1 for _ in takewhile(lambda pair: pair[0] == pair[1], pairs))


def _distinct(links: list[Link]) -> list[Link]:
    def key(link: Link) -> tuple[str, str, str, bool]:
        written = link.written
        return link.source, link.to or written.target, written.type, written.kind == "typed"

    return list({key(link): link for link in links}.values())
