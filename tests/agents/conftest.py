import os
import subprocess
import sys
from contextlib import asynccontextmanager

import pytest
from mcp import Client, StdioServerParameters

from memtui.agents.server import Session, build_server


@pytest.fixture
def project(tmp_path, monkeypatch):
    """The working folder: a repository called shop."""
    folder = tmp_path / "shop"
    subprocess.run(["git", "init", "--quiet", folder], check=True)
    monkeypatch.chdir(folder)
    return folder


class Caller:
    """`await call("read", ref=...)` gives the text of memory_read's answer."""

    def __init__(self, client):
        self.client = client

    async def __call__(self, tool, **arguments):
        result = await self.client.call_tool(f"memory_{tool}", arguments)
        assert result.structured_content is None
        (part,) = result.content
        return part.text


@pytest.fixture
def serve(home, project):
    """Connect to `memtui mcp` over stdio in a protocol mode, or else to the server in process."""

    @asynccontextmanager
    async def connect(mode=None, agent="pi"):
        args = ["-m", "memtui.cli", "--home", str(home), "mcp", "--agent", agent]
        server = (
            StdioServerParameters(command=sys.executable, args=args, env=dict(os.environ))
            if mode
            else build_server(Session(str(home), agent))
        )
        async with Client(server, mode=mode or "auto") as client:
            yield Caller(client)

    return connect
