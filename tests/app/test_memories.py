import os
import re

import pytest
from textual import events


@pytest.fixture
def shelf(put):
    files = {
        "topics/redis": "---\ntype: Decision\ntags: [cache]\n---\n"
        "- Redis holds sessions.\n- See [[queue]].\n",
        "topics/queue": "---\ntype: Insight\n---\n- Jobs are retried.\n",
        "areas/billing": "- Amounts are cents.\n- Refunds take a week.\n",
    }
    for number, (ref, text) in enumerate(files.items()):
        os.utime(put(ref, text), (2e9 - number * 1e8 - 4e8,) * 2)
    return files


def refs(store):
    return {hit.ref for hit in store.search("", None)}


async def test_a_query_typed_in_one_burst_never_reaches_the_list(launch, shelf, store):
    async with launch() as ui:
        await ui.press("/refnds")
        assert "billing" in ui.cursor_line and "1 of 1" in ui.text
        await ui.press("zzzzz")
        assert "No memory matches" in ui.text
        await ui.press("<escape>")
        assert "1 of 3" in ui.text
    assert refs(store) == set(shelf)


async def test_matches_are_highlighted(launch, shelf):
    async with launch() as ui:
        await ui.press("/sessions")
        segments = [it for strip in ui.app.screen._compositor.render_strips()[2:] for it in strip]
        assert {it.text for it in segments if it.style.underline} == {"sessions"}


async def test_narrowing_by_sidebar_and_picker_and_sorting(launch, shelf):
    async with launch() as ui:
        await ui.press("f", "insight", "<enter>")
        assert "type:Insight" in ui.text and "queue" in ui.cursor_line and "1 of 1" in ui.text
        await ui.press("<escape>", "<tab>", "<tab>", "j", "<enter>")
        assert "in:areas" in ui.text and "1 of 1" in ui.text
        await ui.press("<enter>", "<escape>", "ss")
        assert "Memories · name" in ui.text and "areas/billing" in ui.cursor_line


async def test_following_a_link_and_a_backlink_and_going_back(launch, shelf):
    async with launch() as ui:
        await ui.press("/redis", "<enter>", "<enter>", "j", "<enter>")
        assert "Jobs are retried" in ui.text and "← mentions topics/redis" in ui.text
        await ui.press("o", "<enter>")
        assert "─ topics/redis ─" in ui.text
        await ui.press("<escape>")
        assert "─ topics/queue ─" in ui.text
        await ui.press("<escape>")
        assert "─ topics/redis ─" in ui.text and "1 of 1" in ui.text


async def test_forgetting_an_entry_then_the_memory_and_undoing_both(launch, shelf, store):
    async with launch((80, 24)) as ui:
        await ui.press("G", "<enter>", "jd")
        assert store.read("billing").text == "- Amounts are cents.\n"
        await ui.press("<escape>", "d")
        assert "areas/billing" not in refs(store)
        await ui.press("uu")
        assert "billing" in ui.cursor_line
    assert store.read("billing").text == shelf["areas/billing"]


async def test_linking_through_the_picker_and_unlinking(launch, shelf, store):
    async with launch() as ui:
        await ui.press("l", "blng", "<enter>", "part", "<enter>")
        assert "→ PART_OF areas/billing" in ui.text
        await ui.press("<enter>", "jjd")
        assert "→ PART_OF" not in ui.text
    assert store.read("redis").text == shelf["topics/redis"]


async def test_bulk_tag_and_forget(launch, shelf, store):
    async with launch() as ui:
        await ui.press("  t", "old -cache", "<enter>")
        assert [store.read(name).tags for name in ("redis", "queue", "billing")] == [
            ["old"],
            ["old"],
            [],
        ]
        await ui.press("/tag:old", "<enter>", "<ctrl+a>", "d")
        assert "Forget 2 memories?" in ui.text
        await ui.press("y")
        assert refs(store) == {"areas/billing"}
        await ui.press("u")
        assert refs(store) == set(shelf)


