"""History, health, help and the app as a whole."""

import shutil

import pytest

from memtui.store.changes.kinds import Append, Create, Forget, Tag


async def test_history_shows_diffs_and_brings_back_versions_and_the_trash(launch, store):
    store.write(Create("- first", "note"))
    store.write(Append("note", "- second"))
    store.write(Create("Doomed", "other"))
    store.write(Forget("other"))
    async with launch() as ui:
        await ui.press("H")
        assert "Changes to topics/note" in ui.text and "+ - second" in ui.text
        await ui.press("jb")
        assert store.read("note").body.strip() == "- first"
        await ui.press("T")
        assert "- Doomed" in ui.text
        await ui.press("b")
        assert "The trash is empty" in ui.text
    assert store.read("other").body.strip() == "Doomed"


async def test_a_memory_goes_back_to_before_a_change_that_others_shared(launch, store, put):
    put("topics/tea", "- green\n"), put("topics/walk", "- daily\n")
    store.write(Tag("tea", ["habit"]), Tag("walk", ["habit"]))
    async with launch() as ui:
        await ui.press("2", "/walk", "<enter>", "H", "B")
    assert (store.read("walk").text, list(store.read("tea").tags)) == ("- daily\n", ["habit"])


async def test_undo_leaves_an_agents_later_write_alone(launch, store, agent, put):
    put("topics/mine", "Mine\n")
    async with launch() as ui:
        await ui.press("d")
        assert (
            agent.write(Create("Retry uploads twice", "theirs", type="Decision")).status == "stored"
        )
        await ui.press("u")
    assert {hit.ref for hit in store.search("", None)} == {"topics/mine", "topics/theirs"}


async def test_health_follows_a_folder_that_goes_and_returns(launch, store, tmp_path):
    (tmp_path / "notes").mkdir()
    (tmp_path / "notes" / "a.md").write_text("Attached text\n")
    async with launch() as ui:
        store.settings.attach(str(tmp_path / "notes"))
        await ui.until("Attached text")
        (tmp_path / "notes").rename(tmp_path / "away")
        await ui.until("degraded")
        await ui.press("!")
        assert "notes is offline" in ui.text
        await ui.press("<escape>")
        (tmp_path / "away").rename(tmp_path / "notes")
        await ui.until(lambda: "● healthy" in ui.text and "Attached text" in ui.text)


async def test_bad_settings_degrade_health_until_they_are_mended(launch, home, put):
    put("topics/a", "Still readable\n")
    async with launch() as ui:
        (home / "config.toml").write_text('[gate]\nmode = "of"\n')
        await ui.until("degraded")
        await ui.press("d")
        assert "gate.mode" in ui.toasts and "Still readable" in ui.text
        (home / "config.toml").write_text('[gate]\nmode = "off"\n')
        await ui.until("● healthy · 1 memory · nothing to review · off")


@pytest.mark.filterwarnings("ignore::pytest.PytestUnhandledThreadExceptionWarning")
async def test_a_dead_watcher_is_reported_and_search_stays_current(launch, put, monkeypatch):
    async with launch() as ui:
        monkeypatch.setattr(ui.app.store.watcher, "_state_changed", lambda: 1 / 0)
        await ui.until("degraded")
        put("topics/late", "Arrived unseen\n")
        await ui.press("/unseen")
        assert "late" in ui.cursor_line
        await ui.press("<enter>", "!")
        assert "watcher has stopped" in ui.text


async def test_the_cache_can_be_deleted_while_the_app_runs(launch, home, put):
    put("topics/a", "Before\n")
    async with launch() as ui:
        shutil.rmtree(home / "cache")
        put("topics/b", "After\n")
        await ui.until(lambda: "Before" in ui.text and "After" in ui.text and "healthy" in ui.text)


async def test_help_palette_and_theme(launch, store, put):
    put("topics/a", "Text\n")
    async with launch((80, 24)) as ui:
        await ui.press("?")
        assert "Write a new memory" in ui.text
        await ui.press("<escape>", "<ctrl+p>", "dark and light")
        await ui.until("Switch between dark and light")
        await ui.press("<enter>")
        await ui.until(lambda: not ui.app.current_theme.dark)
    store.reload_config()
    assert store.config.app.theme == "light"


async def test_a_message_is_shown_whole_at_any_length(launch):
    async with launch((80, 24)) as ui:
        for length in [*range(28, 35), *range(52, 59)]:
            ui.app.desk.tell(f"{'word ' * 16:.{length}} end{length}")
            await ui.until(f"end{length}")


async def test_the_palette_leaves_alone_a_row_that_took_anothers_place(launch, store, put):
    put("topics/b", "Second\n")
    first = put("topics/a", "First\n")
    async with launch() as ui:
        await ui.press("/First", "<enter>", "<escape>", "<ctrl+p>", "forget")
        first.unlink()
        await ui.until(lambda: ui.app.pane.rows.key == "topics/b")
        await ui.press("<enter>")
        assert "nothing was done" in ui.toasts
    assert store.exists("topics/b")


async def test_the_trash_offers_only_keys_that_work_there(launch, put):
    put("topics/a", "Text\n")
    async with launch((80, 24)) as ui:
        await ui.press("d", "4", "T")
        assert ui.lines[-2].startswith(" b bring back  D purge  T all changes  / search")
        await ui.press("T")
        assert "T trash  o open" in ui.lines[-2]
