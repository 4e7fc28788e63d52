"""Attaching a server, and keeping its copy current whatever it answers."""

import json
import shutil
import subprocess
import sys

import pytest
from servers.fakes import alters, drips, hangs, says

from memtui.store import Store
from memtui.store.errors import MemtuiError


def refs(store):
    return sorted(hit.ref for hit in store.search("in:team", None))


def test_a_server_is_recognised_searched_and_detached(fake, memtui, home):
    known = fake.add("Orders live in PostgreSQL.")
    attached = json.loads(memtui("attach", f"{fake.url}/", "--as", "team", "--json").stdout)
    assert (attached["layout"], attached["path"], attached["memories"]) == (fake.kind, fake.url, 1)
    assert (attached["state"], attached["shared"]) == ("healthy", False)
    assert f"team:{known}" in memtui("search", "postgres").stdout
    assert "Orders" not in memtui("search", "postgres", env={"AI_AGENT": "pi"}).stdout
    assert memtui("detach", "team").returncode == 0
    assert list((home / "cache" / "servers").iterdir()) == []
    assert fake.texts() == ["Orders live in PostgreSQL."]


def test_the_url_can_come_from_the_environment(agentmemory, memtui):
    assert memtui("attach").returncode == 1
    done = memtui("attach", env={"AGENTMEMORY_URL": agentmemory.url})
    assert done.stdout == f"attached agentmemory: 0 memories in {agentmemory.url}\n"


def test_something_else_is_not_attached(fake, store):
    fake.fail("", says(200, {"status": "ok"}), None)
    with pytest.raises(MemtuiError, match="does not answer as AutoMem or agentmemory"):
        store.settings.attach_server(fake.url)
    with pytest.raises(MemtuiError, match="cannot read"):
        store.settings.attach_server(fake.url, layout=fake.kind)
    assert list(store.locations) == ["home"]


def test_automem_is_mapped_without_what_it_makes_for_itself(automem, attach, store):
    old = automem.add("Cache in Redis.", type="Decision", tags=["project:shop"], importance=0.9)
    new = automem.add("Cache in Valkey.", type="banana", metadata={"source": "pi-session"})
    automem.add("Users often cache.", type="MetaPattern")
    automem.associate(old, new, "EVOLVED_INTO", 0.9)
    attach(automem)
    assert refs(store) == sorted([f"team:{old}", f"team:{new}"])
    assert store.read(f"team:{old}").text == (
        "---\ntype: Decision\ntags: [project:shop]\nimportance: 0.9\n"
        f"links: [{{to: team:{new}, type: EVOLVED_INTO, strength: 0.9}}]\n---\n\nCache in Redis.\n"
    )
    successor = store.read(f"team:{new}")
    assert (successor.type, successor.sources, successor.links) == ("banana", ["pi-session"], [])


def test_agentmemory_is_mapped_and_a_silent_successor_keeps_the_ref(
    agentmemory, attach, store, pull
):
    text = "The shop keeps its orders and every tenant in PostgreSQL version {}."
    first = agentmemory.remember(text.format("sixteen"), type="bug", project="/home/dev/shop")
    first, other = first[1]["memory"]["id"], agentmemory.add("Use SQLite.", concepts=["db"])
    agentmemory.relate(first, other, "supersedes")
    attach(agentmemory)
    assert (store.read(f"team:{first}").type, store.read(f"team:{first}").project) == (
        "Insight",
        "shop",
    )
    assert [it[:2] for it in store.read(f"team:{other}").links] == [
        (f"team:{first}", "EVOLVED_INTO")
    ]
    second = agentmemory.remember(text.format("seventeen"))[1]["memory"]
    assert second["parentId"] == first
    assert pull().memories == 2
    assert "seventeen" in store.read(f"team:{first}").body
    assert store.resolve(f"team:{second['id']}") == f"team:{first}"
    assert [change.ref for change in store.outside.waiting()] == [f"team:{first}"]


