"""Splicing, entries and the three-way merge, on texts that are put together from awkward lines."""

import pytest
from faults.rig import sized
from hypothesis import example, given, settings
from hypothesis import strategies as st

from memtui.store import Refused
from memtui.store.documents.entries import find_entries, with_entry, without_entry
from memtui.store.documents.header import read_header
from memtui.store.documents.header_edit import with_item, with_value, without_items
from memtui.store.documents.lines import BOM, bare, split_lines
from memtui.store.documents.reconcile import reconcile
from memtui.store.documents.threeway import DIVIDER, MINE, THEIRS, merge

EXAMPLES = settings(max_examples=sized(60, 4000))
FIELDS = {
    "name": ["name: n", "name: 'a: b' # why", "name:", "name: # why"],
    "zip": ["zip: 01234", "zip: PR #762", "zip: |\n  a\n\n  tags: [b]"],
    "tags": ["tags: [a, b]", "tags:\n- a\n- b # why", "tags:\n  - a", "tags: a, b", "tags: []"],
    "meta": ["meta:\n  name: inner\n  tags: [c]", "# a comment", ""],
}
LINES = [
    *["- a", "- b", "  more", "\t- nested", "1. c", "prose", "name: x", "x\u2028y\fz", "記憶"],
    *["", "", " ", "# Head", "---", "```", "§", "<!-- 2026-05-13 09:00:00 -->"],
]
BODIES = st.lists(st.sampled_from(LINES), max_size=8)


@st.composite
def memories(draw):
    keys = draw(st.lists(st.sampled_from(list(FIELDS)), unique=True))
    header = ["---", *(draw(st.sampled_from(FIELDS[key])) for key in keys), "---"] * bool(keys)
    text = "\n".join(header + draw(BODIES)) + draw(st.sampled_from(["\n", ""]))
    return draw(st.sampled_from(["", BOM])) + text.replace(
        "\n", draw(st.sampled_from(["\n", "\r\n"]))
    )


def lines_of(text):
    return [bare(line) for line in split_lines(text.removeprefix(BOM))]


def sources_of(text, but=None):
    fields = read_header(text).fields
    return {key: text[it.start : it.end] for key, it in fields.items() if key != but}


def is_within(part, whole):
    remaining = iter(whole)
    return all(it in remaining for it in part)


@EXAMPLES
@given(memories(), st.sampled_from(["name", "tags", "new"]), st.text(min_size=1, max_size=6))
@example("---\nname: 'a: b' # why\n---\n", "name", "A")
@example("---\nname: # why\n---\n", "name", "A")
def test_a_splice_changes_one_key_and_no_other_byte(text, key, value):
    old, splice = read_header(text), with_item if key == "tags" else with_value
    if old.problem:
        with pytest.raises(Refused):
            splice(text, key, value)
        return
    result = splice(text, key, value)
    new = read_header(result)
    assert new.value(key) == ([*old.items(key), value] if key == "tags" else value)
    assert sources_of(result, but=key) == sources_of(text, but=key)
    assert result.startswith(BOM) == text.startswith(BOM)
    assert result.endswith(text[old.body_start :])
    assert result.count("# why") >= text.count("# why") and is_within(
        [it for it in lines_of(text) if it.startswith("#")], lines_of(result)
    )
    assert "\r\n" not in text or result.count("\n") == result.count("\r\n")
    if key == "tags" and value not in old.items(key):
        undone = without_items(result, key, lambda it: it == value)
        assert read_header(undone).items(key) == old.items(key)
        assert sources_of(undone, but=key) == sources_of(text, but=key)


@EXAMPLES
@given(memories())
def test_entries_are_the_text_in_order(text):
    lines, end = lines_of(text), 0
    for entry in find_entries(text):
        assert end <= entry.first < entry.last
        assert lines_of(entry.text) == lines[entry.first : entry.last]
        end = entry.last


@EXAMPLES
@given(memories(), st.sampled_from(["- new", "new", "- new\n  more new"]))
def test_an_addition_keeps_every_byte_and_every_entry(text, addition):
    result = with_entry(text, addition, 0)
    assert result.startswith(text)
    *old, new = (it.text for it in find_entries(result))
    assert old == [it.text for it in find_entries(text)]
    assert lines_of(new)[-len(lines_of(addition)) :] == lines_of(addition)


@EXAMPLES
@given(memories())
@example("- a\n§\n- b\n ")
def test_forgetting_an_entry_keeps_every_other_line_and_the_header(text):
    def telling(lines):
        return [it for it in lines if it != "§" and it.strip()]

    lines = lines_of(text)
    for entry in find_entries(text):
        result = without_entry(text, entry)
        assert telling(lines_of(result)) == telling(lines[: entry.first] + lines[entry.last :])
        assert result.startswith(text[: read_header(text).body_start].rstrip())


@st.composite
def edits_of(draw, base, side):
    """Unlike the lines that are typed, those of the base may repeat."""
    lines = list(base)
    for number in range(draw(st.integers(0, 3))):
        at = draw(st.integers(0, len(lines)))
        lines[at : at + draw(st.integers(0, 2))] = [f"{side} {number}"] * draw(st.booleans())
    return lines


@EXAMPLES
@given(BODIES, st.data(), st.lists(st.sampled_from(["\n", "\r\n"]), min_size=3, max_size=3))
def test_a_merge_loses_and_invents_nothing(base, data, ends):
    mine, theirs = (data.draw(edits_of(base, side)) for side in ("mine", "theirs"))
    texts = [
        "".join(it + end for it in lines)
        for lines, end in zip((base, mine, theirs), ends, strict=True)
    ]
    merged = merge(*texts)
    lines = lines_of(merged.text)
    assert [lines.count(mark) for mark in (MINE, DIVIDER, THEIRS)] == [merged.clashes] * 3
    assert set(lines) - {MINE, DIVIDER, THEIRS} <= {*mine, *theirs}
    for side in (mine, theirs):
        typed = [it for it in side if it not in base]
        assert [it for it in lines if it in typed] == typed
    assert merge(texts[0], texts[2], texts[1]).clashes == merged.clashes
    won = [merge(*texts, winner).text for winner in ("mine", "theirs")]
    assert (won[0] != won[1]) == bool(merged.clashes)


@EXAMPLES
@given(memories(), st.sampled_from(["mine", "theirs"]))
def test_two_machines_that_each_add_an_entry_and_a_tag_keep_all_four(base, winner):
    if not read_header(base).problem:
        sides = [
            with_item(with_entry(base, f"- entry {it}", 0), "tags", it) for it in ("one", "two")
        ]
        merged = reconcile(*(it.encode() for it in (base, *sides)), winner).decode()
        assert [lines_of(merged).count(it) for it in ("- entry one", "- entry two")] == [1, 1]
        tags = read_header(merged).items("tags")
        assert sorted(tags) == sorted([*read_header(base).items("tags"), "one", "two"])
        assert sources_of(merged, but="tags") == sources_of(base, but="tags")
