"""Files from AutoMem and agentmemory. The samples are made up, in those products' shapes."""

import gzip
import io
import json
import tarfile
import tempfile
from contextlib import suppress

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from samples import CAPTURES

from memtui.store import Refused, Store
from memtui.store.changes.kinds import Append, Create, Forget, Merge, Rename, Unlink
from memtui.store.importing import reading
from memtui.store.importing.records import RecordSource

MARCH = "2026-03-01T09:00:00+00:00"


def graph(contents, edges=()):
    """A backup's inner document. A content may be a dict of properties."""
    given = [it if isinstance(it, dict) else {"content": it} for it in contents]
    return {
        "graph_name": "memories",
        "nodes": [
            {"id": n, "labels": ["Memory"], "properties": {"id": f"m{n}", "timestamp": MARCH, **it}}
            for n, it in enumerate(given)
        ],
        "relationships": [
            {"source_id": a, "type": kind, "target_id": b, "properties": {"strength": 0.8}}
            for a, kind, b in edges
        ],
    }


def archive(members):
    packed = io.BytesIO()
    with tarfile.open(fileobj=packed, mode="w:gz") as tar:
        for name, data in members.items():
            member = tarfile.TarInfo(name)
            member.size = len(data)
            tar.addfile(member, io.BytesIO(data))
    return packed.getvalue()


def backup(data):
    inner = {"falkordb/falkordb_20260301_090000.json.gz": gzip.compress(data)}
    return archive({"qdrant/qdrant_20260301_090000.json.gz": b"", **inner})


def links(store):
    found = (it for ref in store.find("").refs for it in store.links.outgoing(store.read(ref)))
    return {(it.source[7:], it.label, it.to[7:]) for it in found}


SHOP = graph(
    [
        {
            "content": "Invoices print on Mondays.",
            "type": "Habit",
            "tags": ["project:shop"],
            "importance": 0.9,
            "metadata": json.dumps({"source": "pi-session", "ticket": 7}),
        },
        "Invoices print on Fridays.",
        "Labels need thermal paper.",
        {"content": "A cluster", "type": "MetaPattern"},
        {"content": " "},
    ],
    [(0, "EVOLVED_INTO", 1), (2, "PART_OF", 1), (2, "PRECEDED_BY", 0), (2, "LEADS_TO", 9)],
)
KILN = {
    "version": "0.9.29",
    "sessions": [{"id": "s1"}],
    "observations": {"s1": [{"id": "obs_1"}, {"id": "obs_2"}]},
    "summaries": [],
    "lessons": [
        {"id": "l1", "content": "Dry pots fully.", "context": "One burst.", "tags": ["clay"]},
        {"id": "l2", "content": "Rush it.", "deleted": True},
    ],
    "memories": [
        {"id": "a", "title": "Fire slowly", "content": "Fire slowly", "isLatest": False},
        {
            "id": "b",
            "title": "Fire slowly",
            "content": "Fire quickly",
            "type": "workflow",
            "project": "/srv/kiln",
            "supersedes": ["a"],
            "relatedIds": ["c"],
        },
        {"id": "c", "title": "On glazes", "content": "Glaze twice", "relatedIds": ["b"]},
        {"id": "d", "content": "Retired by the server", "isLatest": False},
        {"id": "e", "content": "Short lived", "forgetAfter": "2020-01-01T00:00:00.000Z"},
        {"id": "c", "content": "The same id"},
        None,
    ],
}


def test_values_that_a_client_spelled_its_own_way(store, bring):
    loose = {"importance": " 0.9", "tags": "shop, print", "timestamp": 1772355600000}
    document = graph(
        [{"content": "Cafe\u0301 invoices", **loose}, {"content": "Labels", "importance": "high"}],
        [(0, "PART_OF", 1)],
    )
    document["relationships"][0]["properties"]["strength"] = "0.25"
    report = bring(store, document)
    memory = store.read("topics/café-invoices")
    assert (memory.importance, memory.tags) == (0.9, ["shop", "print"])
    assert (memory.header.text("created"), memory.links[0].strength) == (f"{MARCH[:19]}Z", 0.25)
    assert "Left out as no number or date: importance of m1." in report.outcome.reasons
    memories = [
        {"id": "a", "content": "Fire slowly", "type": "Workflow "},
        {"id": "b", "content": "Retired", "isLatest": "false"},
    ]
    (ref,) = bring(store, {"total": 2, "memories": memories}).imported.values()
    assert store.read(ref).type == "Habit"
    memories = [{"id": "c", "title": "Glaze\xa0it", "content": "Glaze it twice", "type": "recipe"}]
    report = bring(store, {"total": 1, "memories": memories})
    assert report.outcome.reasons == ["Unknown types became Context: recipe."]
    assert store.read(report.imported["c"]).description == "Glaze it twice"


