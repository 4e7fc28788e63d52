"""`memtui edit` with a script standing in for $EDITOR."""

import pytest


@pytest.fixture
def path(put):
    return put("a", "- one\r\n- two\r\n")


@pytest.fixture
def edit(run, path, tmp_path, monkeypatch):
    def with_script(script):
        (tmp_path / "my editor").write_text(script)
        monkeypatch.setenv("EDITOR", f"sh '{tmp_path}/my editor'")
        monkeypatch.setenv("MEMORY", str(path))
        return run("edit", "a")

    return with_script


def test_an_edit_is_saved_and_its_draft_removed(edit, path, store):
    assert edit('printf -- "- three\\r\\n" >> "$1"') == (0, "edited a\n", "")
    assert path.read_bytes() == b"- one\r\n- two\r\n- three\r\n"
    assert store.editing.drafts.all() == []


def test_no_edit_writes_nothing_even_if_the_file_changed(edit, path, store):
    result = edit('echo theirs > "$MEMORY"')
    assert (result.code, "Nothing was edited" in result.out) == (0, True)
    assert (path.read_text(), store.history.records()) == ("theirs\n", [])


def test_a_failed_editor_saves_nothing_and_the_next_run_continues(edit, path):
    result = edit('echo mine > "$1"; exit 7')
    assert (result.code, "status 7" in result.err, "one" in path.read_text()) == (1, True, True)
    assert edit("") == (0, "edited a\n", "Continuing your unsaved edit.\n")
    assert path.read_text() == "mine\n"


def test_a_conflict_keeps_both_texts_and_the_next_run_merges_them(edit, path):
    result = edit('printf -- "- 1\\n- two\\n" > "$1"; echo "- theirs" >> "$MEMORY"')
    assert (result.code, "Your text is kept" in result.err) == (3, True)
    assert path.read_text() == "- one\n- two\n- theirs\n"
    assert edit("").code == 0
    assert path.read_text() == "- 1\n- two\n- theirs\n"


def test_conflict_markers_are_never_saved(edit, path):
    edit('echo mine > "$1"; echo theirs > "$MEMORY"')
    result = edit("")
    assert (result.code, "<<<<<<<" in result.err, path.read_text()) == (1, True, "theirs\n")
    assert edit('echo both > "$1"').code == 0
    assert path.read_text() == "both\n"


def test_an_editor_that_cannot_start_is_named(run, path, monkeypatch):
    monkeypatch.setenv("EDITOR", "/missing/editor")
    result = run("edit", "a")
    assert (result.code, "Cannot start /missing/editor" in result.err) == (1, True)
