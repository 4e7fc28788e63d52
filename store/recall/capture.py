"""A short note of each exchange for the daily log, when the person has turned that on."""

import time
from typing import TYPE_CHECKING

from ..visible import one_line
from .block import shortened

if TYPE_CHECKING:
    from ..outcome import Outcome
    from ..store import Store

_ASKED, _ANSWERED = 160, 240
# More is screened than is kept, so that a cut never hides what a check would find.
_SCREENED = 4000


def excerpt(text: str, length: int = _ASKED) -> str:
    """The start of the text on one line, or nothing if the gate would object to any of it."""
    from ..gate.screening import find_instructions, find_sensitive
    from ..gate.secrets import find_secrets

    text = text[:_SCREENED]
    if find_secrets(text) or find_sensitive(text) or find_instructions(text):
        return ""
    return shortened(one_line(" ".join(text.split())), length)


def capture_turn(store: "Store", project: str, asked: str, answer: str) -> "Outcome | None":
    """`asked` is an excerpt. An exchange with anything sensitive in it leaves no note at all."""
    if not (store.config.recall.capture and asked and (answered := excerpt(answer, _ANSWERED))):
        return None
    from ..changes.kinds import Append

    when = time.strftime("%H:%M", time.localtime(store.clock()))
    who = " in ".join(filter(None, [store.author, project]))
    return store.write(
        Append("daily/today", f"- [observed] {when} {who}. Asked: {asked} Answered: {answered}")
    )
