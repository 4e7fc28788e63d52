"""A server's records as a source: one memory each, with its links, its dates and its id."""

from collections import defaultdict, deque
from typing import cast

from ..changes.copying import carry_header, put_pieces
from ..changes.naming import DEFAULT_FOLDER, MAX_NAME, free_name, name_from_text, slug
from ..changes.plan import MAX_BYTES
from ..documents.document import Document, project_of
from ..documents.entries import comparable
from ..documents.header_edit import inline, with_values
from ..documents.lines import with_line_ends
from ..documents.links import SUPERSEDING, WrittenLink
from ..errors import Refused
from ..exporting import iso_time
from ..gate.likeness import facts_in
from ..phrases import some
from ..refs import HOME, ref_of
from ..servers.records import Record, Relation, as_markdown
from ..servers.values import seconds
from ..visible import without_hidden
from .backups import Backup
from .batch import FORGOTTEN, Batch, secret_reason, text_key

# The header key that holds the product's name and the record's id there.
_ORIGIN = "imported"


class RecordSource:
    def __init__(self, backup: Backup, *, allow_secrets: bool) -> None:
        self.name, self.refused = backup.product, dict(backup.skipped)
        self._backup = backup
        self._records: dict[str, Record] = {}
        self._notes = list(backup.notes)
        if backup.unreadable:
            self._notes.append(f"Left out as no number or date: {some(backup.unreadable, 20)}.")
        cleaned: list[str] = []
        for given in backup.records.values():
            words = _words_of(given)
            if len(words) > MAX_BYTES:
                self.refused[given.id[:200]] = "Too long: a memory holds 64 KiB at most."
            elif reason := "" if allow_secrets else secret_reason(words):
                self.refused[given.id] = reason
            elif not (record := _cleaned(given)).content:
                self.refused[given.id] = "It holds only hidden characters."
            else:
                self._records[given.id] = record
                cleaned += [given.id] * (without_hidden(words) != words)
        if cleaned:
            self._notes.append(f"Hidden characters were removed from {some(cleaned, 20)}.")

    def plan(self, batch: Batch) -> None:
        batch.workspace.notes += self._notes
        _Planner(batch, self._backup, self._records).run()


def _words_of(record: Record) -> str:
    """Every text in it, as it is rather than as a header would escape it."""
    fields = (cast("tuple[object]", it) if isinstance(it, tuple) else (it,) for it in record)
    return "\n".join(it for values in fields for it in values if it and isinstance(it, str))


def _cleaned(record: Record) -> Record:
    def clean(value: object) -> object:
        if isinstance(value, tuple):
            return tuple(filter(None, map(clean, cast("tuple[object]", value))))
        if isinstance(value, str):
            return with_line_ends(without_hidden(f" {value}"), "\n").strip()
        return value

    return Record._make([record.id, *map(clean, record[1:])])


