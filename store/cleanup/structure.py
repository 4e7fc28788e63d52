"""What is wrong between memories: links, indexes, names and load limits."""

import os
import re
from collections.abc import Callable, Iterator, Mapping
from functools import partial

from rapidfuzz import fuzz, process

from ..catalog import Catalog
from ..changes.kinds import Rename
from ..changes.linking import add_link, links_from, remove_links
from ..changes.naming import free_name
from ..changes.plan import Workspace
from ..changes.planner import add_change
from ..changes.relinking import path_between
from ..documents.document import Document
from ..documents.links import WrittenLink, mentions, path_meant
from ..phrases import some
from ..refs import HOME, folder_of, location_of, stem_of, target_key
from ..search.query import parse_query
from . import repairs
from .findings import Finding, Fix
from .indexes import index_findings, over_limit

_LIKELY = 85


class Structure:
    def __init__(
        self, catalog: Catalog, versions: Mapping[str, str], document_of: Callable[[str], Document]
    ) -> None:
        self._catalog, self._versions, self._document_of = catalog, versions, document_of

    def findings(self) -> Iterator[Finding]:
        for name in sorted(set(map(location_of, self._versions))):
            location = self._catalog.locations[name]
            yield from index_findings(self._catalog, location, self._versions, self._document_of)
            yield from over_limit(self._catalog, location, self._versions, self._document_of)
        yield from self._broken_links()
        yield from self._name_clashes()

    def _finding(
        self, kind: str, refs: list[str], message: str, *fixes: Fix, detail: str = ""
    ) -> Finding:
        versions = {ref: self._versions[ref] for ref in refs}
        return Finding(kind, versions, message, fixes, detail=detail)

    def _broken_links(self) -> Iterator[Finding]:
        catalog = self._catalog
        rows = catalog.index_rows(
            """SELECT source, target, type, strength, kind FROM links
            WHERE key NOT IN (SELECT key FROM names)
            OR (kind = 'typed' AND target NOT IN (SELECT ref FROM memories))"""
        )
        for source, *written in rows:
            link = WrittenLink(*written)
            if source not in self._versions or catalog.links.resolve(source, link):
                continue
            elsewhere = (
                link.kind == "typed" and ":" in link.target and not self._is_here(link.target)
            )
            location = catalog.location_for(source)
            if elsewhere or catalog.is_index(source):
                continue
            if link.kind == "markdown" and _names_other_file(location.address, source, link):
                continue
            likely = self._likely_target(source, link)
            fixes = (
                [Fix(f"point it at {likely}", partial(_retarget, source, link, likely))]
                if likely
                else []
            )
            if link.kind == "typed":
                fixes.append(Fix("remove the link", partial(_unlink, source, link)))
            # Other products teach their agents to mention memories that are not written yet.
            elif location.name == HOME:
                fixes.append(Fix("make it plain text", partial(_make_plain, source, link), source))
            if fixes:
                hint = f" Did it mean {likely}?" * bool(likely)
                yield self._finding(
                    "broken-link",
                    [source],
                    f"Its link to {link.target} leads nowhere.{hint}",
                    *fixes,
                    detail=f"{link.kind} {link.type} {link.target}",
                )

    def _is_here(self, ref: str) -> bool:
        """A link into a location that is offline or detached may be right."""
        return bool(
            self._catalog.index_rows(
                "SELECT 1 FROM memories WHERE location = ? LIMIT 1", [location_of(ref)]
            )
        )

    def _likely_target(self, source: str, link: WrittenLink) -> str | None:
        key = target_key(link.target)
        # Neighbours in the sorted names share its start, and a search finds those that do not.
        near = """SELECT ref, key FROM names JOIN memories ON id = memory
            WHERE key {} ? ORDER BY key {} LIMIT 20"""
        rows = [
            row
            for way in ((">=", ""), ("<", "DESC"))
            for row in self._catalog.index_rows(near.format(*way), [key])
        ]
        rows += [
            (ref, target_key(ref))
            for ref in self._catalog.finder()
            .find(parse_query(f"{key.replace('-', ' ')} "), 5, None, narrow=True)
            .refs
        ]
        place = location_of(link.target) if link.kind == "typed" else location_of(source)
        digits = re.findall(r"\d+", key)
        choices = [
            row
            for row in rows
            if row[0] != source
            and location_of(row[0]) == place
            and re.findall(r"\d+", row[1]) == digits
        ]
        best = process.extractOne(
            key, [name for _, name in choices], scorer=fuzz.ratio, score_cutoff=_LIKELY
        )
        return choices[best[2]][0] if best else None

    def _name_clashes(self) -> Iterator[Finding]:
        rows = self._catalog.index_rows(
            """SELECT key, group_concat(ref, char(10)) FROM names JOIN memories ON id = memory
            WHERE rank < 2 AND location = ? GROUP BY key HAVING count(*) > 1""",
            [HOME],
        )
        clashes: dict[tuple[str, ...], str] = {
            tuple(sorted(refs.split("\n"))): key for key, refs in rows
        }
        for holders, key in clashes.items():
            refs = [ref for ref in holders if ref in self._versions]
            # An agent looks for some files by their place, so such a one keeps the name.
            refs.sort(key=lambda ref: not repairs.has_fixed_place(self._catalog, ref))
            if len(refs) > 1:
                fix = Fix("number all but the first", partial(_renumber, refs[1:], key))
                yield self._finding(
                    "name-clash",
                    refs,
                    f"{len(refs):,} memories are called {key}: {some(refs, 3)}.",
                    fix,
                )


def _names_other_file(root: str, source: str, link: WrittenLink) -> bool:
    """Whether a path leads out of the location, or to a file that is no memory."""
    path = path_meant(folder_of(source), link)
    return path.startswith(("../", "/")) or os.path.exists(os.path.join(root, path))


def _make_plain(source: str, link: WrittenLink, workspace: Workspace) -> None:
    document = workspace.editable(source)
    text = document.text
    for written, start, end in reversed(list(mentions(text, document.header.body_start))):
        if (written.target, written.kind) != (link.target, link.kind):
            continue
        if link.kind == "wiki":
            first, last = start - 2, text.index("]]", end) + 2
            words = text[start : last - 2].rpartition("|")[2]
        else:
            label_end, last = text.rindex("](", 0, start), text.index(")", end) + 1
            first = text.rfind("[", text.rfind("\n", 0, start) + 1, label_end)
            words = text[first + 1 : label_end]
        if first >= 0:
            text = text[:first] + words + text[last:]
    workspace.put(source, text)


def _unlink(source: str, link: WrittenLink, workspace: Workspace) -> None:
    remove_links(workspace, source, lambda it: (it.target, it.type) == (link.target, link.type))


def _retarget(source: str, link: WrittenLink, to: str, workspace: Workspace) -> None:
    workspace.document(to)
    if link.kind == "typed":
        _unlink(source, link, workspace)
        if (to, link.type) not in {(it.target, it.type) for it in links_from(workspace, source)}:
            add_link(workspace, source, link._replace(target=to))
        return
    document = workspace.editable(source)
    text, path = document.text, path_between(source, to)
    for written, start, end in reversed(list(mentions(text, document.header.body_start))):
        if (written.target, written.kind) == (link.target, link.kind):
            text = text[:start] + (stem_of(to) if written.kind == "wiki" else path) + text[end:]
    workspace.put(source, text)


def _renumber(refs: list[str], name: str, workspace: Workspace) -> None:
    for ref in refs:
        if workspace.data(ref) is not None:
            add_change(workspace, Rename(ref, free_name(workspace, HOME, folder_of(ref), name)[1]))
