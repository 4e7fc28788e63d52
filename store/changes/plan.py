"""A plan says that these files go from these bytes to those bytes."""

from collections.abc import Callable, Generator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from functools import cached_property

from ..catalog import Catalog
from ..documents.diff import changed_lines
from ..documents.document import Document
from ..documents.versions import same_version, version_of
from ..errors import Conflict, NotFound, Refused
from ..refs import SIDE_LINKS, name_key, path_of, stem_of
from ..state import StepRow

MAX_BYTES = 64 * 1024
MAX_PROFILE_WORDS = 300
# The detail of a plan that forgets less than a whole memory.
ONE_ENTRY = "(one entry)"


@dataclass(frozen=True)
class Step:
    """None means absent. `origin` is the ref that a renamed memory had."""

    ref: str
    before: bytes | None
    after: bytes | None
    origin: str | None = None

    @property
    def row(self) -> StepRow:
        return self.ref, self.before, self.after, self.origin

    @property
    def old_text(self) -> str:
        return (self.before or b"").decode(errors="replace")

    @property
    def new_text(self) -> str:
        return (self.after or b"").decode(errors="replace")

    @cached_property
    def changed_lines(self) -> tuple[list[str], list[str]]:
        return changed_lines(self.old_text, self.new_text)


@dataclass(frozen=True)
class Plan:
    """`ref` is the memory that the change is about. `notes` are for its author."""

    kind: str
    ref: str
    steps: list[Step]
    detail: str = ""
    notes: list[str] = field(default_factory=list[str])
    # For a decision on outside changes: what counts from now on as seen by the person.
    sightings: dict[str, bytes | None] | None = None

    @property
    def main(self) -> Step | None:
        return next((step for step in self.steps if step.ref == self.ref), None)

    @property
    def version(self) -> str | None:
        main = self.main
        return version_of(main.after) if main and main.after is not None else None


