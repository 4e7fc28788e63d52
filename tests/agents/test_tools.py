"""What each tool answers, through the SDK's client."""

import hashlib
import re
import shutil
import time

import pytest

from memtui.agents.tools import MAX_RESULT_BYTES, bounded

TEXT = "- Deploys happen on Fridays\n- Rollbacks need a ticket\n"
VERSION = hashlib.sha256(TEXT.encode()).hexdigest()
WRITES = [
    ("save", {"content": "Use pnpm", "category": "tooling-lesson"}, "stored"),
    ("append", {"ref": "deploys", "content": "- Pin images", "category": "bug-fix"}, "stored"),
    ("append", {"ref": "profile", "content": "- [stated] Writes Go"}, "queued"),
    ("append", {"ref": "deploys", "content": "- Rollbacks need a ticket"}, "duplicate"),
    ("edit", {"ref": "deploys", "version": VERSION, "old": "Fri", "new": "Mon"}, "queued"),
    ("edit", {"ref": "deploys", "version": VERSION, "content": "- Never deploy\n"}, "queued"),
    ("edit", {"ref": "deploys", "version": "0" * 64, "content": "- Never\n"}, "conflict"),
    ("correct", {"ref": "deploys", "content": "Deploys happen daily"}, "queued"),
    ("link", {"ref": "deploys", "type": "INVALIDATED_BY", "to": "other"}, "queued"),
    ("forget", {"ref": "deploys"}, "queued"),
    ("forget", {"ref": "deploys", "entry": "Rollbacks"}, "queued"),
]


@pytest.fixture
def deploys(put):
    put("other", "- Something else\n")
    return put("deploys", TEXT)


def files(home):
    return {path: path.read_bytes() for path in (home / "memories").rglob("*.md")}


@pytest.mark.parametrize(("tool", "arguments", "status"), WRITES)
async def test_a_dry_run_foretells_the_status_and_changes_nothing(
    serve, store, home, deploys, tool, arguments, status
):
    before = files(home)
    async with serve() as call:
        first = (await call(tool, **arguments, dry_run=True)).splitlines()[0]
        assert re.fullmatch(rf"{status}.* \(dry run: nothing was written\)", first)
        assert (files(home), store.queue.size()) == (before, 0)
        assert (await call(tool, **arguments)).startswith(f"{status}: ")
    assert (files(home) != before, store.queue.size()) == (status == "stored", status == "queued")


@pytest.mark.parametrize(
    ("tool", "arguments", "reason"),
    [
        ("save", {"content": " "}, "empty"),
        ("save", {"content": "x", "type": "Rumour"}, "type: Input should be 'Decision'"),
        ("save", {}, "content: Field required"),
        ("save", {"content": "x", "importance": 0.1}, "under the minimum"),
        ("save", {"content": "a\u202eb"}, "hidden characters"),
        ("append", {"ref": "../config", "content": "x"}, "no memory called"),
        ("edit", {"ref": "deploys", "version": VERSION}, "either content or old"),
        ("edit", {"ref": "deploys", "version": "", "content": "x"}, "Give the version"),
        ("edit", {"ref": "deploys", "version": VERSION, "old": "- ", "new": "* "}, "2 matches"),
        ("correct", {"ref": "nothing", "content": "x"}, "no memory called"),
        ("link", {"ref": "deploys", "type": "LIKES", "to": "other"}, "RELATES_TO"),
        ("forget", {"ref": "nothing", "entry": "x"}, "no memory called"),
    ],
)
async def test_a_refusal_begins_with_blocked_and_says_why(serve, deploys, tool, arguments, reason):
    async with serve() as call:
        answer = await call(tool, **arguments)
    assert answer.startswith("blocked\n- ")
    assert reason in answer


async def test_forgetting_an_entry_leaves_the_others(serve, store, deploys):
    async with serve() as call:
        await call("forget", ref="deploys", entry="Rollbacks")
    store.inbox.approve([1])
    assert deploys.read_text() == "- Deploys happen on Fridays\n"


async def test_a_write_records_its_agent_and_project(serve, store):
    async with serve(agent="codex") as call:
        await call("save", content="Use pnpm", name="here", type="Decision")
        await call("save", content="Quote paths", name="all", type="Decision", scope="global")
        logged = await call("append", ref="daily/today", content="- Shipped the cart")
    here, everywhere = store.read("here"), store.read("all")
    assert (here.sources, here.project) == (["codex"], "shop")
    assert (everywhere.sources, everywhere.project) == (["codex"], "")
    assert logged.startswith(time.strftime("stored: daily/%Y-%m-%d, version "))


