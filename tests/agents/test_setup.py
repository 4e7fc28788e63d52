import json
import os
import shlex
import subprocess
import tomllib
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from memtui.agents.hosts import HOSTS, connection_of, pinned_command, plan_setup
from memtui.agents.json_text import respelled
from memtui.agents.settings_files import apply_all
from memtui.store import Refused

THEIR_HOOKS = """{
  "env": {"TOKEN": "hunter2"}, "ratio": 1.50,
  "note": "caf\\u00e9 or café",
  "permissions": { "allow": ["Bash(ls)", "Read"], "deny": [] },
  "hooks": {
    "Stop": [
      {"hooks": [{"type": "command", "command": "chime && memtui hook claude"}]}
    ]
  }
}
"""
THEIR_SERVERS = '{\n  "mcpServers": {\n    "db": {"command": "db", "args": ["hunter2"]}\n  }\n}\n'
THEIR_TOML = """# Mine
model = 'big'

[mcp_servers.db]
command = "db"  # local
args = [
  "hunter2",
]

# Trusted
[projects."/work/a b"]
trust_level = "trusted"
"""
THEIRS = {
    "pi": {".pi/agent/settings.json": '{"theme": "dark"}\n'},
    "claude": {".claude/settings.json": THEIR_HOOKS, ".claude.json": THEIR_SERVERS},
    "codex": {".codex/config.toml": THEIR_TOML, ".codex/hooks.json": THEIR_HOOKS},
    "cursor": {
        ".cursor/mcp.json": THEIR_SERVERS,
        ".cursor/hooks.json": '{"version":1,"hooks":{"sessionStart":[{"command":"chime"}]}}',
    },
}
SPELLINGS = {
    "plain": lambda text: text,
    "BOM and CRLF": lambda text: "\ufeff" + text.replace("\n", "\r\n"),
    "tabs, no last line end": lambda text: text.replace("  ", "\t").rstrip(),
}


@pytest.fixture
def user():
    return Path(os.environ["HOME"])


def write(user, files):
    for name, text in files.items():
        (user / name).parent.mkdir(parents=True, exist_ok=True)
        (user / name).write_bytes(text.encode())


def snapshot(user):
    files = (path for path in user.rglob("*") if path.is_file())
    return {path.relative_to(user).as_posix(): path.read_bytes().decode() for path in files}


def set_up(host, home, **options):
    apply_all(plan_setup(host, str(home), **options))


def is_within(part, whole):
    letters = iter(whole)
    return all(letter in letters for letter in part)


@pytest.mark.parametrize("spelling", SPELLINGS)
@pytest.mark.parametrize("host", HOSTS)
def test_set_up_only_adds_and_removal_gives_back_every_byte(user, home, host, spelling):
    original = {name: SPELLINGS[spelling](text) for name, text in THEIRS[host].items()}
    write(user, original)
    assert connection_of(host, str(home)) == "found"
    set_up(host, home)
    connected = snapshot(user)
    for name, text in original.items():
        assert is_within(text, connected[name])
        assert "\r" not in text or "\n" not in connected[name].replace("\r\n", "")
    assert connection_of(host, str(home)) == "connected"
    assert plan_setup(host, str(home)) == []

    assert connection_of(host, "/another") == "outdated"
    set_up(host, "/another")
    assert snapshot(user) == {k: v.replace(str(home), "/another") for k, v in connected.items()}
    set_up(host, home, remove=True)
    assert snapshot(user) == original


@pytest.mark.parametrize("host", HOSTS)
def test_removal_leaves_no_file_where_there_was_none(user, home, host):
    assert connection_of(host, str(home)) == "absent"
    set_up(host, home)
    assert all(str(home) in text for text in snapshot(user).values())
    set_up(host, home, remove=True)
    assert snapshot(user) == {}


@pytest.mark.parametrize(
    ("host", "name", "text"),
    [
        ("claude", ".claude/settings.json", '{"permissions": {"allow": []}, "hooks": {}}'),
        ("claude", ".claude/settings.json", '{"hooks": {"Stop": []}, "model": "big"}'),
        ("claude", ".claude.json", '{\n  "mcpServers": {},\n  "theme": "dark"\n}\n'),
        ("claude", ".claude.json", "{}\n"),
        ("codex", ".codex/config.toml", "[mcp_servers]\n"),
        ("cursor", ".cursor/hooks.json", '{"version": 1, "hooks": {}}'),
    ],
)
def test_removal_leaves_what_was_empty_before(user, home, host, name, text):
    write(user, {name: text})
    set_up(host, home)
    assert connection_of(host, str(home)) == "connected"
    set_up(host, home, remove=True)
    assert snapshot(user) == {name: text}
    assert plan_setup(host, str(home), remove=True) == []


