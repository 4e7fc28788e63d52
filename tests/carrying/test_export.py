import gzip
import json
import os
import tempfile
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from memtui.store import Refused, Store
from memtui.store.changes.kinds import Append, Forget, Link, Rename, Unlink
from memtui.store.exporting import Export

AWKWARD = {
    "profile": "word " * 400,
    "preferences": "- Tabs\r\n",
    "identity": "\ufeff---\r\nname: identity\r\n---\r\nNo final line end",
    "daily/2026-03-01": "- Same words\n",
    "a/README": "- Same words\n",
    "b/README": "- Same words\n",
    "topics/broken": "---\ntags: [open\n---\nText\n",
    "topics/latin": b"caf\xe9\n",
    "topics/wide": "Wide\n".encode("utf-16"),
    "topics/long": "- A line of many\n" * 5000,
    "topics/empty": "",
    "topics/hidden": "soft\xadhyphen \x1b[31m \u2028",
    "odd: name/記憶 メモ": "Text\n",
}


def exported(store, *names):
    return Export(store, names or ["home"]).data


def lines_of(*records):
    lines = [{"format": "memtui", "version": 1}, *records, {"kind": "end"}]
    return "".join(f"{json.dumps(it)}\n" for it in lines).encode()


def memory(ref, text="Text\n"):
    return {"kind": "memory", "ref": ref, "text": text}


@pytest.fixture
def notes(store, tmp_path):
    """An attached folder that agents cannot see, with links to and from the home."""
    (folder := tmp_path / "notes").mkdir()
    (folder / "plan.md").write_text("See [the steps](steps.md)\n")
    (folder / "steps.md").write_text("Private steps\n")
    (Path(store.home.memories) / "goal.md").write_text("The goal\n")
    store.settings.attach(str(folder), "notes")
    store.write(Link("notes:plan", "PART_OF", "goal", 0.7), Link("goal", "LEADS_TO", "notes:steps"))
    return folder


def test_the_round_trip_loses_nothing(store, other, notes, put, files, memtui):
    for number, (ref, content) in enumerate(AWKWARD.items()):
        os.utime(put(ref, content), (1e9, 1e9 + number + 0.5))
    data = memtui("export").stdout
    assert data.isascii()
    done = memtui("import", "-", "--yes", "--home", other.home.root, stdin=data)
    assert done.stdout.endswith("imported 14 memories and 1 link, skipped 0\n")
    assert "Hidden characters were kept in topics/hidden." in done.stderr
    assert files(other) == files(store)
    assert other.read("topics/latin").modified == store.read("topics/latin").modified
    assert other.search("", 1)[0].ref == "goal"
    assert other.health().waiting == 0
    assert other.undo().status == "stored"
    assert files(other) == {}


_NAMES = st.text("aA :.é茶-", min_size=1, max_size=4).filter(lambda it: it[0] != ".")
_PATHS = st.builds(
    lambda folders, name, suffix: "/".join([*folders, name + suffix]),
    st.lists(_NAMES, max_size=2),
    _NAMES | st.sampled_from(["profile", "daily/2026-01-01", "a.md"]),
    st.sampled_from([".md", ".MD", ".markdown"]),
)
_PIECES = [b"---", b"\n", b"\r\n", b"\xef\xbb\xbf", b"- a", b"name: a", b"links: [a]", b"[b](a.md)"]
_CONTENTS = st.lists(st.sampled_from(_PIECES) | st.binary(max_size=4), max_size=8).map(b"".join)


@settings(max_examples=40)
@given(st.dictionaries(_PATHS, _CONTENTS, max_size=6))
def test_any_home_comes_back_the_same(tmp_path, files, bring, contents):
    root = Path(tempfile.mkdtemp(dir=tmp_path))
    with Store.open(root / "a") as first, Store.open(root / "b") as second:
        for path, data in contents.items():
            (file := root / "a/memories" / path).parent.mkdir(parents=True, exist_ok=True)
            file.write_bytes(data)
        assert bring(second, exported(first)).skipped == {}
        assert files(second) == files(first)
        assert bring(second, exported(first)).outcome.status == "duplicate"


