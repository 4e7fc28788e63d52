"""A loopback stand-in for AutoMem 0.16.1, with its traps."""

import re
import uuid
from datetime import UTC, datetime

from servers.fakes import Fake, Reply, words_in

from memtui.store.documents.links import LINK_TYPES


def error(code, message):
    return Reply(code, {"status": "error", "code": code, "message": message})


class AutoMem(Fake):
    kind, variable = "automem", "AUTOMEM_API_TOKEN"
    CREATE, LIST, SEARCH, EDIT = "POST /memory$", "snapshot", "recall", "PATCH"
    ROUTES = {
        "GET /health": "health",
        "POST /memory": "store",
        "GET /memory/([^/]+)": "get",
        "PATCH /memory/([^/]+)": "patch",
        "DELETE /memory/([^/]+)": "delete",
        "POST /associate": "associate",
        "GET /recall": "recall",
        "GET /graph/snapshot": "snapshot",
    }
    qdrant, falkordb, summarises = True, True, False

    def add(self, content, **fields):
        return self.store(content=content, **fields)[1]["memory_id"]

    def rewrite(self, memory_id, content):
        self.patch(memory_id, content=content)

    def authorize(self, request, headers):
        if request != "GET /health" and self.refuses(headers):
            raise error(401, "Unauthorized")

    def health(self):
        state = {True: "connected", False: "disconnected"}
        return 200, {
            "status": "healthy" if self.qdrant and self.falkordb else "degraded",
            "falkordb": state[self.falkordb],
            "qdrant": state[self.qdrant],
            "memory_count": sum(it["type"] != "MetaPattern" for it in self.memories.values()),
            "vector_count": None,
        }

    def store(self, content="", type=None, tags=(), importance=0.5, metadata=None, **others):
        if not content:
            raise error(400, "'content' is required")
        if len(content) > 2000:
            raise error(400, "Content exceeds maximum length of 2000 characters")
        metadata, now = dict(metadata or {}), datetime.now(UTC).isoformat()
        if self.summarises and len(content) > 500:
            metadata["original_content"], content = content, content[:300]
        memory = {
            "id": str(uuid.uuid4()),
            "content": content,
            "summary": content,
            "type": type or ("Preference" if "prefer" in content else "Insight"),
            "tags": list(tags),
            "importance": importance,
            "confidence": 0.9 if type else 0.6,
            "metadata": metadata,
            "timestamp": others.get("timestamp", now),
            "updated_at": others.get("timestamp", now),
            "last_accessed": now,
        }
        answer = {"status": "success", "memory_id": memory["id"], "type": memory["type"]}
        self.enrich(memory)
        self.memories[memory["id"]] = memory
        return 201, answer

    def enrich(self, memory):
        memory["metadata"] |= {"enrichment": {"forced": False}, "entities": {}}
        memory["tags"] += ["entity:tools:redis"] * ("Redis" in memory["content"])
        if self.memories:
            self.relations.append((memory["id"], next(reversed(self.memories)), "PRECEDED_BY", 0.5))

    def known(self, memory_id):
        if not re.fullmatch(r"[0-9a-f-]{36}", memory_id):
            raise error(400, "memory_id must be a valid UUID")
        if memory_id not in self.memories:
            raise error(404, "Memory not found")
        return self.memories[memory_id]

    def get(self, memory_id):
        self.known(memory_id)["last_accessed"] = datetime.now(UTC).isoformat()
        return 200, {"status": "success", "memory": self.known(memory_id)}

    def patch(self, memory_id, **fields):
        self.known(memory_id).update(fields)
        return 200, {"status": "success", "memory_id": memory_id}

    def delete(self, memory_id):
        del self.memories[self.known(memory_id)["id"]]
        self.relations = [it for it in self.relations if memory_id not in it[:2]]
        return 200, {"status": "success", "memory_id": memory_id}

    def associate(self, memory1_id, memory2_id, type="RELATES_TO", strength=0.5):
        if type not in LINK_TYPES or memory1_id == memory2_id:
            raise error(400, "Relation type must be one of the eleven")
        edge = (self.known(memory1_id)["id"], self.known(memory2_id)["id"], type)
        self.relations = [*(it for it in self.relations if it[:3] != edge), (*edge, strength)]
        return 201, {"status": "success", "relation_type": type, "strength": strength}

    def links(self):
        content = {key: it["content"] for key, it in self.memories.items()}
        return [
            (content[a], kind, content[b]) for a, b, kind, _ in self.relations if kind in LINK_TYPES
        ]

    def recall(self, query="", limit=5):
        wanted = {self.synonyms.get(word, word) for word in words_in(query)}
        later = {
            a: b for a, b, kind, _ in self.relations if kind in ("EVOLVED_INTO", "INVALIDATED_BY")
        }
        results = [
            {
                "id": later.get(key, key),
                "score": 0.39,
                "match_score": 0.44,
                "match_type": "state_replacement" if key in later else "keyword",
                "memory": self.memories[later.get(key, key)],
            }
            for key, it in self.memories.items()
            if wanted & words_in(it["content"]) and it["type"] != "MetaPattern"
        ][: int(limit)]
        return 200, {"status": "success", "results": results, "count": len(results)}

    def snapshot(self, limit=500):
        hidden = ("summary", "last_accessed")
        nodes = [{k: v for k, v in it.items() if k not in hidden} for it in self.memories.values()]
        nodes = nodes[: int(limit) or None]
        edges = [
            {"source": a, "target": b, "type": kind, "strength": n, "properties": {"strength": n}}
            for a, b, kind, n in self.relations
        ]
        stats = {"returned_nodes": len(nodes), "total_nodes": len(self.memories)}
        return 200, {"nodes": nodes, "edges": edges, "stats": stats}