def test_the_hook_runs_as_written_with_no_path_and_an_awkward_home(user, tmp_path):
    home = tmp_path / "it's a $HOME & more"
    write(home, {"memories/profile.md": "- Writes Go\n"})
    set_up("claude", home)
    assert plan_setup("claude", str(home)) == []
    hooks = json.loads((user / ".claude/settings.json").read_text())["hooks"]
    line = hooks["SessionStart"][0]["hooks"][0]["command"]
    done = subprocess.run(line, shell=True, input=b"{}", capture_output=True, env={"PATH": ""})
    assert b"Writes Go" in done.stdout


def test_a_linked_file_stays_a_link_and_keeps_its_permissions(user, home, tmp_path):
    (target := tmp_path / "dotfiles.json").write_text("{}\n")
    target.chmod(0o640)
    (link := user / ".claude.json").symlink_to(target)
    set_up("claude", home)
    server = json.loads(target.read_text())["mcpServers"]["memtui"]
    command = [*pinned_command(str(home)), "mcp", "--agent", "claude"]
    assert [server["command"], *server["args"]] == command
    set_up("claude", home, remove=True)
    assert (link.is_symlink(), link.read_text(), link.stat().st_mode & 0o777) == (
        True,
        "{}\n",
        0o640,
    )


def test_what_the_person_added_to_codexs_settings_since_is_kept(user, home):
    set_up("codex", home)
    path, later = user / ".codex/config.toml", "\n# About the next\n[tui]\nbell = true\n"
    path.write_text(path.read_text() + '\n[mcp_servers.memtui.env]\nTZ = "UTC"\n' + later)
    set_up("codex", "/another")
    server = tomllib.loads(path.read_text())["mcp_servers"]["memtui"]
    assert ("/another" in server["args"], server["env"]) == (True, {"TZ": "UTC"})
    set_up("codex", home, remove=True)
    assert path.read_text().strip() == later.strip()


@pytest.mark.parametrize("theirs", ["", 'mcp_servers = { db = { command = "db" } }\n'])
def test_codex_is_told_to_pass_on_the_tokens_of_shared_servers(user, home, configure, theirs):
    write(user, {".codex/config.toml": theirs})
    set_up("codex", home)
    configure("""
        [locations]
        a = { path = "http://127.0.0.1:1", layout = "automem", share = true }
        b = { path = "http://127.0.0.1:2", layout = "automem", share = true, token_variable = "C" }
        c = { path = "http://127.0.0.1:3", layout = "agentmemory" }
    """)
    assert connection_of("codex", str(home)) == "outdated"
    assert "+ mcp_servers.memtui.env_vars: C" in plan_setup("codex", str(home))[0].summary
    set_up("codex", home)
    server = tomllib.loads(snapshot(user)[".codex/config.toml"])["mcp_servers"]["memtui"]
    assert server["env_vars"] == ["AUTOMEM_API_TOKEN", "C"]
    assert connection_of("codex", str(home)) == "connected"
    set_up("codex", home, remove=True)
    assert "memtui" not in snapshot(user)[".codex/config.toml"]


def test_servers_in_an_inline_table(user, home):
    write(user, {".codex/config.toml": 'mcp_servers = { db = { command = "db" } }\n'})
    for remove, names in [(False, ["db", "memtui"]), (True, ["db"])]:
        set_up("codex", home, remove=remove)
        assert list(tomllib.loads(snapshot(user)[".codex/config.toml"])["mcp_servers"]) == names


@pytest.mark.parametrize(
    ("host", "name", "text"),
    [
        ("claude", ".claude.json", '{"a": 1,}'),
        ("claude", ".claude.json", '{"a": 1, "a": 2}'),
        ("claude", ".claude.json", '{"a": NaN}'),
        ("claude", ".claude/settings.json", '{"hooks": []}'),
        ("codex", ".codex/config.toml", "[a]\nb = 1\n[a.b]\n"),
        ("codex", ".codex/config.toml", "mcp_servers = 3\n"),
        ("cursor", ".cursor/hooks.json", "// A comment\n{}"),
        ("cursor", ".cursor/mcp.json", "[]"),
        ("pi", ".pi/agent/extensions/memtui.js", "// Somebody else's"),
    ],
)
def test_a_file_that_is_not_understood_is_refused_by_name(user, home, host, name, text):
    write(user, {name: text})
    with pytest.raises(Refused, match=name):
        set_up(host, home)
    assert snapshot(user) == {name: text}


