import os
import subprocess
from contextlib import ExitStack

import pytest

from memtui.store import Store
from memtui.store.outside import decisions, tracker
from memtui.store.sync.syncing import Choices


def git(folder, *words, given=None):
    """Plain git, which the test's own odd settings do not reach."""
    env = {"PATH": os.environ["PATH"], "GIT_CONFIG_NOSYSTEM": "1"}
    who = ["-c", "user.name=Test", "-c", "user.email=test@example.com"]
    done = subprocess.run(
        ["git", "-C", folder, *who, *words], input=given, env=env, capture_output=True, timeout=60
    )
    assert not done.returncode, done.stderr
    return done.stdout


def write(path, content):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(content if isinstance(content, bytes) else content.encode())


class Remote:
    def __init__(self, path):
        self.path = path
        git(path.parent, "init", "--bare", "--initial-branch=trunk", path)

    def git(self, *words, given=None):
        return git(self.path, *words, given=given)

    def paths(self):
        listing = self.git("ls-tree", "-rz", "--name-only", "HEAD")
        return sorted(os.fsdecode(listing).split("\0")[:-1])

    def everything(self):
        return self.git("cat-file", "--batch", "--batch-all-objects")

    def commit(self, contents):
        """Someone commits with plain git."""
        clone = self.path.with_name("clone")
        git(clone, "pull") if clone.exists() else git(clone.parent, "clone", self.path, clone)
        for path, content in contents.items():
            write(clone / path, content)
        git(clone, "add", "--all")
        git(clone, "commit", "-m", "By hand")
        git(clone, "push", "origin", "HEAD")


class Machine:
    def __init__(self, store, root, remote):
        self.store, self.root, self.memories = store, root, root / "memories"
        self._url = str(remote.path)

    def attempt(self, **choices):
        url, self._url = self._url, None
        return self.store.sync.run(url, Choices(**choices))

    def sync(self, **choices):
        report = self.attempt(**choices)
        assert report.problems == []
        return report

    def put(self, ref, content):
        write(self.memories / f"{ref}.md", content)

    def text(self, ref):
        return (self.memories / f"{ref}.md").read_bytes().decode()

    def files(self):
        found = (it for it in self.memories.rglob("*") if it.is_file() and ".git" not in it.parts)
        return {it.relative_to(self.memories).as_posix(): it.read_bytes() for it in found}

    def write(self, *changes, **options):
        outcome = self.store.write(*changes, **options)
        assert outcome.status == "stored", outcome
        return outcome

    def conflicts(self):
        return self.store.inbox.show(self.store.inbox.waiting())

    def decide(self, verb):
        for review in self.conflicts():
            (outcome,) = getattr(self.store.inbox, verb)([review.proposal.id])
            assert not outcome.failed, outcome

    def incoming(self):
        return sorted((it.kind, it.ref) for it in self.store.outside.waiting())

    def keep_all(self):
        if waiting := self.store.outside.waiting():
            assert not any(it.failed for it in self.store.outside.keep(waiting))


@pytest.fixture(autouse=True)
def no_grace(monkeypatch):
    for module in (decisions, tracker):
        monkeypatch.setattr(module, "ABSENCE_SECONDS", 0)


@pytest.fixture
def remote(tmp_path):
    return Remote(tmp_path / "remote.git")


@pytest.fixture
def machine(tmp_path, remote):
    with ExitStack() as stack:
        yield lambda name: Machine(
            stack.enter_context(Store.open(tmp_path / name)), tmp_path / name, remote
        )


@pytest.fixture
def a(machine):
    return machine("a")


@pytest.fixture
def b(machine):
    return machine("b")


@pytest.fixture
def share(a, b):
    """Both machines begin with these memories, and with nothing to review."""

    def begin(contents):
        for ref, content in contents.items():
            a.put(ref, content)
        a.sync(), b.sync()
        a.keep_all(), b.keep_all()

    return begin


@pytest.fixture
def converge():
    def run(*machines):
        for it in [*machines, *machines[:-1]]:
            assert it.sync().conflicts == []
        first, *others = (it.files() for it in machines)
        assert others == [first] * len(others)
        return first

    return run