@pytest.mark.parametrize("pack", [bytes, gzip.compress, backup])
def test_an_automem_backup(store, files, bring, pack):
    data = pack(json.dumps(SHOP).encode())
    planned = bring(store, data, dry_run=True)
    assert files(store) == {}
    report = bring(store, data)
    assert (report.imported, report.skipped) == (planned.imported, planned.skipped)
    assert report.skipped.keys() == {
        "m3",
        "m4",
        "1 PRECEDED_BY relation",
        "link m2 LEADS_TO node 9",
    }
    assert report.outcome.reasons == ["Metadata left behind: ticket."]
    old = store.read(report.imported["m0"])
    assert old.text == (
        "---\nname: invoices-print-mondays\ntype: Habit\ntags: [project:shop]\nimportance: 0.9\n"
        "sources: [pi-session]\n"
        "imported: automem:m0\ncreated: 2026-03-01T09:00:00Z\nupdated: 2026-03-01T09:00:00Z\n"
        "links: [{to: topics/invoices-print-fridays, type: EVOLVED_INTO, strength: 0.8}]\n"
        "---\n\nInvoices print on Mondays.\n"
    )
    assert (old.description, old.modified) == ("Invoices print on Mondays.", 1772355600)
    assert ("labels-need-thermal-paper", "PART_OF", "invoices-print-fridays") in links(store)
    assert bring(store, data).outcome.status == "duplicate"
    store.undo()
    assert files(store) == {}
    assert bring(store, data).imported == report.imported


def test_a_snapshot_that_was_cut_by_its_limit(store, bring):
    nodes = [{"id": "x", "content": "Old oven"}, {"id": "y", "content": "New oven"}]
    edges = [{"source": "x", "target": "y", "type": "INVALIDATED_BY", "strength": 1}]
    report = bring(store, {"nodes": nodes, "edges": edges, "stats": {"total_nodes": 5}})
    assert [*report.skipped] == ["3 more records"]
    assert links(store) == {("old-oven", "INVALIDATED_BY", "new-oven")}


def test_an_agentmemory_export(store, bring, memtui):
    report = bring(store, KILN)
    assert report.imported.keys() == {"a", "b", "c", "l1"}
    left = {"d", "e", "c (6)", "record 7", "l2", "sessions", "observations"}
    assert report.skipped.keys() == left
    assert report.skipped["observations"].startswith("2 records")
    assert links(store) == {
        ("fire-slowly", "EVOLVED_INTO", "fire-quickly"),
        ("fire-quickly", "RELATES_TO", "glaze-twice"),
    }
    new = store.read("fire-quickly")
    assert (new.type, new.project, new.description) == ("Habit", "kiln", "Fire quickly")
    assert store.read("glaze-twice").description == "On glazes"
    assert store.read("dry-pots-fully").body == "\nDry pots fully.\n\nOne burst.\n"
    given = memtui("context", "--prompt", "fire slowly", "--project", "kiln").stdout
    assert "Fire quickly" in given
    assert "Fire slowly" not in given


def test_a_standalone_file(store, bring):
    memories = {"new": {"id": "new", "content": "new oven", "relatedIds": ["old"]}}
    memories["old"] = {"id": "old", "content": "old oven", "relatedIds": ["new"]}
    relation = {"type": "supersedes", "sourceId": "new", "targetId": "old"}
    scopes = {"mem:memories": memories, "mem:relations": {"r": relation}, "mem:audit": {"x": {}}}
    assert [*bring(store, scopes).skipped] == ["audit"]
    assert links(store) == {("old-oven", "EVOLVED_INTO", "new-oven")}


@pytest.mark.skipif(not CAPTURES.is_dir(), reason="the servers' captured answers are not here")
def test_the_real_servers_files(store, other, bring):
    def answer(product, name):
        exchanges = json.loads(next(CAPTURES.glob(f"{product}-*[0-9].json")).read_text())
        return next(it for it in exchanges["exchanges"] if it["name"] == name)["response"]["body"]

    assert len(bring(store, next(CAPTURES.glob("*backup.json")).read_bytes()).imported) == 4
    assert sorted(it[1] for it in links(store)) == ["EVOLVED_INTO", "RELATES_TO"]
    assert bring(store, answer("automem", "snapshot of everything")).outcome.status == "duplicate"
    export = answer("agentmemory", "export")
    imported = bring(other, export).imported
    superseded = {it[0] for it in links(other) if it[1] == "EVOLVED_INTO"}
    assert superseded == {imported[it["id"]][7:] for it in export["memories"] if not it["isLatest"]}


