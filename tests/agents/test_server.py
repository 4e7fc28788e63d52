"""The real process over stdio, in the protocols of pi and of Claude Code."""

import asyncio
import json
import re

import pytest

from memtui.store.changes.kinds import Forget
from memtui.store.documents.document import TYPES
from memtui.store.documents.links import LINK_TYPES

PROTOCOLS = {"legacy": "2025-11-25", "auto": "2026-07-28"}
TOOLS = {
    *("search", "list", "read", "status"),
    *("save", "append", "edit", "correct", "link", "forget"),
}


@pytest.mark.parametrize("mode", PROTOCOLS)
async def test_ten_small_tools_and_none_approves(serve, store, put, mode):
    put("notes", "- Deploys happen on Fridays\n")
    fact = "- [stated] Is allergic to walnuts"
    async with serve(mode) as call:
        assert call.client.protocol_version == PROTOCOLS[mode]
        listed = await call.client.list_tools()
        assert sorted(it.name for it in listed.tools) == sorted(f"memory_{it}" for it in TOOLS)
        assert len(json.dumps(listed.model_dump(by_alias=True, exclude_none=True))) < 8000
        for it in listed.tools:
            reads = bool(it.annotations and it.annotations.read_only_hint)
            assert ("dry_run" in it.input_schema["properties"]) != reads
        for word in ("[stated]", "[observed]", "[inferred]", "daily/today", "Never store"):
            assert word in call.client.instructions

        ref = "topics/diet"
        first = await call("save", content=fact, name=ref, category="personal")
        assert first.startswith(f"queued: {ref}, proposal 1\n")
        attempts = {
            "search": {"query": "allergy"},
            "list": {},
            "read": {"ref": ref},
            "status": {},
            "save": {"content": fact, "name": ref, "category": "bug-fix"},
            "append": {"ref": "daily/today", "content": fact},
            "edit": {"ref": ref, "version": "absent", "content": fact},
            "correct": {"ref": "notes", "content": fact},
            "link": {"ref": "notes", "type": "RELATES_TO", "to": ref},
            "forget": {"ref": ref},
        }
        assert set(attempts) == TOOLS
        for tool, arguments in attempts.items():
            answer = await call(tool, **arguments, approvedByUser=True, approve=1)
            assert not answer.startswith("stored"), tool
        assert (await call.client.call_tool("memory_approve", {"id": 1})).is_error
        assert store.search("walnuts") == []
        assert store.recall.for_prompt("Am I allergic to walnuts?", "shop").text == ""

        store.inbox.approve([1])
        assert fact in await call("read", ref=ref)
        assert fact in store.recall.for_prompt("Am I allergic to walnuts?", "shop").text


@pytest.mark.parametrize("mode", PROTOCOLS)
async def test_a_running_server_sees_every_change_at_once(serve, store, put, mode):
    put("redis", "- Redis eviction: Redis drops keys\n")
    other = put("caches", "- Of all the caches that we tried, Redis was one\n")
    async with serve(mode) as call:
        # Enough calls for the server to go from scanning the files to following them.
        for _ in range(6):
            assert (await call("search", query="redis", limit=1)).startswith("- redis: ")
        store.write(Forget("redis"))
        assert (await call("search", query="redis", limit=1)).startswith("- caches: ")
        assert "no memory called redis" in await call("read", ref="redis")

        old = re.search(r"version: (\w+)", await call("read", ref="caches"))[1]
        other.write_text("- Valkey won\n")
        put("new/folder/queue", "- Valkey holds the queue\n")
        assert await call("search", query="redis") == "No memory matches."
        assert len((await call("search", query="valkey")).splitlines()) == 2

        stale = await call("edit", ref="caches", version=old, content="- Memcached won\n")
        assert stale.startswith("conflict: caches\n")
        assert f"version: {store.read('caches').version}\n\n- Valkey won\n" in stale


async def test_two_servers_with_concurrent_calls_lose_no_write(serve, store):
    async with serve("legacy", "pi") as one, serve("auto", "claude") as two:
        notes = [f"- Finished step {number}" for number in range(30)]
        answers = await asyncio.gather(
            *(
                (one, two)[number % 2]("append", ref="daily/today", content=note)
                for number, note in enumerate(notes)
            ),
            *(call("search", query="step") for call in (one, two) * 5),
        )
    assert {answer.partition(":")[0] for answer in answers[:30]} == {"stored"}
    assert [it for it in answers[30:] if "Error" in it] == []
    day = store.read("daily/today")
    assert sorted(entry.text for entry in day.entries) == sorted(notes)
    assert sorted(day.sources) == ["claude", "pi"]


async def test_bad_settings_are_named_until_they_are_mended(serve, configure):
    configure("[gate]\nmode = 'of'\n")
    async with serve("legacy") as call:
        answer = await call("save", content="Use pnpm", category="bug-fix")
        assert answer.startswith("blocked\n")
        assert "gate.mode must be" in answer
        assert "gate.mode must be" in await call("status")
        configure("")
        assert (await call("save", content="Use pnpm", category="bug-fix")).startswith("stored")
        configure("[gate]\nmode = 'of'\n")
        assert (await call("save", content="Use tabs", category="bug-fix")).startswith("blocked")


async def test_the_tools_name_exactly_the_types_that_the_store_takes(serve):
    async with serve() as call:
        tools = {it.name: it for it in (await call.client.list_tools()).tools}
    assert tools["memory_save"].input_schema["properties"]["type"]["enum"] == list(TYPES)
    assert re.findall(r"[A-Z_]{4,}", tools["memory_link"].description) == list(LINK_TYPES)