class Workspace:
    """The files as they would be after the changes planned so far."""

    def __init__(
        self, catalog: Catalog, author: str, reserved: frozenset[str] = frozenset()
    ) -> None:
        self.catalog = catalog
        self.author = author
        self.notes: list[str] = []
        self.origins: dict[str, str] = {}
        # Whether the change brings back what was there before.
        self.restores = False
        # For a memory that was merged away, the one that now holds its links.
        self.heirs: dict[str, str] = {}
        self._before: dict[str, bytes | None] = {}
        self._after: dict[str, bytes | None] = {}
        self._unchecked: set[str] = set()
        # For each wanted name, the number from which to look for a free one.
        self.next_numbers: dict[str, int] = {}
        self._undo_log: list[Callable[[], object]] | None = None
        self._new_names = {name_key(stem_of(ref)) for ref in reserved}

    def data(self, ref: str) -> bytes | None:
        if ref not in self._before:
            location, path = self.catalog.location_for(ref), path_of(ref)
            if ref != SIDE_LINKS and not location.holds(path):
                raise Refused(f"{location.name} ({location.layout.name}) has no place for {path}.")
            stored = location.read(path)
            if stored is None:
                location.check()
            elif stored.unreadable:
                raise Refused(f"{ref} cannot be changed: {stored.unreadable}.")
            self._before[ref] = stored.data if stored else None
        return self._after.get(ref, self._before[ref])

    def document(self, ref: str, version: str | None = None) -> Document:
        data = self.data(ref)
        if data is None:
            if version:
                raise Conflict(f"{ref} was deleted after it was read.", ref)
            raise NotFound(f"There is no memory called {ref}.")
        document = Document(ref, data, dialect=self.catalog.location_for(ref).layout.dialect)
        if version is not None and not same_version(version, document.version):
            message = f"{ref} changed after it was read; its version is now {document.version}."
            raise Conflict(message, ref, document.version)
        return document

    def editable(self, ref: str, version: str | None = None) -> Document:
        document = self.document(ref, version)
        if document.read_only:
            raise Refused(f"{ref} is read-only: {document.read_only}.")
        return document

    def put(self, ref: str, content: str | bytes | None) -> None:
        previous, key = self.data(ref), name_key(stem_of(ref))
        if previous is None and content is not None:
            self.catalog.location_for(ref).check_spelling(path_of(ref))
        if previous is None and key not in self._new_names:
            self._new_names.add(key)
            if self._undo_log is not None:
                self._undo_log.append(lambda: self._new_names.remove(key))
        if self._undo_log is not None:
            self._undo_log.append(lambda: self._after.update({ref: previous}))
        self._unchecked.add(ref)
        self._after[ref] = content.encode() if isinstance(content, str) else content

    def write(self, ref: str, text: str) -> None:
        """Put new text, within the limits. A memory that is already too long may still shrink."""
        before, after = self.data(ref) or b"", text.encode()
        if len(after) > max(MAX_BYTES, len(before)):
            raise Refused(f"Too long: {ref} would hold {len(after):,} bytes; the limit is 64 KiB.")
        check_profile(ref, before, after)
        self.put(ref, after)

    @contextmanager
    def all_or_nothing(self) -> Generator[None]:
        """Forget what was put inside the block if it raises."""
        # A log of what was put, since a copy of everything would make a large import quadratic.
        outer, log = self._undo_log, list[Callable[[], object]]()
        self._undo_log, origins, notes = log, dict(self.origins), len(self.notes)
        try:
            yield
        except BaseException:
            for take_back in reversed(log):
                take_back()
            self.origins, self.notes = origins, self.notes[:notes]
            if log:  # a name may be free again
                self.next_numbers.clear()
            raise
        else:
            if outer is not None:
                outer += log
        finally:
            self._undo_log = outer

    def check_owners(self) -> None:
        """Refuse what was put since the last check, if a folder's owner could not read it back."""
        self._fit_to_servers()
        refs, self._unchecked = self._unchecked, set[str]()
        for ref in sorted(refs - {SIDE_LINKS}):
            step = Step(ref, self._before[ref], self.data(ref))
            if step.after in (None, step.before):
                continue
            location = self.catalog.location_for(ref)
            layout, path = location.layout, path_of(ref)
            if problem := layout.problem(location.address, path, step.old_text, step.new_text):
                raise Refused(f"{layout.owner} could not use {ref}: {problem}.")

    def _fit_to_servers(self) -> None:
        if self.catalog.config.has_servers:
            from .fitting import fit

            for ref in sorted(it for it in self._unchecked if self.catalog.location_for(it).url):
                fit(self, ref, self._before[ref])

    def is_new(self, ref: str) -> bool:
        return self.data(ref) is not None and self._before[ref] is None

    def is_new_name(self, key: str) -> bool:
        return key in self._new_names

    def steps(self) -> list[Step]:
        self._fit_to_servers()
        steps = [
            Step(ref, self._before[ref], after, self.origins.get(ref))
            for ref, after in self._after.items()
            if after != self._before[ref]
        ]
        # Deletions go last, so no text is ever absent from every file.
        return sorted(steps, key=lambda step: step.after is None)


def check_profile(ref: str, before: bytes, after: bytes) -> None:
    if ref == "profile" and _words(after) > max(MAX_PROFILE_WORDS, _words(before)):
        raise Refused(f"Too long: the profile would hold {_words(after)} words; the limit is 300.")


def _words(data: bytes) -> int:
    return sum(word not in ("-", "*") for word in Document("", data).body.split())


def with_renames_joined(steps: Sequence[Step]) -> list[Step]:
    """For showing: a rename as one step from the old text to the new, not a copy and a deletion."""
    before, moved = {step.ref: step.before for step in steps}, {step.origin for step in steps}
    kept = (step for step in steps if step.ref not in moved)
    return [replace(it, before=before.get(it.origin)) if it.origin else it for it in kept]
