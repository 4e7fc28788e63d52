"""Each command's exit code, JSON and readable output."""

import hashlib

import pytest

from memtui.cli.parsing import all_commands

OUTCOME = {"status", "ref", "version", "id", "reasons"}
WRITES = [
    (["add", "Likes tea", "--name", "tea"], "created topics/tea"),
    (["append", "a", "- three"], "added to topics/a"),
    (["edit", "a", "--replace", "one", "1"], "edited topics/a"),
    (["rename", "a", "c"], "renamed topics/a to topics/c"),
    (["correct", "a", "New", "--name", "c"], "stored topics/c in place of topics/a"),
    (["link", "a", "part_of", "b"], "linked topics/a PART_OF topics/b"),
    (["unlink", "b", "a"], "unlinked topics/b from topics/a"),
    (["unlink", "b", "LEADS_TO", "a"], "unlinked topics/b LEADS_TO topics/a"),
    (["tag", "a", "--add", "x", "b"], "tagged topics/a and 1 more +x"),
    (["merge", "b", "--into", "a"], "merged topics/b into topics/a"),
    (["forget", "a"], "forgot topics/a"),
    (["forget", "a", "--entry", "2"], "forgot an entry of topics/a"),
]


@pytest.fixture(autouse=True)
def memories(put):
    put("topics/a", "- one\n- two\n")
    put("topics/b", "---\nlinks: [{to: topics/a, type: LEADS_TO}]\n---\nA zebra\n")


@pytest.mark.parametrize(("args", "said"), WRITES)
def test_a_write_says_what_it_did(run, args, said):
    assert run(*args, "--dry-run").out.startswith("would change topics/")
    assert run(*args) == (0, f"{said}\n", "")
    assert run("undo") == (0, f"undid change 1 ({said})\n", "")
    result = run(*args, "--json", "--yes")
    assert (result.code, result.err, result.json["status"]) == (0, "", "stored")
    assert result.json.keys() >= OUTCOME


def test_list_search_and_show_have_their_public_shapes(run, home):
    path = home / "memories" / "topics" / "b.md"
    hit = {"ref": "topics/b", "path": str(path), "name": "b", "description": "A zebra"}
    assert [it["ref"] for it in run("list", "--json").json] == ["topics/a", "topics/b"]
    (found,) = run("search", "zebra", "--limit", "1", "--json").json
    assert found.items() >= {**hit, "location": "home"}.items()
    shown = run("show", "b", "--json").json
    assert shown["version"] == hashlib.sha256(path.read_bytes()).hexdigest()
    assert (shown["text"], shown["entries"]) == (path.read_text(), ["A zebra"])
    assert [(it["to"], it["type"]) for it in shown["links"]] == [("topics/a", "LEADS_TO")]


def test_results_go_to_stdout_and_messages_to_stderr(run):
    shown = run("show", "a")
    assert shown.out == run("show", "a", "--raw").out == "- one\n- two\n"
    assert "← LEADS_TO topics/b" in shown.err
    assert run("show", "a", "--entries").out == "  1  - one\n  2  - two\n"
    assert run("search", "giraffe") == (0, "", "No memory matches.\n")
    assert run("search", "giraffe", "--json") == (0, "[]\n", "")


@pytest.mark.parametrize(
    ("args", "code", "cause"),
    [
        (["show", "missing"], 1, "no memory called missing"),
        (["forget", "a", "--entry", "3"], 1, "holds 2 entries"),
        (["edit", "a", "--file", "/missing/file"], 1, "No such file"),
        (["purge", "a"], 1, "add --yes"),
        (["undo"], 1, "nothing to undo"),
        (["restore", "a"], 1, "no earlier version"),
        (["pending", "7"], 1, "no proposal 7"),
        (["propose", "x", "--agent", ""], 1, "agent's name"),
        (["propose", "x", "--agent", "you"], 1, "agent's name"),
        (["detach", "home"], 1, "cannot be detached"),
        (["config", "gate.mode", "yolo"], 1, "gate.mode must be"),
        ([], 1, "needs a terminal"),
        (["edit", "a", "--replace", "one", "1", "--if-version", "0" * 64], 3, "version is now"),
    ],
)
def test_a_failure_has_its_code_and_cause(run, args, code, cause):
    plain, as_json = run(*args), run(*args, "--json")
    assert (plain.code, plain.out, as_json.code) == (code, "", code)
    assert cause in plain.err
    assert as_json.json.keys() >= OUTCOME
    assert as_json.json["status"] == ("conflict" if code == 3 else "blocked")
    assert cause in as_json.json["reasons"][0]


@pytest.mark.parametrize(
    ("args", "cause"),
    [
        (["serch"], "Did you mean search?"),
        (["add"], "TEXT"),
        (["add", "x", "--colour"], "--colour"),
        (["search", "x", "--limit", "0"], "above 0"),
        (["approve"], "--all"),
        (["tag", "a"], "--add or --remove"),
    ],
)
def test_wrong_usage_exits_with_2(run, args, cause):
    result = run(*args)
    assert (result.code, result.out) == (2, "")
    assert cause in result.err


