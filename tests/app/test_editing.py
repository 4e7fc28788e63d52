import os
import shlex
import sys
from contextlib import nullcontext

import pytest

from memtui.store.changes.kinds import Create

TEXT = "- one\n- two\n- three\n"


def kept_in_history(store, ref):
    return [store.history.content(ref, it).decode() for it in store.history.versions(ref)]


@pytest.fixture
def note(put):
    return put("topics/note", TEXT)


async def test_only_the_edited_line_changes(launch, put):
    original = "\ufeff- a\r\n- b\u2028c\x0c\n- \x1b[0m\r\n".encode()
    path = put("topics/mixed", original)
    async with launch() as ui:
        await ui.press("e", "<ctrl+s>")
        assert path.read_bytes() == original
        await ui.press("e", "- d", "<ctrl+s>")
    assert path.read_bytes() == original + b"- d\r\n"


def append(path):
    path.write_text(TEXT + "- theirs\n")


def rewrite_in_disguise(path):
    before = path.stat()
    path.write_text(TEXT.replace("one", "uno"))
    os.utime(path, ns=(before.st_atime_ns, before.st_mtime_ns))


@pytest.mark.parametrize(
    ("meddle", "merged"),
    [
        (append, TEXT + "- theirs\n- mine\n"),
        (rewrite_in_disguise, "- uno\n- two\n- three\n- mine\n"),
        (os.remove, TEXT + "- mine\n"),
    ],
)
async def test_a_change_beneath_the_editor_warns_then_merges(launch, note, meddle, merged):
    async with launch((80, 24)) as ui:
        await ui.press("e", "- mine")
        meddle(note)
        await ui.until("on disk")
        await ui.press("<ctrl+s>")
        assert all(title in ui.text for title in ("1 Mine", "2 Theirs", "Merged"))
        await ui.press("m")
    assert note.read_text() == merged


@pytest.mark.parametrize("key", ["1", "2"])
async def test_the_side_that_loses_is_in_the_history(launch, note, store, key):
    mine, theirs = TEXT + "- mine\n", TEXT + "- theirs\n"
    async with launch() as ui:
        await ui.press("e", "- mine")
        append(note)
        await ui.press("<ctrl+s>", key)
        assert note.read_text() == (mine if key == "1" else theirs)
        assert {mine, theirs} <= set(kept_in_history(store, "topics/note"))
        await ui.press("4", "B" if key == "1" else "b")
        assert note.read_text() == (theirs if key == "1" else mine)


async def test_overlapping_changes_must_be_settled_by_hand(launch, note):
    async with launch() as ui:
        await ui.press("<enter>", "e", "<end>", " mine")
        note.write_text(TEXT.replace("one", "uno"))
        await ui.press("<ctrl+s>", "m")
        assert "1 overlap to settle" in ui.text
        await ui.press("e", "<ctrl+s>")
        assert "Remove the <<<<<<<" in ui.text
        cut = "<ctrl+shift+k>"
        await ui.press(cut, "<down>", cut, "<down>", cut, "<ctrl+s>")
    assert note.read_text() == "- one mine\n- uno\n- two\n- three\n"


async def test_a_draft_outlives_the_app(launch, note, store):
    async with launch() as ui:
        await ui.press("e", "- unsaved")
        await ui.until(
            lambda: [it.text for it in store.editing.drafts.all()] == [TEXT + "- unsaved\n"]
        )
    async with launch() as ui:
        await ui.until(lambda: "unsaved draft" in ui.toasts)
        await ui.press("w", "<enter>", "<ctrl+s>")
    assert note.read_text() == TEXT + "- unsaved\n"
    assert store.editing.drafts.all() == []


async def test_leaving_asks_and_can_keep_or_discard(launch, note, store):
    async with launch() as ui:
        await ui.press("e", "x", "<escape>", "k", "e")
        assert "You left a draft" in ui.text
        await ui.press("e", "<escape>", "d")
        assert "1 of 1" in ui.text
    assert note.read_text() == TEXT and store.editing.drafts.all() == []


async def test_a_secret_needs_to_be_overruled(launch, note):
    async with launch() as ui:
        await ui.press("e", "the password is " + "hunter" + "2x9", "<ctrl+s>")
        assert "Store a secret?" in ui.text
        await ui.press("<escape>")
        assert "Not saved" in ui.text and note.read_text() == TEXT
        await ui.press("<ctrl+s>", "y")
    assert "hunter" in note.read_text()


@pytest.fixture
def outside_editor(monkeypatch):
    def use(ui, code):
        monkeypatch.setattr(ui.app, "suspend", nullcontext)  # there is no terminal to hand over
        monkeypatch.setenv("EDITOR", shlex.join([sys.executable, "-c", f"import sys; {code}"]))

    return use


async def test_the_outside_editor_meets_the_same_conflict_screen(launch, note, outside_editor):
    async with launch() as ui:
        outside_editor(
            ui,
            f"print('- mine', file=open(sys.argv[1], 'a')); "
            f"print('- theirs', file=open({str(note)!r}, 'a'))",
        )
        await ui.press("E")
        await ui.press("m")
    assert note.read_text() == TEXT + "- theirs\n- mine\n"


async def test_an_outside_editor_that_fails_saves_nothing_and_loses_nothing(
    launch, note, store, outside_editor
):
    async with launch() as ui:
        outside_editor(ui, "print('- mine', file=open(sys.argv[1], 'a')); sys.exit(1)")
        await ui.press("E")
        assert "status 1" in ui.toasts
    assert note.read_text() == TEXT
    assert [draft.text for draft in store.editing.drafts.all()] == [TEXT + "- mine\n"]


async def test_a_bad_name_is_refused_before_any_text_is_typed(launch, store):
    async with launch() as ui:
        await ui.press("n", "../bad", "<enter>")
        assert "would leave its location" in ui.text
        await ui.press("<ctrl+u>", "good", "<enter>", "Text", "<ctrl+s>")
    assert store.read("topics/good").body.strip() == "Text"


async def test_a_folder_that_goes_away_is_not_called_a_deletion(launch, store, tmp_path):
    (tmp_path / "notes").mkdir()
    (tmp_path / "notes" / "a.md").write_text(TEXT)
    store.settings.attach(str(tmp_path / "notes"))
    async with launch() as ui:
        await ui.press("e", "- mine")
        (tmp_path / "notes").rename(tmp_path / "away")
        await ui.until("notes is offline")
        await ui.press("<ctrl+s>")
        assert "Not saved: notes is offline" in ui.text and "deleted" not in ui.text
        (tmp_path / "away").rename(tmp_path / "notes")
        await ui.press("<ctrl+s>")
    assert (tmp_path / "notes" / "a.md").read_text() == TEXT + "- mine\n"


async def test_an_edit_outlives_the_rejection_of_its_proposal(launch, agent, store):
    number = agent.write(Create("Rivers flood", "rivers")).id
    async with launch() as ui:
        await ui.press("e", "in spring")
        store.inbox.reject([number])
        await ui.press("<ctrl+s>")
    assert store.read("rivers").body.strip() == "Rivers flood\nin spring"


async def test_leaving_the_outside_editor_untouched_approves_nothing(
    launch, agent, store, outside_editor
):
    agent.write(Create("Rivers flood"))
    async with launch() as ui:
        outside_editor(ui, "pass")
        await ui.press("E", "<escape>")
    assert len(store.inbox.waiting()) == 1 and store.editing.drafts.all() == []
