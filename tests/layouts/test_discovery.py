import json
import re
import shutil
import subprocess
import sys

import pytest

from memtui.store import Store
from memtui.store.errors import NotFound
from memtui.store.projects import detect_project

NOTE = {"MEMORY.md": "A fact\n"}
TOPIC = {"topics/tea.md": "A fact\n"}


@pytest.fixture
def found(home):
    """Start memtui, and give its attached locations."""

    def start():
        with Store.open(home) as store:
            return dict(store.config.locations)

    return start


@pytest.fixture
def claude_folder(user, fill):
    return lambda work: fill(
        user / ".claude/projects" / re.sub("[^A-Za-z0-9]", "-", str(work)) / "memory", NOTE
    )


def test_default_places(places, found, snapshot):
    before = snapshot()
    assert {name: it.layout for name, it in found().items()} == {
        "mythic": "mythic",
        "pi": "pi-memory",
        "claude-shop": "claude",
        "openclaw": "openclaw",
        "hermes": "hermes",
        "basic-memory": "basic-memory",
    }
    assert snapshot() == before


@pytest.mark.parametrize(
    ("variable", "inside", "files", "name"),
    [
        ("PI_MYTHIC_MEMORY_DIR", "", TOPIC, "mythic"),
        ("MM_WIKI_DIR", "", TOPIC, "mm-wiki"),
        ("PI_CODING_AGENT_DIR", "memory", NOTE, "pi"),
        ("PI_CODING_AGENT_DIR", "wiki", TOPIC, "mm-wiki"),
        ("CLAUDE_CONFIG_DIR", "agent-memory/critic", NOTE, "claude-agent-critic"),
        ("OPENCLAW_STATE_DIR", "workspace-work", NOTE, "openclaw-work"),
        ("OPENCLAW_WORKSPACE_DIR", "", NOTE, "openclaw-elsewhere"),
        ("HERMES_HOME", "memories", NOTE, "hermes"),
        ("HERMES_HOME", "profiles/work/memories", NOTE, "hermes-work"),
        ("BASIC_MEMORY_HOME", "", NOTE, "basic-memory"),
    ],
)
def test_variables(user, fill, found, monkeypatch, variable, inside, files, name):
    folder = fill(user / "elsewhere" / inside, files)
    assert found() == {}
    monkeypatch.setenv(variable, "~/elsewhere/")
    assert {name: it.path for name, it in found().items()} == {name: str(folder)}


def test_a_variable_does_not_hide_the_default_place(user, fill, found, monkeypatch):
    for folder in (".hermes/memories", ".hermes/profiles/work/memories", ".openclaw-x/workspace"):
        fill(user / folder, NOTE)
    monkeypatch.setenv("HERMES_HOME", "~/.hermes/profiles/work")
    monkeypatch.setenv("OPENCLAW_PROFILE", "x")
    assert found().keys() == {"hermes", "hermes-work", "openclaw"}


SETTINGS = [
    (".claude/settings.json", '{"autoMemoryDirectory": VALUE}', "claude"),
    (".pi/agent/settings.json", '\ufeff{"pi-memory": {"memoryDir": VALUE}}', "pi"),
    (".basic-memory/config.json", '{"projects": {"main": VALUE}}', "basic-memory"),
    (".config/basic-memory/config.json", '{"projects": {"w": {"path": VALUE}}}', "basic-w"),
    (".openclaw/openclaw.json", "{agents: {defaults: {workspace: VALUE,}}}", "openclaw-notes"),
]


@pytest.mark.parametrize(("file", "text", "name"), SETTINGS)
def test_settings(user, fill, found, file, text, name):
    fill(user, {file: text.replace("VALUE", '"~/notes"'), "notes/MEMORY.md": "A fact"})
    assert {name: it.path for name, it in found().items()} == {name: str(user / "notes")}


@pytest.mark.parametrize(
    "value",
    ["3", "null", "[]", '""', '"notes"', r'"~\u0000"', r'"/\ud800"', '"', "[" * 5000],
    ids=lambda value: value[:10],
)
def test_odd_settings_hide_nothing_else(user, fill, home, value, monkeypatch):
    monkeypatch.chdir(user)
    fill(user, {file: text.replace("VALUE", value) for file, text, _ in SETTINGS})
    fill(user, {".hermes/memories/USER.md": "A fact", "notes/MEMORY.md": "A fact"})
    with Store.open(home) as store:
        assert list(store.config.locations) == ["hermes"]
        assert store.settings.attach("notes") == "notes"
        assert store.locations["notes"].layout.name == "markdown"


def test_every_openclaw_workspace_on_one_line_and_none_in_comments(user, fill, found):
    text = """// workspace: "~/c"
    /* workspace: "~/c" */ {url: "https://a.test", a: {'workspace': '~/a'}, "workspace": "~/b"}"""
    fill(user, {".openclaw/openclaw.json": text, **{f"{it}/MEMORY.md": "A fact" for it in "abc"}})
    assert list(found()) == ["openclaw-a", "openclaw-b"]


def test_a_folder_is_attached_once_and_the_home_never(places, user, home, found, monkeypatch):
    (user / "alias").symlink_to(places["mythic"].root)
    monkeypatch.setenv("MM_WIKI_DIR", "~/alias")
    monkeypatch.setenv("BASIC_MEMORY_HOME", str(home / "memories"))
    assert len(found()) == 6
    written = (home / "config.toml").stat().st_ino
    assert len(found()) == 6
    assert (home / "config.toml").stat().st_ino == written


