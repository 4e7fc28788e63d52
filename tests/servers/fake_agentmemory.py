"""A loopback stand-in for agentmemory 0.9.29, with its traps."""

import time
import uuid
from datetime import UTC, datetime

from servers.fakes import Fake, Reply, words_in


def now_z():
    return datetime.now(UTC).isoformat(timespec="milliseconds").replace("+00:00", "Z")


class AgentMemory(Fake):
    kind, variable = "agentmemory", "AGENTMEMORY_SECRET"
    CREATE, LIST, SEARCH, EDIT = "import", "GET .*/memories$", "search", "evolve"
    ROUTES = {
        "GET /agentmemory/livez": "livez",
        "GET /agentmemory/health": "health",
        "POST /agentmemory/remember": "remember",
        "GET /agentmemory/memories": "page",
        "GET /agentmemory/memories/([^/]+)": "get",
        "POST /agentmemory/search": "search",
        "POST /agentmemory/smart-search": "smart_search",
        "POST /agentmemory/evolve": "evolve",
        "POST /agentmemory/forget": "forget",
        "POST /agentmemory/relations": "relate",
        "GET /agentmemory/relations": "all_relations",
        "POST /agentmemory/import": "bring_in",
    }
    TYPES = ("pattern", "preference", "architecture", "bug", "workflow", "fact")
    state = "healthy"

    def __init__(self, token=""):
        self.indexed = {}
        super().__init__(token)

    def add(self, content, **fields):
        """Beside any similar one, which `remember` would retire."""
        return self.keep(self.new(content, **fields))["id"]

    def rewrite(self, memory_id, content):
        self.evolve(memoryId=memory_id, newContent=content)

    def new(self, content, type="", **fields):
        return {
            "id": f"mem_{time.time_ns():x}_{uuid.uuid4().hex[:12]}",
            **dict.fromkeys(("createdAt", "updatedAt"), now_z()),
            "type": type if type in self.TYPES else "fact",
            "title": content[:80],
            "content": content,
            **{key: [] for key in ("concepts", "files", "sessionIds", "supersedes")},
            "strength": 7,
            "version": 1,
            "isLatest": True,
            **fields,
        }

    def keep(self, memory):
        self.memories[memory["id"]] = self.indexed[memory["id"]] = memory
        return memory

    def authorize(self, request, headers):
        if not request.endswith("livez") and self.refuses(headers):
            raise Reply(401, {"error": "unauthorized"})

    def livez(self):
        return 200, {"status": "ok", "service": "agentmemory"}

    def health(self):
        alerts = [] if self.state == "healthy" else ["memory_high"]
        body = {"status": self.state, "service": "agentmemory", "version": "0.9.29"}
        return 503 if self.state == "critical" else 200, {**body, "health": {"alerts": alerts}}

    def succeed(self, old, new):
        old["isLatest"] = False
        return new | {
            "parentId": old["id"],
            "supersedes": [old["id"]],
            "version": old["version"] + 1,
        }

    def remember(self, content="", **fields):
        if not content:
            raise Reply(400, {"error": "content is required"})
        memory, ours = self.new(content, **fields), words_in(content)
        for old in self.memories.values():
            theirs = words_in(old["content"])
            apart = len({old.get("project"), memory.get("project")} - {None}) > 1
            if old["isLatest"] and not apart and len(ours & theirs) > 0.7 * len(ours | theirs):
                memory = self.succeed(old, memory)
                del self.indexed[old["id"]]
                break
        return 201, {"success": True, "memory": self.keep(memory)}

    def page(self, limit=None, offset=0, latest=""):
        memories = [it for it in self.memories.values() if it["isLatest"] or not latest]
        shown = memories[int(offset) :][: min(int(limit), 5000)] if limit else memories
        body = {"memories": shown, "total": len(memories), "offset": int(offset)}
        return 200, {**body, "limit": limit and int(limit)}

    def get(self, memory_id):
        if memory_id not in self.memories:
            raise Reply(404, {"error": f"memory not found: {memory_id}"})
        return 200, {"memory": self.memories[memory_id]}

    def hits(self, query, limit):
        if not query:
            raise Reply(400, {"error": "query is required"})
        wanted = {self.synonyms.get(word, word) for word in words_in(query)}
        return [it for it in self.indexed.values() if wanted & words_in(it["content"])][:limit]

    def search(self, query="", limit=20, project=None):
        seen = [
            {"id": it["id"], "type": "decision", "title": it["title"], "narrative": it["content"]}
            for it in self.hits(query, limit)
            if project in (None, it.get("project"))
        ]
        results = [{"observation": it, "score": 1.38, "sessionId": "memory"} for it in seen]
        return 200, {"format": "full", "results": results, "truncated": False}

    def smart_search(self, query="", limit=20, project=None):
        results = [
            {"obsId": it["id"], "sessionId": "memory", "title": it["title"], "type": "decision"}
            for it in self.hits(query, limit)
        ]
        return 200, {"mode": "compact", "results": results, "lessons": []}

    def evolve(self, memoryId, newContent, newTitle=None):
        if not (old := self.memories.get(memoryId)):
            return 200, {"success": False, "error": "memory not found"}
        fresh = {key: self.new("")[key] for key in ("id", "createdAt", "updatedAt", "isLatest")}
        new = self.succeed(old, old | fresh) | {"content": newContent}
        new["title"] = newTitle or old["title"]
        self.memories[new["id"]] = new  # the search index is left as it was
        self.relate(new["id"], memoryId, "supersedes", 1)
        return 200, {"success": True, "memory": new, "previousId": memoryId}

    def forget(self, memoryId):
        self.indexed.pop(memoryId, None)
        return 200, {"success": True, "deleted": int(bool(self.memories.pop(memoryId, None)))}

    def relate(self, sourceId, targetId, type, confidence=0.6):
        if not {sourceId, targetId} <= self.memories.keys():
            return 201, {"success": False, "error": "source or target memory not found"}
        relation = {"type": type, "sourceId": sourceId, "targetId": targetId}
        self.relations.append(relation | {"createdAt": now_z(), "confidence": confidence})
        return 201, {"success": True, "relationId": "rel_1", "relation": self.relations[-1]}

    def all_relations(self):
        return 200, {"relations": self.relations}

    def links(self):
        content = {key: it["content"] for key, it in self.memories.items() if it["isLatest"]}
        ends = ((it["sourceId"], it["type"], it["targetId"]) for it in self.relations)
        return [(content[a], kind, content[b]) for a, kind, b in ends if {a, b} <= content.keys()]

    def bring_in(self, exportData, strategy="merge"):
        if exportData["version"] != "0.9.29":
            refusal = f"Unsupported export version: {exportData['version']}"
            return 200, {"success": False, "error": refusal}
        assert strategy == "skip"
        assert [exportData[key] for key in ("sessions", "observations", "summaries")] == [
            [],
            {},
            [],
        ]
        new = [self.keep(it) for it in exportData["memories"] if it["id"] not in self.memories]
        counts = {"memories": len(new), "skipped": len(exportData["memories"]) - len(new)}
        return 200, {"success": True, "strategy": strategy, **counts}