def test_a_change_by_another_client_can_be_reverted(fake, attach, store, pull):
    known = fake.add("Release on Tuesdays.")
    attach(fake)
    fake.rewrite(known, "Release on Fridays.")
    pull()
    assert [it.status for it in store.outside.revert(store.outside.waiting())] == ["reverted"]
    pull()
    assert (fake.texts(), store.outside.waiting()) == (["Release on Tuesdays."], [])


def test_a_memory_that_agentmemory_retires_shows_as_deleted(agentmemory, attach, store, pull):
    known = agentmemory.add("Release on Tuesdays.")
    attach(agentmemory)
    agentmemory.memories[known]["isLatest"] = False
    assert pull().memories == 0
    assert [change.kind for change in store.outside.waiting()] == ["deleted"]


def empties(body):
    body.update(nodes=[], memories=[], total=0, stats={"total_nodes": 0})


def truncates(body):
    body.update({key: body[key][:1] for key in ("nodes", "memories") if key in body})


def truncates_and_lies(body):
    truncates(body)
    body.update(total=1, stats={"total_nodes": 1})


@pytest.mark.parametrize(
    ("fault", "state", "why"),
    [
        (says(500, {"error": "boom"}), "degraded", "answered 500: boom"),
        (says(404, b"<h1>No</h1>"), "degraded", "answered 404 with no usable JSON"),
        (says(200, b'{"nodes": ['), "degraded", "no usable JSON"),
        (says(200, b"[" * 100_000), "degraded", "no usable JSON"),
        (says(200, b""), "degraded", "with nothing"),
        (says(200, {"nodes": 3, "memories": None}), "degraded", "cannot read"),
        (says(200, {"success": False, "error": "oversized"}), "degraded", "oversized"),
        (says(401, {"error": "unauthorized"}), "wrong token", "refused the token in $"),
        (alters(empties), "degraded", "lists no memories"),
        (
            alters(lambda it: it.update(total=9, stats={"total_nodes": 9})),
            "degraded",
            "only a part",
        ),
        (alters(truncates_and_lies), "degraded", "only a part"),
        (lambda *_: None, "offline", "broke off"),
    ],
)
def test_a_bad_listing_leaves_the_copy_as_it_was(fake, attach, store, pull, fault, state, why):
    for text in ("One fact.", "Another fact.", "A third fact."):
        fake.add(text)
    attach(fake)
    fake.fail(fake.LIST, fault, None)
    health = pull()
    assert (health.state, health.memories, why in health.why) == (state, 3, True)
    assert (store.health().state, store.outside.waiting()) == ("degraded", [])
    fake.faults.clear()
    assert (pull().state, store.health().state) == ("healthy", "healthy")


def test_real_deletions_are_followed_and_an_emptied_server_once_confirmed(fake, attach, pull):
    ids = [fake.add(f"Fact {number}.") for number in range(4)]
    attach(fake)
    del fake.memories[ids[0]], fake.memories[ids[1]]
    assert pull()[-3:] == (2, "healthy", "")
    fake.memories.clear()
    assert pull().memories == 2
    attach(fake)
    assert pull()[-3:] == (0, "healthy", "")


def test_health_is_the_servers_own(automem, agentmemory, store):
    automem.qdrant, agentmemory.state = False, "degraded"
    for fake in (automem, agentmemory):
        store.settings.attach_server(fake.url)
    assert [it[-2:] for it in store.health().locations[1:]] == [
        ("degraded", "automem has no Qdrant, so its own search is by keyword only."),
        ("degraded", "agentmemory calls itself degraded (memory_high)."),
    ]
    automem.falkordb, agentmemory.state = False, "critical"
    for fake in (automem, agentmemory):
        with pytest.raises(MemtuiError, match="is offline"):
            store.locations[fake.kind].remote.pull()


