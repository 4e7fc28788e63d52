"""Resolve links to memories, and find the links that lead to one."""

import posixpath
from typing import TYPE_CHECKING, NamedTuple

from .database import marks
from .documents.document import Document
from .documents.links import WrittenLink
from .refs import folder_of, location_of, name_key, ref_of, target_key, without_suffix

if TYPE_CHECKING:
    from .catalog import Catalog


class Link(NamedTuple):
    """`to` is None when no memory answers to what is written."""

    source: str
    to: str | None
    written: WrittenLink

    @property
    def label(self) -> str:
        return self.written.type if self.written.kind == "typed" else "mentions"

    @property
    def facts(self) -> dict[str, object]:
        written = self.written
        return {"type": written.type, "strength": written.strength, "kind": written.kind}


class LinkGraph:
    def __init__(self, catalog: "Catalog") -> None:
        self._catalog = catalog

    def outgoing(self, document: Document) -> list[Link]:
        sql = "SELECT target, type, strength, kind FROM links WHERE source = ? AND side"
        aside = [WrittenLink(*row) for row in self._catalog.index.db.rows(sql, [document.ref])]
        links = (
            Link(document.ref, self.resolve(document.ref, link), link)
            for link in [*aside, *document.links]
        )
        return _distinct([link for link in links if link.to != document.ref])

    def incoming(self, ref: str, limit: int = -1) -> list[Link]:
        db = self._catalog.index.db
        keys = db.column("SELECT key FROM names JOIN memories ON id = memory WHERE ref = ?", [ref])
        rows = db.rows(
            f"""SELECT source, target, links.type, strength, kind
            FROM links JOIN memories ON ref = source WHERE key IN ({marks(keys)}) AND source != ?
            ORDER BY source LIMIT ?""",
            [*keys, ref, limit],
        )
        hidden = self._catalog.hidden_locations
        written = ((source, WrittenLink(*link)) for source, *link in rows)
        return _distinct(
            [
                Link(source, ref, link)
                for source, link in written
                if location_of(source) not in hidden and self.resolve(source, link) == ref
            ]
        )

    def resolve(self, source: str, link: WrittenLink) -> str | None:
        candidates = self._catalog.named(target_key(link.target))
        target, here = without_suffix(link.target), location_of(source)
        if link.kind == "typed" and ("/" in target or ":" in target):
            return next((it for it, _ in candidates if it.casefold() == target.casefold()), None)
        beside = posixpath.normpath(posixpath.join(folder_of(source), target))
        exact = [ref_of(here, f"{beside}.md"), ref_of(here, f"{target}.md"), target]
        for wanted in exact[::-1] if link.kind == "typed" else exact:
            for ref, _ in candidates:
                if ref.casefold() == wanted.casefold():
                    return ref
        if "/" in target:
            # A path names one file. Failing that it can only be a permalink or title.
            candidates = self._catalog.named(name_key(target))
        local = [ref for ref, _ in candidates if location_of(ref) == here]
        if local:
            return max(local, key=lambda ref: len(posixpath.commonprefix([ref, source])))
        return candidates[0][0] if len(candidates) == 1 and link.kind != "markdown" else None


def _distinct(links: list[Link]) -> list[Link]:
    def key(link: Link) -> tuple[str, str, str, bool]:
        written = link.written
        return link.source, link.to or written.target, written.type, written.kind == "typed"

    return list({key(link): link for link in links}.values())