def test_real_memories_come_back_the_same(store, other, corpus, files, bring):
    os.rmdir(store.home.memories)
    corpus.rename(store.home.memories)
    assert bring(other, exported(store)).skipped == {}
    assert files(other) == {path: it for path, it in files(store).items() if path.endswith(".md")}


def test_a_secret_is_reported_and_can_be_overruled(store, other, put, files, bring, token):
    put("plain", f"Use {token}")
    put("wide", f"Use {token}".encode("utf-16"))
    put(token, "In the name")
    put("fine", "Fine")
    report = bring(other, exported(store))
    assert [*report.imported] == ["fine"]
    assert ["--allow-secret" in why for why in report.skipped.values()] == [True] * 3
    kept = b"".join(it.read_bytes() for it in Path(other.home.root).rglob("*") if it.is_file())
    assert token.encode() not in kept
    bring(other, exported(store), allow_secrets=True)
    assert files(other) == files(store)


def test_what_cannot_be_exported_is_named(store, other, put, home, bring, memtui, tmp_path):
    put("huge", b"x" * (4 * 1024 * 1024 + 1))
    (home / "memories/chart.png").write_bytes(b"PNG")
    (home / "memories/away.md").symlink_to(home / "state/state.db")
    (home / "memories/alias.md").symlink_to(put("real", "Text"))
    done = memtui("export", tmp_path / "out.jsonl", "--json")
    assert sorted(it["ref"] for it in json.loads(done.stdout)["omitted"]) == ["away", "huge"]
    assert all(it in done.stderr for it in ("huge", "away", "chart.png", "alias is a symlink"))
    assert (tmp_path / "out.jsonl").stat().st_mode & 0o777 == 0o600
    report = bring(other, (tmp_path / "out.jsonl").read_bytes())
    assert "could not be exported: too large" in report.skipped["huge"]


@pytest.mark.parametrize("path", ["home/state/state.db", "notes/plan.md", "notes"])
def test_an_export_overwrites_nothing_of_memtuis(store, notes, tmp_path, path):
    with pytest.raises(Refused):
        Export(store, ["home"]).save(str(tmp_path / path))


def test_an_agent_exports_only_what_it_may_read(store, notes, memtui):
    shell = {"CLAUDECODE": "1"}
    data = memtui("export", "--all", env=shell).stdout
    assert "The goal" in data
    assert "Private steps" not in data
    assert "notes:plan" not in data
    assert memtui("export", "--location", "notes", env=shell).returncode == 1
    assert "Only the person" in memtui("import", "-", "--yes", stdin=data, env=shell).stderr


def test_what_was_forgotten_is_absent(store, notes):
    store.write(Forget("goal"))
    assert b"goal" not in exported(store, "home", "notes")


def test_other_locations_get_a_folder_and_keep_their_links(store, other, notes, bring):
    store.settings.set("locations.notes.project", "shop")
    bring(other, Export(store, None).data)
    plan = other.read("notes/plan")
    assert plan.project == "shop"
    assert {it.to for it in other.links.outgoing(plan)} == {"goal", "notes/steps"}
    assert [it.to for it in other.links.outgoing(other.read("goal"))] == ["notes/steps"]
    assert bring(other, Export(store, None).data).outcome.status == "duplicate"


def test_a_location_is_restored_in_place(store, notes, bring):
    data = exported(store, "notes")
    (notes / "steps.md").unlink()
    assert bring(store, data, into="notes").imported == {"notes:steps": "notes:steps"}
    assert (notes / "steps.md").read_text() == "Private steps\n"


@pytest.mark.parametrize("same_home", [True, False])
def test_a_repeat_leaves_the_persons_work_alone(store, other, put, files, bring, same_home):
    for name in ("edited", "renamed", "forgotten", "trimmed"):
        put(name, f"- About {name}\n- More on {name}\n")
    data, here = exported(store), store if same_home else other
    bring(here, data)
    here.write(Append("edited", "Later"), Rename("renamed", "moved"), Forget("trimmed", 1))
    here.write(Forget("forgotten"))
    before = files(here)
    assert len(bring(here, data).skipped) == 4
    assert files(here) == before
    assert [*bring(here, data, revive=True).imported] == ["forgotten"]