def test_a_secret_in_any_field_is_kept_nowhere(store, home, bring, token):
    original = json.dumps({"original_content": f"Long\n{token}"})
    contents = [token, {"content": "Tagged", "tags": [token]}, f"{token[:9]}\u200b{token[9:]}"]
    contents += [{"content": "Short", "metadata": original}, "Turn \u202eleft\r\nthen right"]
    report = bring(store, graph(contents))
    assert ["secret" in why for why in report.skipped.values()] == [True] * 4
    assert store.read(report.imported["m4"]).body == "\nTurn left\nthen right\n"
    assert report.outcome.reasons == ["Hidden characters were removed from m4."]
    kept = b"".join(path.read_bytes() for path in home.rglob("*") if path.is_file())
    assert token.lower().encode() not in kept.lower()
    assert "m0" in bring(store, graph(contents), allow_secrets=True).imported


def test_repeats_are_skipped_and_their_links_kept(store, put, bring):
    put("topics/bikes", "- Oil the chain\n- Pump the tyres\n")
    blog, shop = ({"content": "Use pnpm", "tags": [f"project:{it}"]} for it in ("blog", "shop"))
    contents = ["oil the chain.", "Ride daily", "Ride  daily", blog, shop]
    report = bring(store, graph(contents, [(0, "LEADS_TO", 2)]))
    assert report.imported.keys() == {"m1", "m3", "m4"}
    assert links(store) == {("bikes", "LEADS_TO", "ride-daily")}
    later = graph([*contents, "Wax the chain"], [(0, "EVOLVED_INTO", 5)])
    assert "would hide topics/bikes" in bring(store, later).skipped["link m0 EVOLVED_INTO m5"]


def test_an_old_version_never_passes_for_current(store, bring, token):
    contents = ["Paint red", token, "Paint blue", "Paint red", "Paint red", "Stale", token]
    edges = [(a, "EVOLVED_INTO", a + 1) for a in (0, 1, 2, 3, 5)]
    report = bring(store, graph(contents, edges))
    assert report.imported.keys() == {"m0", "m2", "m4"}
    assert links(store) == {
        ("paint-red-2", "EVOLVED_INTO", "paint-blue"),
        ("paint-blue", "EVOLVED_INTO", "paint-red"),
    }


def test_a_repeat_leaves_the_persons_work_alone(home, files, bring):
    now = [2e9]
    names = ["edited", "renamed", "forgotten", "merged", "linked"]
    document = graph(names, [(4, "PART_OF", 0)])
    with Store.open(home, clock=lambda: now[0]) as store:
        bring(store, document)
        store.write(Append("edited", "More"), Rename("renamed", "moved"), Forget("forgotten"))
        store.write(Merge("edited", ["merged"]), Unlink("linked", "", "edited"))
        for _ in range(2):
            before = files(store)
            assert len(bring(store, document).skipped) == 5
            assert files(store) == before
            now[0] += 5000 * 86400  # and again once the history is gone
            store.write(Create(f"Later, at {now}"))
        assert "m2" in bring(store, document, revive=True).imported


def test_an_edit_on_the_server_is_followed_unless_both_edited(store, bring):
    bring(store, graph(["First kettle", "First toaster"]))
    store.write(Append("first-toaster", "Mine"))
    report = bring(store, graph(["Second kettle", "Second toaster"]))
    assert store.read(report.imported["m0"]).body == "\nSecond kettle\n"
    assert "Another version" in report.skipped["m1"]
    assert bring(store, graph(["First kettle"])).imported == {}


def test_a_large_import_does_not_push_out_what_was_forgotten(store, bring, monkeypatch):
    monkeypatch.setattr("memtui.store.gate.queue._RECENT_REFUSALS", 100)
    store.write(Create("Deploys need a green smoke test", "smoke"))
    store.write(Forget("smoke"))
    words = [f"Shelf {n} holds jars" for n in range(120)]
    edges = [(a, "PART_OF", b) for a in range(3) for b in range(3, 120)]
    assert bring(store, graph(words, edges)).links == len(edges) == len(links(store))
    assert store.queue.declined_like("Deploys always need a green smoke test")


@pytest.mark.parametrize("layout", ["markdown", "claude", "hermes", "basic-memory", "mythic"])
def test_into_another_products_folder(store, tmp_path, bring, layout):
    (folder := tmp_path / "theirs").mkdir()
    store.settings.attach(str(folder), "theirs", layout)
    report = bring(store, SHOP, into="theirs")
    assert "thermal paper" in store.read(report.imported["m2"]).body
    assert ("m0" in report.imported) == (layout == "markdown")
    assert bring(store, SHOP, into="theirs").outcome.status == "duplicate"


