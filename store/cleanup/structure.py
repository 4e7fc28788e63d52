"""What is wrong between memories: links, indexes, names and load limits."""

import posixpath
import re
from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping
from functools import partial

from rapidfuzz import fuzz, process

from ..catalog import Catalog
from ..changes.kinds import Rename
from ..changes.linking import add_link, remove_links
from ..changes.listing import add_to_index, listed_by
from ..changes.naming import free_name
from ..changes.plan import Workspace
from ..changes.planner import add_change
from ..documents.document import Document
from ..documents.entries import BULLET
from ..documents.lines import bare, ended, line_end_of, split_lines
from ..documents.links import WrittenLink, mentions
from ..loads import meters
from ..locations import Location
from ..phrases import count, some
from ..refs import HOME, folder_of, location_of, path_of, ref_of, stem_of, target_key
from ..search.query import parse_query
from . import repairs
from .findings import Finding, Fix

_LIKELY = 85
_SHORT_LINE = 140


class Structure:
    def __init__(
        self, catalog: Catalog, versions: Mapping[str, str], document_of: Callable[[str], Document]
    ) -> None:
        self._catalog, self._versions, self._document_of = catalog, versions, document_of

    def findings(self) -> Iterator[Finding]:
        paths: dict[str, set[str]] = defaultdict(set)
        for ref in self._versions:
            paths[location_of(ref)].add(path_of(ref))
        for name, held in paths.items():
            yield from self._index_findings(self._catalog.locations[name], held)
            yield from self._over_limit(self._catalog.locations[name])
        yield from self._broken_links()
        yield from self._name_clashes()

    def _finding(
        self,
        kind: str,
        refs: list[str],
        message: str,
        *fixes: Fix,
        detail: str = "",
        saves: int = 0,
    ) -> Finding:
        versions = {ref: self._versions[ref] for ref in refs if ref in self._versions}
        return Finding(kind, versions, message, fixes, saves=saves, detail=detail)

    def _index_findings(self, location: Location, held: set[str]) -> Iterator[Finding]:
        if not (listing := location.layout.index_file):
            return
        index = ref_of(location.name, listing)
        lines = split_lines(self._document_of(index).text) if listing in held else []
        listed = [
            {it for it in listed_by(line) if not it.startswith(("..", "/"))} for line in lines
        ]
        dead = {
            line
            for line, paths in zip(lines, listed, strict=True)
            if paths and not paths & held and BULLET.match(line.lstrip())
        }
        if dead:

            def without_dead(now: Document) -> str:
                return "".join(line for line in split_lines(now.text) if line not in dead)

            missing = sorted({path for line in dead for path in listed_by(line)})
            fix = Fix(
                f"remove {count(len(dead), 'line')}",
                partial(repairs.rewrite, ref=index, change=without_dead),
                index,
            )
            message = f"It lists files that do not exist: {some(missing, 3)}."
            yield self._finding(
                "dead-index", [index], message, fix, saves=sum(len(it.encode()) for it in dead)
            )
        text = "".join(lines)
        # A file that the index names in any way can be found from it.
        if unlisted := sorted(
            it for it in held - {listing}.union(*listed) if posixpath.basename(it) not in text
        ):
            refs = [ref_of(location.name, path) for path in unlisted]

            def list_them(workspace: Workspace) -> None:
                for ref in refs:
                    if workspace.data(ref) is not None:
                        add_to_index(workspace, ref)

            message = f"{location.layout.owner} is never told of {some(unlisted, 3)}."
            yield self._finding(
                "unlisted",
                [index, *refs],
                message,
                Fix(f"add {count(len(refs), 'line')} to {listing}", list_them, index),
            )

    def _over_limit(self, location: Location) -> Iterator[Finding]:
        meter = next((it for it in meters(self._catalog, location) if it.load.over), None)
        if not meter:
            return
        refs = [ref for ref in meter.ref.split(", ") if ref in self._versions]
        if (cut := meter.load.cut) is None:
            yield self._finding(
                "over-limit", refs, f"It holds {meter.load}, and must be shortened."
            )
            return

        def is_loaded_whole(text: str) -> bool:
            return all(
                load.cut is None for load in location.layout.loads(location.address, lambda _: text)
            )

        ref = meter.ref
        fixes = [
            Fix(
                "move those lines to the top",
                partial(repairs.rewrite, ref=ref, change=partial(_moved_up, meter.unloaded)),
                ref,
            )
        ]
        if is_loaded_whole(_shortened(self._document_of(ref))):
            fixes.insert(
                0,
                Fix(
                    "shorten it until all of it loads",
                    partial(repairs.rewrite, ref=ref, change=_shortened),
                    ref,
                ),
            )
        unseen = some([re.sub(r"^\W+|\].*", "", line)[:30] for line in meter.unloaded], 3)
        lost = count(len(meter.unloaded), "line")
        message = f"{location.layout.owner} never sees its last {lost}: {unseen}."
        sides = [(f"{ref}, from line {cut + 1}", "\n".join(meter.unloaded))]
        yield Finding("over-limit", {ref: self._versions[ref]}, message, fixes, sides)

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
            if elsewhere or path_of(source) == catalog.location_for(source).layout.index_file:
                continue
            likely = self._likely_target(source, link)
            fixes = (
                [Fix(f"point it at {likely}", partial(_retarget, source, link, likely))]
                if likely
                else []
            )
            # Agents are taught to mention memories that are not written yet.
            if link.kind == "typed":
                fixes.append(Fix("remove the link", partial(_unlink, source, link)))
            if fixes:
                hint = f" Did it mean {likely}?" * bool(likely)
                yield self._finding(
                    "broken-link",
                    [source],
                    f"Its link to {link.target} leads nowhere.{hint}",
                    *fixes,
                    detail=link.target,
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
            if len(refs) > 1:
                fix = Fix("number all but the first", partial(_renumber, refs[1:], key))
                yield self._finding(
                    "name-clash",
                    refs,
                    f"{len(refs):,} memories are called {key}: {some(refs, 3)}.",
                    fix,
                )


def _shortened(document: Document) -> str:
    """Without blank lines, and with the hint after each link cut short."""

    def short(line: str) -> str:
        link_end = line.find(")") + 1 if listed_by(line) else len(line)
        most = max(_SHORT_LINE, link_end)
        return (
            line if len(bare(line)) <= most else f"{line[:most].rstrip()}…{line[len(bare(line)) :]}"
        )

    head = document.text[: document.header.body_start]
    return head + "".join(short(line) for line in split_lines(document.body) if line.strip())


def _moved_up(unloaded: list[str], document: Document) -> str:
    wanted, line_end = set(unloaded), line_end_of(document.text)
    lines = [ended(line, line_end) for line in split_lines(document.body)]
    title = [lines.pop(0)] if lines and lines[0].startswith("# ") else []
    head = document.text[: document.header.body_start]
    return head + "".join(title + sorted(lines, key=lambda line: bare(line) not in wanted))


def _unlink(source: str, link: WrittenLink, workspace: Workspace) -> None:
    remove_links(workspace, source, lambda it: (it.target, it.type) == (link.target, link.type))


def _retarget(source: str, link: WrittenLink, to: str, workspace: Workspace) -> None:
    workspace.document(to)
    if link.kind == "typed":
        _unlink(source, link, workspace)
        add_link(workspace, source, link._replace(target=to))
        return
    document = workspace.editable(source)
    text, path = document.text, posixpath.relpath(f"/{path_of(to)}", f"/{folder_of(source)}")
    for written, start, end in reversed(list(mentions(text, document.header.body_start))):
        if written.target == link.target:
            text = (
                text[:start]
                + (stem_of(to) if written.kind == "wiki" else path.replace(" ", "%20"))
                + text[end:]
            )
    workspace.put(source, text)


def _renumber(refs: list[str], name: str, workspace: Workspace) -> None:
    for ref in refs:
        if workspace.data(ref) is not None:
            add_change(workspace, Rename(ref, free_name(workspace, HOME, folder_of(ref), name)[1]))
