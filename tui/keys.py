"""Handle keys strictly in order, however fast they come.

Textual routes a key to the focused widget at once and runs its action later. Typed quickly,
`/redis` would reach the list before the search box had the focus, and its `d` would forget.
"""

import asyncio
import time
from collections.abc import Awaitable, Callable
from typing import TYPE_CHECKING

from textual import events
from textual.message_pump import MessagePump

if TYPE_CHECKING:
    from .app import MemtuiApp

# A key waits this long for the last one's work, so that a slow disk never freezes the keyboard.
_PATIENCE_SECONDS = 0.5


class KeyQueue:
    def __init__(
        self, app: "MemtuiApp", deliver: Callable[[events.Event], Awaitable[None]]
    ) -> None:
        self._app = app
        self._deliver = deliver
        self.any_pressed = False
        # When the latest key that was taken from the queue had been pressed.
        self.pressed = 0.0
        self._keys: asyncio.Queue[tuple[events.Key | events.Paste, float]] = asyncio.Queue()

    def put(self, key: events.Key | events.Paste) -> None:
        self.any_pressed = True
        self._keys.put_nowait((key, time.monotonic()))

    async def drained(self) -> None:
        await self._keys.join()

    async def run(self) -> None:
        was_typing = False
        while True:
            key, self.pressed = await self._keys.get()
            # Text follows text at once: typing never waits for the search that it starts.
            if not (was_typing and self._is_typing(key)):
                await self._app.desk.settled(_PATIENCE_SECONDS)
            was_typing = self._is_typing(key)
            await self._handle(key)
            self._keys.task_done()

    def _is_typing(self, key: events.Key | events.Paste) -> bool:
        focused = self._app.focused
        if not focused or isinstance(key, events.Paste):
            return False
        return (key.is_printable or key.key == "backspace") and focused.check_consume_key("x", "x")

    async def _handle(self, key: events.Event) -> None:
        app = self._app
        path = (app.focused or app.screen).ancestors_with_self
        app.call_later(self._deliver, key)
        # Down from the app, up as the key bubbles, and up again for what its action posted.
        for node in [app, *path, *path, *app.screen_stack[:-1]]:
            await _caught_up(node)


async def _caught_up(node: MessagePump) -> None:
    """Wait until the node has handled every message that it has now, or has gone."""
    reached: asyncio.Future[None] = asyncio.get_running_loop().create_future()

    def arrive() -> None:
        reached.set_result(None)

    if node.is_running and node.call_later(arrive):
        await asyncio.wait([reached], timeout=_PATIENCE_SECONDS)
