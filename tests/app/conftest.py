import asyncio
from contextlib import asynccontextmanager

import pytest
from textual import events
from textual.keys import _character_to_key

from memtui.store import Store
from memtui.tui.app import MemtuiApp


class Session:
    """The running app, as a person sees it."""

    def __init__(self, app, pilot):
        self.app, self.pilot = app, pilot

    @property
    def lines(self):
        return [strip.text for strip in self.app.screen._compositor.render_strips()]

    @property
    def text(self):
        return "\n".join(self.lines)

    @property
    def cursor_line(self):
        return next(line for line in self.lines if "▌" in line)

    @property
    def toasts(self):
        return "\n".join(note.message for note in self.app._notifications)

    async def settle(self):
        async with asyncio.timeout(60):
            while True:
                await self.app.keys.drained()
                await self.pilot.pause(0)
                if self.app.idle:
                    break
                await asyncio.sleep(0.005)
        await self.pilot.pause(0)

    async def press(self, *keys):
        self.send(*keys)
        await self.settle()

    def send(self, *keys):
        """In one burst. `<enter>` names a key; anything else is typed."""
        for item in keys:
            named = item.startswith("<") and item.endswith(">")
            for key in [item[1:-1]] if named else item:
                event = events.Key(key, None) if named else events.Key(_character_to_key(key), key)
                self.app.keys.put(event)

    async def until(self, condition):
        """Wait for something that another process causes."""
        await self.wait_for(condition)
        await self.settle()

    async def wait_for(self, condition, seconds=30):
        try:
            async with asyncio.timeout(seconds):
                while not (condition in self.text if isinstance(condition, str) else condition()):
                    await self.pilot.pause(0.02)
        except TimeoutError:
            raise AssertionError(f"Still waiting, with this on the screen:\n{self.text}") from None


@pytest.fixture
def launch(home):
    @asynccontextmanager
    async def run(size=(140, 40), at=home):
        with Store.open(at) as store:
            app = MemtuiApp(store)
            async with app.run_test(size=size, notifications=True) as pilot:
                session = Session(app, pilot)
                await session.settle()
                yield session

    return run