def test_a_removed_link_stays_away(store, other, notes, bring):
    bring(other, data := Export(store, None).data)
    assert other.write(Unlink("notes/plan", "", "goal")).status == "stored"
    assert bring(other, data).outcome.status == "duplicate"


def test_two_homes_are_joined_without_overwriting(store, put, files, bring):
    put("topics/tea", "Mine\n")
    put("profile", "- Lives by the sea\n")
    put("topics/bikes", "- Oil the chain\n")
    report = bring(
        store,
        lines_of(
            memory("topics/tea", "---\nname: tea\n---\nTheirs\n"),
            memory("topics/tea-2", "Another\n"),
            memory("profile", "- Lives by the sea\n- Keeps bees\n"),
            memory("cycling", "* oil the chain.\n"),
            memory("list", "---\nlinks: [cycling]\n---\n[Tea](topics/tea.md)\n"),
        ),
    )
    assert report.skipped == {"cycling": "It is already in topics/bikes."}
    assert files(store) == {
        "topics/tea.md": b"Mine\n",
        "topics/tea-2.md": b"Another\n",
        "topics/tea-3.md": b"---\nname: tea-3\n---\nTheirs\n",
        "topics/bikes.md": b"- Oil the chain\n",
        "profile.md": b"- Lives by the sea\n- Keeps bees\n",
        "list.md": b"---\nlinks: [topics/bikes]\n---\n[Tea](topics/tea-3.md)\n",
    }


def test_a_newer_export_replaces_only_an_untouched_copy(store, other, put, files, bring):
    put("a", "First a\n"), put("b", "First b\n")
    bring(other, old := exported(store))
    other.write(Append("b", "Mine"))
    put("a", "Second a\n"), put("b", "Second b\n")
    assert bring(other, exported(store)).imported == {"a": "a", "b": "b-2"}
    assert bring(other, old).imported == {}
    assert files(other)["a.md"] == b"Second a\n"


def test_no_path_leaves_the_location(store, home, tmp_path, put, files, bring):
    (outside := tmp_path / "outside").mkdir()
    (home / "memories/door").symlink_to(outside)
    put("file", "Text")
    refs = ["../up", "a/../../up", f"{outside}/x", "door/x", ".git/x", ".links.jsonl", "..:x"]
    refs += ["a\0b", "x" * 300, "a/" * 500 + "b", "file.md/x", "a//b"]
    report = bring(store, lines_of(*(memory(ref, f"Text {n}") for n, ref in enumerate(refs))))
    assert len(report.skipped) == len(refs)
    assert [*files(store)] == ["file.md"]
    assert not [*outside.iterdir()]


def test_a_cut_is_noticed_wherever_it_is(store, other, put, files, bring):
    put("a", "First"), put("b", "Second")
    data = exported(store)
    for length in range(0, len(data) - 1, 7):
        with pytest.raises(Refused, match=r"cut short|empty"):
            bring(other, data[:length])
    start, first, second, end = data.splitlines(keepends=True)
    assert [*bring(other, start + first + end, dry_run=True).skipped] == ["1 line"]
    assert "damaged" in bring(other, start + first[:20] + b"\n" + second + end).skipped["line 2"]
    assert [*files(other)] == ["b.md"]
    with pytest.raises(Refused, match="version 1"):
        bring(other, data.replace(b'"version": 1', b'"version": 2'))


@pytest.mark.parametrize(
    "saved",
    [
        lambda data: b"\xef\xbb\xbf" + data.replace(b"\n", b"\r\n\r\n"),
        lambda data: data.decode().encode("utf-16"),
        gzip.compress,
    ],
)
def test_an_export_may_have_been_saved_another_way(store, other, put, files, bring, saved):
    put("a", "Café\n")
    bring(other, saved(exported(store)))
    assert files(other) == files(store)
