"""Copy a whole folder of memories into a location. Repeating it brings only what is new."""

import os
import posixpath
import re
from collections import Counter
from contextlib import suppress
from dataclasses import dataclass, field

from .catalog import Catalog
from .changes.commit import Commit
from .changes.copying import (
    carry_header,
    described,
    goes_as_it_is,
    name_for_copy,
    put_file,
    put_pieces,
)
from .changes.listing import add_to_index
from .changes.moving import keep_names, pieces_of, with_paths
from .changes.naming import is_standing, name_base, slug, usable_name
from .changes.plan import Plan, Workspace
from .config import Attachment
from .discovery import likely_layout, real_root
from .documents.document import Document
from .documents.entries import RULE, SEPARATOR, STAMP, comparable, fact_of, is_template
from .documents.links import WrittenLink
from .errors import Refused
from .gate.judge import content_reasons
from .gate.likeness import fingerprint
from .inbox.queue import Queue
from .layouts import LAYOUTS
from .locations import Folder, Location
from .memory import Memory
from .outcome import Outcome
from .phrases import count, some
from .refs import HOME, name_key, path_of, ref_of, stem_of, without_suffix
from .writer import Writer

_POINTER = r"\[[^\]]*\]\([^)]*\.md\)[^\n]*"
_LINKED_PATH = re.compile(r"(?<=\]\()[^():#\n]{1,400}\.md(?=[#)])")


@dataclass
class Report:
    """Each source file's path, with the ref that it goes to or why it is skipped."""

    imported: dict[str, str] = field(default_factory=dict[str, str])
    skipped: dict[str, str] = field(default_factory=dict[str, str])
    outcome: Outcome = field(default_factory=lambda: Outcome("duplicate"))


