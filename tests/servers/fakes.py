"""Loopback stand-ins for AutoMem 0.16.1 and agentmemory 0.9.29, with their traps, and faults."""

import json
import re
import threading
import time
import uuid
from copy import deepcopy
from datetime import UTC, datetime
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qsl, unquote, urlsplit

from memtui.store.documents.links import LINK_TYPES


class Reply(Exception):
    def __init__(self, status, body):
        self.status, self.body = status, body


def words_in(text):
    return set(re.findall(r"\w{3,}", text.lower()))


class Handler(BaseHTTPRequestHandler):
    def log_message(self, *_):
        pass

    def serve(self):
        fake, url = self.server.fake, urlsplit(self.path)
        body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        request = f"{self.command} {unquote(url.path)}"
        fake.requests.append((request, dict(parse_qsl(url.query)), dict(self.headers)))

        def act():
            with fake.lock:
                query = dict(parse_qsl(url.query))
                return fake.answer(request, query, json.loads(body or "{}"), self.headers)

        try:
            if fault := fake.fault_for(request):
                fault(self, act)
            else:
                self.reply(*act())
        except OSError:
            pass  # the client has given up

    do_GET = do_POST = do_PATCH = do_DELETE = serve

    def reply(self, status, body, **headers):
        data = body if isinstance(body, bytes) else json.dumps(body).encode()
        self.send_response(status)
        for name, value in {"Content-Length": len(data), **headers}.items():
            self.send_header(name, str(value))
        self.end_headers()
        self.wfile.write(data)


def says(status, body, **headers):
    return lambda handler, act: handler.reply(status, body, **headers)


def hangs(handler, act):
    handler.server.fake.stopped.wait(30)


def drips(handler, act):
    """A byte at a time from the first, each well within any time-out for one read."""
    for byte in b"HTTP/1.0 200 OK\r\nX-Padding: " + b"x" * 600:
        handler.wfile.write(bytes([byte]))
        if handler.server.fake.stopped.wait(0.05):
            return


def loses_the_answer(handler, act):
    act()


def acts_and_dies(handler, act):
    act()
    handler.server.fake.fail("", lambda *_: None, times=None)


def alters(change):
    def fault(handler, act):
        status, body = act()
        change(body)
        handler.reply(status, body)

    return fault


class Fake:
    # Search by meaning: for a word of a query, the word of a memory that it finds.
    synonyms = {}

    def __init__(self, token="", tls=None):
        self.token, self.port, self.tls = token, 0, tls
        self.memories, self.relations, self.requests, self.faults = {}, [], [], []
        self.lock = threading.RLock()
        self.start()

    def start(self):
        self.stopped = threading.Event()
        self.http = ThreadingHTTPServer(("127.0.0.1", self.port), Handler)
        self.http.fake, self.port = self, self.http.server_port
        if self.tls:
            self.http.socket = self.tls.wrap_socket(self.http.socket, server_side=True)
        self.url = f"{'https' if self.tls else 'http'}://127.0.0.1:{self.port}"
        threading.Thread(target=self.http.serve_forever, args=[0.01], daemon=True).start()

    def stop(self):
        if not self.stopped.is_set():
            self.stopped.set()
            self.http.shutdown()
            self.http.server_close()

    def fail(self, pattern, fault, times=1):
        self.faults.append([pattern, fault, times])

    def fault_for(self, request):
        for item in self.faults:
            if item[2] != 0 and re.search(item[0], request):
                item[2] = item[2] and item[2] - 1
                return item[1]
        return None

    def asked(self, pattern):
        return [it for it in self.requests if re.search(pattern, it[0])]

    def answer(self, request, query, body, headers):
        try:
            self.authorize(request, headers)
            for pattern, name in self.ROUTES.items():
                if found := re.fullmatch(pattern, request):
                    return deepcopy(getattr(self, name)(*found.groups(), **{**query, **body}))
            raise Reply(404, b"<h1>Not found</h1>")
        except Reply as reply:
            return reply.status, reply.body

    def refuses(self, headers):
        return self.token and headers.get("Authorization") != f"Bearer {self.token}"

    def texts(self):
        current = (it for it in self.memories.values() if it.get("isLatest", True))
        return sorted(it["content"] for it in current)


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
