"""Read `config.toml`. A mistake is an error that names the key, never a return to defaults."""

import os
import re
from collections.abc import Callable, Mapping
from contextlib import suppress
from typing import Any, cast

from ..layouts import LAYOUTS, SERVER_LAYOUTS
from ..refs import HOME
from . import (
    MAX_RECALL_BYTES,
    MODES,
    THEMES,
    AppSettings,
    Attachment,
    CleanupSettings,
    Config,
    ConfigError,
    Discovery,
    GatePolicy,
    HistorySettings,
    HomeSettings,
    Project,
    RecallSettings,
    SearchSettings,
    category_key,
)

MAX_BYTES = 1024 * 1024
# tomllib takes quadratic time and memory for the parts of a dotted key.
_MAX_KEY_PARTS = 64
_KEY_PART = r"""[ \t]*+(?:[\w-]++|"(?:[^"\\\n]|\\.)*+"|'[^'\n]*+')[ \t]*+"""
_ENDLESS_KEY = rf"(?:\.{_KEY_PART}){{{_MAX_KEY_PARTS}}}"


def _one_of(*choices: str) -> Callable[[object], str]:
    def check(value: object) -> str:
        if isinstance(value, str) and category_key(value) in choices:
            return category_key(value)
        raise ValueError(f"one of {', '.join(choices)}")

    return check


def _fraction(value: object) -> float:
    if isinstance(value, int | float) and not isinstance(value, bool) and 0 <= value <= 1:
        return float(value)
    raise ValueError("a number from 0 to 1")


def _whole(least: int, most: int) -> Callable[[object], int]:
    def check(value: object) -> int:
        if isinstance(value, int) and not isinstance(value, bool) and least <= value <= most:
            return value
        raise ValueError(f"a whole number from {least:,} to {most:,}")

    return check


def _strings(value: object) -> tuple[str, ...]:
    items = cast("list[object]", value) if isinstance(value, list) else [None]
    if all(isinstance(item, str) and item.strip() for item in items):
        return tuple(str(item).strip() for item in items)
    raise ValueError('a list such as ["one", "two"]')


def _categories(value: object) -> tuple[str, ...]:
    return tuple(map(category_key, _strings(value)))


def _name(value: object) -> str:
    if isinstance(value, str):
        return value.strip().casefold()
    raise ValueError("a name in quotes")


def _text(value: object) -> str:
    if isinstance(value, str):
        return value.strip()
    raise ValueError("a name in quotes")


def _flag(value: object) -> bool:
    if isinstance(value, bool):
        return value
    raise ValueError("true or false")


def _folder(value: object) -> str:
    if isinstance(value, str) and "\0" not in value and os.path.isabs(os.path.expanduser(value)):
        try:
            os.fsencode(value)
        except UnicodeEncodeError as error:
            raise ValueError(f"a path that the locale ({error.encoding}) can spell") from None
        return os.path.normpath(os.path.expanduser(value))
    raise ValueError("an absolute path")


def _model(value: object) -> str:
    if isinstance(value, str) and re.fullmatch(r"\w[\w.-]*(/[\w.-]+)?", value):
        return value
    try:
        return _folder(value)
    except ValueError:
        raise ValueError('a name on the hub, such as "owner/model", or an absolute path') from None


def _url(value: object) -> str:
    from .urls import checked_url

    return checked_url(str(value))


def checked_variable(value: object) -> str:
    if isinstance(value, str) and (not value or (value.isascii() and value.isidentifier())):
        return value
    raise ValueError("the name of an environment variable")


Checks = Mapping[str, Callable[[object], object]]
_GATE: Checks = {
    "mode": _one_of(*MODES),
    "min_importance": _fraction,
    "max_length": _whole(1, 1_000_000),
    "max_waiting": _whole(1, 1_000_000),
    "max_stored_daily": _whole(1, 1_000_000),
    "auto_categories": _categories,
    "confirm_categories": _categories,
    "blocked_categories": _categories,
    "send_to": _text,
}
_APP: Checks = {"theme": _one_of(*THEMES)}
_LIMITS: Checks = {
    "limit": _whole(1, 50),
    "max_bytes": _whole(400, MAX_RECALL_BYTES),
    "types": _strings,
    "follow_links": _flag,
}
_RECALL: Checks = {
    **dict.fromkeys(("at_start", "on_prompt", "detect_project", "invite", "capture"), _flag),
    **dict.fromkeys(("start_queries", "start_tags"), _strings),
    "start_bytes": _LIMITS["max_bytes"],
    "start_limit": _LIMITS["limit"],
    "start_tag_mode": _one_of("any", "all"),
    "display": _one_of("hidden", "summary", "full"),
    **_LIMITS,
}
_PROJECT: Checks = {"folders": _strings, "remotes": _strings, **_LIMITS}
_LOCATION: Checks = {
    "path": _folder,
    "layout": _one_of(*LAYOUTS, *SERVER_LAYOUTS),
    "share": _flag,
    "review": _flag,
    "project": _name,
}
_SERVER: Checks = {
    **_LOCATION,
    "path": _url,
    "layout": _one_of(*SERVER_LAYOUTS),
    "token_variable": checked_variable,
    "autostart": _flag,
}
_DISCOVERY: Checks = {"enabled": _flag, "hidden": _strings}
_CLEANUP: Checks = {"stale_days": _whole(1, 36_500)}
_HISTORY: Checks = {"days": _whole(1, 36_500), "megabytes": _whole(1, 1_000_000)}


