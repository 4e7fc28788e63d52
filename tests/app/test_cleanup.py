"""The Cleanup tab and the link tree, by key."""

import os
import time

import pytest

FACT = "- The staging database is rebuilt from a snapshot every night.\n"
TOKEN = "ghp_" + "q7Lm2Xv9Rt4Yb8Nc1Zk5Hd3Wf6Sj0Pa2Ue4G"


def contents(home):
    return {path: path.read_bytes() for path in (home / "memories").rglob("*.md")}


@pytest.mark.parametrize("size", [(80, 24), (140, 40)])
async def test_hundreds_of_copies_go_in_three_keys_and_return_in_one(launch, home, put, size):
    for number in range(668):
        put(f"topics/copy-{number}", FACT)
    animals = [f"{a}{b}{c}" for a in "bdfgk" for b in "aeiou" for c in ("lon", "rix")]
    for animal in animals:
        for copy in "ab":
            put(f"topics/{animal}-{copy}", f"- The {animal} eats {animal[::-1]} at dawn.\n")
    before = contents(home)
    async with launch(size) as ui:
        await ui.press("3")
        assert "+667" in ui.cursor_line and "1 of 51" in ui.text
        assert contents(home) == before
        await ui.press("A")
        assert "Fix 51 findings?" in ui.text
        await ui.press("y")
        assert sorted(contents(home).values()) == sorted(set(before.values()))
        assert "Nothing to clean up" in ui.text and "51 of 51 done" in ui.text
        assert "kB of context" in " ".join(ui.text.split())
        await ui.press("u")
        assert contents(home) == before and "of 51" in ui.text


async def test_the_fix_that_is_picked_is_the_one_applied(launch, store, put):
    put("topics/api", "- The billing API listens on port 8080.\n")
    put("topics/ports", "- The billing API listens on port 9090.\n")
    async with launch() as ui:
        await ui.press("3")
        await ui.press("x")
        kept = "8080" if "8080" in next(it for it in ui.lines if "● keep" in it) else "9090"
        assert "● keep the older" in ui.text
        await ui.press("a")
    (loser,) = store.search("is:superseded")
    assert kept not in store.read(loser.ref).body


async def test_a_merge_can_be_edited_before_it_is_saved(launch, home, put):
    put("topics/one", FACT)
    put("topics/two", FACT)
    before = contents(home)
    async with launch() as ui:
        await ui.press("3")
        await ui.press("e", "Mine. ")
        assert contents(home) == before
        await ui.press("<ctrl+s>")
        (text,) = contents(home).values()
        assert b"Mine. " in text and b"rebuilt from a snapshot" in text
        await ui.press("u")
        assert contents(home) == before


async def test_editing_a_fix_saves_the_real_text_and_not_the_masked_preview(launch, home, put):
    for name in ("one", "two"):
        put(f"topics/{name}", f"{FACT}- Deploy with the token {TOKEN}\n")
    async with launch() as ui:
        await ui.press("3")
        await ui.press("G")
        assert "duplicate" in ui.cursor_line and TOKEN[:12] not in ui.text
        await ui.press("e", "Mine. ", "<ctrl+s>")
        (text,) = contents(home).values()
        assert TOKEN.encode() in text


async def test_a_dismissal_lasts_until_the_memory_changes(launch, put):
    put("topics/blank", "# Notes\n")
    async with launch() as ui:
        await ui.press("3")
        assert "empty" in ui.cursor_line
        await ui.press("r")
    async with launch() as ui:
        await ui.press("3")
        assert "Nothing to clean up" in ui.text
        put("topics/blank", "# Other notes\n")
        await ui.until("It holds no entry")


async def test_a_secret_is_erased_only_after_a_warning(launch, put):
    path = put("topics/deploy", f"- Deploy with the token {TOKEN}\n")
    async with launch() as ui:
        await ui.press("3")
        await ui.press("a")
        assert "undo cannot" in " ".join(ui.text.split())
        await ui.press("<escape>")
        assert TOKEN in path.read_text()
        await ui.press("a", "y")
        assert path.read_text() == "- Deploy with the token [redacted]\n"
        assert "Nothing to clean up" in ui.text


