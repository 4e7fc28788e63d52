"""Keeping only some entries of an outside change."""

import pytest


@pytest.fixture
def changed(store, put):
    put("one", "- old\n"), put("two", "- old\n")
    store.refresh()
    paths = put("one", "- old\n- good\n- bad\n"), put("two", "- old\n- new\n")
    assert len(store.outside.waiting()) == 2
    return paths


@pytest.mark.parametrize(("selecting", "left"), [("<space>", 1), ("<ctrl+a>", 0)])
async def test_keeping_a_selection_drops_the_marked_entries(
    launch, store, changed, selecting, left
):
    async with launch() as ui:
        await ui.press("<enter>", "j ", "<escape>", selecting, "a")
        assert "1 entry marked to drop" in ui.text
        await ui.press("y")
    assert [path.read_text() for path in changed] == ["- old\n- good\n", "- old\n- new\n"]
    assert len(store.outside.waiting()) == left


async def test_space_in_the_preview_of_one_entry_selects_nothing(launch, changed):
    async with launch() as ui:
        await ui.press("j", "<enter>", " ")
        assert not ui.app.pane.rows.selected and "no entries to choose among" in ui.toasts
        await ui.press("<escape>", " ")
        assert ui.app.pane.rows.selected
