"""Keys do not wait long for slow work, so it may end when the person is somewhere else."""

import threading
from contextlib import asynccontextmanager

from memtui.store.changes.kinds import Create


@asynccontextmanager
async def stalled(ui, thread):
    """Work for one of the desk's threads ends only after the keys that are sent meanwhile."""
    release = threading.Event()
    thread.submit(release.wait, 30)
    try:
        yield
        await ui.app.keys.drained()
    finally:
        release.set()
    await ui.settle()


async def test_a_decision_leaves_the_keys_with_the_tab_that_is_shown(launch, store, agent):
    for text in ("Likes green tea", "Walks to the office", "Reads on the train"):
        agent.write(Create(text))
    async with launch() as ui:
        async with stalled(ui, ui.app.desk._writer):
            ui.send("r", "2")
        await ui.press("r")
        assert ui.app.focused is ui.app.pane.rows
    assert len(store.queue.waiting()) == 2


async def test_a_folder_is_attached_behind_another_tab(launch, store, tmp_path):
    (tmp_path / "user" / "notes").mkdir()
    (tmp_path / "user" / "notes" / "MEMORY.md").write_text("- Restart the workers last.\n")
    async with launch() as ui:
        await ui.press("5", "n", "~/notes")
        async with stalled(ui, ui.app.desk._writer):
            ui.send("<enter>", "2")
        assert "notes:MEMORY" in ui.text and "--layout claude" in ui.toasts


async def test_the_link_tree_is_closed_while_it_loads(launch, put):
    put("topics/a", "- See [[b]].\n"), put("topics/b", "- See [[a]].\n")
    async with launch() as ui:
        await ui.press("L")
        async with stalled(ui, ui.app.desk._reader):
            ui.send("j", "<escape>")
        assert "Memories · recent" in ui.text


async def test_an_edit_is_saved_while_the_editor_is_closing(launch, store, put):
    put("topics/a", "- one\n")
    async with launch() as ui:
        await ui.press("e", "- two")
        async with stalled(ui, ui.app.desk._writer):
            ui.send("<escape>", "<ctrl+s>")
        assert "Unsaved changes" not in ui.text
    assert store.read("a").text == "- one\n- two\n"
