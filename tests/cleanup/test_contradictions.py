import os

import pytest


def repeats(store):
    return [it for it in store.cleanup.findings() if it.kind in ("duplicate", "contradiction")]


RIVALS = [
    ("The API runs on port 8080", "The API runs on port 9090"),
    ("Use tabs", "Do not use tabs"),
    ("Always use Docker", "Never use Docker"),
    ("The worker retries failed jobs", "The worker doesn't retry failed jobs"),
    ("The team lead is Ana", "The team lead is Bo"),
    ("The team lead is Ana Silva.", "The team lead is Bo Chen."),
    ("Use Python 3.11", "Use Python 3.12"),
    ("The clock offset is -5", "The clock offset is 5"),
    ("Caching is enabled in tests", "Caching is disabled in tests"),
    ("服务运行在8080端口", "服务运行在9090端口"),
    ("用户喜欢深色模式", "用户不喜欢深色模式"),
    ("Сервер работает ночью", "Сервер не работает ночью"),
]


@pytest.mark.parametrize(("first", "second"), RIVALS)
def test_rival_statements_contradict_and_are_no_duplicates(store, put, first, second):
    put("topics/a", f"- {first}\n")
    put("topics/b", f"- {second}\n")
    [finding] = repeats(store)
    assert finding.kind == "contradiction"
    assert sorted(finding.sides) == [("topics/a", f"- {first}"), ("topics/b", f"- {second}")]


@pytest.mark.parametrize(
    "text",
    [
        "- The API runs on port 8080\n- The API runs on port 9090\n",
        "- The team lead is Ana\n- Lunch is at noon\n- The team lead is Bo\n",
    ],
)
def test_one_memory_can_contradict_itself_and_its_later_entry_is_kept(store, put, text):
    path = put("topics/a", text)
    [finding] = repeats(store)
    store.cleanup.fix([(finding, 0)])
    assert path.read_text() == text.partition("\n")[2]


@pytest.mark.parametrize(
    "texts",
    [
        ["- The user knows Python\n- The user knows Rust\n"],
        ["## Staging\n- The API runs on port 80\n## Live\n- The API runs on port 90\n"],
        ["# Staging\n- The API runs on port 80\n", "# Live\n- The API runs on port 90\n"],
        ["Staging:\n- The API runs on port 80\n\nLive:\n- The API runs on port 90\n"],
        ["- Ana reviews the releases\n", "- Bo reviews the releases\n"],
        ["- Worker 1 sends the mail\n", "- Worker 2 sends the mail\n"],
        ["- The parser is blocked by TASK-003\n", "- The parser is blocked by TASK-004\n"],
        ["- depends_on [[Plan 1]]\n", "- depends_on [[Plan 2]]\n"],
        ["**Created**: 2025-12-17\n", "**Created**: 2025-12-18\n"],
        ["- [ ] Test the build on Linux\n", "- [ ] Test the build on Windows\n"],
        ["- Released the app as version 1.2\n", "- Released the app as version 1.3\n"],
        ["- Never listen on port 80\n", "- Never listen on port 90\n"],
    ],
)
def test_statements_about_different_things_agree(store, put, texts):
    for number, text in enumerate(texts):
        put(f"topics/n{number}", text)
    assert repeats(store) == []


def test_long_memories_that_disagree_in_one_value_are_never_merged(store, put):
    shared = "".join(f"- The {it} service logs to the journal\n" for it in ("mail", "web", "job"))
    put("topics/a", f"{shared}- The API runs on port 8080\n")
    put("topics/b", f"{shared}- The API runs on port 9090\n")
    contradiction, duplicate = repeats(store)
    assert contradiction.kind == "contradiction"
    assert duplicate.message.startswith("3 entries are repeated in 2 memories")


def test_the_older_memory_is_linked_as_invalidated(store, put):
    older = put("topics/a", "The API runs on port 8080\n")
    os.utime(older, (older.stat().st_mtime - 60,) * 2)
    put("topics/b", "The API runs on port 9090\n")
    store.cleanup.fix([(repeats(store)[0], 0)])
    assert "to: topics/b" in older.read_text()
    assert "INVALIDATED_BY" in older.read_text()
    assert repeats(store) == []
