"""A purge reaches the copies that are kept for reviewing outside changes."""

import pytest

OLD = "".join(f"- The quokka sleeps in burrow {n}\n" for n in range(12))
NEW = OLD + "- So does the numbat\n"


@pytest.mark.parametrize("decision", [None, "keep", "revert", "undo"])
@pytest.mark.parametrize("change", ["changed", "deleted", "renamed"])
def test_no_text_is_left(place, traces, change, decision):
    store, stem = place.store, "b" if change == "renamed" else "a"
    place.begin({"a": OLD, "other": "- stays\n"})
    place.path("a").unlink()
    if change != "deleted":
        place.put(stem, NEW)
    assert place.items() == [(change, stem)]
    if decision:
        (store.outside.revert if decision == "revert" else store.outside.keep)([place.item()])
    if decision == "undo":
        store.undo()
    assert store.purge(place.ref("a" if decision == "revert" else stem)).status == "purged"
    assert (traces("quokka"), traces("numbat"), place.items()) == ([], [], [])
    assert place.files() == {"other": b"- stays\n"}


def test_the_old_name_of_a_file_renamed_outside_is_refused(own):
    own.begin({"a": OLD})
    own.path("a").rename(own.path("b"))
    assert own.store.purge("a").reasons == ["a was renamed to b."]


def test_the_seen_copy_of_an_index_loses_its_line(store, tmp_path, traces):
    folder = tmp_path / "claude"
    folder.mkdir()
    (folder / "a.md").write_text(OLD)
    (folder / "MEMORY.md").write_text("# Index\n- [A](a.md) - where the quokka sleeps\n")
    store.settings.attach(str(folder), "c", "claude")
    store.refresh()
    (folder / "a.md").unlink(), (folder / "MEMORY.md").write_text("# Index\n")
    assert store.purge("c:a").status == "purged"
    assert (traces("quokka"), store.outside.waiting()) == ([], [])


def test_text_in_the_seen_copy_of_another_memory_is_reported(own):
    own.begin({"a": OLD, "b": OLD})
    own.put("b", "- other\n")
    assert own.store.purge("a").reasons == ["Some of its text is also in the history of b."]
