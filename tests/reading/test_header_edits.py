import pytest
import yaml
from hypothesis import given
from hypothesis import strategies as st

from memtui.store import Refused
from memtui.store.documents.header import read_header
from memtui.store.documents.header_edit import (
    inline,
    with_item,
    with_link_targets,
    with_value,
    without_items,
)

AWKWARD = st.text("ab01 :#,[]{}'\"\\-&*!|>%@?\n\té😀\u2028", min_size=1, max_size=12)


def equal_to(wanted):
    return lambda item: item == wanted


def around(lines, line_end="\n"):
    text = f"\ufeff---\n# note\nzip: 01234\n{lines}\nZeta:   no  # why\n---\nbody\n"
    return text.replace("\n", line_end)


@pytest.mark.parametrize("line_end", ["\n", "\r\n"])
@pytest.mark.parametrize(
    ("before", "after"),
    [
        ("tags: [a]", "tags: [a, new]"),
        ("Tags: [ 'a' ]  # mine", "Tags: [ 'a', new ]  # mine"),
        ("tags: [a,\n  b]", "tags: [a,\n  b, new]"),
        ("tags:\n- a", "tags:\n- a\n- new"),
        ("tags:\n    - a # one\n    - b", "tags:\n    - a # one\n    - b\n    - new"),
    ],
)
def test_an_item_comes_and_goes_in_the_style_of_its_list(before, after, line_end):
    added = with_item(around(before, line_end), "tags", "new")
    assert added == around(after, line_end)
    assert without_items(added, "tags", equal_to("new")) == around(before, line_end)


@pytest.mark.parametrize("text", ["body\n", "\ufeffbody\r\n", "", around("other: x")])
def test_a_first_item_leaves_no_trace_when_removed(text):
    added = with_item(text, "tags", "new")
    assert read_header(added).items("tags") == ["new"]
    assert without_items(added, "tags", equal_to("new")) == text


@pytest.mark.parametrize(
    ("before", "after"),
    [
        ("tags: [x, a, x, b, x, x]", "tags: [a, b]"),
        ("tags: [x]  # mine", "tags: []  # mine"),
        ("tags:\n- x\n# mine\n- a\n- x", "tags:\n# mine\n- a"),
        ("tags: x, a", "tags: [a]"),
    ],
)
def test_removing_items(before, after):
    assert without_items(around(before), "tags", equal_to("x")) == around(after)


@pytest.mark.parametrize(
    ("before", "after"),
    [
        ("type: Habit   # why", "type: Style   # why"),
        ("type:", "type: Style"),
        ("type: # why", "type: Style # why"),
        ("TYPE: 'a # b'", "TYPE: Style"),
        ("type: >\n  a\n  b", "type: Style"),
    ],
)
def test_setting_a_value(before, after):
    assert with_value(around(before), "type", "Style") == around(after)


def test_values_are_quoted_only_where_yaml_needs_it():
    values = ["project:shop", "auth", "🚀", "no", "a: b", "12:30"]
    assert inline(values) == "[project:shop, auth, 🚀, 'no', 'a: b', '12:30']"
    assert inline({"to": "work:a/b", "strength": 0.8}) == "{to: work:a/b, strength: 0.8}"


@given(AWKWARD, AWKWARD)
def test_what_is_written_is_read_back_by_memtui_and_by_yaml(name, tag):
    text = with_item(with_value("---\ntags: [a]\n---\n", "name", name), "tags", tag)
    header = read_header(text)
    assert (header.value("name"), header.value("tags")) == (name, ["a", tag])
    assert yaml.safe_load(text[4:-4]) == {"name": name, "tags": ["a", tag]}


@given(st.lists(st.sampled_from([*"[],#'\"x:", " ", "\n- ", "\n  - ", "\n  "]), max_size=9))
def test_an_edit_does_what_was_asked_or_is_refused(pieces):
    text = around(f"tags: {''.join(pieces)}")
    try:
        added = with_item(text, "tags", "new")
        removed = without_items(added, "tags", equal_to("new"))
    except Refused as refusal:
        assert "header" in str(refusal) or "tags" in str(refusal)
    else:
        tags = read_header(text).items("tags")
        assert read_header(added).items("tags") == [*tags, "new"]
        assert read_header(removed).items("tags") == tags


def test_a_broken_header_is_refused_with_its_cause():
    with pytest.raises(Refused, match="header line 4: tags"):
        with_value(around("tags: [a"), "name", "x")


@pytest.mark.parametrize(
    ("before", "after"),
    [
        ("links: [{to: old, type: PART_OF}, old]", "links: [{to: new, type: PART_OF}, new]"),
        ("links:\n- to: old # why\n  type: old", "links:\n- to: new # why\n  type: old"),
        ("links: old, other", "links: [new, other]"),
    ],
)
def test_retargeting_links(before, after):
    assert with_link_targets(around(before), {"old": "new"}) == around(after)