async def test_new_add_rename_correct_and_merge(launch, shelf, store):
    async with launch() as ui:
        await ui.press("n", "areas/vpn", "<enter>", "- Staging needs it.", "<ctrl+s>")
        await ui.press("i", "Ask for a login.", "<enter>", "N", "-access", "<enter>")
        assert (
            store.read("areas/vpn-access").body.strip() == "- Staging needs it.\n- Ask for a login."
        )
        await ui.press("m", "billing", "<enter>")
        assert len(store.read("areas/billing").entries) == 4 and "billing" in ui.cursor_line
        await ui.press("/jobs", "<enter>", "c", "<backspace>", "<backspace>", " twice.", "<ctrl+s>")
        assert "← EVOLVED_INTO topics/queue" in ui.text and "Jobs are retried twice." in ui.text


async def test_purge_asks_first(launch, shelf, store, home):
    async with launch() as ui:
        await ui.press("D", "<enter>")
        assert "topics/redis" in refs(store)
        await ui.press("Dy")
        assert "2 memories" in str(ui.app.health_bar.health)
    files = [path for path in home.rglob("*") if path.is_file()]
    assert [path for path in files if b"Redis holds" in path.read_bytes()] == []


async def test_outside_changes_appear_without_moving_the_cursor(launch, shelf, put, home):
    async with launch() as ui:
        await ui.press("j")
        put("fresh/deep/note", "Brand new\n")
        put("topics/queue", "- Jobs are dropped.\n")
        await ui.until(lambda: "Brand new" in ui.text and ui.text.count("Jobs are dropped") == 2)
        assert "queue" in ui.cursor_line
        (home / "memories" / "fresh").rename(home / "elsewhere")
        await ui.until(lambda: "Brand new" not in ui.text)


async def test_control_characters_and_markup_are_shown_not_run(launch, put):
    put("topics/[b]x", "---\ntags: ['[/t]']\n---\n\x1b]0;title\x07 \u202eevil [/oops] \x9b2J\n")
    async with launch() as ui:
        assert "␛]0;title␇ <U+202E>evil [/oops] <U+009B>2J" in ui.text
        for keys in ("e", "<escape>", "D", "<escape>", "N", "<escape>", "f", "<escape>", "d", "4"):
            await ui.press(keys)
            assert not {"\x1b", "\u202e", "\x9b"} & set(ui.text)
        assert "topics/[b]x" in ui.text


async def test_a_file_that_is_not_utf8_is_readable_but_not_editable(launch, put):
    path = put("topics/latin", b"caf\xe9 notes\n")
    async with launch() as ui:
        assert "Read-only: not UTF-8" in ui.text
        await ui.press("e")
        assert "read-only" in ui.toasts
    assert path.read_bytes() == b"caf\xe9 notes\n"


async def test_a_long_list_and_a_long_memory_scroll_to_their_ends(launch, put):
    for number in range(300):
        os.utime(put(f"topics/n{number}", f"note {number}\n"), (1e9 - number,) * 2)
    put(
        "topics/long",
        "".join(f"- line {n} {'word ' * 30}\n" for n in range(400)) + "- the needle\n",
    )
    async with launch((80, 24)) as ui:
        await ui.press("G")
        assert "note 299" in ui.cursor_line
        await ui.press("g", "<enter>", "G")
        assert "the needle" in ui.text
        await ui.press("g", "<escape>", "/needle")
        assert ui.text.count("the needle") == 2


async def test_the_mouse_picks_rows_and_tabs(launch, shelf):
    async with launch() as ui:
        await ui.pilot.click("#rows", offset=(5, 6))
        await ui.settle()
        assert "Refunds take a week" in ui.text
        await ui.pilot.click(offset=(ui.lines[0].index("History"), 0))
        await ui.until("No changes yet")


async def test_a_selection_outlasts_a_search_and_is_never_bypassed(launch, shelf, store):
    async with launch() as ui:
        await ui.press(" ", "D")
        assert "Purge" not in ui.text
        await ui.press("/refunds", "<enter>", " ", "d")
        assert "Forget 2 memories?" in ui.text
        await ui.press("y")
    assert refs(store) == {"topics/queue"}