def test_a_mistake_in_the_settings_names_the_key(run, home):
    (home / "config.toml").write_text("[gate]\nmdoe = 'off'\n")
    result = run("propose", "Likes tea")
    assert (result.code, "gate.mdoe" in result.err) == (1, True)


def test_a_proposal_is_queued_shown_and_approved(run):
    assert run("propose", "Likes tea", "--agent", "pi").out.splitlines() == [
        "queued for review as proposal 1: topics/likes-tea",
        "  held because: it is in no category that is stored at once",
    ]
    again = run("propose", "Likes tea", "--json")
    assert (again.code, again.json["status"], again.json["id"]) == (0, "duplicate", "1")
    (item,) = run("pending", "--json").json
    assert (item["id"], item["kind"], item["ref"]) == ("1", "proposal", "topics/likes-tea")
    assert item["reasons"] == ["it is in no category that is stored at once"]
    shown = run("pending", "1").out.splitlines()
    assert shown[0] == "1  pi wants to create topics/likes-tea · now · proposed 2×"
    assert "+ Likes tea" in shown
    assert run("status", "--short").out == "healthy · 2 memories · 1 to review · safe-auto\n"
    assert run("approve", "1") == (0, "approved proposal 1: topics/likes-tea\n", "")
    assert run("pending") == run("approve", "--all") == (0, "", "Nothing is waiting.\n")


def test_decisions_answer_with_one_outcome_for_each_id(run):
    run("propose", "Likes tea"), run("propose", "Works late")
    mixed = run("approve", "1", "9", "--json")
    assert (mixed.code, [it["status"] for it in mixed.json]) == (1, ["stored", "blocked"])
    assert run("reject", "2", "--reason", "no").out == "rejected proposal 2: topics/works-late\n"
    assert 'who said: "no"' in run("propose", "Works late").out


def test_approve_all_asks_first_and_leaves_out_personal_details(run):
    run("propose", "Likes tea"), run("propose", "Call 555-0142")
    assert run("approve", "--all").code == 1
    result = run("approve", "--all", "--yes", "--json")
    assert [it["id"] for it in result.json] == ["1"]
    assert "Left out: 1 proposal" in result.err


def test_a_moved_target_is_approved_after_pending_shows_it_anew(run):
    run("edit", "a", "--replace", "one", "1", "--agent", "pi")
    run("append", "a", "- three")
    assert run("approve", "1").code == 3
    run("pending")
    assert run("approve", "1").code == 0
    assert run("show", "a").out == "- 1\n- two\n- three\n"


def test_history_trash_restore_and_purge(run):
    run("append", "a", "- three"), run("forget", "a")
    assert [it["kind"] for it in run("history", "a", "--json").json] == ["forget", "append"]
    assert "+ - three" in run("history", "--diff").out.splitlines()
    assert run("history", "--trash").out.endswith("you  forgot topics/a\n")
    assert run("restore", "a").out == "restored topics/a\n"
    result = run("purge", "a", "--yes", "--json")
    assert (result.code, result.json["status"]) == (0, "purged")
    assert run("history", "--json").json == []


def test_attach_share_and_detach(run, tmp_path):
    (folder := tmp_path / "notes").mkdir()
    (folder / "idea.md").write_text("An idea\n")
    assert run("attach", folder).out == f"attached notes: 1 memory in {folder}\n"
    assert "hidden from agents" in run("locations").out
    assert run("config", "locations.notes.share", "true").out == "locations.notes.share = true\n"
    assert [it["shared"] for it in run("locations", "--json").json] == [True, True]
    assert run("status", "--json").json["memories"] == 3
    assert run("detach", "notes") == (0, "detached notes\n", "")
    assert [it["name"] for it in run("locations", "--json").json] == ["home"]


@pytest.mark.parametrize("name", [name for name in all_commands() if name])
def test_every_command_is_listed_and_takes_json_and_yes(run, name):
    assert f"\n  {name} " in run("--help").out
    result = run(name, "--help")
    assert (result.code, "--json" in result.out, "--yes" in result.out) == (0, True, True)


def test_a_home_that_is_named_and_new_is_announced_once(run, tmp_path):
    first, second = (run("--home", tmp_path / "hmoe", "list", "--json") for _ in range(2))
    assert (first.code, first.json, second.err) == (0, [], "")
    assert f"{tmp_path / 'hmoe'} was not a home, so a new one was made there." in first.err


def test_history_gives_the_versions_of_the_memory_that_was_named(run, store, put):
    put("topics/tea", "- green\n"), put("topics/walk", "- daily\n")
    run("tag", "tea", "walk", "--add", "habit")
    tagged = store.read("walk")
    run("rename", "walk", "stroll"), run("append", "stroll", "- slowly")
    versions = [line.split()[3] for line in run("history", "stroll").out.splitlines()]
    assert versions[-1] == tagged.version[:8]
    assert run("restore", "stroll", "--version", versions[-1]).code == 0
    assert store.read("stroll").text == tagged.text
