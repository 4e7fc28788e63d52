"""Changing `config.toml`."""

import pytest

from memtui.store import MemtuiError

CONFIG = '# mine\n[gate]\nmode = "propose"  # for now\n'


def test_a_change_keeps_comments_and_takes_effect(store, home):
    (home / "config.toml").write_text(CONFIG)
    store.settings.set("gate.mode", "off")
    store.settings.set("gate.auto_categories", "bug-fix, notes")
    assert (home / "config.toml").read_text().startswith(CONFIG.replace("propose", "off"))
    assert (store.config.gate.mode, store.config.gate.auto_categories) == (
        "off",
        ("bug-fix", "notes"),
    )


@pytest.mark.parametrize(
    ("key", "value"),
    [("gate.mode", "yolo"), ("gate.min_importance", "high"), ("gate.max_length", ""), ("a.b", "1")],
)
def test_a_bad_value_names_the_key_and_is_not_written(store, home, key, value):
    (home / "config.toml").write_text(CONFIG)
    with pytest.raises(MemtuiError, match=key):
        store.settings.set(key, value)
    assert (home / "config.toml").read_text() == CONFIG


def test_attaching_refuses_overlaps_and_taken_names(store, home, attach, tmp_path):
    folder = attach("notes", {})
    (folder / "inner").mkdir()
    for path, name, cause in [
        (folder / "inner", None, "overlaps notes"),
        (home, None, "overlaps home"),
        (tmp_path / "user", "Notes", "is taken"),
        (tmp_path / "missing", None, "does not exist"),
    ]:
        with pytest.raises(MemtuiError, match=cause):
            store.settings.attach(str(path), name)
    assert list(store.config.locations) == ["notes"]
