"""A bare MCP client over stdio, so that the time is the server's."""

import json
import subprocess
import time


class Client:
    def __init__(self, command, environment, folder):
        started, self._number = time.perf_counter(), 0
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": subprocess.DEVNULL}
        self.process = subprocess.Popen(command, env=environment, cwd=folder, **pipes)
        client = {"name": "bench", "version": "1"}
        self._ask("initialize", protocolVersion="2025-06-18", capabilities={}, clientInfo=client)
        self._send(method="notifications/initialized")
        self._ask("tools/list")
        self.start_seconds = time.perf_counter() - started
        self.answer = ""

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.process.kill()
        self.process.communicate()

    def _send(self, **message):
        self.process.stdin.write(json.dumps({"jsonrpc": "2.0", **message}).encode() + b"\n")
        self.process.stdin.flush()

    def _ask(self, method, **params):
        """The result, and the moment at which it had arrived. Parsing it is the client's work."""
        self._number += 1
        self._send(id=self._number, method=method, params=params)
        while True:
            line, arrived = self.process.stdout.readline(), time.perf_counter()
            if (reply := json.loads(line)).get("id") == self._number:
                return reply["result"], arrived

    def seconds(self, tool, expected="", **arguments):
        """None if the answer does not begin as expected."""
        started = time.perf_counter()
        result, arrived = self._ask("tools/call", name=tool, arguments=arguments)
        if result.get("isError"):
            raise RuntimeError(f"{tool} failed: {result}")
        self.answer = result["content"][0]["text"]
        return arrived - started if self.answer.startswith(expected) else None