async def test_a_selection_within_one_kind_is_one_change(launch, home, put):
    for name in "abc":
        put(f"topics/{name}", f"# [bold]{name}\n")
    put("topics/one", FACT)
    put("topics/two", FACT)
    async with launch() as ui:
        await ui.press("3")
        await ui.press("f", "empty", "<enter>")
        assert "1 of 3" in ui.text
        await ui.press("  ", "a", "y")
        assert sorted(path.stem for path in contents(home)) == ["c", "one", "two"]
        await ui.press("u")
        assert len(contents(home)) == 5


async def test_the_link_tree_is_walked_and_a_suggestion_accepted(launch, store, put):
    put("topics/old-plan", "---\nlinks: [{to: topics/plan, type: EVOLVED_INTO}]\n---\n- Use FTP.\n")
    put("topics/plan", "- Quokka uploads need the signing key. See [[vendors]].\n")
    put("topics/vendors", "- We buy from two of them.\n")
    put("topics/signing-key", "- The signing key for uploads is rotated in spring.\n")
    async with launch() as ui:
        await ui.press("2", "/quokka", "<enter>", "L")
        assert "← EVOLVED_INTO topics/old-plan" in ui.text
        assert "→ mentions topics/vendors" in ui.text and "Corrections, oldest first" in ui.text
        await ui.press("G", "a")
        assert "→ RELATES_TO topics/signing-key" in ui.text
        assert "RELATES_TO" in store.read("topics/plan").text
        await ui.press("u")
        assert "RELATES_TO" not in store.read("topics/plan").text
        await ui.press("g", "j", "<enter>")
        assert "● topics/old-plan" in ui.cursor_line
        await ui.press("<backspace>")
        assert "● topics/plan" in ui.cursor_line
        await ui.press("j", "o")
        assert "Use FTP." in ui.text and "Corrections" not in ui.text


async def test_the_chosen_fix_of_long_near_copies_stays_in_view(launch, put):
    shared = "".join(f"- The {it} service restarts after every deploy.\n" for it in "abcdefghijkl")
    for name in ("one", "two"):
        put(f"topics/{name}", shared + "".join(f"- {name}{n} {name * n}\n" for n in range(2, 14)))
    async with launch((80, 24)) as ui:
        await ui.press("3")
        assert "● merge into topics/" in ui.text
        await ui.press("JJ", "x")
        assert "● keep only" not in ui.text and "Fix: keep only topics/" in ui.text


async def test_a_contradiction_is_two_labelled_statements(launch, put):
    old = put("topics/api", "- The billing API listens on port 8080.\n")
    os.utime(old, (time.time() - 3.5 * 86400,) * 2)
    put("topics/ports", "- The billing API listens on port 9090.\n")
    async with launch((80, 24)) as ui:
        await ui.press("3")
        at = next(n for n, line in enumerate(ui.lines) if "Newer  topics/ports" in line)
        assert "9090" in ui.lines[at + 1] and "8080" in ui.lines[at + 3]
        assert "Older  topics/api  changed 3d ago" in ui.lines[at + 2]
        assert "○ keep the older" in ui.text


async def test_fixing_many_names_the_first_few(launch, put):
    for number in range(8):
        put(f"topics/blank{number}", "")
    async with launch((80, 24)) as ui:
        await ui.press("3")
        await ui.press("A")
        assert "topics/blank0: forget it" in ui.text and "and 2 more" in ui.text


async def test_the_picked_fix_stays_picked_when_another_fix_goes(launch, store, put):
    put("topics/plan", "- The order of work is in [[deploy-step]].\n")
    target = put("topics/deploy-steps", "- Build, migrate, then restart.\n")
    async with launch() as ui:
        await ui.press("3")
        await ui.press("x")
        assert "point it at" in ui.text and "Fix: make it plain text" in ui.text
        target.unlink()
        await ui.until(lambda: "point it at" not in ui.text)
        await ui.press("a")
    assert "[[" not in store.read("plan").text
