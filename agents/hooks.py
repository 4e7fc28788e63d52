"""Answer a host's hook: read its event, ask the store, and reply in the host's form."""

import json
import os
import sys
import threading
from contextlib import suppress
from typing import Any, NamedTuple, cast

from ..store import Store
from ..store.errors import FAILURES, explain
from ..store.phrases import ago, count
from ..store.projects import detect_project
from ..store.recall import Conversation, Recalled
from ..store.recall.capture import capture_turn, excerpt
from ..store.state import count_waiting
from ..store.visible import one_line
from .instructions import INSTRUCTIONS

# The person is waiting. Past this the prompt goes on without recall.
DEADLINE_SECONDS = 3
MAX_INPUT_BYTES = 8 * 1024 * 1024
_MOMENTS = {
    "SessionStart": "start",
    "sessionStart": "start",
    "UserPromptSubmit": "prompt",
    "beforeSubmitPrompt": "prompt",
    "Stop": "end",
    "afterAgentResponse": "end",
}

Reply = dict[str, object]


class Event(NamedTuple):
    name: str
    session: str
    folder: str
    source: str
    prompt: str
    answer: str


def _read_input() -> dict[str, Any]:
    """The object on stdin, as soon as it is whole: a host need not close the stream."""
    data = bytearray()
    # Not through sys.stdin, whose lock would stall the exit while this thread holds it.
    while chunk := os.read(0, 1 << 20):
        data += chunk
        if len(data) > MAX_INPUT_BYTES:
            raise ValueError("the hook's input is larger than 8 MiB")
        if chunk.rstrip().endswith(b"}"):
            with suppress(ValueError, RecursionError):
                return cast("dict[str, Any]", json.loads(data.decode("utf-8-sig", "replace")))
    raise ValueError("the hook's input is not a JSON object")


def read_event(fields: dict[str, Any]) -> Event:
    def text(*keys: str) -> str:
        values = (fields.get(key) for key in keys)
        found = next((value for value in values if value and isinstance(value, str)), "")
        # A host that cuts text can leave half of a surrogate pair, which nothing can store.
        return found.encode(errors="replace").decode()

    given: object = fields.get("workspace_roots")
    roots = cast("list[object]", given) if given and isinstance(given, list) else [os.curdir]
    return Event(
        text("hook_event_name") or ("UserPromptSubmit" if "prompt" in fields else "SessionStart"),
        text("conversation_id", "session_id"),
        (text("cwd") or str(roots[0])).encode(errors="replace").decode().replace("\0", ""),
        text("source"),
        text("prompt"),
        text("last_assistant_message", "text"),
    )


def answer(store: Store, host: str, event: Event) -> Reply:
    moment, project = _MOMENTS.get(event.name), detect_project(store.config, event.folder)
    # After a clear or a compaction, the conversation no longer holds what it was given.
    afresh = moment == "start" and event.source not in ("resume", "reload")
    conversation = Conversation(
        store.home, event.session and f"{host} {event.session}", afresh=afresh
    )
    recalled = Recalled("", [], 0, [])
    # pi cannot add text until a prompt comes, so its start-up recall comes with the first.
    if moment == "start" and host != "pi" and not conversation.started:
        recalled = store.recall.at_start(project, conversation)
    elif moment == "prompt":
        recalled = store.recall.for_prompt(
            event.prompt, project, conversation if event.session else None
        )
        conversation.asked = excerpt(event.prompt) if store.config.recall.capture else ""
    elif moment == "end":
        capture_turn(store, project, conversation.asked, event.answer)
        conversation.asked = ""
    reply = _reply(store, host, event, recalled, conversation)
    conversation.save()
    store.recall.note_given(recalled.refs)
    return reply


def _reply(
    store: Store, host: str, event: Event, recalled: Recalled, conversation: Conversation
) -> Reply:
    if host == "pi":
        return _pi_reply(store, event, recalled)
    if host == "cursor":
        going_on: Reply = {"continue": True} if event.name == "beforeSubmitPrompt" else {}
        return going_on | ({"additional_context": recalled.text} if recalled.text else {})
    reply: Reply = {}
    if recalled.text:
        reply["hookSpecificOutput"] = {
            "hookEventName": event.name,
            "additionalContext": recalled.text,
        }
    if news := _news(store, conversation):
        reply["systemMessage"] = news
    return reply


def _pi_reply(store: Store, event: Event, recalled: Recalled) -> Reply:
    # Measuring health looks at every file again, so it is not done while a prompt waits.
    if _MOMENTS.get(event.name) == "prompt":
        return {
            "context": recalled.text,
            "refs": list(map(one_line, recalled.refs)),
            "display": store.config.recall.display,
            # pi does not show the model an MCP server's instructions.
            "instructions": INSTRUCTIONS,
        }
    health = store.health()
    facts = [health.state, count(health.memories, "memory"), health.review_phrase]
    return {"state": health.state, "status": " · ".join(facts)}


def _news(store: Store, conversation: Conversation) -> str:
    """Tell the person about waiting proposals once, and again when there are more."""
    try:
        waiting, oldest = count_waiting(store.state)
    except FAILURES as error:
        return f"memtui: {one_line(explain(error))}"
    told, conversation.announced = conversation.announced, waiting
    if waiting <= told or oldest is None:
        return ""
    since = ago(store.clock() - oldest)
    return f"memtui: {count(waiting, 'proposal')} to review, the oldest from {since}."


def _failure(host: str, reason: str) -> Reply:
    print(f"memtui: {reason}", file=sys.stderr)
    if host == "pi":
        return {"state": "offline", "status": f"offline · {reason}"}
    return (
        {"continue": True}
        if host == "cursor"
        else {"systemMessage": f"memtui is offline: {reason}"}
    )


def run_hook(host: str, home: str | None) -> None:
    replies: list[Reply] = []

    def work() -> None:
        try:
            event = read_event(_read_input())
            with Store.open(home, agent=host) as store:
                replies.append(answer(store, host, event))
        except Exception as error:  # whatever is broken, the prompt must go on
            replies.append(_failure(host, one_line(explain(error))[:300]))

    worker = threading.Thread(target=work, daemon=True)
    worker.start()
    worker.join(DEADLINE_SECONDS)
    reply = replies[0] if replies else _failure(host, f"no answer within {DEADLINE_SECONDS} s")
    if reply or host == "cursor":
        print(json.dumps(reply), flush=True)
    if worker.is_alive():
        os._exit(0)  # indexing keeps what it has done, and a write recovers
