"""Time what an agent waits for: the prompt hook, and the MCP server's start, search and write."""

import json
import os
import shutil
import statistics
import subprocess
import sys
import time
from pathlib import Path

CALLS = 100
WARM_UP_CALLS = 10
# The reference server, `npm install -g @modelcontextprotocol/server-memory`.
PEER = shutil.which("mcp-server-memory")


class Server:
    """A bare JSON-RPC client over stdio, so that the time is the server's."""

    def __init__(self, command, environment, folder):
        started, self._number = time.perf_counter(), 0
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": subprocess.DEVNULL}
        self._process = subprocess.Popen(command, env=environment, cwd=folder, **pipes)
        client = {"name": "bench", "version": "1"}
        self._ask("initialize", protocolVersion="2025-06-18", capabilities={}, clientInfo=client)
        self._send(method="notifications/initialized")
        self._ask("tools/list")
        self.start_seconds = time.perf_counter() - started

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self._process.terminate()
        self._process.communicate()

    def _send(self, **message):
        self._process.stdin.write(json.dumps({"jsonrpc": "2.0", **message}).encode() + b"\n")
        self._process.stdin.flush()

    def _ask(self, method, **params):
        self._number += 1
        self._send(id=self._number, method=method, params=params)
        while (reply := json.loads(self._process.stdout.readline())).get("id") != self._number:
            pass
        return reply["result"]

    def seconds(self, tool, expected="", **arguments):
        """None if the answer does not begin as expected."""
        started = time.perf_counter()
        result = self._ask("tools/call", name=tool, arguments=arguments)
        seconds = time.perf_counter() - started
        if result.get("isError"):
            raise RuntimeError(f"{tool} failed: {result}")
        return seconds if result["content"][0]["text"].startswith(expected) else None


def median_of(call):
    samples = [call() for _ in range(WARM_UP_CALLS + CALLS)][WARM_UP_CALLS:]
    return statistics.median(filter(None, samples))


def entries_of(path):
    return [line.split("] ", 1)[1] for line in path.read_text().splitlines() if line[:3] == "- ["]


class Agents:
    def __init__(self, bench, memtui):
        self.bench, self.memtui, self.prose = bench, memtui, bench.prose
        self.files = sorted(Path(bench.memories).rglob("*.md"))
        self.scratch = Path(bench.environment["HOME"])
        self.folder = self.scratch / "p0"
        (self.folder / ".git").mkdir(parents=True)
        self.environment = bench.environment | {"PATH": os.environ["PATH"]}
        # One in 20 generated memories belongs to this project.
        self.own = [path for path in self.files if "[project:p0," in path.read_text()]

    def hook(self, name, **fields):
        event = {"hook_event_name": name, "cwd": str(self.folder), **fields}
        started = time.perf_counter()
        reply = subprocess.check_output(
            [self.memtui, "hook", "claude"],
            input=json.dumps(event),
            env=self.environment,
            text=True,
        )
        return time.perf_counter() - started, reply

    def prompt_seconds(self):
        """A new conversation asks about one entry of a memory, and must be given it."""
        for memory in self.prose.random.sample(self.own, 5):
            session = os.urandom(8).hex()
            self.hook("SessionStart", session_id=session)
            prompt = f"What did we decide about {self.prose.random.choice(entries_of(memory))}"
            seconds, reply = self.hook("UserPromptSubmit", session_id=session, prompt=prompt)
            if memory.stem in reply:
                return seconds
        raise RuntimeError(f"The hook recalls nothing: {reply}")

    def hooks(self):
        bench = self.bench
        # The scanner compiles its rules once for each user, as the server has it do.
        bench.seconds([self.memtui, "add", "The token is kept in the vault."])
        bench.compare(
            "Prompt hook that recalls",
            self.prompt_seconds,
            "stat only",
            bench.stat_only,
            "3×" * (bench.size == 10_000),
        )
        bench.compare(
            "Start-up hook",
            lambda: self.hook("SessionStart", session_id=os.urandom(8).hex())[0],
            "stat only",
            bench.stat_only,
        )

    def server(self):
        return Server([self.memtui, "mcp", "--agent", "bench"], self.environment, self.folder)

    def start_seconds(self):
        with self.server() as server:
            return server.start_seconds

    def write_and_sync(self):
        started, temporary = time.perf_counter(), self.scratch / "floor.tmp"
        with temporary.open("w") as file:
            file.write(self.prose.sentence())
            file.flush()
            os.fsync(file.fileno())
        temporary.rename(self.scratch / f"floor-{os.urandom(4).hex()}")
        folder = os.open(self.scratch, os.O_RDONLY)
        os.fsync(folder)
        os.close(folder)
        return time.perf_counter() - started

    def peer(self):
        """The reference server's search and write, on the same content."""
        graph = self.scratch / "memory.jsonl"
        with graph.open("w") as file:
            for path in self.files:
                entity = {"name": path.stem, "entityType": "note", "observations": entries_of(path)}
                print(json.dumps({"type": "entity", **entity}), file=file)
        environment = self.environment | {"MEMORY_FILE_PATH": str(graph)}
        with Server([PEER], environment, self.folder) as peer:

            def write():
                entity = {"name": os.urandom(8).hex(), "entityType": "note"}
                entity["observations"] = [self.prose.sentence()]
                return peer.seconds("create_entities", entities=[entity])

            search = median_of(lambda: peer.seconds("search_nodes", query=self.prose.query()))
            return search, median_of(write)

    def calls(self):
        prose, report = self.prose, self.bench.report
        with self.server() as server:
            time.sleep(2)  # the server loads its scanner after the handshake
            floor = median_of(lambda: server.seconds("memory_list", prefix="none/"))
            search = median_of(lambda: server.seconds("memory_search", query=prose.query()))
            # Only a write that is stored counts; one that the gate queues writes no file.
            write = median_of(
                lambda: server.seconds(
                    "memory_save", "stored", content=prose.sentence(), type="Decision"
                )
            )
        report("Warm MCP search, p50", search, "empty listing", floor, "5 ms")
        synced = median_of(self.write_and_sync)
        report("Warm durable MCP write, p50", write, "write and sync", synced, "10 ms")
        if PEER:
            their_search, their_write = self.peer()
            report("Warm MCP search, p50", search, "server-memory", their_search)
            report("Warm durable MCP write, p50", write, "server-memory", their_write)

    def run(self):
        self.hooks()
        sdk = [sys.executable, "-c", "import mcp.server.mcpserver, os; os._exit(0)"]
        self.bench.compare(
            "MCP server, start to tool list",
            self.start_seconds,
            "SDK import",
            lambda: self.bench.seconds(sdk),
            "1.3×",
        )
        self.calls()