def test_another_writer_is_not_held_up_by_planning(store, home, files, bring, monkeypatch):
    plan, writes = RecordSource.plan, []

    def plan_and_be_overtaken(source, batch):
        plan(source, batch)
        if not writes:
            with Store.open(home) as second:
                writes.append(second.write(Create("Theirs", "areas/oven")).status)

    monkeypatch.setattr(RecordSource, "plan", plan_and_be_overtaken)
    bring(store, graph(["Oven"]))
    assert writes == ["stored"]
    assert files(store).keys() == {"areas/oven.md", "topics/oven-2.md"}


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        (b" \n", "empty"),
        (b"# Notes", "give their folder"),
        (b'{"name": "a package"}', "JSON, but not"),
        (b'{"success": false, "oversized": true, "error": "Too big"}', "failed .Too big"),
        (json.dumps(SHOP).encode()[:-9], "cut short"),
        (backup(b"{}")[:-9], "cut short"),
        (archive({"../falkordb.txt": b"x"}), "must hold one"),
        (b'{"a": "caf\xe9"}', "not UTF-8"),
        (b'{"a":' * 101 + b"1" + b"}" * 101, "nested"),
        (b'{"a":' + b"[" * 200_000, "nested"),
        (b" " * (2 << 20), "more than 256 MiB"),
        (gzip.compress(b" " * (2 << 20)), "more than 256 MiB"),
        (backup(b" " * (2 << 20)), "more than 256 MiB"),
    ],
    ids=lambda it: it if isinstance(it, str) else "",
)
def test_a_bad_file_is_refused_with_its_cause(store, bring, monkeypatch, data, cause):
    monkeypatch.setattr(reading, "MAX_IMPORT_BYTES", 1 << 20)
    with pytest.raises(Refused, match=cause):
        bring(store, data)


_ODD = [
    "m0",
    "a",
    "../x",
    "\ud800",
    "\0",
    "---\n",
    "a\nb: c",
    "0001-01-01T00:00:00+23:00",
    "9999-12-31",
]
_VALUES = st.recursive(
    st.sampled_from([None, True, 0, 1, 10**30, float("nan"), *_ODD]) | st.text(max_size=5),
    lambda inner: (
        st.lists(inner, max_size=2) | st.dictionaries(st.text(max_size=2), inner, max_size=2)
    ),
    max_leaves=3,
)
_EXPORT = [
    {"format": "memtui", "version": 1},
    {"kind": "memory", "ref": "a", "text": "A", "modified": MARCH, "project": "shop"},
    {"kind": "memory", "ref": "b:c", "base64": "/w==", "modified": MARCH},
    {"kind": "link", "from": "b:c", "to": "a", "type": "PART_OF", "strength": 1},
    {"kind": "end", "records": 3},
]


def _slots(value):
    for key in value if isinstance(value, dict) else range(len(value)):
        yield value, key
        if isinstance(value[key], dict | list):
            yield from _slots(value[key])


@settings(max_examples=60)
@given(st.sampled_from([SHOP, KILN, _EXPORT]), st.data())
def test_any_value_anywhere_is_imported_or_refused(tmp_path, bring, files, sample, data):
    document = json.loads(json.dumps(sample))
    slots = [*_slots(document)]
    for at, value in data.draw(
        st.dictionaries(st.integers(0, len(slots) - 1), _VALUES, max_size=8)
    ).items():
        slots[at][0][slots[at][1]] = value
    lines = document if sample is _EXPORT else [document]
    content = "\n".join(map(json.dumps, lines)).encode()
    with Store.open(tempfile.mkdtemp(dir=tmp_path)) as store:
        try:
            report = bring(store, content)
        except Refused as refusal:
            assert str(refusal).startswith("Cannot import")
            return
        if sample is not _EXPORT:
            assert [it for it in report.imported.values() if store.read(it).problem] == []
        assert bring(store, content).outcome.status == "duplicate"


@given(st.sampled_from([bytes, backup, lambda it: gzip.decompress(backup(it))]), st.data())
def test_damaged_bytes_are_read_or_refused(pack, data):
    packed = bytearray(pack(json.dumps(SHOP).encode()))
    for at in data.draw(st.lists(st.integers(0, 2000), max_size=3)):
        packed[at % len(packed)] ^= 0x55
    with suppress(Refused):
        reading.source_in(bytes(packed), 0, allow_secrets=True)
