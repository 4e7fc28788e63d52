"""Indexes, load limits, names and links."""

import pytest

from memtui.store.changes.kinds import Link


def note(fact):
    return f"---\ndescription: {fact}\n---\n{fact}\n"


def linking(to, kind="RELATES_TO"):
    return f"---\nlinks: [{{to: {to}, type: {kind}}}]\n---\n"


def test_only_lines_that_merely_list_a_missing_file_are_dead(their_folder, mend):
    kept = (
        "- [A](a.md)\r\n- [Latin](latin.md)\r\n- [Docs](../docs/x.md)\r\n"
        "- Use pnpm, see [why](why.md)\r\n```\r\n- [Example](file.md)\r\n```\r\n"
    )
    index = f"\ufeff- [Gone](gone.md) — x\r\n{kept}"
    folder = their_folder({"MEMORY.md": index, "a.md": note("A"), "latin.md": b"caf\xe9\n"})
    assert mend("dead-index").message == "It lists files that do not exist: gone.md."
    assert (folder / "MEMORY.md").read_bytes() == f"\ufeff{kept}".encode()


def test_a_line_whose_file_has_appeared_since_the_scan_stays(store, their_folder, of_kind):
    folder = their_folder({"MEMORY.md": "- [A](a.md)\n- [B](b.md)\n"})
    (finding,) = of_kind("dead-index")
    (folder / "a.md").write_text(note("A"))
    store.cleanup.fix([(finding, 0)])
    assert (folder / "MEMORY.md").read_text() == "- [A](a.md)\n"


def test_unlisted_files_are_added_to_the_index(their_folder, mend):
    index = "- [Data](data.md)\r\nSee also b.md, and [[c]].\r\n"
    notes = {f"{name}.md": note(f"About {name}") for name in ("a", "b", "c", "data")}
    folder = their_folder({"MEMORY.md": index, **notes})
    assert mend("unlisted").refs == ["cc:MEMORY", "cc:a"]
    assert (folder / "MEMORY.md").read_bytes() == f"{index}- [a](a.md) — About a\r\n".encode()


def test_a_missing_index_is_created(their_folder, mend):
    folder = their_folder({"a.md": note("Use pnpm")})
    mend("unlisted")
    assert (folder / "MEMORY.md").read_text() == "- [a](a.md) — Use pnpm\n"


def test_an_index_that_is_not_utf8_is_not_judged(store, their_folder):
    their_folder({"MEMORY.md": b"- [Caf\xe9](a.md)\n" * 230, "a.md": note("Use pnpm")})
    assert store.cleanup.findings() == []


def test_lines_past_the_limit_are_named_and_moved_up(their_folder, mend):
    lines = [f"- Rule {n}\r\n" for n in range(199)]
    lines[-1] += "  and its second line\r\n"
    lines.append("- [Last](https://example.test)\r\n")
    folder = their_folder({"MEMORY.md": "".join(["\ufeff# Memory\r\n", *lines])})
    message = mend("over-limit").message
    assert message == "Claude Code never sees its last 2 lines: and its second line, Last."
    expected = "".join(["\ufeff# Memory\r\n", *lines[-2:], *lines[:-2]])
    assert (folder / "MEMORY.md").read_bytes() == expected.encode()


def test_shortening_an_index_loses_no_word_and_no_link(their_folder, mend, of_kind):
    hints = [" ".join(f"w{n}x{at}" for at in range(400)) for n in range(11)]
    lines = [f"- [Note (v{n})](n{n}.md) — {hint}\r\n\r\n" for n, hint in enumerate(hints)]
    both = f"- [One](n0.md) {'and ' * 40}[two](n1.md)\r\n"
    notes = {f"n{n}.md": note(hint if n else "Other words") for n, hint in enumerate(hints)}
    folder = their_folder({"MEMORY.md": "".join([*lines, both]), **notes})
    assert mend("over-limit").saves > 25_000
    assert of_kind("over-limit") == of_kind("unlisted") == []
    index = (folder / "MEMORY.md").read_bytes().decode()
    assert index.endswith(f"…\r\n{both}")
    assert hints[0] in (folder / "n0.md").read_text()
    assert (folder / "n1.md").read_text() == notes["n1.md"]


