"""A small folder of each product's, and readers that follow the products' own rules."""

import re
from pathlib import Path

import pytest
import yaml

from memtui.store import Store

MYTHIC = "---\nname: {}\ndescription: Note: kept short\nsources: [pi]\n---\n\n{}"
CLAUDE = "---\nname: {}\ndescription: {}\nmetadata:\n  type: feedback\n---\n\n{}"
# The location's name, its folder, and its files. The first file is the one that tests change.
SAMPLES = {
    "mythic": (
        ".pi/agent/mythic-memory",
        {
            "topics/tea.md": MYTHIC.format("tea", "- [stated] Green tea\n- [stated] No sugar\n"),
            "areas/garden.md": MYTHIC.format("garden", "- [observed] Grows beans\n"),
        },
    ),
    "pi": (
        ".pi/agent/memory",
        {
            "MEMORY.md": "# Memory\n\n<!-- 2026-01-02 03:04:05 -->\nBuilds use make\n"
            "\n<!-- 2026-01-03 03:04:05 -->\nLogs rotate weekly\n",
            "USER.md": "- **Role**: Gardener\n",
        },
    ),
    "claude-shop": (
        ".claude/projects/-shop/memory",
        {
            "testing.md": CLAUDE.format("testing", "How we check", "- Seed first\n- Retry once\n"),
            "deploys.md": CLAUDE.format("deploys", "When we ship", "Ship on Tuesdays\n"),
            "MEMORY.md": "- [testing](testing.md) — checks\n- [Shipping](deploys.md) — days\n",
        },
    ),
    "openclaw": (
        ".openclaw/workspace",
        {
            "memory/boats.md": "# Boats\n\n- Ferry leaves early\n- Tickets at the pier\n",
            "MEMORY.md": "- Answers stay brief\n",
        },
    ),
    "hermes": (
        ".hermes/memories",
        {"MEMORY.md": "Shell is fish\n§\nDisk is small\nso prune images", "USER.md": "Likes maps"},
    ),
    "basic-memory": (
        "basic-memory",
        {
            "coffee.md": "---\ntitle: Coffee\n---\n\n- [method] Pour over\n- [tip] Grind fresh\n",
            "kettle.md": "---\ntitle: The Kettle\n---\n\n- [tip] Descale monthly\n",
        },
    ),
}


def read_mythic(root):
    bodies = {}
    for path in root.rglob("*.md"):
        name = path.relative_to(root).as_posix()
        assert re.fullmatch(r"(profile|preferences|(topics|areas|people)/[a-z0-9-]+)\.md", name)
        nothing, header, body = path.read_text().split("---\n", 2)
        pairs = [line.split(":", 1) for line in header.splitlines()]
        keys = {key: value.strip().strip('"') for key, value in pairs}
        assert not nothing
        assert sorted(key for key, _ in pairs if key != "aliases") == [
            "description",
            "name",
            "sources",
        ]
        assert keys["name"] == path.stem
        assert path.stem not in {Path(other).stem for other in bodies}
        assert 0 < len(keys["description"]) <= 300
        assert re.fullmatch(r"\[[a-z, -]+\]", keys["sources"])
        for bullet in re.findall(r"(?m)^\s*- (.*)", body):
            assert bullet.startswith(("[stated]", "[observed]", "[inferred]"))
        bodies[name] = f"{keys['description']}\n{body}"
    return list(bodies.values())


def read_plain(paths):
    texts = [path.read_text() for path in paths if path.exists()]
    assert not any(text.startswith("---") for text in texts)
    return texts


def read_pi(root):
    return read_plain(root / name for name in ("MEMORY.md", "IDENTITY.md", "USER.md"))


def read_openclaw(root):
    return read_plain([root / "MEMORY.md", *root.glob("memory/**/*.md")])


def read_claude(root):
    listed = re.findall(r"(?m)^- \[[^\]]+\]\(([^)]+)\) — ", (root / "MEMORY.md").read_text())
    assert sorted([*listed, "MEMORY.md"]) == sorted(path.name for path in root.iterdir())
    texts = [(root / name).read_text() for name in listed]
    for name, text in zip(listed, texts, strict=True):
        header = yaml.safe_load(text.split("---\n")[1])
        assert header["name"] == name.removesuffix(".md")
        assert header["description"]
        assert header["metadata"]["type"] in ("user", "feedback", "project", "reference")
    return texts


def read_hermes(root):
    entries = []
    for name, cap in {"MEMORY.md": 2200, "USER.md": 1375}.items():
        for text in read_plain([root / name]):
            assert len(text.strip()) <= cap
            entries += filter(None, map(str.strip, text.split("\n§\n")))
    assert "§" not in "".join(entries)
    return entries


def read_basic(root):
    texts = [path.read_text() for path in root.rglob("*.md")]
    assert all(yaml.safe_load(text.split("---\n")[1])["title"] for text in texts)
    return texts


READERS = {
    "mythic": read_mythic,
    "pi": read_pi,
    "claude-shop": read_claude,
    "openclaw": read_openclaw,
    "hermes": read_hermes,
    "basic-memory": read_basic,
}
OWNERS_LOCKS = ("MEMORY.md.lock", "USER.md.lock")


class Place:
    def __init__(self, name, root, paths):
        self.name, self.root = name, root
        self.ref, self.other = (f"{name}:{path.removesuffix('.md')}" for path in paths[:2])

    def entries(self):
        """What its owner reads. Fails if a rule of the owner's is broken, or a file is strange."""
        files = [path for path in self.root.rglob("*") if path.is_file()]
        assert all(it.suffix == ".md" or it.name in OWNERS_LOCKS for it in files)
        return READERS.get(self.name, read_home)(self.root)

    def text(self):
        return "\n".join(self.entries())


def read_home(root):
    return [path.read_text() for path in root.rglob("*.md")]


def pytest_generate_tests(metafunc):
    if "owner" in metafunc.fixturenames:
        metafunc.parametrize("owner", SAMPLES)
    if "target" in metafunc.fixturenames:
        metafunc.parametrize("target", [*SAMPLES, "home"])


@pytest.fixture
def user(tmp_path):
    return tmp_path / "user"


@pytest.fixture
def fill():
    def write(root, files):
        for name, text in files.items():
            (root / name).parent.mkdir(parents=True, exist_ok=True)
            (root / name).write_bytes(text if isinstance(text, bytes) else text.encode())
        return root

    return write


@pytest.fixture
def snapshot(user, home):
    """Every file of the user's and among the home's memories, but for Hermes's own locks."""

    def take():
        paths = [*user.rglob("*"), *(home / "memories").rglob("*")]
        return {it: it.read_bytes() for it in paths if it.is_file() and it.name not in OWNERS_LOCKS}

    return take


@pytest.fixture
def places(user, home, fill, put):
    put("topics/bikes", "---\ndescription: On two wheels\n---\n\n- Oil the chain\n- Pump tyres\n")
    found = {"home": Place("home", home / "memories", ["topics/bikes", "topics/none"])}
    for name, (folder, files) in SAMPLES.items():
        found[name] = Place(name, fill(user / folder, files), list(files))
    return found


@pytest.fixture
def opened(places, home):
    """The person's store, with a folder of every layout discovered."""
    with Store.open(home) as store:
        yield store
