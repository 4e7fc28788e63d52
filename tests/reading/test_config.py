import os

import pytest

from memtui.store import Store
from memtui.store.config import ConfigError


@pytest.fixture
def config(home):
    home.mkdir()
    return home / "config.toml"


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ('[gate]\nmode = "of"', "gate.mode must be one of safe-auto, propose"),
        ('[gate]\nmod = "off"', "gate.mod is not a setting"),
        ('mode = "off"', "mode is not a setting; it belongs under [gate]"),
        ("[gate]\nmode = off", "mode = off"),
        ("[gate]\nmin_importance = nan", "gate.min_importance must be a number"),
        ("[gate]\nmax_length = true", "gate.max_length must be a whole number"),
        ('[gate]\nauto_categories = "bug-fix"', "gate.auto_categories must be a list"),
        ("gate = 1", "gate must be a table"),
        ("[locations.work]\nshare = true", "locations.work.path is missing"),
        ('[locations.work]\npath = "notes"', "locations.work.path must be an absolute path"),
        ('[locations.work]\npath = "/n"\nshare = "no"', "locations.work.share must be true or"),
        ('[locations.Home]\npath = "/n"', "locations.Home"),
        pytest.param("[gate]\nmax_length = " + "9" * 5000, "digits", id="huge number"),
    ],
)
def test_a_mistake_is_named(home, config, text, message):
    config.write_text(text)
    with pytest.raises(ConfigError) as raised:
        Store.open(home)
    assert message in str(raised.value) and str(config) in str(raised.value)


@pytest.mark.parametrize(
    ("make", "message"),
    [
        (lambda path: path.write_text("[gate]", encoding="utf-16"), "not UTF-8"),
        (lambda path: path.symlink_to("nowhere"), "missing"),
        (os.mkfifo, "not a regular file"),
    ],
)
def test_an_unreadable_file_is_not_taken_for_defaults(home, config, make, message):
    make(config)
    with pytest.raises(ConfigError, match=message):
        Store.open(home)


def test_settings_saved_on_windows_or_typed_loosely(home, config):
    text = '\ufeff[gate]\r\nmode = "Confirm_All"\r\n[locations.work]\r\npath = "~/notes/"\r\n'
    config.write_bytes(text.encode())
    with Store.open(home) as store:
        assert store.config.gate.mode == "confirm-all"
        assert store.locations["work"].full_path("a.md") == os.path.expanduser("~/notes/a.md")


def test_a_running_store_fails_until_a_mistake_is_repaired(home, config):
    with Store.open(home) as store:
        config.write_text("[gates]")
        for _ in range(2):
            with pytest.raises(ConfigError, match="gates"):
                store.search("")
        config.write_text('[gate]\nmode = "off"')
        assert (store.search(""), store.config.gate.mode) == ([], "off")


def test_a_path_that_the_locale_cannot_spell_is_named(home, config, memtui):
    config.write_text('[locations.work]\npath = "/n/café"', encoding="utf-8")
    ascii_only = {"LC_ALL": "C", "PYTHONUTF8": "0", "PYTHONCOERCECLOCALE": "0"}
    ran = memtui("--home", home, "list", env=ascii_only)
    assert ran.returncode == 1
    assert "locations.work.path must be a path that the locale (ascii) can spell" in ran.stderr
