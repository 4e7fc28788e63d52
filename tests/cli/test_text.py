"""Text gets in whole, and gets out without driving the terminal."""

import pytest

MARKUP = "[/path] [/ [stated] [[a-b]] Vec<String> <!-- note -->"
CONTROLS = "\x1b]0;title\x07 \x9b2J \u202e"


@pytest.mark.parametrize(
    "args",
    [
        ["- a bullet"],
        ["-y skips the prompt"],
        ["-h shows help"],
        ["--force is never needed"],
        ["--", "--force"],
        ["--", "--json"],
    ],
)
def test_text_may_begin_with_a_dash(run, store, args):
    assert run("add", "--name", "a", *args).code == 0
    assert run("append", "a", *args).code == 0
    assert [entry.text for entry in store.read("a").entries] == [args[-1]] * 2


@pytest.mark.parametrize("query", [["--force"], ["-yarn"], ["never", "--limit", "5", "--force"]])
def test_a_query_may_begin_with_a_dash(run, put, query):
    put("a", "never run -yarn --force\n")
    assert [hit["ref"] for hit in run("search", "--json", *query).json] == ["a"]


def test_a_dash_reads_standard_input(memtui, store, tmp_path):
    assert memtui("add", "-", "--name", "a", stdin="\ufeff记忆\nline two\n").returncode == 0
    assert store.read("a").body.strip() == "记忆\nline two"
    version = store.read("a").version
    assert (
        memtui("edit", "a", "--file", "-", "--if-version", version, stdin="new\n").returncode == 0
    )
    assert store.read("a").text == "new\n"


def test_a_file_that_is_not_utf8_is_refused(run, put, tmp_path):
    path = put("a", "old\n")
    (tmp_path / "new.md").write_bytes(b"caf\xe9")
    result = run("edit", "a", "--file", tmp_path / "new.md")
    assert (result.code, "not UTF-8" in result.err, path.read_text()) == (1, True, "old\n")


@pytest.mark.parametrize("as_json", [[], ["--json"]])
@pytest.mark.parametrize(
    "args",
    [
        ["list"],
        ["search", "path"],
        ["show", "a"],
        ["show", "a", "--entries"],
        ["pending"],
        ["show", f"{MARKUP} {CONTROLS}"],
        ["undo", f"{MARKUP} {CONTROLS}"],
    ],
)
def test_markup_is_literal_and_controls_are_spelled_out(run, put, args, as_json):
    put("a", f"{MARKUP} {CONTROLS}\n")
    put(f"named {CONTROLS}", "path [[a]]\n")
    run("append", "a", "More", "--agent", "pi")
    result = run(*args, *as_json)
    assert MARKUP in result.out + result.err
    assert not set("\x1b\x07\x9b\u202e") & set(result.out + result.err)


def test_outcomes_and_history_spell_out_controls(run, put):
    put(f"named {CONTROLS}", "one\n")
    said = run("append", f"named {CONTROLS}", CONTROLS).out + run("history", "--diff").out
    assert said.count("␛]0;title␇ <U+009B>2J <U+202E>") == 4


@pytest.mark.parametrize("text", [f"{CONTROLS}\r\n", "only \x7f\n"])
def test_json_keeps_the_text_exact(run, put, text):
    put("a", text)
    result = run("show", "a", "--json")
    assert result.json["text"] == text and result.out.rstrip().isprintable()


@pytest.mark.parametrize(
    "words", [["search", "tabs", "--jsno"], ["list", "--limit", "3"], ["list", "is:nope"]]
)
def test_a_misspelled_option_or_filter_is_a_usage_error(memtui, words):
    result = memtui(*words)
    assert (result.returncode, result.stdout) == (2, "")


def test_search_marks_a_superseded_memory(run):
    run("add", "Use pnpm here", "--name", "old")
    run("correct", "old", "Use bun here", "--name", "new")
    assert "(superseded by topics/new) Use pnpm" in run("search", "pnpm").out
    hits = {it["ref"]: (it["superseded"], it["successor"]) for it in run("list", "--json").json}
    assert hits == {"topics/old": (True, "topics/new"), "topics/new": (False, "")}


def test_help_is_a_command_too_and_fits_the_screen(memtui):
    overview = memtui("help").stdout
    assert overview == memtui("--help").stdout and max(map(len, overview.splitlines())) <= 80
    assert "\n  memtui add " in memtui("help", "add").stdout
