"""Keep the model loaded and every memory's vectors current, while the app is used."""

import time

from .desk import Desk

# A search by meaning waits for the same thread, so building gives it up this often.
_SLICE_SECONDS = 0.1


async def keep_up(desk: Desk) -> None:
    meaning = desk.store.meaning
    if not await desk.with_model(meaning.load):
        return
    steps, report = meaning.steps(), desk.app.progress_of("reading for meaning")

    def advance() -> tuple[int, int] | None:
        deadline = time.monotonic() + _SLICE_SECONDS
        return next((step for step in steps if time.monotonic() > deadline), None)

    shown = False
    try:
        while step := await desk.with_model(advance):
            shown = True
            report(*step)
    finally:
        if shown and not desk.closing:
            report(1, 1)
