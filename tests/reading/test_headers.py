import pytest
from hypothesis import given
from hypothesis import strategies as st

from memtui.store.documents.document import Document
from memtui.store.documents.header import read_header

HEADER_PIECES = [*"[]{}:,#\"'|>&*!?- \t\n\r\ufeff\x85", "---\n", "tags: ", "links: ", "name: ", "a"]


def document(text):
    return Document("topics/sample", text.encode())


@pytest.mark.parametrize(
    ("line", "value"),
    [
        ("zip: 01234", "01234"),
        ("answer: no", "no"),
        ("release: 1.10", "1.10"),
        ("description: Tracking PR #762", "Tracking PR #762"),
        ("title: Core (Split: Core)", "Core (Split: Core)"),
        ("description: [WIP] sign-in", "[WIP] sign-in"),
        ('description: "Fast" means 50 ms', '"Fast" means 50 ms'),
        ("name: 'it''s'", "it's"),
        ("type: Decision   # or Pattern", "Decision"),
        ("description: one\n  two", "one two"),
        ("description: >-\n  one\n  two", "one two"),
        ("tags: [project:shop, 007]", ["project:shop", "007"]),
        ("tags:\n- a\n- project:shop", ["a", "project:shop"]),
        ("tags:\n  - a # why\n\n  - b", ["a", "b"]),
        ("tags:\n  - a\n    - b", ["a - b"]),
        ("metadata:\n  type: user", {"type": "user"}),
    ],
)
@pytest.mark.parametrize("line_end", ["\n", "\r\n"])
def test_values_are_read_as_written(line, value, line_end):
    header = read_header(f"---\n{line}\n---\nbody\n".replace("\n", line_end))
    assert header.problem == ""
    assert header.value(line.partition(":")[0]) == value


@pytest.mark.parametrize(
    "text",
    [
        "\ufeff---\nname: auth\ntags: [a, b]\n---\nbody",
        "---\rname: auth\rtags: [a, b]\r---\rbody",
        "\n\n--- \nname: auth\ntags: a, b\n...\nbody",
        "# Sign-in\n\n---\nname: auth\ntags: #a #b\n---\nbody",
        '---\nName: auth\n"TAGS" : [a, b]\n---\nbody',
    ],
)
def test_spellings_of_one_header(text):
    read = document(text)
    assert (read.name, read.tags, read.body, read.problem) == ("auth", ["a", "b"], "body", "")


def test_a_title_above_the_header_is_a_name():
    assert document("# Sign-in\n---\nname: auth\n---\nbody").other_names == ["Sign-in"]


@pytest.mark.parametrize(
    "text",
    ["---\nJust prose.\n---\nmore", "Title\n---\nNote: prose\n---\n", "---\n", "a\n\n---\nb"],
)
def test_rules_and_underlines_are_not_a_header(text):
    assert (document(text).body, document(text).problem) == (text, "")


@pytest.mark.parametrize(
    ("lines", "problem"),
    [
        ("tags: [a, b", "header line 3: tags:"),
        ("stray words", "header line 3: expected `key: value`"),
        ("tags:\xa0a", "found a no-break space"),
        ("name: again", "header line 3: name is given twice"),
        ("deep: " + "[" * 40 + "]" * 40, "nested more than 32"),
        ("deep: " + "[" * 20_000 + "]" * 20_000, "header line 3: deep:"),
    ],
    ids=["unclosed", "stray", "no-break", "twice", "deep", "very deep"],
)
def test_a_broken_line_is_named_and_hides_no_other(lines, problem):
    read = document(f"---\nname: auth\n{lines}\ntype: habit\n---\nbody")
    assert problem in read.problem
    assert (read.name, read.type, read.body) == ("auth", "Habit", "body")


@pytest.mark.parametrize("lines", ["name:auth", "name = auth", "  name: auth"])
def test_a_header_with_no_readable_key_is_flagged(lines):
    assert "header line 2" in document(f"---\n{lines}\n---\nbody").problem


def test_an_unclosed_header_is_flagged():
    assert "no closing" in document("---\nname: auth\nbody").problem


def test_aliases_are_never_expanded():
    levels = ", ".join(f"&l{n + 1} [{', '.join([f'*l{n}'] * 9)}]" for n in range(30))
    bomb = f"[&l0 [x], {levels}]"
    assert read_header(f"---\nbomb: {bomb}\n---\n").value("bomb") == bomb


@pytest.mark.parametrize("blank", ["\r\n", " \n", " "])
def test_many_blank_lines_before_the_text(blank):
    assert document(blank * 3000 + "the fact").description == "the fact"


@pytest.mark.parametrize(("written", "number"), [("0.9", 0.9), ("0,9", 0.9), ("high", None)])
def test_importance(written, number):
    assert document(f"---\nimportance: {written}\n---\n").importance == number


@given(st.lists(st.sampled_from(HEADER_PIECES), max_size=30).map("".join))
def test_any_header_can_be_read(noise):
    read = document(f"---\n{noise}\n---\nbody")
    assert read.text.endswith(read.body) and read.body.endswith("body")
    values = [read.name, read.description, read.type, *read.tags, *read.other_names]
    assert all(isinstance(it, str) for it in [*values, *(link.target for link in read.links)])


@given(st.binary(max_size=40))
def test_only_text_that_encodes_back_is_editable(data):
    read = Document("sample", data)
    assert read.read_only or read.text.encode() == data