class _Planner:
    def __init__(self, batch: Batch, backup: Backup, records: dict[str, Record]) -> None:
        self._batch, self._workspace = batch, batch.workspace
        self._backup, self._records = backup, records
        self._holders = batch.holders(entries=True)
        self._copies = {it.header.text(_ORIGIN): it.ref for it in batch.held}
        # Each record's memory, whether it is made now or was there.
        self._refs: dict[str, str] = {}
        # The records whose memory is their own, and says nothing else.
        self._own: set[str] = set()

    def run(self) -> None:
        older: dict[str, list[Relation]] = defaultdict(list)
        for it in self._backup.relations:
            if it.type in SUPERSEDING and it.source != it.target:
                older[it.target].append(it)
        known = self._backup.records
        replaced = {it.source for new, found in older.items() if new in known for it in found}
        replaced |= {it.id for it in known.values() if it.superseded}
        # The current ones go first, and so get the plain names.
        current = [it for it in known if it not in replaced]
        for record_id in current:
            self._add(record_id, None)
        shortcuts = self._add_older(older, current)
        for record_id in self._records:
            if record_id not in self._refs:
                why = "It was superseded or has expired, and nothing that replaces it is imported."
                self._batch.report.skipped.setdefault(record_id, why)
        self._link([*self._backup.relations, *shortcuts])

    def _add_older(self, older: dict[str, list[Relation]], current: list[str]) -> list[Relation]:
        """Only a link keeps an old version out of recall, so each comes after its successor.

        Returns the links that lead past a version which was skipped.
        """
        shortcuts: list[Relation] = []
        waiting, reached = deque((it, it) for it in current if it in self._refs), set(current)
        while waiting:
            newer, successor = waiting.popleft()
            for relation in older.get(newer, []):
                if (old := relation.source) not in reached:
                    reached.add(old)
                    self._add(old, successor)
                    waiting.append((old, old if old in self._refs else successor))
                    if successor != newer and old in self._refs:
                        shortcuts.append(relation._replace(target=successor))
        return shortcuts

    def _origin(self, record_id: str) -> str:
        return " ".join(f"{self._backup.product}:{without_hidden(record_id)}".split())

    def _add(self, record_id: str, successor: str | None) -> None:
        if not (record := self._records.get(record_id)):
            return
        batch, origin = self._batch, self._origin(record_id)
        with batch.item(record_id):
            if ref := self._copies.get(origin):
                self._refs[record_id] = ref
                self._own.add(record_id)
                self._update(ref, record, origin)
            elif ref := batch.copy_of(origin) or self._holder(record, successor):
                self._refs[record_id] = ref
                batch.mark(ref, origin)
                raise Refused(f"It is already in {ref}.")
            else:
                ref = self._refs[record_id] = self._create(record, origin, successor)
                self._own.add(record_id)
            batch.report.imported[record_id] = ref
            batch.mark(ref, origin)
            batch.mark(ref, origin, record.content)
            if record.modified and not batch.target.layout.catch_all:
                batch.dates[ref] = record.modified

    def _holder(self, record: Record, successor: str | None) -> str | None:
        """An old version never counts as a current memory, which its link would then hide."""
        key = _key_of(record)
        if successor:
            return self._refs[successor] if key == _key_of(self._records[successor]) else None
        return self._holders.get(key) or self._holders.get(("", key[1]))

    def _create(self, record: Record, origin: str, successor: str | None) -> str:
        batch, workspace, layout = self._batch, self._workspace, self._batch.target.layout
        batch.refuse_if_removed(origin)
        if all(map(batch.is_declined, facts_in(record.content))):
            raise Refused(FORGOTTEN)
        name = record.name[:MAX_NAME] or name_from_text(record.content)
        if batch.into == HOME:
            ref, name = free_name(workspace, HOME, DEFAULT_FOLDER, " ".join(name.split()))
            workspace.write(ref, self._markdown(record._replace(name=name)))
        elif successor and not (layout.name == "markdown" or layout.hides_superseded):
            raise Refused(f"It was superseded, which {layout.owner} cannot tell.")
        else:
            ref = self._convert(record, slug(name))
        if not successor:
            self._holders.setdefault(_key_of(record), ref)
        return ref

    def _convert(self, record: Record, name: str) -> str:
        """Into another product's format, as a memory is that is copied there."""
        workspace, into = self._workspace, self._batch.into
        source = Document(f"{self._backup.product}:{name}", self._markdown(record).encode())
        catch_all, notes = self._batch.target.layout.catch_all, len(workspace.notes)
        target = catch_all and ref_of(into, catch_all)
        ref = put_pieces(workspace, source, [record.content], into, target, whole=True)
        del workspace.notes[notes:]  # nobody chose the name, so that it is taken is no news
        left = carry_header(workspace, source, ref, new=not target)
        workspace.check_owners()
        self._batch.left_behind |= dict.fromkeys(left)
        return ref

    def _markdown(self, record: Record) -> str:
        expiry = self._backup.expiries.get(record.id, 0)
        dates = {"created": record.created, "updated": record.modified, "expires": expiry}
        lines = [f"{_ORIGIN}: {inline(self._origin(record.id))}\n"]
        lines += [f"{key}: {iso}\n" for key, it in dates.items() if (iso := it and iso_time(it))]
        return as_markdown(record).replace("\n---\n", f"\n{''.join(lines)}---\n", 1)

    def _update(self, ref: str, record: Record, origin: str) -> None:
        """Follow an edit on the server, unless that would overwrite the person's or a later one."""
        held, is_marked = self._workspace.editable(ref), self._batch.is_marked
        if is_marked(origin, record.content) or comparable(held.body) == comparable(record.content):
            raise Refused(f"It is already in {ref}.")
        is_older = record.modified < seconds(held.header.text("updated"))
        if is_older or not is_marked(origin, held.body.strip()):
            raise Refused(f"Another version of it is in {ref}, and is left as it is.")
        values = {"updated": record.modified and iso_time(record.modified)}
        if record.original or "original" in held.header.fields:
            values["original"] = record.original
        text = f"{held.text[: held.header.body_start]}\n{record.content}\n"
        self._workspace.write(ref, with_values(text, values))
        self._workspace.check_owners()
        self._workspace.notes.append(f"{ref} now has the server's newer text.")

    def _link(self, relations: list[Relation]) -> None:
        batch = self._batch
        wanted: dict[str, dict[tuple[str, str], WrittenLink]] = defaultdict(dict)
        for it in relations:
            source, target = self._refs.get(it.source), self._refs.get(it.target)
            key = (self._origin(it.source), it.type, self._origin(it.target))
            label = f"link {it.source[:200]} {it.type} {it.target[:200]}"
            if not (source and target):
                absent = it.target if source else it.source
                why = "is not imported" if absent in self._backup.records else "is not in the file"
                batch.report.skipped[label] = f"The memory {absent[:200]} {why}."
            elif source == target:
                batch.report.skipped[label] = f"Both of its ends are {source}."
            elif it.type in SUPERSEDING and it.source not in self._own:
                batch.report.skipped[label] = f"It would hide {source}, which is not its own copy."
            # One that the person has removed stays away.
            elif not batch.is_marked(*key) or any(map(self._workspace.is_new, (source, target))):
                link = WrittenLink(target, it.type, it.strength)
                wanted[source].setdefault((target, it.type), link)
                batch.mark(source, *key)
        batch.add_links({ref: [*links.values()] for ref, links in wanted.items()})


def _key_of(record: Record) -> tuple[str, str]:
    return text_key(project_of(record.tags), record.content)
