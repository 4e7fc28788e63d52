import json

from memtui.store.changes.kinds import Copy, Forget
from memtui.store.documents.entries import fact_of

TOKEN = "ghp_" + "R8vLq2Xw7KmT4nYb9ZcD1fHs6JpA3eUg5WiO"


def test_copy_and_move_into_every_layout(opened, places, snapshot, target):
    before = snapshot()
    for source in (it for it in places.values() if it.name != target):
        memory = opened.read(source.ref)
        facts = [fact_of(entry.text) for entry in memory.entries]
        for entry, move in [(None, False), (None, True), (2, False), (2, True)]:
            outcome = opened.write(Copy(source.ref, target, entry, move))
            assert outcome.status == "stored", outcome
            arrived, left = places[target].text(), source.text()
            for number, fact in enumerate(facts, 1):
                carried = entry in (None, number)
                assert all(line in arrived for line in fact.splitlines()) == carried
                assert (fact not in left) == (carried and move)
            assert entry or memory.header.text("description") in arrived
            assert opened.undo().status == "stored"
            assert snapshot() == before


def test_copying_twice_into_one_file_adds_once(opened):
    for target in ("pi", "hermes"):
        assert opened.write(Copy("bikes", target)).status == "stored"
        assert opened.write(Copy("bikes", target)).status == "duplicate"


def test_a_move_that_does_not_fit_leaves_the_original(opened, put, snapshot):
    put("topics/long", "word " * 500)
    before = snapshot()
    assert "the cap is 2,200" in opened.write(Copy("long", "hermes", move=True)).reasons[0]
    assert snapshot() == before


def test_a_copy_and_an_import_keep_the_project(opened):
    opened.settings.set("locations.claude-shop.project", "shop")
    copied = opened.read(opened.write(Copy("claude-shop:testing", "home")).ref)
    assert (copied.project, copied.type) == ("shop", "Preference")
    assert opened.importer("claude-shop").run().imported == {"deploys.md": "topics/deploys"}
    assert opened.read("topics/deploys").project == "shop"


def test_import_brings_only_what_is_new(opened, places, tmp_path, fill, snapshot, target):
    files = {
        "birds.md": "---\ndescription: On wings\n---\n# Garden\n\n- Wrens nest\n  - low down\n",
        "茶.md": "* Steep briefly\n",
        "a/README.md": "- Shared line\n- First only\n",
        "b/README.md": "- Shared line\n- Second only\n",
        "twice.md": "---\ntitle: twice\n---\n\n---\ntype: x\nmore: Second header\n---\n\nBelow\n",
        "bold.md": "**Never on Fridays**\n\n(a) Check, then (b)\n\n#42 is flaky\n",
    }
    source, before = fill(tmp_path / "source", files), snapshot()

    def run(**options):
        return opened.importer(str(source), into=target).run(**options)

    planned = run(dry_run=True)
    assert snapshot() == before
    first = run()
    assert first.imported == planned.imported
    assert first.imported.keys() == files.keys()
    once = snapshot()
    assert run().imported == {}
    assert snapshot() == once
    grown = {
        "birds.md": "\n# Sea\n\n- Terns dive\n",
        "b/README.md": "- Late\n",
        "茶.md": "* Rinse\n",
    }
    fill(source, {name: files[name] + more for name, more in grown.items()})
    assert run().imported == {name: first.imported[name] for name in grown}
    text = places[target].text()
    for fact in (
        "On wings",
        "# Garden",
        "low down",
        "# Sea",
        "Terns dive",
        "Late",
        "Second header",
    ):
        assert text.count(fact) == 1, fact
    assert all(fact in text for fact in ("Never on Fridays", "(a) Check", "#42 is flaky"))
    assert [opened.undo().status for _ in range(2)] == ["stored", "stored"]
    assert snapshot() == before


def test_what_was_forgotten_does_not_come_back(opened, tmp_path, fill, target):
    source = fill(tmp_path / "source", {"a.md": "- Wrens nest\n  - low down\n- Terns dive\n"})
    ref = opened.importer(str(source), into=target).run().imported["a.md"]
    opened.write(Forget(ref, 3 if target in ("pi", "hermes") else None))
    report = opened.importer(str(source), into=target).run()
    assert report.skipped == {"a.md": "You forgot or rejected what it says."}


def test_skips_say_why(places, home, tmp_path, fill, memtui):
    files = {
        "key.md": (f"The token is {TOKEN}", "secret"),
        f"{TOKEN}.md": ("In the name", "secret"),
        "hidden.md": ("a\u202eb", "hidden characters"),
        "latin.md": (b"caf\xe9", "not UTF-8"),
        "long.md": ("word " * 14000, "Too long"),
        "USER.md": ("# User\n\n- **Name**:\n\n(Fill this in)\n", "template"),
        "MEMORY.md": ("- [Long](long.md) — a hint\n", "index"),
        "same.md": ("* oil the chain.", "already in topics/bikes"),
    }
    source = fill(tmp_path / "source", {"ok.md": "Fine", **{n: it[0] for n, it in files.items()}})
    report = json.loads(memtui("import", source, "--yes", "--json").stdout)
    assert report["imported"] == [{"path": "ok.md", "ref": "topics/ok"}]
    reasons = {it["path"]: it["reason"] for it in report["skipped"]}
    assert [name for name, (_, why) in files.items() if why not in reasons[name]] == []
    stored = b"".join(path.read_bytes() for path in home.rglob("*") if path.is_file())
    assert TOKEN.lower().encode() not in stored.lower()


def test_a_refused_file_leaves_nothing_in_the_import(opened, places, tmp_path, fill):
    source = fill(tmp_path / "source", {"a.md": "Fits", "b.md": "x " * 1200, "c.md": "Fits too"})
    report = opened.importer(str(source), into="hermes").run()
    assert list(report.skipped) == ["b.md"]
    assert places["hermes"].entries()[2:4] == ["Fits", "Fits too"]