def test_odd_records_stay_inside_the_copy(fake, attach, store, home):
    for number, name in enumerate(["../../../out", ".hidden", "a:b", "x" * 300, "Twin", "twin"]):
        memory = fake.memories.pop(fake.add(f"---\ntype: Habit\n---\nOdd {number} \ud800"))
        fake.memories[name] = memory | {"id": name, "metadata": {"memtui": {"ref": "/etc/x"}}}
    fake.memories["broken"] = {"id": "broken", "type": "fact", "content": 7, "isLatest": True}
    attach(fake)
    assert [hit.type for hit in store.search("odd") if hit.type == "Habit"] == []
    assert len(refs(store)) == len(list((home / "cache" / "servers").glob("*/*.md"))) == 6
    assert store.health().locations[1].why == "team holds 1 record that memtui cannot read."


@pytest.mark.parametrize("fault", [hangs, drips])
def test_an_outage_is_paid_for_once_and_the_copy_stays_readable(
    fake, attach, pull, home, impatient, fault
):
    fake.add("Orders live in PostgreSQL.")
    attach(fake)
    fake.fail("", fault, None)
    assert pull()[-4:] == (False, 1, "offline", "team did not answer within 0.5 s.")
    asked = len(fake.requests)
    with Store.open(home) as later:
        assert len(later.search("postgresql")) == 1
        assert "PostgreSQL" in later.recall.for_prompt("do orders live in PostgreSQL?").text
    assert len(fake.requests) == asked


def test_a_command_pulls_a_stale_copy(fake, attach, home, eventually, store):
    attach(fake)
    fake.add("Orders live in PostgreSQL.")
    eventually(store.locations["team"].status.is_due)
    with Store.open(home) as later:
        assert len(later.search("postgresql")) == 1


def test_a_deleted_cache_is_no_deletion(fake, attach, store, pull, home):
    fake.add("Orders live in PostgreSQL.")
    attach(fake)
    fake.stop()
    shutil.rmtree(home / "cache")
    assert (pull().state, store.outside.waiting()) == ("offline", [])
    fake.start()
    assert (pull().memories, store.outside.waiting()) == (1, [])


def test_twenty_thousand_records(fake, store):
    for number in range(20_000):
        fake.add(f"Fact {number}.")
    store.settings.attach_server(fake.url, "team")
    team = store.locations["team"]
    assert team.scan().keys() == {f"{it}.md" for it in fake.memories}
    assert team.read(f"{[*fake.memories][-1]}.md").data.endswith(b"\nFact 19999.\n")
    assert len(fake.asked(fake.LIST)) == {"automem": 1, "agentmemory": 4}[fake.kind]


def test_pages_that_shift_are_read_again(agentmemory, attach, store, monkeypatch):
    monkeypatch.setattr("memtui.store.servers.agentmemory._PAGE", 2)
    ids = [agentmemory.add(f"Fact {number}.") for number in range(5)]
    agentmemory.fail(agentmemory.LIST, alters(lambda _: agentmemory.forget(ids[0])))
    attach(agentmemory)
    assert refs(store) == sorted(f"team:{it}" for it in ids[1:])


def test_so_is_a_snapshot_that_another_clients_write_overtook(automem, attach, pull):
    attach(automem)

    def write_before_the_count(snapshot):
        automem.add("Written meanwhile.")
        snapshot["stats"]["total_nodes"] += 1

    automem.fail(automem.LIST, alters(write_before_the_count))
    assert pull()[-3:] == (1, "healthy", "")


def test_a_home_with_no_server_loads_no_http_library(put):
    put("a", "Orders live in PostgreSQL.")
    script = """if 1:
        import sys
        from memtui.store import Store
        from memtui.store.changes.kinds import Append
        store = Store.open(agent="pi")
        store.search("orders"), store.health(), store.recall.for_prompt("orders")
        store.write(Append("a", "More."))
        print([it for it in sys.modules if "httpx" in it or "store.servers." in it])
    """
    assert subprocess.check_output([sys.executable, "-c", script]).strip() == b"[]"
