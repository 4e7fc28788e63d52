"""Find the records and relations in what AutoMem and agentmemory write to a file."""

from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import cast

from ..errors import Refused
from ..phrases import count, some
from ..servers import agentmemory_records as agentmemory
from ..servers import automem_records as automem
from ..servers.records import Record, Relation
from ..servers.values import Json, Malformed, flag, fraction, seconds, table, text, texts
from .batch import free_label

MAX_RECORDS = 200_000
# What the record mapping reads, and what AutoMem derives from the content by itself.
_KNOWN_METADATA = {
    *(automem.OWN_KEY, "source", "original_content", "enrichment", "entities"),
    *("deprecated", "superseded_by", "supersede_relation"),
}
# How each field that is not text is read. A value that gives nothing is reported.
_TYPED_FIELDS: dict[str, Callable[[object], bool]] = {
    "importance": lambda it: fraction(it) is not None,
    **dict.fromkeys(
        ("timestamp", "updated_at", "t_invalid", "createdAt", "updatedAt", "forgetAfter"),
        lambda it: bool(seconds(it)),
    ),
}


@dataclass
class Backup:
    product: str
    records: dict[str, Record] = field(default_factory=dict[str, Record])
    # When the server would have dropped a record.
    expiries: dict[str, float] = field(default_factory=dict[str, float])
    relations: list[Relation] = field(default_factory=list[Relation])
    skipped: dict[str, str] = field(default_factory=dict[str, str])
    notes: list[str] = field(default_factory=list[str])
    unreadable: list[str] = field(default_factory=list[str])

    def add(self, raw: object, number: int, convert: Callable[[object], Record | None]) -> str:
        """The record's id, or nothing if it is skipped."""
        label = text(table(raw).get("id")).strip()[:200] or f"record {number}"
        try:
            if not (record := convert(raw)):
                raise Malformed("it is the server's own")
            if record.id in self.records:
                raise Malformed("an earlier record has the same id")
        except Malformed as error:
            label = free_label(label, number, self.skipped, self.records)
            self.skipped[label] = f"It is not a memory: {error}."
            return ""
        self.records[record.id] = record
        for key, is_read in _TYPED_FIELDS.items():
            if (value := table(raw).get(key)) not in (None, "") and not is_read(value):
                self.unreadable.append(f"{key} of {label}")
        return record.id

    def expire(self, record_id: str, when: object, now: float) -> None:
        if expiry := seconds(when):
            self.expiries[record_id] = expiry
            if expiry <= now:
                self.records[record_id] = self.records[record_id]._replace(superseded=True)


def read_backup(document: object, now: float) -> Backup | None:
    """None if it is none of the shapes that those products write."""
    top = table(document)
    if top.get("success") is False or top.get("status") == "error":
        said = text(top.get("error") or top.get("message"))[:300]
        raise Refused(f"it is a server's answer that the request failed ({said})")
    if isinstance(top.get("nodes"), list) and top.keys() & {"relationships", "edges"}:
        return _automem(top, now)
    if isinstance(top.get("memories"), list) and top.keys() & {"version", "exportedAt", "total"}:
        return _agentmemory(top, now)
    if top and all(key.startswith("mem:") for key in top):
        scopes = {key.removeprefix("mem:"): [*table(it).values()] for key, it in top.items()}
        return _agentmemory(scopes, now)
    return None


def _items(top: Json, key: str) -> list[object]:
    items: object = top.get(key) or []
    if not isinstance(items, list):
        raise Refused(f"its `{key}` is not a list")
    return cast("list[object]", items)


def _numbered_records(items: list[object]) -> "enumerate[object]":
    if len(items) > MAX_RECORDS:
        raise Refused(f"it holds more than {MAX_RECORDS:,} records")
    return enumerate(items, 1)


