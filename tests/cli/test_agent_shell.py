"""A command run from an agent's shell is that agent's."""

import os

import pytest

from memtui.store.actor import shell_agent


@pytest.fixture
def enter_shell(monkeypatch):
    def enter(variable="CLAUDECODE", value="1", terminal=False):
        monkeypatch.setenv(variable, value)
        monkeypatch.setattr(os, "isatty", lambda _: terminal)

    return enter


@pytest.mark.parametrize(
    ("variable", "value", "terminal", "name"),
    [
        ("CLAUDECODE", "1", False, "claude"),
        ("CODEX_THREAD_ID", "7", False, "codex"),
        ("AI_AGENT", "Some-Tool_2.1", False, "some-tool"),
        ("AI_AGENT", "you", False, "agent"),
        ("CLAUDECODE", "", False, None),
        ("CLAUDECODE", "1", True, None),
    ],
)
def test_the_environment_names_the_agent(enter_shell, variable, value, terminal, name):
    enter_shell(variable, value, terminal)
    assert shell_agent() == name


def test_its_writes_pass_the_gate_under_its_own_name(memtui, store):
    for args in (["add", "Likes tea"], ["propose", "Works late", "--agent", "pi"]):
        assert memtui(*args, env={"CLAUDECODE": "1"}).stdout.startswith("queued")
    assert [proposal.author for proposal in store.inbox.waiting()] == ["claude", "claude"]


@pytest.mark.parametrize(
    "args",
    [
        ["approve", "1"],
        ["approve", "--all"],
        ["reject", "1"],
        ["purge", "a"],
        ["undo"],
        ["restore", "a"],
        ["history"],
        ["config", "gate.mode", "off"],
        ["attach", "."],
        ["detach", "notes"],
    ],
)
def test_the_persons_commands_are_refused(run, enter_shell, store, args):
    run("add", "A fact", "--name", "a"), run("propose", "Likes tea")
    enter_shell()
    result = run(*args, "--yes")
    assert (result.code, result.out, "Only the person" in result.err) == (1, "", True)
    assert (store.queue.size(), len(store.history.records())) == (1, 1)


def test_it_sees_no_unshared_location_and_no_other_agents_proposal(run, enter_shell, tmp_path):
    (folder := tmp_path / "vault").mkdir()
    (folder / "deal.md").write_text("A zebra\n")
    run("attach", folder), run("add", "Open", "--name", "a"), run("propose", "Likes zebra stripes")
    run("link", "vault:deal", "PART_OF", "a")
    enter_shell()
    reads = [["list"], ["search", "zebra"], ["show", "a"], ["show", "deal"], ["pending"]]
    for args in [*reads, ["pending", "1"], ["status"], ["locations"]]:
        result = run(*args, "--json")
        assert "vault" not in result.out + result.err
        assert "zebra" not in result.out + result.err