def test_the_corpus_opens_untouched(corpus, user, home, snapshot):
    folders = {
        "claude": ".claude/projects/-gone-p{}/memory",
        "hermes": ".hermes/profiles/p{}/memories",
        "openclaw": ".openclaw/workspace-p{}",
    }
    moves = {corpus / "pi-1": ".pi/agent/memory", corpus / "basicmemory-1": "basic-memory"}
    for kind, folder in folders.items():
        moves |= {it: folder.format(it.name[-1]) for it in corpus.glob(f"{kind}-*")}
    for source, folder in moves.items():
        shutil.copytree(source, user / folder)
    before = snapshot()
    with Store.open(home) as store:
        paths = {it.path for it in store.config.locations.values()}
        assert paths == {str(user / folder) for folder in moves.values()}
        listed = {hit.path for hit in store.search("", None)}
    assert listed == {str(path) for path in before if path.suffix == ".md"}
    assert snapshot() == before


def test_names_are_short_unique_and_stable(user, found, claude_folder):
    first = claude_folder(user / "shop")
    assert list(found()) == ["claude-shop"]
    for work in ("/shop", user, user / "a/b/c/web", "/" + "x" * 200):
        claude_folder(work)
    locations = found()
    assert locations.keys() == {
        "claude-shop",
        "claude-shop-2",
        "claude",
        "claude-c-web",
        f"claude-{'x' * 41}",
    }
    assert locations["claude-shop"].path == str(first)


def test_claude_folders_are_tied_to_their_projects(user, fill, found, claude_folder, home):
    fill(user, {"code/my_app.v2/.git/config": '[remote "origin"]\nurl = ../till.git\n'})
    fill(user, {"essays/draft.txt": "", "हिंदी/a.txt": ""})
    fill(user, {".claude.json": json.dumps({"projects": {str(user / "old.site"): {}}})})
    for work in ("code", "code/my_app.v2", "essays", "old.site", "lost", "हिंदी", ""):
        claude_folder(user / work)
    assert {name: it.project for name, it in found().items()} == {
        "claude": "",
        "claude-code": "",
        "claude-till": "till",
        "claude-essays": "essays",
        "claude-old-site": "old-site",
        "claude-lost": "",
        "claude-हद": "हद",
    }
    with Store.open(home) as store:
        assert detect_project(store.config, str(user / "code/my_app.v2")) == "till"
        assert detect_project(store.config, str(user / "essays")) == "essays"


def test_detach_is_for_good_and_attach_brings_back(places, memtui, found, snapshot):
    before, attached = snapshot(), found()["claude-shop"]
    assert memtui("detach", "claude-shop").returncode == 0
    assert "claude-shop" not in found()
    assert memtui("attach", places["claude-shop"].root).returncode == 0
    assert found()["claude-shop"] == attached
    assert snapshot() == before


def test_agents_see_only_what_is_shared(opened, home, memtui):
    listed = memtui("locations", "--json", env={"CLAUDECODE": "1"})
    assert "hermes" not in listed.stdout
    with Store.open(home, agent="pi") as agent:
        assert agent.search("fish") == []
        with pytest.raises(NotFound):
            agent.read("hermes:MEMORY")
        opened.settings.set("locations.hermes.share", "true")
        assert [hit.ref for hit in agent.search("fish")] == ["hermes:MEMORY"]


def test_processes_that_start_together_agree(places, found):
    command = [sys.executable, "-m", "memtui.cli", "locations", "--json"]
    children = [subprocess.Popen(command, stdout=subprocess.PIPE) for _ in range(3)]
    for child in children:
        listed = json.loads(child.communicate(timeout=60)[0])
        assert {it["name"] for it in listed} == places.keys()
    assert len(found()) == 6


CONFIGS = [
    "# top\n[locations.a]\npath = '~/a'\n\n# on the gate\n[gate]\nmode = 'off' # why\n"
    "[locations.b]\n# on b\npath = '~/b' # here\n[discovery]\nhidden = [\n  '/x', # old\n]\n",
    "[locations.a]\r\npath = '~/a'\r\n# on b\r\n[locations.b]\r\npath = '~/b' # here",
    "# top\nlocations = {a = {path = '~/a'}, b = {path = '~/b'}} # inline\n",
    "# top\nlocations.a.path = '~/a'\nlocations.b.path = '~/b' # dotted\napp.theme = 'light'\n",
    "locations.b.path = '~/b' # dotted\napp.theme = 'light'\n[locations.a]\npath = '~/a'\n",
    "[locations]\n# all\na = {path = '~/a'}\nb = {path = '~/b'} # here\n",
]


@pytest.mark.parametrize("config", CONFIGS, ids=range(len(CONFIGS)))
def test_comments_survive(places, user, home, fill, config):
    fill(user, {"a/x.md": "", "b/x.md": ""})
    fill(home, {"config.toml": config})
    with Store.open(home) as store:
        store.settings.attach("~/b", share=True)
        store.settings.detach("a")
        store.settings.detach("hermes")
        store.settings.attach(str(places["pi"].root), "mine")
        assert store.config.locations.keys() == {
            "b",
            "mine",
            "mythic",
            "claude-shop",
            "openclaw",
            "basic-memory",
        }
        assert store.locations["b"].shared
        assert store.locations["mine"].layout.name == "pi-memory"
    comments = re.compile(r"#[^\r\n]*")
    assert comments.findall((home / "config.toml").read_text()) == comments.findall(config)
