import os

import pytest

from memtui.store import NotFound, Store
from memtui.store.locations.folder import MAX_READ_BYTES


@pytest.fixture
def memories(store, home):
    return home / "memories"


@pytest.fixture
def outside(tmp_path):
    (tmp_path / "outside").mkdir()
    (tmp_path / "outside/private.md").write_text("zeppelin")
    return tmp_path / "outside"


def problems(store):
    return {hit.ref: hit.problem for hit in store.search("", None)}


def test_files_that_cannot_be_read_are_listed_with_the_reason(store, put, memories, outside):
    put("huge", b"a" * (MAX_READ_BYTES + 1))
    os.mkfifo(memories / "pipe.md")
    (memories / "escape.md").symlink_to(outside / "private.md")
    (memories / "dangling.md").symlink_to("nowhere")
    (memories / "loop.md").symlink_to("loop.md")
    found = problems(store)
    assert "too large" in found.pop("huge")
    assert found.pop("pipe") == "not a regular file"
    assert "leads outside" in found.pop("escape")
    assert {ref: problem[:14] for ref, problem in found.items()} == {
        "dangling": "cannot be read",
        "loop": "cannot be read",
    }
    assert (store.search("zeppelin"), store.read("escape").text) == ([], "")


def test_text_that_is_not_utf8_is_searched_and_read_only(store, put):
    put("latin", b"first\ncaf\xe9 zeppelin")
    assert store.search("zeppelin")[0].problem == "not UTF-8 (byte 0xE9 on line 2)"
    assert store.read("latin").read_only


def test_what_a_scan_leaves_out_is_reported(store, memories, outside):
    (memories / os.fsdecode(b"caf\xe9.md")).write_text("x")
    (memories / "linked").symlink_to(outside)
    (memories / "again").symlink_to(memories)
    assert problems(store) == {}
    reasons = sorted(line.rpartition(": ")[2] for line in store.locations["home"].skipped)
    assert reasons == ["a symlink to a folder outside home", "its name is not UTF-8"]


def test_no_ref_leaves_its_location(store, memories, outside):
    (memories / "linked").symlink_to(outside)
    climb = "../../outside/private"
    absolute = f"{outside}/private.md"
    for ref in (climb, f"home:{climb}", f"{memories}/{climb}", "linked/private", absolute):
        with pytest.raises(NotFound):
            store.read(ref)


def test_a_symlink_inside_the_location_follows_its_target(store, put, memories):
    put("real", "alpha")
    (memories / "alias.md").symlink_to("real.md")
    assert len(store.search("alpha")) == 2
    put("real", "gamma")
    assert sorted(hit.ref for hit in store.search("gamma")) == ["alias", "real"]


def test_the_root_may_be_a_symlink(home, outside):
    home.mkdir()
    (home / "memories").symlink_to(outside)
    with Store.open(home) as store:
        assert store.read("private").text == "zeppelin"


def test_every_listed_ref_opens_its_own_file(store, memories):
    names = ["a.md", "a .md", " a.md", "a.md.md", "a.markdown", "B.MD", "x:a.md", "n\nl.md", "_.md"]
    for name in names:
        (memories / name).write_text(name)
    assert sorted(store.read(ref).text for ref in problems(store)) == sorted(names)


def test_hidden_and_generated_folders_are_not_memories(store, put):
    for ref in (".git/a", "node_modules/b", ".c", "d"):
        put(ref, "x")
    assert problems(store) == {"d": ""}
