import pytest

from memtui.store.changes.kinds import Append, Correct, Create, Patch, Rename, Replace

NASTY = "[/path] [/ [stated] [[a-b]] Vec<String> <!-- note --> __init__.py"


def texts(store):
    return {hit.ref: store.read(hit.ref).body.strip() for hit in store.search("", None)}


@pytest.mark.parametrize("size", [(80, 24), (140, 40)])
async def test_a_proposal_from_another_shell_is_approved_and_undone(launch, memtui, store, size):
    async with launch(size) as ui:
        assert "No memories yet" in ui.text
        await ui.press("1")
        assert "Nothing to review" in ui.text
        memtui("propose", "Call the desk on 555-0142", "--name", "desk", "--agent", "pi")
        await ui.until("pi wants to create topics/desk")
        assert "a phone number" in ui.text and "1 to review" in ui.text
        await ui.press("a")
        assert "Inbox clear" in ui.text
        assert texts(store) == {"topics/desk": "Call the desk on 555-0142"}
        await ui.press("u")
        assert "pi wants to create topics/desk" in ui.text
        assert texts(store) == {}


async def test_keys_typed_ahead_each_decide_their_own_proposal(launch, agent, store):
    for name in ("apples", "bridges", "candles", "daggers"):
        agent.write(Create(f"All about {name}", name))
    async with launch() as ui:
        await ui.press("arja")
        assert set(texts(store)) == {"topics/apples", "topics/daggers"}
        assert [it.ref for it in store.inbox.waiting()] == ["topics/candles"]


async def test_the_diff_marks_only_the_changed_word(launch, agent, put):
    put("topics/port", "The server listens on 8080 by default.\n")
    agent.write(Patch("topics/port", "8080", "8443"))
    async with launch() as ui:
        assert "- The server listens on 8080 by default." in ui.text
        assert "+ The server listens on 8443 by default." in ui.text
        strips = [it for it in ui.app.screen._compositor.render_strips() if "+ The" in it.text]
        assert [s.text for s in strips[0] if s.style.bold and s.text.strip("+ ")][-1] == "8443"


async def test_a_rewrite_says_how_much_would_be_lost(launch, agent, put):
    put("topics/long", "".join(f"- fact {n}\n" for n in range(100)))
    agent.write(
        Replace("topics/long", "".join(f"- fact {n}\n" for n in range(4)) + "rest unchanged\n")
    )
    async with launch() as ui:
        assert "96 of 100 lines" in ui.text


async def test_the_reason_for_a_rejection_reaches_the_agent(launch, agent):
    agent.write(Create("The user dislikes Mondays"))
    async with launch() as ui:
        await ui.press("R", "a guess", "<enter>")
        assert "Inbox clear" in ui.text
    assert "a guess" in agent.write(Create("The user dislikes Mondays")).reasons[0]


async def test_edit_then_approve(launch, agent, store, put):
    put("preferences", "- short answers\n")
    agent.write(Append("preferences", "- dark mode"))
    async with launch() as ui:
        await ui.press("e", "<backspace>", " at night", "<ctrl+s>")
        assert "Inbox clear" in ui.text
    assert store.read("preferences").text == "- short answers\n- dark mode at night\n"


async def test_fold_into_the_similar_memory(launch, agent, store, put):
    put("topics/retries", "- Payment webhooks are retried five times.\n")
    agent.write(Create("- Payment webhooks are retried five times with backoff.", type="Pattern"))
    async with launch() as ui:
        assert "Similar topics/retries" in ui.text
        await ui.press("m")
        assert "Folded into topics/retries" in ui.text
    assert list(texts(store)) == ["topics/retries"]
    assert len(store.read("retries").entries) == 2


async def test_approve_all_asks_leaves_out_personal_details_and_is_one_undo(launch, agent, store):
    for text in ("Rivers flood", "Reach me on 555-0142", "Bread rises"):
        agent.write(Create(text))
    async with launch() as ui:
        await ui.press("A")
        assert "Approve 2 proposals?" in ui.text
        await ui.press("<enter>")
        assert texts(store) == {}
        await ui.press("Ay")
        assert sorted(texts(store).values()) == ["Bread rises", "Rivers flood"]
        await ui.press("u")
        assert texts(store) == {} and len(store.inbox.waiting()) == 3


