"""AutoMem's HTTP API."""

from collections.abc import Iterator
from datetime import UTC, datetime
from urllib.parse import quote

from .api import Api, Entry, Listing, incomplete, readable
from .automem_records import OWN_KEY, association_of, fields_of, metadata_of, record_of, relation_of
from .client import Failure
from .records import Record, Relation
from .values import Json, fraction, listed, required, table, text, texts

MAX_CHARACTERS = 2000
# Longer content may be replaced by a summary as it is stored.
_SUMMARISED_FROM = 500
# The server adds these tags by itself, some time after a write.
_ENTITY = "entity:"
# Its search fills up with whatever is nearest, however far that is.
_LEAST_MATCH = 0.3


def _entry(memory: object) -> Entry | None:
    if not (record := record_of(memory)):
        return None
    tags = tuple(tag for tag in record.tags if not tag.startswith(_ENTITY))
    return Entry(record._replace(tags=tags), _stem_in(memory) or record.id)


def _stem_in(memory: object) -> str:
    return text(table(metadata_of(memory).get(OWN_KEY)).get("ref"))


def _relation(edge: object) -> Relation | None:
    return relation_of(required(edge, "source"), required(edge, "target"), edge)


def _path(record_id: str) -> str:
    return f"/memory/{quote(record_id, safe='')}"


class AutoMem(Api):
    token_variable = "AUTOMEM_API_TOKEN"
    after_rewrite = "AutoMem keeps its own summary of the old text."

    @staticmethod
    def fitted(record: Record) -> Record:
        # Given no type, the server would choose one.
        return record._replace(
            type=record.type or "Context",
            tags=tuple(tag for tag in record.tags if not tag.startswith(_ENTITY)),
            importance=0.5 if record.importance is None else fraction(record.importance),
        )

    @staticmethod
    def problem(old: Record | None, new: Record) -> str:
        if new.type == "MetaPattern":
            return "keeps the type MetaPattern for itself"
        if len(new.content) > max(MAX_CHARACTERS, len(old.content) if old else 0):
            return f"takes {MAX_CHARACTERS:,} characters at most, and this has {len(new.content):,}"
        return ""

    def is_this_kind(self) -> bool:
        return "falkordb" in self.client.get("/health")

    def weakness(self) -> str:
        health = self.client.get("/health")
        if required(health, "falkordb") != "connected":
            raise Failure("is offline: it has lost FalkorDB", "offline")
        if health.get("qdrant") == "disconnected":
            return "has no Qdrant, so its own search is by keyword only"
        return "" if health.get("status") == "healthy" else "calls itself degraded"

    def listing(self) -> Listing:
        # It counts its memories after it has listed them, so a write in between spoils a snapshot.
        if not (whole := self._snapshot() or self._snapshot()):
            raise incomplete()
        nodes, edges = whole
        entries, relations = readable(nodes, _entry), readable(edges, _relation)
        unreadable = len(nodes) - len(entries)
        return Listing([*filter(None, entries)], [*filter(None, relations)], unreadable)

    def _snapshot(self) -> tuple[list[object], list[object]] | None:
        """Its nodes and edges. None if it holds fewer nodes than it counts."""
        snapshot = self.client.get("/graph/snapshot", limit=0)
        nodes, edges = listed(snapshot, "nodes"), listed(snapshot, "edges")
        total = table(snapshot.get("stats")).get("total_nodes")
        return (nodes, edges) if isinstance(total, int) and len(nodes) >= total else None

    def get(self, record_id: str) -> Record | None:
        answer = self.find(_path(record_id))
        entry = _entry(answer.get("memory")) if answer else None
        return entry.record if entry else None

    def search(self, query: str, limit: int) -> Iterator[Entry]:
        results = map(
            table, listed(self.client.get("/recall", query=query, limit=limit), "results")
        )
        yield from filter(None, readable((it.get("memory") for it in results if _fits(it)), _entry))

    def create(self, record: Record, stem: str) -> str:
        fields = _fields(record, {}, stem)
        record_id = required(self.client.send("POST", "/memory", fields), "memory_id")
        if len(record.content) > _SUMMARISED_FROM:
            stored = self.get(record_id)
            if stored and stored.content != record.content:
                self.update(stored, record)
        return record_id

    def update(self, old: Record, new: Record) -> str:
        # Tags and metadata are replaced whole, so what others keep there is sent back.
        memory = table(self.client.get(_path(old.id)).get("memory"))
        was, now = (_fields(it, metadata_of(memory), _stem_in(memory)) for it in (old, new))
        fields = {key: value for key, value in now.items() if value != was.get(key)}
        if "tags" in fields:
            entities = (tag for tag in texts(memory.get("tags")) if tag.startswith(_ENTITY))
            fields["tags"] = [*new.tags, *entities]
        fields["updated_at"] = datetime.now(UTC).isoformat()  # the server does not move it
        required(self.client.send("PATCH", _path(old.id), fields), "memory_id")
        return old.id

    def delete(self, record_id: str) -> None:
        required(self.client.send("DELETE", _path(record_id)), "memory_id")

    def relate(self, relation: Relation) -> None:
        required(self.client.send("POST", "/associate", association_of(relation)), "relation_type")


def _fields(record: Record, metadata: Json, stem: str) -> Json:
    fields = fields_of(record, metadata)
    fields["metadata"][OWN_KEY] |= {"ref": stem, "sources": record.sources}
    return fields


def _fits(result: Json) -> bool:
    kind, match = result.get("match_type"), fraction(result.get("match_score"))
    is_weak = match is not None and match < _LEAST_MATCH and kind != "state_replacement"
    return kind != "trending" and not is_weak


API = AutoMem
