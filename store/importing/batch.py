"""What every source of an import works with: the plan so far, the report and the past."""

from collections.abc import Container, Generator, Iterable, Mapping
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from functools import cached_property
from typing import Protocol

from ..catalog import Catalog
from ..changes.plan import Workspace
from ..changes.routing import is_personal_memory
from ..documents.document import Document
from ..documents.entries import comparable
from ..documents.header_edit import with_item, with_value
from ..documents.links import SUPERSEDING, WrittenLink, typed_links
from ..documents.side_links import SideLink, read_side_links, with_side_link
from ..documents.versions import version_of
from ..errors import Refused
from ..gate.likeness import fingerprint
from ..gate.queue import Queue
from ..gate.secrets import find_secrets
from ..history import History
from ..outcome import Outcome
from ..refs import SIDE_LINKS, is_daily
from ..visible import without_hidden

FORGOTTEN = "You forgot or rejected what it says."
# Any more are kept beside the memory, so that its header stays readable.
_MOST_HEADER_LINKS = 100


@dataclass
class Report:
    """Each source file's path or record's id, with the ref that it goes to or why it is skipped."""

    imported: dict[str, str] = field(default_factory=dict[str, str])
    skipped: dict[str, str] = field(default_factory=dict[str, str])
    links: int = 0
    outcome: Outcome = field(default_factory=lambda: Outcome("duplicate"))


class Source(Protocol):
    """Reads and scans when it is made, since that is slow and depends on no memory."""

    # For the history: "imported topics/a from NAME".
    name: str
    # What is skipped whatever the target holds, and why.
    refused: dict[str, str]

    def plan(self, batch: "Batch") -> None:
        """Put its memories into the batch. It may be asked again, with another."""


def secret_reason(text: str) -> str:
    """Hidden characters, and the NULs of UTF-16, do not hide a secret."""
    forms = dict.fromkeys([text, without_hidden(text)])
    kinds = ", ".join(dict.fromkeys(it.kind for form in forms for it in find_secrets(form)))
    return kinds and f"It holds a secret ({kinds}). To import it anyway, add --allow-secret."


def free_label(label: str, number: int, *taken: Container[str]) -> str:
    """A report names each thing once, though a file may give one name twice."""
    return f"{label} ({number})" if any(label in it for it in taken) else label