async def test_rejecting_a_selection(launch, agent, store):
    for text in ("Rivers flood", "Bread rises", "Cats purr"):
        agent.write(Create(text))
    async with launch() as ui:
        await ui.press(" j r", "<enter>")
    assert [it.text for it in store.inbox.waiting()] == ["Bread rises"]


async def test_a_target_that_moves_is_shown_anew(launch, agent, store, put):
    put("topics/abc", "A. B. C.\n")
    agent.write(Patch("topics/abc", "B", "X"))
    async with launch() as ui:
        put("topics/abc", "A. B. C. D.\n")
        await ui.until("+ A. X. C. D.")
        assert "has changed since" in ui.text
        await ui.press("a")
    assert store.read("abc").text == "A. X. C. D.\n"


async def test_an_arrival_leaves_the_cursor_where_it_is(launch, agent):
    first = agent.write(Create("Rivers flood"))
    agent.write(Create("Bread rises"))
    async with launch() as ui:
        await ui.press("j")
        agent.write(Create("Cats purr"))
        ui.app.store.inbox.reject([first.id])
        await ui.until(lambda: "cats-purr" in ui.text and "rivers" not in ui.text)
        assert "bread-rises" in ui.cursor_line


async def test_markup_stays_text_in_rows_diffs_and_history(launch, agent):
    agent.write(Create(NASTY, "odd"))
    async with launch((200, 40)) as ui:
        assert ui.text.count(NASTY) == 2
        await ui.press("R", "[/no] [b]", "<enter>", "4")
        assert NASTY in ui.text and "[/no] [b]" in ui.text


async def test_a_contradiction_can_replace_the_stored_entry(launch, agent, store, put):
    put("topics/go", "- Use tabs in Go files.\n- Wrap errors.\n")
    agent.write(Create("Never use tabs in Go files.", type="Decision"))
    async with launch() as ui:
        assert "May contradict topics/go" in ui.text
        await ui.press("c")
    assert texts(store) == {"topics/go": "- Never use tabs in Go files.\n- Wrap errors."}


async def test_a_rename_and_an_append_are_approved_together(launch, agent, store, put):
    put("topics/tabs", "- one\n")
    agent.write(Rename("tabs", "indents"))
    agent.write(Append("tabs", "- two"))
    async with launch() as ui:
        await ui.press("Ay")
    assert texts(store) == {"topics/indents": "- one\n- two"}


async def test_long_unchanged_lines_leave_the_change_in_view(launch, agent, put):
    put("topics/long", "".join(f"- {word * 60}\n" for word in ("one ", "two ", "three ")) + "- a\n")
    agent.write(Patch("topics/long", "- a\n", "- the new line\n"))
    async with launch((80, 24)) as ui:
        assert "+ - the new line" in ui.text


async def test_a_proposal_is_never_folded_into_a_superseded_memory(launch, agent, store):
    store.write(Create("We deploy with Fly, never on Fridays.", "old"))
    store.write(Correct("old", "Releases go out through the pipeline.", "new"))
    agent.write(Create("We deploy with Render, never on Fridays."))
    async with launch() as ui:
        assert "· superseded" in ui.text and "replace that text" not in ui.text
        await ui.press("c", "m")
        assert "Fold into" in ui.text and "Render" not in store.read("old").text
        store.write(Append("new", "We deploy with Fly, and never on Fridays or at night."))
        await ui.press("<escape>")
        await ui.until("c replace that text")
        await ui.press("c")
    assert "Render" in store.read("new").text


async def test_a_name_cannot_lead_a_proposal_into_a_hidden_location(launch, agent, store, tmp_path):
    (tmp_path / "vault").mkdir()
    store.settings.attach(str(tmp_path / "vault"))
    ref = agent.write(Create("Owls hunt at dusk", "vault:owls")).ref
    async with launch() as ui:
        assert f"wants to create {ref}" in ui.text
        await ui.press("a")
    assert texts(store) == {"topics/vault-owls": "Owls hunt at dusk"}