async def test_keys_in_the_sidebar_leave_the_memories_alone(launch, shelf, store):
    async with launch() as ui:
        await ui.press("<shift+tab>", "<shift+tab>", "d")
        assert ui.app.focused.id == "facets"
    assert refs(store) == set(shelf)


async def test_the_palette_forgets_only_the_entry_under_the_cursor(launch, shelf, store):
    async with launch() as ui:
        await ui.press("G", "<enter>", "<ctrl+p>", "forget")
        await ui.until("Forget the memory")
        await ui.press("<enter>")
        await ui.until("Forgot an entry")
    assert store.read("billing").text == "- Refunds take a week.\n"


async def test_a_paste_of_several_lines_is_kept_whole(launch, shelf, store):
    async with launch() as ui:
        await ui.press("Gi")
        ui.app.post_message(events.Paste("one\ntwo\n" + "x" * 2500))
        await ui.until("xxx")
        await ui.press("<enter>")
    assert store.read("billing").entries[-1].text == "- one two " + "x" * 2500


@pytest.mark.parametrize("undo", ["u", "Lu"])
async def test_undo_after_a_purge_does_not_take_back_something_else(launch, shelf, store, undo):
    async with launch() as ui:
        await ui.press("d", "Dy", undo)
        assert "cannot be undone" in ui.toasts
    assert refs(store) == {"areas/billing"}


async def test_a_long_memory_opens_at_its_match_and_scrolls_to_every_line(launch, put):
    lines = [f"- Fact {number}." + " and more" * 12 * (number % 3 == 0) for number in range(9000)]
    lines[7000] = "- Fact 7000. The Café keeps the zeppelin."
    put("topics/long", "\n".join(lines))

    def shown():
        facts = (re.search(r"│[ ▌]- Fact (\d+)\.[^│]*[│┃]$", line) for line in ui.lines)
        return [int(fact[1]) for fact in facts if fact]

    async with launch() as ui:
        for query in ("cafe", "zeppelin"):
            await ui.press("<escape>", f"/{query}", "<enter>")
            assert 7000 in shown()[:3]
        while (before := shown())[0] > 6850:
            await ui.press("K")
            assert shown() == list(range(shown()[0], shown()[-1] + 1))
            assert shown()[0] < before[0] <= shown()[-1] + 1
        put("topics/other", "- Another.\n")
        await ui.until("2 memories")
        assert shown() == before
        await ui.press("<enter>", "G")
        assert shown()[-1] == 8999 and "▌- Fact 8999." in ui.text
        await ui.press("g")
        assert shown()[0] == 0 and "▌- Fact 0." in ui.text


async def test_a_merge_offers_the_most_alike_first_and_keeps_undo_in_view(launch, put, store):
    long = "topics/how-the-staging-database-is-rebuilt-from-snapshots"
    put(long, "- The staging database is rebuilt from a snapshot every night.\n")
    put("topics/copy", "- The staging database is rebuilt from a snapshot on Sundays.\n")
    put("topics/zebra", "- Zebras have stripes.\n")
    async with launch((80, 24)) as ui:
        await ui.press("/Sundays", "<enter>", "m", "<enter>")
        assert "Sundays" in store.read(long).text
        assert ui.lines[-1].rstrip().endswith("…  u undo")


async def test_the_sidebar_says_how_many_choices_it_leaves_out(launch, put):
    for number in range(11):
        put(f"folder{number}/note", "- A fact.\n")
    async with launch() as ui:
        await ui.until("+3: press f")


async def test_a_sign_is_drawn_without_the_selector_that_terminals_measure_apart(launch, put):
    put("topics/care", "- \u26a0\ufe0f Mind the gap\n")
    async with launch() as ui:
        assert "\u26a0 Mind the gap" in ui.text and "\ufe0f" not in ui.text