class Batch:
    """One attempt at planning an import. With `revive`, what the person removed may come back."""

    def __init__(
        self, catalog: Catalog, history: History, queue: Queue, into: str, *, revive: bool
    ) -> None:
        self.catalog, self._history, self._queue, self.revive = catalog, history, queue, revive
        self.into, self.target = into, catalog.location_for(f"{into}:")
        self.workspace = Workspace(catalog, catalog.author)
        self.report = Report()
        # The header fields that found no place in the target's format.
        self.left_behind: dict[str, None] = {}
        # The modification time to give each file.
        self.dates: dict[str, float] = {}
        # For each mark that this import leaves, the ref that it is about.
        self.marks: dict[str, str] = {}

    @contextmanager
    def item(self, label: str) -> Generator[None]:
        """A refusal inside the block skips this item, and leaves nothing of it in the plan."""
        try:
            with self.workspace.all_or_nothing():
                yield
        except Refused as refusal:
            self.report.skipped[label] = str(refusal)

    def refuse_if_personal(self, memory: Document) -> None:
        """The person sends such a memory to a server by name, never as one of many."""
        if self.target.url and is_personal_memory(self.catalog.config.gate, memory):
            raise Refused(f"It looks personal, and {self.into} is a server. To send it, copy it.")

    def is_declined(self, text: str) -> bool:
        return not self.revive and bool(self._queue.declined(fingerprint(text)))

    def mark(self, ref: str, *key: str) -> None:
        """Remember that something was imported, so that a repeat leaves it as the person has it.

        Marks are kept with what the person declined, since those outlive the history, and go
        when their change is undone or their memory is purged.
        """
        if not self.is_marked(*key):
            self.marks[self._digest(key)] = ref

    def is_marked(self, *key: str) -> bool:
        return self._digest(key) in self._earlier

    def copy_of(self, *key: str) -> str | None:
        """Where the memory that an earlier import marked is now, unless it is gone."""
        earlier = self._earlier.get(self._digest(key))
        ref = earlier and self._history.fate(*earlier)
        return ref if ref and self.catalog.exists(ref) else None

    def _digest(self, key: tuple[str, ...]) -> str:
        return version_of(ascii([self.into, *key]).encode())[:32]

    @cached_property
    def _earlier(self) -> dict[str, tuple[str, float]]:
        sql = """SELECT fingerprint, declined.ref, time FROM declined JOIN changes ON id = change
            WHERE kind = 'import' AND finished AND NOT undone ORDER BY change"""
        return {mark: (ref, time) for mark, ref, time in self.catalog.state.rows(sql)}

    def refuse_if_removed(self, *key: str) -> None:
        if self.is_marked(*key) and not self.revive:
            raise Refused("It was imported before, and you have since forgotten or merged it.")

    @cached_property
    def held(self) -> list[Document]:
        """What the target holds, as the index has it."""
        sql = """SELECT ref, source FROM memories JOIN texts ON texts.rowid = id
            WHERE location = ? ORDER BY ref"""
        rows = self.catalog.index_rows(sql, [self.into])
        return [Document(ref, text.encode()) for ref, text in rows]

    def holders(self, *, entries: bool) -> dict[tuple[str, str], str]:
        """For each `text_key` of a body, or also of an entry, a memory that recall would give."""
        sql = "SELECT source FROM links WHERE type IN (?, ?)"
        superseded = {ref for (ref,) in self.catalog.index_rows(sql, SUPERSEDING)}
        current = [it for it in self.held if it.ref not in superseded and not is_daily(it.ref)]
        parts = [(it, entry.text) for it in current if entries for entry in it.entries]
        parts += [(it, it.body) for it in current]
        return {text_key(it.project, text): it.ref for it, text in parts}

    def add_links(self, wanted: Mapping[str, list[WrittenLink]]) -> None:
        """Into each memory's header where the target allows that, and otherwise beside it."""
        aside: list[SideLink] = []
        for ref, links in wanted.items():
            if self.target.owns_headers or self.target.url:
                with suppress(Refused), self.workspace.all_or_nothing():
                    links = self._add_to_header(ref, links)
            aside += [(ref, link) for link in links]
        self.add_side_links(aside)

    def _add_to_header(self, ref: str, links: list[WrittenLink]) -> list[WrittenLink]:
        """Returns those that it has no room for."""
        document = self.workspace.editable(ref)
        known = {it[:2] for it in typed_links(document.header)}
        new = [it for it in links if it[:2] not in known]
        items = [{"to": it.target, "type": it.type, "strength": it.strength} for it in new]
        text, items = document.text, items[:_MOST_HEADER_LINKS]
        if "links" in document.header.fields:
            for item in items:
                text = with_item(text, "links", item)
        elif items:
            text = with_value(text, "links", items)
        self.workspace.write(ref, text)
        self.workspace.check_owners()
        self.report.links += len(items)
        return new[len(items) :]

    def add_side_links(self, links: Iterable[SideLink]) -> None:
        """All at once, since adding them one by one would read the file again for each."""
        if not (wanted := list(links)):
            return
        data = self.workspace.data(SIDE_LINKS)
        known = {(source, it.target, it.type) for source, it in read_side_links(data)}
        if new := [(ref, it) for ref, it in wanted if (ref, it.target, it.type) not in known]:
            lines = [with_side_link(None if at else data, *it) for at, it in enumerate(new)]
            self.workspace.put(SIDE_LINKS, b"".join(lines))
            self.report.links += len(new)


def text_key(project: str, text: str) -> tuple[str, str]:
    """The same words about two projects are two facts."""
    return project.casefold(), comparable(text)
