"""What the fake servers share: HTTP on loopback, and faults to inject."""

import json
import re
import threading
from copy import deepcopy
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qsl, unquote, urlsplit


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
