import pytest
from hypothesis import given
from hypothesis import strategies as st

from memtui.store.documents.buffer import from_buffer, to_buffer
from memtui.store.visible import hidden_characters, one_line, visible

ROUGH_TEXT = st.text("ab \t\r\n\x0c\x1b\x85\u2028\u200b\u200d\ufe0f\ufeff😀", max_size=20)


@pytest.mark.parametrize(
    ("text", "shown"),
    [
        ("\x1b]0;title\x07", "␛]0;title␇"),
        ("safe\rrm", "safe␍rm"),
        ("a\u202eb\x9b", "a<U+202E>b<U+009B>"),
        ("pass\u200dword", "pass<U+200D>word"),
        ("a\U000e0041", "a<U+E0041>"),
        ("❤\ufe0f\ufe0f", "❤\ufe0f<U+FE0F>"),
    ],
)
def test_hidden_characters_are_spelled_out(text, shown):
    assert visible(text) == shown
    assert hidden_characters(text)


@pytest.mark.parametrize(
    "text", ["[/x] Vec<T>\t\r\n", "👩\u200d💻", "❤\ufe0f\u200d🔥", "1\ufe0f\u20e3", "می\u200cروم"]
)
def test_emoji_and_scripts_keep_their_joiners(text):
    assert (visible(text), hidden_characters(text)) == (text, [])


@given(ROUGH_TEXT)
def test_one_line_holds_no_control_character(text):
    assert not set(one_line(text)) & set("\t\r\n\x0c\x1b\x85\u2028\u200b\ufeff")


@given(ROUGH_TEXT)
def test_an_unedited_buffer_gives_back_every_byte(text):
    assert from_buffer(text, to_buffer(text)) == text


def test_an_edit_leaves_the_other_lines_alone():
    text = "\ufeffa\x1b\r\nb\r\nc\u2028d\ne"
    buffer = to_buffer(text)
    assert buffer == "a␛\nb\nc<U+2028>d\ne"
    assert from_buffer(text, buffer.replace("b\n", "x\ny\r\n")) == text.replace("b", "x\r\ny")
