from hypothesis import given
from hypothesis import strategies as st

from memtui.store.documents.diff import changed_lines, diff, hunks
from memtui.store.documents.threeway import has_markers, merge

LINES = st.lists(st.sampled_from("abc"), max_size=8)
BASE = [f"line {number}" for number in range(6)]
EDITS = st.lists(st.sampled_from(["keep", "keep", "drop", "change", "add"]), min_size=6, max_size=6)


def edited(side, edits):
    lines = []
    for line, edit in zip(BASE, edits, strict=True):
        lines += [line] * (edit in ("keep", "add"))
        lines += [f"{side} at {line}"] * (edit in ("change", "add"))
    return lines


@given(LINES, LINES)
def test_hunks_turn_the_old_into_the_new(old, new):
    result = list(old)
    for hunk in reversed(hunks(old, new)):
        result[hunk.old_start : hunk.old_end] = new[hunk.new_start : hunk.new_end]
    assert result == new


def test_changed_words_are_marked():
    lines = diff("Use npm for scripts\n", "Use pnpm for scripts\n")
    marked = [(it.mark, [it.text[start:end] for start, end in it.changed]) for it in lines]
    assert marked == [("-", ["npm"]), ("+", ["pnpm"])]


def test_unchanged_lines_are_counted():
    before = "".join(f"{number}\n" for number in range(20))
    lines = diff(before, before + "end\n", context=1)
    assert [line[:2] for line in lines] == [("…", "19 unchanged lines"), (" ", "19"), ("+", "end")]


def test_a_change_of_line_ends_is_named():
    assert diff("a\n", "a\r\n")[0].text == "only line ends differ"
    assert changed_lines("a\nb\n", "a\r\nc\r\n") == (["b"], ["c"])


def test_separate_edits_merge_in_their_line_ends():
    merged = merge("a\nb\nc\n", "A\nb\nc\n", "\ufeffa\r\nb\r\nC\r\n")
    assert merged == ("\ufeffA\r\nb\r\nC\r\n", 0)


def test_two_appends_both_stay():
    assert merge("a", "a\nmine", "a\ntheirs") == ("a\ntheirs\nmine", 0)


def test_a_clash_holds_both_texts():
    merged = merge("a\n", "mine\n", "theirs\n")
    assert merged == ("<<<<<<< mine\nmine\n=======\ntheirs\n>>>>>>> theirs\n", 1)


@given(EDITS, EDITS, st.sampled_from(["", "\n"]))
def test_nothing_typed_on_either_side_is_lost(my_edits, their_edits, ending):
    mine, theirs = edited("mine", my_edits), edited("theirs", their_edits)
    merged = merge(*("\n".join(lines) + ending * bool(lines) for lines in (BASE, mine, theirs)))
    lines = merged.text.splitlines()
    for side in (mine, theirs):
        typed = [line for line in side if line not in BASE]
        assert [line for line in lines if line in typed] == typed
    untouched = [line for line in BASE if line in mine and line in theirs]
    assert [line for line in lines if line in untouched] == untouched
    assert has_markers(merged.text) == bool(merged.clashes)
    if not merged.clashes:
        assert [line for line in lines if line in BASE] == untouched
