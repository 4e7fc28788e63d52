import pytest


@pytest.fixture
def files(tmp_path):
    """Every memory file, at home or attached, with its bytes."""

    def read():
        paths = [*(tmp_path / "home" / "memories").rglob("*"), *(tmp_path / "theirs").rglob("*.md")]
        return {path: path.read_bytes() for path in paths if path.is_file()}

    return read


@pytest.fixture
def of_kind(store):
    return lambda kind: [it for it in store.cleanup.findings() if it.kind == kind]


@pytest.fixture
def mend(store, of_kind, files):
    """Fix the only finding of a kind, and prove that it goes and that undo is exact."""

    def fix(kind, number=0):
        before = files()
        (finding,) = of_kind(kind)
        store.cleanup.preview((finding, number))
        assert files() == before
        outcome = store.cleanup.fix([(finding, number)])
        assert outcome.status == "stored", outcome.reasons
        assert store.undo().status == "stored"
        assert files() == before
        assert store.cleanup.fix([(finding, number)]).status == "stored"
        assert finding.key not in [it.key for it in of_kind(kind)]
        return finding

    return fix


@pytest.fixture
def their_folder(store, tmp_path):
    """Attach another product's folder as `cc`, and return it."""

    def attach(contents, layout="claude"):
        folder = tmp_path / "theirs"
        folder.mkdir()
        for name, content in contents.items():
            (folder / name).write_bytes(content if isinstance(content, bytes) else content.encode())
        store.settings.attach(str(folder), "cc", layout)
        store.refresh()
        return folder

    return attach