def test_a_file_that_changes_during_the_question_undoes_the_others(user, home):
    edits = plan_setup("claude", str(home))
    write(user, {".claude.json": '{"new": true}'})
    with pytest.raises(Refused, match="changed meanwhile"):
        apply_all(edits)
    assert snapshot(user) == {".claude.json": '{"new": true}'}


def test_the_command_shows_its_changes_and_asks_first(memtui, user, home):
    write(user, THEIRS["claude"])
    command = shlex.join(pinned_command(str(home)))
    shown = [
        f"change {user}/.claude/settings.json",
        "  + permissions.allow: mcp__memtui",
        f"  + hooks.Stop: {command} hook claude",
        f"  + hooks.SessionStart: {command} hook claude",
        f"  + hooks.UserPromptSubmit: {command} hook claude",
        f"change {user}/.claude.json",
        f"  + mcpServers.memtui: {command} mcp --agent claude",
    ]
    dry = memtui("setup", "claude", "--dry-run")
    assert (dry.stderr.splitlines(), dry.stdout) == (shown, "Dry run: nothing was changed.\n")
    unasked = memtui("setup", "claude")
    assert (unasked.returncode, "add --yes" in unasked.stderr) == (1, True)
    by_agent = memtui("setup", "claude", "--yes", env={"CLAUDECODE": "1"})
    assert (by_agent.returncode, "Only the person" in by_agent.stderr) == (1, True)
    assert snapshot(user) == THEIRS["claude"]


def test_the_command_says_what_to_do_next(memtui, tmp_path):
    def said(*options):
        return memtui("setup", "codex", "-y", *options, env={"CODEX_HOME": str(tmp_path)}).stdout

    assert said().startswith("Codex is connected. Restart it. Then trust the hooks")
    assert "hook codex" in (tmp_path / "hooks.json").read_text()
    assert said() == "Codex is already connected.\n"
    assert said("--remove") == "Codex is disconnected. Restart it. Your memories are kept.\n"
    assert said("--remove") == "Codex is not connected.\n"


def test_automem_settings_are_carried_over_but_replace_none(memtui, user, store, configure):
    theirs = {
        "writePolicy": {"mode": "confirm-all", "minImportanceToWrite": 0.9},
        "startupRecall": {"queries": ["working style"], "maxBytes": 50_000},
        "turnRecall": {"limit": 3},
        "projectDetection": {
            "folderTags": {"store": ["project:Shop"]},
            "gitRepoToTag": {"acme/shop": "project:shop"},
        },
        "projectOverrides": {"project:shop": {"maxBytes": 900}},
        "behavior": {"displayRecall": "full"},
    }
    write(user, {".pi/agent/automem.json": json.dumps(theirs)})
    configure("[gate]\nmin_importance = 0.5  # mine\n")
    assert (
        json.loads(memtui("setup", "pi", "--json", "-y", "--no-automem").stdout)["settings"] == {}
    )
    assert json.loads(memtui("setup", "pi", "--json").stdout)["settings"] == {}
    done = memtui("setup", "pi", "--json", "-y")
    assert "recall.start_bytes must be" in done.stderr
    assert json.loads(done.stdout)["settings"] == {
        "gate.mode": "confirm-all",
        "recall.start_queries": ["working style"],
        "recall.limit": 3,
        "recall.display": "full",
        "projects.shop.folders": ["store"],
        "projects.shop.remotes": ["acme/shop"],
        "projects.shop.max_bytes": 900,
    }
    store.reload_config()
    assert store.config.gate[:2] == ("confirm-all", 0.5)
    assert store.config.recall_in("shop").max_bytes == 900


def test_a_broken_automem_file_does_not_stop_set_up(memtui, user):
    write(user, {".pi/agent/automem.json": "{"})
    done = memtui("setup", "pi", "-y")
    assert done.stdout == "pi is connected. Restart it.\n"
    assert "No settings were carried over" in done.stderr


VALUES = st.recursive(
    st.sampled_from([None, 2, 1.5, "", "a", '"],}\n', "é"]),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.sampled_from("abc"), inner),
    max_leaves=8,
)


@given(VALUES, VALUES, st.sampled_from([None, 0, 2, "\t"]), st.sampled_from([",", " , "]))
def test_respelled_json_means_the_new_value(old, new, indent, comma):
    text = json.dumps({"key": old}, indent=indent, separators=(comma, " : "))
    assert json.loads(respelled(text, {"key": new})) == {"key": new}
    assert respelled(respelled(text, {"key": old, "more": new}), {"key": old}) == text
