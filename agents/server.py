"""The MCP server, over stdio."""

import inspect
import io
import os
import threading
from collections.abc import Callable
from contextlib import suppress
from functools import wraps
from typing import Any

from anyio import wrap_file
from mcp.server.mcpserver import Context, MCPServer
from mcp.server.mcpserver.exceptions import ToolError
from mcp.server.stdio import stdio_server
from mcp.types import CallToolResult, InputRequiredResult, ToolAnnotations
from pydantic import ValidationError

from ..store import Conflict, Refused, Store
from ..store.errors import FAILURES, explain
from ..store.gate.secrets import scanner
from ..store.opening import open_input
from ..store.projects import detect_project
from ..store.visible import visible
from .hooks import MAX_INPUT_BYTES
from .instructions import INSTRUCTIONS
from .tools import Tools, bounded


class Session:
    """Opens the store on first use, so bad settings give an answer, not a dead server."""

    def __init__(self, home: str | None, agent: str) -> None:
        self._home, self._agent = home, agent
        self._folder = os.getcwd()  # now, as a worktree can be removed while the host runs
        self._store: Store | None = None
        self._opening = threading.Lock()

    def tools(self) -> Tools:
        with self._opening:
            if not (store := self._store):
                self._store = store = Store.open(self._home, agent=self._agent)
                store.follow_servers()
        store.reload_config()
        return Tools(store, detect_project(store.config, self._folder))

    def warm_up(self) -> None:
        """Do now what would slow a first call, or make the host's first hooks run out of time."""
        with suppress(*FAILURES):
            self.tools()
            assert self._store
            self._store.refresh()
            self._store.check_index_daily()
        scanner()
        with suppress(*FAILURES):
            if self._store and self._store.meaning.load():
                self._store.meaning.build(gently=True)


def _bound(session: Session, method: Callable[..., str]) -> Callable[..., str]:
    @wraps(method)
    def call(**arguments: Any) -> str:
        try:
            return bounded(method(session.tools(), **arguments))
        except FAILURES as error:
            reason = visible(explain(error))
            if method.__name__ in Tools.READING:
                raise ToolError(bounded(reason)) from None
            return bounded(
                f"{'conflict' if isinstance(error, Conflict) else 'blocked'}\n- {reason}"
            )

    signature = inspect.signature(method)
    call.__signature__ = signature.replace(parameters=list(signature.parameters.values())[1:])  # pyright: ignore
    return call


class _Messages(io.TextIOWrapper):
    """Standard input, which ends at a line that is too long to hold."""

    too_long = False

    def readline(self, size: int = -1, /) -> str:  # pyright: ignore[reportIncompatibleMethodOverride]
        line = super().readline(MAX_INPUT_BYTES + 1)
        self.too_long = len(line) > MAX_INPUT_BYTES
        return "" if self.too_long else line


class _Server(MCPServer):
    async def run_stdio_async(self) -> None:
        messages, server = _Messages(open_input("-"), "utf-8", "replace"), self._lowlevel_server
        async with stdio_server(wrap_file(messages)) as streams:
            await server.run(*streams, server.create_initialization_options())
        if messages.too_long:
            raise Refused("A message to the server is larger than 8 MiB.")

    async def call_tool(
        self, name: str, arguments: dict[str, Any], context: Context[Any, Any] | None = None
    ) -> CallToolResult | InputRequiredResult:
        """A write with a wrong argument begins its answer with a status, like any other."""
        try:
            return await super().call_tool(name, arguments, context)
        except ToolError as error:
            if name in Tools.READING or not isinstance(error.__cause__, ValidationError):
                raise
            wrong = (f"- {it['loc'][0]}: {it['msg']}" for it in error.__cause__.errors())
            raise ToolError("\n".join(["blocked", *dict.fromkeys(wrong)])) from None


def build_server(session: Session) -> MCPServer:
    server = _Server("memtui", instructions=INSTRUCTIONS, log_level="WARNING")
    for name, method in vars(Tools).items():
        if name.startswith("memory_"):
            server.add_tool(
                _bound(session, method),
                description=" ".join(method.__doc__.split()),
                annotations=ToolAnnotations(read_only_hint=True) if name in Tools.READING else None,
                structured_output=False,
            )
    return server


def serve(home: str | None, agent: str) -> None:
    session = Session(home, agent)
    server = build_server(session)
    # After the handshake, which would otherwise share the processor with it.
    warming = threading.Timer(0.3, session.warm_up)
    warming.daemon = True
    warming.start()
    server.run()
