"""A folder as a source, converted to the target's format. A repeat brings only new entries."""

import os
import posixpath
import re
from collections import Counter
from contextlib import suppress

from ..catalog import Catalog
from ..changes.copying import (
    carry_header,
    described,
    goes_as_it_is,
    name_for_copy,
    put_file,
    put_pieces,
)
from ..changes.merging import pieces_of
from ..changes.naming import is_standing, name_base, slug, usable_name
from ..changes.plan import Workspace
from ..changes.relinking import keep_names, with_paths
from ..config import Attachment
from ..discovery import likely_layout
from ..documents.entries import RULE, SEPARATOR, STAMP, comparable, fact_of, is_template
from ..documents.lines import BOM
from ..documents.links import WrittenLink, path_meant, typed_links
from ..errors import Refused
from ..layouts import LAYOUTS
from ..links import Link
from ..locations import Folder, Location
from ..memory import Memory
from ..opening import real_root
from ..phrases import some
from ..refs import HOME, location_of, name_key, path_of, ref_of, stem_of, without_suffix
from ..visible import hidden_characters
from .batch import FORGOTTEN, Batch, secret_reason

_POINTER = r"\[[^\]]*\]\([^)]*\.md\)[^\n]*"
_LINKED_PATH = re.compile(r"(?<=\]\()[^():#\n]{1,400}\.md(?=[#)])")


def find_folder(catalog: Catalog, folder: str, layout: str | None, into: str) -> Location | None:
    """An attached location by its name or path, or else any folder."""
    path = os.path.abspath(os.path.expanduser(folder))
    attached = (
        it
        for it in catalog.locations.values()
        if folder == it.name or real_root(it.address) == real_root(path)
    )
    found = None if layout else next(attached, None)
    if not found and folder != "-" and os.path.isdir(path):
        kind = LAYOUTS[layout] if layout else likely_layout(path)
        name = kind.name if kind.name != "markdown" else re.sub(r"\W+", "-", os.path.basename(path))
        name = f"{name}-import" if name in catalog.locations else name
        found = Folder(name, Attachment(path, kind.name))
    if found and real_root(catalog.locations[into].address) == real_root(found.address):
        raise Refused(f"{folder} is {into} itself.")
    return found


class FolderSource:
    def __init__(self, folder: Location, *, allow_secrets: bool) -> None:
        self.name, self._folder = folder.name, folder
        self.refused: dict[str, str] = {}
        self._memories: dict[str, Memory] = {}
        for path in sorted(folder.scan()):
            if stored := folder.read(path):
                memory = Memory(ref_of(folder.name, path), folder, stored)
                # Its path becomes its name, so that must be clean too.
                text = f"{path}\n{memory.text.removeprefix(BOM)}"
                if reason := memory.read_only or ("" if allow_secrets else secret_reason(text)):
                    self.refused[path] = reason
                elif hidden := hidden_characters(text):
                    self.refused[path] = f"It holds hidden characters ({some(hidden)})."
                else:
                    self._memories[path] = memory

    def plan(self, batch: Batch) -> None:
        _Planner(batch, self._folder).run(self._memories)


