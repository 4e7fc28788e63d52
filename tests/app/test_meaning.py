import threading

from memtui.store.meaning.encoder import Encoder


async def test_words_are_shown_while_the_model_is_busy_and_meaning_follows(
    launch, meaning, put, monkeypatch
):
    put("topics/car", "- Our automobile is serviced every spring\n")
    put("topics/agenda", "- Agenda: vehicle\n- Printer maintenance\n")
    put("topics/fonts", "- Headings are set in a serif typeface\n")
    async with launch() as app:
        assert meaning.kind().waiting == 0
        go_on, read_all = threading.Event(), Encoder.read_all
        monkeypatch.setattr(Encoder, "read_all", lambda *it: go_on.wait(30) and read_all(*it))
        await app.press("/")
        app.app.pane.box.value = "vehicle maintenance"
        while "1 of 1" not in app.text:
            await app.pilot.pause(0.02)
        assert "topics/car" not in app.text
        go_on.set()
        await app.until("topics/car")
        assert "1 by words, then by meaning" in app.text
        assert "topics/agenda" in app.cursor_line

        await app.press("<enter>", "j")
        put("topics/new", "- Something else entirely\n")
        await app.until("4 memories")
        assert "topics/car" in app.cursor_line
