import os
import shutil
import subprocess
import sys

import pytest
from filelock import FileLock
from hypothesis import HealthCheck, settings
from samples import CORPUS

from memtui.store import Store

settings.register_profile(
    "quick",
    derandomize=True,
    database=None,
    deadline=None,
    max_examples=150,
    suppress_health_check=list(HealthCheck),
)
settings.load_profile("quick")

KEPT_VARIABLES = ("PATH", "LANG", "TMPDIR", "SYSTEMROOT", "PYTEST_CURRENT_TEST")
# What a client needs to reach the model hub from this machine.
HUB_VARIABLES = {
    name: value
    for name, value in os.environ.items()
    if name.upper().startswith(("HF_HUB_", "HF_ENDPOINT", "SSL_"))
    or name.upper().endswith("_PROXY")
}


@pytest.fixture(scope="session")
def scanner_cache(tmp_path_factory):
    """Compiling the secret rules takes seconds, so every test process shares one copy."""
    base = tmp_path_factory.getbasetemp()
    return (base.parent if base.name.startswith("popen") else base) / "scanner-rules"


@pytest.fixture(scope="session")
def model_folder(scanner_cache):
    """The default model, fetched once by the real command. The hub is reached as the user would."""
    home = scanner_cache.with_name("model-home")
    with FileLock(f"{home}.lock"):
        if not (home / "model").exists():
            environment = {**HUB_VARIABLES, "HOME": str(home / "user"), "MEMTUI_HOME": str(home)}
            command = [sys.executable, "-m", "memtui.cli", "setup", "semantic", "--yes"]
            done = subprocess.run(command, env=environment, capture_output=True, text=True)
            if "Cannot download" in done.stderr:
                pytest.skip(done.stderr)
            assert done.returncode == 0, done.stderr
    return home / "model"


@pytest.fixture
def meaning(store, model_folder):
    """Turn search by meaning on."""
    store.settings.use_model(str(model_folder))
    return store.meaning


@pytest.fixture(autouse=True)
def clean_environment(tmp_path, monkeypatch, scanner_cache):
    for name in os.environ.keys() - set(KEPT_VARIABLES):
        monkeypatch.delenv(name)
    (tmp_path / "user").mkdir()
    monkeypatch.setenv("HOME", str(tmp_path / "user"))
    monkeypatch.setenv("MEMTUI_HOME", str(tmp_path / "home"))
    monkeypatch.setenv("KF_RULE_CACHE_DIR", str(scanner_cache))


@pytest.fixture
def home(tmp_path):
    return tmp_path / "home"


@pytest.fixture
def store(home):
    """The person's store."""
    with Store.open(home) as opened:
        yield opened


@pytest.fixture
def agent(home):
    """The same home, as the agent `pi` sees it."""
    with Store.open(home, agent="pi") as opened:
        yield opened


@pytest.fixture
def put(home):
    """Write a memory's file as another program would, and return its path."""

    def write(ref, content):
        path = home / "memories" / f"{ref}.md"
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return path

    return write


@pytest.fixture
def configure(home):
    def write(text):
        home.mkdir(exist_ok=True)
        (home / "config.toml").write_text(text)

    return write


@pytest.fixture
def memtui():
    """Run the real command, with no terminal attached."""

    def run(*args, stdin="", env=None):
        return subprocess.run(
            [sys.executable, "-m", "memtui.cli", *map(str, args)],
            input=stdin,
            capture_output=True,
            encoding="utf-8",
            env={**os.environ, **(env or {})},
            timeout=120,
        )

    return run


@pytest.fixture
def corpus(tmp_path):
    """A writable copy of real memory files."""
    if not CORPUS.is_dir():
        pytest.skip("the corpus of real memory files is not here")
    copy = tmp_path / "corpus"
    shutil.copytree(CORPUS, copy, ignore=shutil.ignore_patterns("SOURCES.md"))
    for path in [copy, *copy.rglob("*")]:
        path.chmod(path.stat().st_mode | 0o200)
    return copy
