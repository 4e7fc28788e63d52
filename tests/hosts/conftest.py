"""The real hosts, each in a scratch HOME, talking to a scripted model on loopback."""

import json
import os
import subprocess
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import pytest

# Read now, because every test gets a clean environment.
PROGRAMS = os.environ.get("MEMTUI_TEST_HOSTS")


class Model(ThreadingHTTPServer):
    """Plays `script`, where a step is a text or a tool's name and arguments. Then says "Done."."""

    def __init__(self):
        super().__init__(("127.0.0.1", 0), Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.script = []
        self.requests = []

    @property
    def heard(self):
        """All of the latest request."""
        return json.dumps(self.requests[-1], ensure_ascii=False)

    @property
    def memory_tools(self):
        names = (tool.get("function", tool).get("name", "") for tool in self.requests[-1]["tools"])
        return [name for name in names if name.startswith("mcp__memtui__")]


def chat_events(step, number):
    if isinstance(step, str):
        delta, reason = {"role": "assistant", "content": step}, "stop"
    else:
        function = {"name": f"mcp__memtui__{step[0]}", "arguments": json.dumps(step[1])}
        call = {"index": 0, "id": f"call_{number}", "type": "function", "function": function}
        delta, reason = {"role": "assistant", "tool_calls": [call]}, "tool_calls"
    choices = [{"index": 0, "delta": delta}, {"index": 0, "delta": {}, "finish_reason": reason}]
    events = [json.dumps({"choices": [choice]}) for choice in choices]
    return "".join(f"data: {event}\n\n" for event in [*events, "[DONE]"])


def message_events(step, number):
    if isinstance(step, str):
        block, delta = {"type": "text", "text": ""}, {"type": "text_delta", "text": step}
    else:
        name = f"mcp__memtui__{step[0]}"
        block = {"type": "tool_use", "id": f"toolu_{number}", "name": name, "input": {}}
        delta = {"type": "input_json_delta", "partial_json": json.dumps(step[1])}
    usage = {"input_tokens": 1, "output_tokens": 1}
    message = {"id": f"msg_{number}", "type": "message", "role": "assistant", "model": "scripted"}
    reason = "end_turn" if isinstance(step, str) else "tool_use"
    events = {
        "message_start": {"message": {**message, "content": [], "usage": usage}},
        "content_block_start": {"index": 0, "content_block": block},
        "content_block_delta": {"index": 0, "delta": delta},
        "content_block_stop": {"index": 0},
        "message_delta": {"delta": {"stop_reason": reason}, "usage": usage},
        "message_stop": {},
    }
    return "".join(
        f"event: {name}\ndata: {json.dumps({'type': name, **fields})}\n\n"
        for name, fields in events.items()
    )


DIALECTS = {"/v1/chat/completions": chat_events, "/v1/messages": message_events}


class Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        model, body = self.server, self.rfile.read(int(self.headers["Content-Length"]))
        dialect = DIALECTS.get(self.path.partition("?")[0])
        if not dialect:
            self.send_error(404)
            return
        request, step = json.loads(body), "Done."
        # A request without tools is the host's own, such as for a title or a summary.
        if request.get("tools"):
            model.requests.append(request)
            step = model.script.pop(0) if model.script else step
        self.send_response(200)
        self.send_header("Content-Type", "text/event-stream")
        self.end_headers()
        self.wfile.write(dialect(step, len(model.requests)).encode())

    def log_message(self, *_):
        pass


@pytest.fixture(autouse=True)
def programs():
    if not PROGRAMS:
        pytest.skip("`make test-hosts` installs the hosts and runs this")
    return Path(PROGRAMS)


@pytest.fixture
def home(tmp_path, monkeypatch):
    """Hosts must find it from what set-up pinned, through their own quoting."""
    monkeypatch.delenv("MEMTUI_HOME")
    return tmp_path / "the agent's home"


@pytest.fixture
def project(tmp_path):
    folder = tmp_path / "shop"
    subprocess.run(["git", "init", "--quiet", folder], check=True)
    return folder


@pytest.fixture
def model():
    with Model() as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield server
        server.shutdown()


@pytest.fixture
def person(memtui, home):
    def run(*args):
        done = memtui("--home", home, *args, "--yes")
        assert done.returncode == 0, done.stderr
        return done.stdout

    return run


@pytest.fixture
def run_host(programs, project):
    def run(name, *args):
        done = subprocess.run(
            [programs / name, *args],
            stdin=subprocess.DEVNULL,
            capture_output=True,
            encoding="utf-8",
            cwd=project,
            timeout=90,
        )
        assert done.returncode == 0, done.stdout + done.stderr
        return done

    return run


@pytest.fixture
def whole_loop(model, person):
    """Given a way to hold one conversation, follow a personal fact from proposal to recall."""

    def check(host, converse):
        fact, question = "Is allergic to walnuts", "Suggest a snack. Am I allergic to walnuts?"
        save = {"content": f"- [stated] {fact}", "category": "personal", "scope": "global"}
        model.script = [("memory_save", save)]
        converse("Please remember my allergy.")
        assert len(model.memory_tools) == 10
        assert "`- [inferred]` you concluded it" in model.heard
        assert "queued: " in json.dumps(model.requests[-1]["messages"][-2:])
        (waiting,) = json.loads(person("pending", "--json"))
        assert waiting["author"] == host

        converse(question)
        assert fact not in model.heard

        person("approve", waiting["id"])
        converse(question)
        assert f"- [stated] {fact}" in model.heard

    return check
