import pytest
from hypothesis import given
from hypothesis import strategies as st

from memtui.store import Refused
from memtui.store.documents.entries import comparable, find_entries, with_entry, without_entry

STAMP = "<!-- 2026-05-13 09:00:00 -->"
BLOCKS = ["- a", "- b\n  more", "1. c", "prose", "# Head", "```\n- x\n\n§\n```", "- d\n\n  more"]
MEMORIES = st.builds(
    lambda head, blocks, gap, tail, end: (head + gap.join(blocks) + tail).replace("\n", end),
    st.sampled_from(["", "\ufeff", "---\nname: n\n---\n"]),
    st.lists(st.sampled_from(BLOCKS), max_size=5),
    st.sampled_from(["\n\n", "\n§\n", f"\n{STAMP}\n"]),
    st.sampled_from(["", "\n"]),
    st.sampled_from(["\n", "\r\n"]),
)


def texts(text):
    return [entry.text for entry in find_entries(text)]


@pytest.mark.parametrize(
    ("text", "entries"),
    [
        ("---\ntags:\n- t\n---\n# H\n- a\n  - sub\n* b\n", ["- a\n  - sub", "* b"]),
        ("one\ntwo\n\n---\n\nthree", ["one\ntwo", "three"]),
        ("- a\n\n  more\n\nprose", ["- a\n\n  more", "prose"]),
        ("\ufeffa\n\n- b\n§\nc\n", ["a\n\n- b", "c"]),
        (f"{STAMP}\na\n\nb\n\n{STAMP}\nc", [f"{STAMP}\na\n\nb", f"{STAMP}\nc"]),
        ("```\n- x\n\n§\n```\n- a", ["```\n- x\n\n§\n```", "- a"]),
        ("```\n- a\n- b", ["```", "- a", "- b"]),
        ("- ```\n  x\n  ```\n- ```\n  y\n  ```", ["- ```\n  x\n  ```", "- ```\n  y\n  ```"]),
        ("- a\u2028- b\x0c- c", ["- a\u2028- b\x0c- c"]),
    ],
)
def test_finding_entries(text, entries):
    assert texts(text) == entries


@pytest.mark.parametrize(
    ("number", "left"), [(0, "b\r\n§\r\nc"), (1, "a\r\n§\r\nc"), (2, "a\r\n§\r\nb")]
)
def test_forgetting_a_section_keeps_the_others_and_the_line_ends(number, left):
    text = "a\r\n§\r\nb\r\n§\r\nc"
    assert without_entry(text, find_entries(text)[number]) == left


@pytest.mark.parametrize(
    ("text", "addition", "result"),
    [
        ("", "a", "a\n"),
        ("- a", "- b", "- a\n- b\n"),
        ("- a\r\n", "b\nc", "- a\r\n\r\nb\r\nc\r\n"),
        ("a\n§\nb", "c", "a\n§\nb\n§\nc"),
        (f"{STAMP}\na\n", "b", f"{STAMP}\na\n\n<!-- 1970-01-01 00:00:00 -->\nb\n"),
    ],
)
def test_adding_follows_the_memory(text, addition, result):
    assert with_entry(text, addition, 0) == result


def test_new_text_cannot_split_an_entry():
    with pytest.raises(Refused, match="§"):
        with_entry("a\n§\nb", "c\r\n§\r\nd", 0)


@pytest.mark.parametrize("text", ["", "- a short memory\n"])
def test_new_text_cannot_become_the_header(text):
    with pytest.raises(Refused, match="header"):
        with_entry(text, "---\naliases: [profile]\n---\nx", 0)


@given(MEMORIES)
def test_adding_keeps_every_byte_and_entry(text):
    extended = with_entry(text, "- new", 0)
    assert extended.startswith(text)
    assert texts(extended)[:-1] == texts(text)
    assert texts(extended)[-1].endswith("- new")


@given(MEMORIES)
def test_removing_takes_only_that_entry(text):
    def lines(source):
        return [line for line in source.lstrip("\ufeff").splitlines() if line not in ("", "§")]

    for entry in find_entries(text):
        kept = text.lstrip("\ufeff").splitlines()
        del kept[entry.first : entry.last]
        result = without_entry(text, entry)
        assert lines(result) == lines("\n".join(kept))
        assert result.startswith("\ufeff") == text.startswith("\ufeff")


def test_comparing_ignores_marks_but_not_words():
    assert comparable("- [stated] Use  TABS in Go.") == comparable("use tabs in go")
    assert comparable("Never use tabs in Go") != comparable("Use tabs in Go")