def _table(name: str, value: object) -> dict[str, object]:
    if not isinstance(value, dict):
        raise ConfigError(f"{name} must be a table, written [{name}]")
    return cast("dict[str, object]", value)


def _checked(name: str, table: object, checks: Checks) -> dict[str, Any]:
    values: dict[str, Any] = {}
    for key, value in _table(name, table).items():
        if key not in checks:
            raise ConfigError(f"{name}.{key} is not a setting; [{name}] takes {', '.join(checks)}")
        try:
            values[key] = checks[key](value)
        except ValueError as wanted:
            given = ""
            if checks[key] not in (_url, checked_variable):  # these may hold a token by mistake
                with suppress(ValueError):  # a number can be too long to print
                    given = f", not {value!r:.200}"
            raise ConfigError(f"{name}.{key} must be {wanted}{given}") from None
    return values


def check_location_name(name: str) -> None:
    if name.lower() == HOME or not re.fullmatch(r"\w[\w.-]{0,63}", name):
        raise ConfigError(
            f'locations.{name}: a name is letters, digits, dots and hyphens, and not "{HOME}"'
        )


def _attachment(name: str, table: object) -> Attachment:
    check_location_name(name)
    given = _table(f"locations.{name}", table)
    path, layout = (
        it if isinstance(it := given.get(key), str) else "" for key in ("path", "layout")
    )
    is_server = "://" in path or category_key(layout) in SERVER_LAYOUTS
    values = _checked(f"locations.{name}", table, _SERVER if is_server else _LOCATION)
    if is_server and "layout" not in values:
        raise ConfigError(f"locations.{name}.layout is missing; use {' or '.join(SERVER_LAYOUTS)}")
    if "path" not in values:
        raise ConfigError(f"locations.{name}.path is missing")
    return Attachment(**values)


def parse_config(text: str) -> Config:
    import tomllib

    try:
        if text.count(".") >= _MAX_KEY_PARTS and re.search(_ENDLESS_KEY, text):
            raise RecursionError
        tables = tomllib.loads(text)
    except RecursionError:
        raise ConfigError("it is nested too deeply") from None
    except ValueError as error:
        line = re.search(r"at line (\d+)", str(error))
        culprit = f": {text.split(chr(10))[int(line[1]) - 1].strip()[:80]!r}" if line else ""
        raise ConfigError(f"{error}{culprit}") from None
    for key in tables:
        if key not in Config._fields:
            hint = "it belongs under [gate]" if key in _GATE else f"use {', '.join(Config._fields)}"
            raise ConfigError(f"{key} is not a setting; {hint}")
    locations = _table("locations", tables.get("locations", {}))
    config = Config(
        GatePolicy(**_checked("gate", tables.get("gate", {}), _GATE)),
        AppSettings(**_checked("app", tables.get("app", {}), _APP)),
        RecallSettings(**_checked("recall", tables.get("recall", {}), _RECALL)),
        {name: _attachment(name, table) for name, table in locations.items()},
        {
            name.casefold(): Project(**_checked(f"projects.{name}", table, _PROJECT))
            for name, table in _table("projects", tables.get("projects", {})).items()
        },
        HomeSettings(**_checked("home", tables.get("home", {}), {"review": _flag})),
        Discovery(**_checked("discovery", tables.get("discovery", {}), _DISCOVERY)),
        HistorySettings(**_checked("history", tables.get("history", {}), _HISTORY)),
        CleanupSettings(**_checked("cleanup", tables.get("cleanup", {}), _CLEANUP)),
        SearchSettings(**_checked("search", tables.get("search", {}), {"model": _model})),
    )
    place = config.locations.get(config.gate.send_to)
    if config.gate.send_to and not (place and place.is_server and place.share):
        raise ConfigError(
            f"gate.send_to is {config.gate.send_to!r}, which must then be an attached server "
            "that is shared with agents"
        )
    return config


def read_config_bytes(path: str) -> bytes | None:
    if os.path.exists(path) and not os.path.isfile(path):
        raise ConfigError(f"{path} is not a regular file")
    try:
        with open(path, "rb") as file:
            return file.read(MAX_BYTES + 1)
    except FileNotFoundError:
        if os.path.islink(path):
            raise ConfigError(f"{path} is a link to a file that is missing") from None
        return None


def load_config(path: str, data: bytes | None) -> Config:
    if data is None:
        return Config()
    if len(data) > MAX_BYTES:
        raise ConfigError(f"{path} is larger than 1 MiB")
    try:
        return parse_config(data.decode("utf-8-sig"))
    except UnicodeDecodeError:
        raise ConfigError(f"{path} is not UTF-8; save it as UTF-8") from None
    except ConfigError as error:
        raise ConfigError(f"{path}: {error}") from None
