"""Wording that every interface shares."""

import os

_AGES = ((365 * 86400, "y"), (30 * 86400, "mo"), (86400, "d"), (3600, "h"), (60, "m"))


def age(seconds: float) -> str:
    return next((f"{int(seconds // size)}{unit}" for size, unit in _AGES if seconds >= size), "now")


def ago(seconds: float) -> str:
    return "just now" if seconds < 60 else f"{age(seconds)} ago"


def count(number: int, noun: str) -> str:
    if number != 1:
        noun = f"{noun[:-1]}ies" if noun.endswith("ry") else f"{noun}s"
    return f"{number:,} {noun}"


def short_path(path: str) -> str:
    user = os.path.join(os.path.expanduser("~"), "")
    return os.path.join("~", path.removeprefix(user)) if path.startswith(user) else path


def some(names: list[str], most: int = 5) -> str:
    rest = f" and {len(names) - most:,} more" if len(names) > most else ""
    return ", ".join(names[:most]) + rest


def superseded_by(successor: str) -> str:
    return f"superseded by {successor}" if successor else "superseded"