async def test_the_tools_outlive_the_working_folder(serve, project, deploys):
    async with serve() as call:
        shutil.rmtree(project)
        assert TEXT in await call("read", ref="deploys")


async def test_status_gives_the_fate_of_this_agents_proposals(serve, store):
    async with serve() as call, serve(agent="claude") as other:
        for name, text in [("a", "Likes tea"), ("b", "Owns a bicycle"), ("c", "Sings bass")]:
            await call("save", content=text, name=f"topics/{name}", category="personal")
        await other("save", content="Lives by the sea", category="personal")
        store.inbox.approve([1])
        store.inbox.reject([2], "it was sold")
        assert (await call("status")).splitlines() == [
            "healthy · 1 memory · 2 to review · safe-auto",
            "project: shop",
            "proposal 3 for topics/c: waiting",
            'proposal 2 for topics/b: rejected by the person, who said: "it was sold"',
            "proposal 1 for topics/a: approved",
        ]


@pytest.mark.parametrize(("limit", "description"), [(7, "Short"), (200, "語" * 200)])
async def test_pages_give_each_ref_once(serve, put, limit, description):
    refs = [f"areas/note {number:02}" for number in range(30)]
    for ref in [*refs, "area", "topics/other"]:
        put(ref, f"---\ndescription: {description}\n---\n- Text\n")
    seen, cursor, pages = [], "", 0
    async with serve() as call:
        while cursor is not None:
            page = await call("list", prefix="areas/", cursor=cursor, limit=limit)
            assert len(page.encode()) <= MAX_RESULT_BYTES
            seen += re.findall(r"(?m)^- (.*?):", page)
            more = re.search(r"\[cut: more follow; next cursor: (.*)\]$", page)
            cursor, pages = more and more[1], pages + 1
    assert (seen, pages) == (refs, 5 if limit == 7 else 2)


async def test_a_long_memory_is_read_whole_in_parts(serve, put):
    names = [f"{'𠮷' * 50}{number}" for number in range(20)]
    for name in names:
        put(name, "- Linked\n")
    text = "".join(f"- [[{name}]]\n" for name in names) + "- 記憶 line\n" * 3000
    put("long", text)
    parts, offset = [], 0
    async with serve() as call:
        while offset is not None:
            answer = await call("read", ref="long", offset=offset)
            assert len(answer.encode()) <= MAX_RESULT_BYTES
            head, _, body = answer.partition("\n\n")
            assert head.endswith("[cut: it has more links]")
            more = re.search(r"\n\[cut: read on with offset (\d+) of \d+\]$", body)
            parts.append(body[: more.start()] if more else body)
            offset = more and int(more[1])
    assert "".join(parts) == text


async def test_search_says_when_more_match(serve, put):
    for number in range(3):
        put(f"note-{number}", "- Redis again\n")
    async with serve() as call:
        assert "[cut: more match" in await call("search", query="redis", limit=2)
        assert "[cut" not in await call("search", query="redis", limit=3)


def test_any_result_is_cut_to_size_and_says_so():
    cut = bounded("語" * MAX_RESULT_BYTES)
    assert len(cut.encode()) <= MAX_RESULT_BYTES
    assert cut.endswith("語\n[cut at 16,000 bytes]")


async def test_a_location_is_seen_only_while_it_is_shared(serve, store, put, tmp_path):
    (tmp_path / "vault").mkdir()
    (tmp_path / "vault" / "deal.md").write_text("- The merger closes in spring; see [[open]]\n")
    put("open", "- Nothing special\n")
    store.settings.attach(str(tmp_path / "vault"))
    async with serve() as call:
        for shared in (False, True, False):
            store.settings.update({"locations.vault.share": shared})
            answers = [
                await call("search", query="merger"),
                await call("list"),
                await call("read", ref="deal"),
                await call("read", ref="open"),
            ]
            assert ["vault:deal" in it for it in answers] == [shared] * 4
            assert ("2 memories" in await call("status")) == shared


async def test_a_superseded_hit_names_its_successor_unless_that_is_hidden(
    serve, store, put, tmp_path
):
    (tmp_path / "vault").mkdir()
    (tmp_path / "vault" / "bun.md").write_text("- Use bun\n")
    store.settings.attach(str(tmp_path / "vault"))
    put("pnpm", "---\nlinks: [{to: 'vault:bun', type: EVOLVED_INTO}]\n---\n- Use pnpm\n")
    async with serve() as call:
        assert await call("search", query="pnpm") == "- pnpm (superseded): Use pnpm"
        store.settings.update({"locations.vault.share": True})
        assert "(superseded by vault:bun)" in await call("search", query="pnpm")
        assert "superseded" not in await call("search", query="bun")