def test_each_file_over_a_cap_is_reported(their_folder, of_kind):
    their_folder({"MEMORY.md": "word " * 500, "USER.md": "other " * 500}, "hermes")
    assert [it.refs for it in of_kind("over-limit")] == [["cc:MEMORY"], ["cc:USER"]]


def test_clashing_names_are_numbered_and_links_follow(store, put, mend):
    put("people/atlas", "Atlas runs the help desk.\n")
    put("topics/atlas", "---\nname: atlas\n---\nThe billing service.\n")
    source = put("topics/plan", linking("topics/atlas") + "Migrate it.\n")
    mend("name-clash")
    assert store.read("topics/atlas-2").body == "The billing service.\n"
    assert "topics/atlas-2" in source.read_text()
    assert store.cleanup.findings() == []


def test_the_profile_keeps_its_name_in_a_clash(store, put, mend):
    profile = put("profile", "- Works in Dublin.\n")
    put("areas/profile", "The CPU profile is flat.\n")
    mend("name-clash")
    assert profile.read_text() == "- Works in Dublin.\n"
    assert store.exists("areas/profile-2")


@pytest.mark.parametrize(
    ("broken", "mended"),
    [
        ("\ufeffSee [[auth-redesing|it]].\r\n", "\ufeffSee [[auth-redesign|it]].\r\n"),
        ("See [it](auth-redesing.md#why).\n", "See [it](../topics/auth-redesign.md#why).\n"),
    ],
)
def test_a_broken_mention_is_pointed_at_its_likely_target(put, mend, broken, mended):
    put("topics/auth-redesign", "Sessions move to tokens.\n")
    path = put("people/dana", broken)
    assert "Did it mean topics/auth-redesign?" in mend("broken-link").message
    assert path.read_bytes() == mended.encode()


@pytest.mark.parametrize(("number", "left"), [(0, [("topics/auth-redesign", "PART_OF")]), (1, [])])
def test_a_broken_typed_link_is_repointed_or_removed(store, put, mend, number, left):
    put("topics/auth-redesign", "Sessions move to tokens.\n")
    put("topics/plan", linking("topics/auth-redesing", "PART_OF") + "Migrate it.\n")
    mend("broken-link", number)
    assert [(it.target, it.type) for it in store.read("topics/plan").links] == left


@pytest.mark.parametrize("link", ["[[adr-12|the plan]]", "[the plan](adr-12.md)"])
def test_another_number_is_no_likely_target(put, mend, link):
    put("topics/adr-13", "Sessions move to tokens.\n")
    path = put("topics/plan", f"See [x] {link}.\n")
    assert [fix.label for fix in mend("broken-link").fixes] == ["make it plain text"]
    assert path.read_text() == "See [x] the plan.\n"


def test_links_that_may_be_right_are_left_alone(put, their_folder, of_kind):
    their_folder({"a.md": "See [[not-written-yet]].\n"})
    put("topics/plan", linking("offline:notes") + "See [it](../../docs/plans.md), `[[code]]`.\n")
    assert of_kind("broken-link") == []


def test_a_broken_link_from_another_products_file(store, put, their_folder, mend):
    folder = their_folder({"a.md": "Use pnpm.\n"}, "markdown")
    target = put("topics/tools", "Node tooling.\n")
    store.write(Link("cc:a", "PART_OF", "topics/tools"))
    target.unlink()
    mend("broken-link")
    assert store.links.outgoing(store.read("cc:a")) == []
    assert (folder / "a.md").read_text() == "Use pnpm.\n"


def test_a_retargeted_path_with_brackets_still_leads_there(store, put, of_kind):
    put("topics/release checklist (old)", "- Tag from main.\n")
    put("topics/a", "- See [the list](release%20cheklist%20%28old%29.md).\n")
    (finding,) = of_kind("broken-link")
    assert store.cleanup.fix([(finding, 0)]).status == "stored"
    links = store.links.outgoing(store.read("topics/a"))
    assert [link.to for link in links] == ["topics/release checklist (old)"]
