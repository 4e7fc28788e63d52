import pytest

from memtui.store import Store
from memtui.store.changes.kinds import Copy, Forget, Merge, Rename

RULE = (
    "---\nname: Night shifts\ndescription: When\nowner: ops\noriginSessionId: 012\n"
    "metadata:\n  type: feedback\n---\n\nNever at night\n"
)
TASK = "---\ntitle: Task 7\ntype: task\nstatus: open\nsources: [pi]\n---\n\n- Aim the cursor\n"
POINTER = "- needs [[Task 7]]\n- see [[tasks/task_7]]\n"


@pytest.fixture
def store(places, home, user, fill):
    fill(places["claude-shop"].root, {"deploy_rule.md": RULE, "a.md": "See [it](deploy_rule.md)\n"})
    fill(user / ".claude/projects/-barn/memory", {"hay.md": "Keep it dry\n"})
    fill(places["basic-memory"].root, {"tasks/task_7.md": TASK, "plan.md": POINTER})
    with Store.open(home) as opened:
        yield opened


def test_one_layout_keeps_the_file_and_its_name(store):
    assert store.write(Copy("claude-shop:deploy_rule", "claude-barn", move=True)).ref
    assert store.read("claude-barn:deploy_rule").text == RULE
    assert "(deploy_rule.md)" in store.read("claude-barn:MEMORY").text


def test_fields_are_carried_or_named(store):
    outcome = store.write(Copy("basic-memory:tasks/task_7", "home"))
    assert "title: Task 7\ntype: task\nstatus: open\n" in store.read(outcome.ref).text
    assert outcome.reasons == ["Header fields left behind: sources."]
    outcome = store.write(Copy("claude-shop:deploy_rule", "hermes"))
    assert "name, owner, originSessionId" in outcome.reasons[0]


@pytest.mark.parametrize(
    "change",
    [
        Copy("basic-memory:tasks/task_7", "home", move=True),
        Merge("topics/bikes", ["basic-memory:tasks/task_7"]),
    ],
)
def test_links_in_the_folder_that_is_left_stay_as_written(store, change):
    outcome = store.write(change)
    assert store.read("basic-memory:plan").text == POINTER
    assert "2 links in basic-memory now lead outside" in " ".join(outcome.reasons)
    assert store.read("Task 7").ref == store.read("tasks/task_7").ref == outcome.ref


@pytest.mark.parametrize("order", [("a", "deploy_rule"), ("deploy_rule", "a")])
def test_paths_between_moved_files(store, order):
    for name in order:
        store.write(Copy(f"claude-shop:{name}", "home", move=True))
    assert "[it](deploy-rule.md)" in store.read("topics/a").text


def test_an_import_keeps_names_and_paths(store, tmp_path, fill):
    source = fill(tmp_path / "source", {"x/my_rule.md": RULE, "b.md": "See [it](x/my_rule.md)\n"})
    store.importer(str(source)).run()
    assert "Night shifts" in store.read("topics/my-rule").other_names
    assert "[it](my-rule.md)" in store.read("topics/b").text
    assert store.importer(str(source)).run().imported == {}
    store.write(Forget("topics/b"))
    assert store.importer(str(source)).run().imported == {}


def test_a_rename_keeps_a_title(store):
    assert store.read(store.write(Rename("claude-shop:deploy_rule", "night")).ref).text == RULE
    assert store.read(store.write(Rename("claude-shop:testing", "checks")).ref).name == "checks"


def test_summaries_read_from_source_to_target(store):
    copied = store.write(Copy("bikes", "hermes:USER", 1))
    assert copied.summary == "copied an entry of topics/bikes to hermes:USER"
    moved = store.write(Copy("bikes", "pi", move=True))
    assert moved.summary == "moved topics/bikes to pi:MEMORY"