class _Planner:
    def __init__(self, batch: Batch, source: Location) -> None:
        self._batch, self._source, self._into = batch, source, batch.into
        # The copies that earlier imports made.
        self._earlier: dict[str, str] = {}

    def run(self, memories: dict[str, Memory]) -> None:
        batch = self._batch
        workspace, imported = batch.workspace, batch.report.imported
        # Each line that the target holds, with a memory that holds it.
        holders = {fact: it.ref for it in batch.held for fact in _facts(it.body)}
        for path, memory in memories.items():
            with batch.item(path):
                imported[path] = self._add(workspace, path, memory, holders)
        if not batch.target.layout.catch_all:
            self._relink(workspace, imported)
            self._carry_typed_links(memories)

    def _carry_typed_links(self, memories: dict[str, Memory]) -> None:
        """To the new copies. Without its link, a superseded memory would pass for current."""
        batch, workspace = self._batch, self._batch.workspace
        copies = self._earlier | batch.report.imported
        by_name = {name_key(stem_of(path)): ref for path, ref in copies.items()}
        attached = self._source.name in batch.catalog.locations

        def copy_of(link: Link) -> str | None:
            if attached:
                inside = link.to and location_of(link.to) == self._source.name
                return copies.get(path_of(link.to or "")) if inside else link.to
            target = link.written.target
            return copies.get(path_of(target)) or by_name.get(name_key(target))

        wanted: dict[str, list[WrittenLink]] = {}
        for path, ref in batch.report.imported.items():
            # A file that came as it is has its links already.
            if not workspace.is_new(ref) or typed_links(workspace.document(ref).header):
                continue
            links = [Link(path, None, it) for it in typed_links(memories[path].header)]
            if attached:
                links = batch.catalog.links.outgoing(memories[path], typed_only=True)
            for link in links:
                if not (to := copy_of(link)):
                    label = f"link {path} {link.written.type} {link.written.target}"
                    batch.report.skipped[label] = "The memory that it leads to is not imported."
                elif to != ref:
                    wanted.setdefault(ref, []).append(link.written._replace(target=to))
        batch.add_links(wanted)

    def _relink(self, workspace: Workspace, imported: dict[str, str]) -> None:
        """Make the links between the source's files lead to their copies."""
        copies = self._earlier | imported
        by_path = {name_key(without_suffix(path)): ref for path, ref in copies.items()}
        for path, ref in imported.items():

            def find(link: WrittenLink, folder: str = posixpath.dirname(path)) -> str | None:
                beside = path_meant(folder, link)
                return copies.get(beside) or copies.get(link.target)

            document = workspace.document(ref)
            workspace.put(ref, with_paths(document.text, ref, find))
            for link in document.links:
                name = without_suffix(link.target)
                to = by_path.get(name_key(name)) if link.kind == "wiki" and "/" in name else None
                if to and without_suffix(path_of(to)) != name:
                    keep_names(workspace, to, [name])

    def _add(self, workspace: Workspace, path: str, memory: Memory, holders: dict[str, str]) -> str:
        entries = [it.text for it in memory.entries if _says_something(path, it.text)]
        if not entries:
            raise Refused("It is empty, a template or only an index.")
        new = [text for text in entries if not _facts(text) <= holders.keys()]
        if not new:
            self._earlier[path] = _by_share(entries, holders)[0]
            raise Refused(f"It is already in {self._earlier[path]}.")
        if not self._source.url:
            self._batch.refuse_if_personal(memory)
        target = self._target_for(workspace, memory, entries, holders)
        # A new memory is copied whole, even where a line of it also stands in another.
        wanted = self._not_declined(new if target else entries)
        left_out = {comparable(entry.text) for entry in memory.entries} - {*map(comparable, wanted)}
        offered = described(workspace, memory, pieces_of(memory, left_out), self._into, target)
        # A piece may have become a single entry, and been forgotten as one.
        pieces = self._not_declined(offered)
        if not pieces or set(wanted).isdisjoint(new):
            raise Refused(FORGOTTEN)
        into, project, left = self._into, self._source.project, list[str]()
        intact = not (target or left_out) and pieces == offered
        if intact and goes_as_it_is(workspace, memory, self._source.layout, into):
            ref = put_file(workspace, memory, into, project)
        else:
            ref = put_pieces(workspace, memory, pieces, into, target, whole=True, project=project)
            left = carry_header(workspace, memory, ref, new=not target)
        workspace.check_owners()
        self._batch.left_behind |= dict.fromkeys(left)
        holders |= {fact: ref for text in wanted for fact in _facts(text) if fact not in holders}
        return ref

    def _not_declined(self, texts: list[str]) -> list[str]:
        """Text may have been forgotten as it stands, or as the target's format had written it."""
        layout = self._batch.target.layout

        def is_declined(text: str) -> bool:
            # A copy's links lead to the other copies, which mostly stand beside it.
            forms = {text, _LINKED_PATH.sub(lambda it: f"{slug(stem_of(it[0]))}.md", text)}
            with suppress(Refused):
                forms.add(layout.extended("", text, 0, by_person=False))
            return any(map(self._batch.is_declined, forms))

        return [text for text in texts if not is_declined(text)]

    def _target_for(
        self, workspace: Workspace, memory: Memory, entries: list[str], holders: dict[str, str]
    ) -> str | None:
        """The memory to add to: a fixed file, or one that an earlier import made of this source."""
        if catch_all := self._batch.target.layout.catch_all:
            return ref_of(self._into, catch_all)
        if self._into == HOME and is_standing(day := f"daily/{stem_of(memory.ref)}"):
            return day
        name = usable_name(workspace, self._into, name_for_copy(memory))
        copies = re.compile(rf"{re.escape(slug(name))}|{re.escape(name_base(name))}-\d+")
        shares = _by_share(entries, holders)
        earlier = (ref for ref in shares if copies.fullmatch(slug(stem_of(ref))))
        return next((ref for ref in earlier if not workspace.is_new(ref)), None)


def _says_something(path: str, entry: str) -> bool:
    only_points = path == "MEMORY.md" and re.fullmatch(_POINTER, fact_of(entry))
    return bool(_facts(entry)) and not (only_points or is_template(entry))


def _by_share(entries: list[str], holders: dict[str, str]) -> list[str]:
    """The memories that hold any line of these entries, the one with most first."""
    facts = sorted(fact for text in entries for fact in _facts(text))
    return [ref for ref, _ in Counter(holders[it] for it in facts if it in holders).most_common()]


def _facts(text: str) -> set[str]:
    """What a text says, line by line, so that it compares equal in every layout's format."""
    text = _LINKED_PATH.sub("", text)  # an import changes these
    lines = (it for it in text.splitlines() if not (STAMP.match(it) or RULE.match(it)))
    return set(map(comparable, lines)) - {"", SEPARATOR}