def _automem(top: Json, now: float) -> Backup:
    backup, is_snapshot = Backup("automem"), "relationships" not in top
    # A backup's edges name nodes by the database's own numbers, and a snapshot's by their ids.
    ids: dict[str, str] = {}
    others, unread, replaced = Counter[str](), set[str](), list[Relation]()
    nodes = _items(top, "nodes")
    for number, node in _numbered_records(nodes):
        labels = texts(table(node).get("labels"))
        if labels and "Memory" not in labels:
            others[f"{labels[0][:100]} node"] += 1
            continue
        memory = node if is_snapshot else table(node).get("properties")
        ids[str(table(node).get("id"))] = text(table(memory).get("id")).strip()
        if added := backup.add(memory, number, automem.record_of):
            backup.expire(added, table(memory).get("t_invalid"), now)
            metadata = automem.metadata_of(memory)
            unread |= {text(key)[:100] for key in metadata.keys() - _KNOWN_METADATA}
            if newer := text(metadata.get("superseded_by")):
                evolved = metadata.get("supersede_relation") == "EVOLVED_INTO"
                kind = "EVOLVED_INTO" if evolved else "INVALIDATED_BY"
                replaced.append(Relation(added, newer, kind, 0.9))
    keys = ("source", "target") if is_snapshot else ("source_id", "target_id")
    for edge in _items(top, "edges" if is_snapshot else "relationships"):
        ends = [str(table(edge).get(key))[:200] for key in keys]
        source, target = (ids.get(end) or f"node {text(end)}" for end in ends)
        if relation := automem.relation_of(source, target, edge):
            backup.relations.append(relation)
        else:
            others[f"{text(table(edge).get('type'))[:100] or 'untyped'} relation"] += 1
    backup.relations += replaced
    for what, number in others.items():
        backup.skipped[count(number, what)] = "Not a kind that people or agents write to AutoMem."
    if unread:
        backup.notes.append(f"Metadata left behind: {some(sorted(unread), 20)}.")
    _note_missing(backup, table(top.get("stats")).get("total_nodes"), len(nodes))
    return backup


def _agentmemory(top: Json, now: float) -> Backup:
    backup, memories = Backup("agentmemory"), _items(top, "memories")
    titles = {text(table(it).get("id")): table(it).get("title") for it in memories}

    def titled(memory: object) -> Record:
        record, title = agentmemory.record_of(memory), table(memory).get("title")
        # A title is mostly the start of the content, or of an earlier version's.
        older = texts(table(memory).get("supersedes"))
        inherited = any(titles.get(it, title) == title for it in older)
        start = " ".join(text(title).split()).rstrip(".…")
        repeats = " ".join(record.content.split()).startswith(start)
        return record if inherited or repeats else record._replace(description=text(title))

    for number, relation in enumerate(_items(top, "relations"), 1):
        try:
            backup.relations.append(agentmemory.relation_of(relation))
        except Malformed as error:
            backup.skipped[f"relation {number}"] = f"It is not a relation: {error}."
    own: list[Relation] = []
    for number, memory in _numbered_records([*memories, *_items(top, "lessons")]):
        if added := backup.add(memory, number, titled if number <= len(memories) else _lesson):
            backup.expire(added, table(memory).get("forgetAfter"), now)
            own += agentmemory.relations_in(memory)
    types = {text(table(it).get("type")).strip().lower()[:100] for it in memories}
    if unknown := sorted(types - {"", *agentmemory.TYPES}):
        backup.notes.append(f"Unknown types became Context: {some(unknown, 20)}.")
    # Both ends of a relation of any type list each other as related. That adds only what is new.
    joined = {frozenset(it[:2]) for it in [*backup.relations, *own] if it.type != "RELATES_TO"}
    joined |= {frozenset(it[:2]) for it in backup.relations}
    for it in own:
        if it.type != "RELATES_TO" or frozenset(it[:2]) not in joined:
            backup.relations.append(it)
            joined.add(frozenset(it[:2]))
    if "relations" not in top and any(it.type == "RELATES_TO" for it in backup.relations):
        backup.notes.append("The file does not give its relations' types, so they are RELATES_TO.")
    for key in [it for it in top if it not in ("memories", "lessons", "relations")]:
        groups: list[object] = [top[key], *table(top[key]).values()]
        if number := sum(len(cast("list[object]", it)) for it in groups if isinstance(it, list)):
            why = f"{count(number, 'record')}; only memories and lessons are imported."
            backup.skipped[text(key)[:100]] = why
    _note_missing(backup, top.get("total"), len(memories))
    return backup


def _lesson(lesson: object) -> Record:
    fields = table(lesson)
    if fields.get("deleted") and flag(fields["deleted"]) is not False:
        raise Malformed("it is a lesson that was deleted")
    record = agentmemory.record_of({**fields, "concepts": fields.get("tags")})
    content = f"{record.content}\n\n{text(fields.get('context'))}".strip()
    return record._replace(content=content, type="Insight", category="tooling-lesson")


def _note_missing(backup: Backup, total: object, present: int) -> None:
    if isinstance(total, int) and total > present:
        why = "The server has them, but left them out of this file. Ask it again with no limit."
        backup.skipped[count(total - present, "more record")] = why
