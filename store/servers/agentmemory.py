"""agentmemory's REST API."""

import hashlib
import re
from collections.abc import Iterator, Mapping
from contextlib import suppress
from datetime import UTC, datetime
from urllib.parse import quote

from .agentmemory_records import TITLE_LENGTH, fields_of, record_of, relation_fields, relation_of
from .api import Api, Entry, Listing, incomplete, readable
from .client import Failure
from .records import Record, Relation
from .values import Json, listed, required, table, text, texts

_BASE = "/agentmemory"
_PAGE = 5000
_MOST_PAGES = 200
_MOST_REVIVALS = 50
# An id that memtui chose ends in the stem of its ref, in hexadecimal.
_OWN_ID = re.compile(r"mem_[0-9a-f]{12}_as_((?:[0-9a-f]{2})+)")


def _entry(memory: object, by_id: Mapping[str, Json]) -> Entry:
    """Each new version has a new id, so a memory is named after its first."""
    record = record_of(memory)
    ids, parent = {record.id: None}, text(table(memory).get("parentId"))
    while parent and parent not in ids:
        ids[parent] = None
        parent = text(by_id.get(parent, {}).get("parentId"))
    stem = [*ids][-1]
    if own := _OWN_ID.fullmatch(stem):
        with suppress(ValueError):
            stem = bytes.fromhex(own[1]).decode()
    return Entry(record, stem, tuple(ids)[1:])


def _is_current(memory: Json) -> bool:
    return memory.get("isLatest") is not False


class AgentMemory(Api):
    token_variable = "AGENTMEMORY_SECRET"
    url_variable = "AGENTMEMORY_URL"
    program = "agentmemory"
    after_rewrite = (
        "agentmemory keeps the old text as an earlier version, which its own search still finds."
    )
    after_forget = "agentmemory keeps any earlier versions, and its own search may find them."

    @staticmethod
    def fitted(record: Record) -> Record:
        fields = fields_of(record) | {"id": "new", "files": [*record.files]}
        return record_of(fields)._replace(id=record.id)

    @staticmethod
    def problem(old: Record | None, new: Record) -> str:
        if old and old._replace(content="") != new._replace(content=""):
            return "can change only the text of a stored memory; to change the rest, correct it"
        return ""

    def is_this_kind(self) -> bool:
        return self.client.get(f"{_BASE}/livez").get("service") == "agentmemory"

    def weakness(self) -> str:
        try:
            health = self.client.get(f"{_BASE}/health")
        except Failure as failure:
            if failure.status == 503:
                raise Failure("is offline: it calls its state critical", "offline") from None
            raise
        if required(health, "status") == "healthy":
            return ""
        alerts = ", ".join(texts(table(health.get("health")).get("alerts")))[:200]
        return f"calls itself degraded ({alerts})" if alerts else "calls itself degraded"

    def listing(self) -> Listing:
        # Pages are not sorted, so a write by another client can shift them.
        if not (whole := self._pages() or self._pages()):
            raise incomplete()
        by_id, unnamed = whole
        current = [it for it in by_id.values() if _is_current(it)]
        entries = readable(current, lambda it: _entry(it, by_id))
        # Repeats are not merged, and the newest counts.
        written = listed(self.client.get(f"{_BASE}/relations"), "relations")
        written.sort(key=lambda it: text(table(it).get("createdAt")))
        unreadable = unnamed + len(current) - len(entries)
        return Listing(entries, readable(written, relation_of), unreadable)

    def _pages(self) -> tuple[dict[str, Json], int] | None:
        """Every version by its id, and how many have none. None if they do not add up."""
        memories: list[Json] = []
        totals: set[str] = set()
        for _ in range(_MOST_PAGES):
            page = self.client.get(f"{_BASE}/memories", limit=_PAGE, offset=len(memories))
            memories += (more := [*map(table, listed(page, "memories"))])
            totals.add(str(total := page.get("total")))
            if not more or not isinstance(total, int) or len(memories) >= total:
                break
        by_id = {text(it.get("id")): it for it in memories if text(it.get("id"))}
        unnamed = sum(not text(it.get("id")) for it in memories)
        return (by_id, unnamed) if totals == {str(len(by_id) + unnamed)} else None

    def _memory(self, record_id: str) -> Json | None:
        answer = self.find(f"{_BASE}/memories/{quote(record_id, safe='')}")
        memory = table(answer.get("memory")) if answer else None
        return memory if memory is not None and _is_current(memory) else None

    def get(self, record_id: str) -> Record | None:
        return None if (memory := self._memory(record_id)) is None else record_of(memory)

    def search(self, query: str, limit: int) -> Iterator[Entry]:
        answer = self.client.send("POST", f"{_BASE}/search", {"query": query, "limit": limit})
        for result in listed(answer, "results"):
            # A hit may be a captured event or an old version, and has no project or true type.
            found = text(table(table(result).get("observation")).get("id"))
            if found.startswith("mem_") and (memory := self._memory(found)):
                yield _entry(memory, {})

    def create(self, record: Record, stem: str) -> str:
        """By `import`, which is safe to repeat. `remember` would retire any similar memory."""
        version = required(self.client.get(f"{_BASE}/health"), "version")
        now = datetime.now(UTC).isoformat(timespec="milliseconds").replace("+00:00", "Z")
        memory: Json = fields_of(record) | {"createdAt": now, "updatedAt": now, "sessionIds": []}
        memory |= {"strength": 7, "version": 1, "isLatest": True}
        export: Json = {"version": version, "exportedAt": now, "memories": [memory]}
        export |= {"sessions": [], "observations": {}, "summaries": []}
        for attempt in range(_MOST_REVIVALS):
            digest = hashlib.sha256(f"{attempt} {record.content}".encode()).hexdigest()
            record_id = memory["id"] = f"mem_{digest[:12]}_as_{stem.encode().hex()}"
            body = {"exportData": export, "strategy": "skip"}
            answer = self.client.send("POST", f"{_BASE}/import", body)
            # What is skipped is this very memory, or an old version of one that was forgotten.
            if answer.get("memories") == 1 or self._memory(record_id):
                return record_id
            if answer.get("skipped") != 1:
                break
        raise Failure("did not store the memory")

    def update(self, old: Record, new: Record) -> str:
        title = new.content[:TITLE_LENGTH]
        body = {"memoryId": old.id, "newContent": new.content, "newTitle": title}
        return required(self.client.send("POST", f"{_BASE}/evolve", body).get("memory"), "id")

    def delete(self, record_id: str) -> None:
        if not self.client.send("POST", f"{_BASE}/forget", {"memoryId": record_id}).get("deleted"):
            raise Failure("deleted nothing")

    def relate(self, relation: Relation) -> None:
        answer = self.client.send("POST", f"{_BASE}/relations", relation_fields(relation))
        required(answer, "relationId")


API = AgentMemory