class Import:
    def __init__(
        self,
        catalog: Catalog,
        queue: Queue,
        writer: Writer,
        folder: str,
        layout: str | None,
        into: str,
    ) -> None:
        catalog.require_person("import")
        self._catalog, self._queue, self._writer, self._into = catalog, queue, writer, into
        self._source = self._open(folder, layout)
        target = catalog.location_for(f"{into}:")
        if real_root(target.address) == real_root(self._source.address):
            raise Refused(f"{folder} is {into} itself.")
        self._memories: list[tuple[str, Memory]] = []
        self._refused: dict[str, str] = {}
        # The header fields that found no place, and the copies that earlier imports made.
        self._left: dict[str, None] = {}
        self._earlier: dict[str, str] = {}
        # Read and scanned here, since that is too slow to do under the write lock.
        for path in sorted(self._source.scan()):
            if stored := self._source.read(path):
                memory = Memory(ref_of(self._source.name, path), self._source, stored)
                # Its path becomes its name, so that must be clean too.
                text = f"{path}\n{memory.text.removeprefix(chr(0xFEFF))}"
                if reason := memory.read_only or " ".join(content_reasons(text, "It")):
                    self._refused[path] = reason
                else:
                    self._memories.append((path, memory))

    def _open(self, folder: str, layout: str | None) -> Location:
        """An attached location by its name or path, or else any folder."""
        path = os.path.abspath(os.path.expanduser(folder))
        for location in self._catalog.locations.values():
            if not layout and (
                folder == location.name or real_root(location.address) == real_root(path)
            ):
                return location
        if not os.path.isdir(path):
            raise Refused(f"{path} is not a folder.")
        kind = LAYOUTS[layout] if layout else likely_layout(path)
        name = kind.name if kind.name != "markdown" else re.sub(r"\W+", "-", os.path.basename(path))
        return Folder(
            f"{name}-import" if name in self._catalog.locations else name,
            Attachment(path, kind.name),
        )

    def run(self, *, dry_run: bool = False) -> Report:
        self._catalog.refresh()
        return self._writer.attempt(lambda: self._run(dry_run))

    def _run(self, dry_run: bool) -> Report:
        workspace = Workspace(self._catalog, self._catalog.author)
        report = Report(skipped=dict(self._refused))
        holders = self._holders()
        self._left.clear()
        self._earlier.clear()
        for path, memory in self._memories:
            try:
                with workspace.all_or_nothing():
                    report.imported[path] = self._add(workspace, path, memory, holders)
            except Refused as refusal:
                report.skipped[path] = str(refusal)
        if refs := list(dict.fromkeys(report.imported.values())):
            self._relink(workspace, report.imported)
            if self._left:
                workspace.notes.append(f"Header fields left behind: {some([*self._left], 20)}.")
            add_to_index(workspace, *filter(workspace.is_new, refs))
            others = f"and {count(len(refs) - 1, 'other')} " if len(refs) > 1 else ""
            detail = f"{others}from {self._source.name}"
            plan = Plan("import", refs[0], workspace.steps(), detail, workspace.notes)
            report.outcome = self._writer.commit(Commit(plan, self._catalog.author), dry_run)
        return report

    def _relink(self, workspace: Workspace, imported: dict[str, str]) -> None:
        """Make the links between the source's files lead to their copies."""
        if self._catalog.locations[self._into].layout.catch_all:
            return
        copies = self._earlier | imported
        by_path = {name_key(without_suffix(path)): ref for path, ref in copies.items()}
        for path, ref in imported.items():

            def find(link: WrittenLink, folder: str = posixpath.dirname(path)) -> str | None:
                beside = posixpath.normpath(posixpath.join(folder, link.target))
                return copies.get(beside) or copies.get(link.target)

            document = workspace.document(ref)
            workspace.put(ref, with_paths(document.text, ref, find))
            for link in document.links:
                name = without_suffix(link.target)
                to = by_path.get(name_key(name)) if link.kind == "wiki" and "/" in name else None
                if to and without_suffix(path_of(to)) != name:
                    keep_names(workspace, to, [name])

    def _holders(self) -> dict[str, str]:
        """Each line that the target location holds, with a memory that holds it."""
        sql = "SELECT ref, source FROM memories JOIN texts ON texts.rowid = id WHERE location = ?"
        holders: dict[str, str] = {}
        for ref, text in self._catalog.index_rows(sql, [self._into]):
            holders.update((fact, ref) for fact in _facts(Document(ref, text.encode()).body))
        return holders

    def _add(self, workspace: Workspace, path: str, memory: Memory, holders: dict[str, str]) -> str:
        entries = [it.text for it in memory.entries if _says_something(path, it.text)]
        if not entries:
            raise Refused("It is empty, a template or only an index.")
        new = [text for text in entries if not _facts(text) <= holders.keys()]
        if not new:
            self._earlier[path] = _by_share(entries, holders)[0]
            raise Refused(f"It is already in {self._earlier[path]}.")
        target = self._target_for(workspace, memory, entries, holders)
        # A new memory is copied whole, even where a line of it also stands in another.
        wanted = self._not_declined(new if target else entries)
        left_out = {comparable(entry.text) for entry in memory.entries} - {*map(comparable, wanted)}
        offered = described(workspace, memory, pieces_of(memory, left_out), self._into, target)
        # A piece may have become a single entry, and been forgotten as one.
        pieces = self._not_declined(offered)
        if not pieces or set(wanted).isdisjoint(new):
            raise Refused("You forgot or rejected what it says.")
        into, project, left = self._into, self._source.project, list[str]()
        intact = not (target or left_out) and pieces == offered
        if intact and goes_as_it_is(workspace, memory, self._source.layout, into):
            ref = put_file(workspace, memory, into, project)
        else:
            ref = put_pieces(workspace, memory, pieces, into, target, whole=True, project=project)
            left = carry_header(workspace, memory, ref, new=not target)
        workspace.check_owners()
        self._left |= dict.fromkeys(left)
        holders |= {fact: ref for text in wanted for fact in _facts(text) if fact not in holders}
        return ref

    def _not_declined(self, texts: list[str]) -> list[str]:
        """Text may have been forgotten as it stands, or as the target's format had written it."""
        layout = self._catalog.locations[self._into].layout

        def is_declined(text: str) -> bool:
            # A copy's links lead to the other copies, which mostly stand beside it.
            forms = {text, _LINKED_PATH.sub(lambda it: f"{slug(stem_of(it[0]))}.md", text)}
            with suppress(Refused):
                forms.add(layout.extended("", text, 0, by_person=False))
            return any(self._queue.declined(fingerprint(form)) for form in forms)

        return [text for text in texts if not is_declined(text)]

    def _target_for(
        self, workspace: Workspace, memory: Memory, entries: list[str], holders: dict[str, str]
    ) -> str | None:
        """The memory to add to: a fixed file, or one that an earlier import made of this source."""
        if catch_all := self._catalog.locations[self._into].layout.catch_all:
            return ref_of(self._into, catch_all)
        if self._into == HOME and is_standing(day := f"daily/{stem_of(memory.ref)}"):
            return day
        name = usable_name(workspace, self._into, name_for_copy(memory.ref))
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
