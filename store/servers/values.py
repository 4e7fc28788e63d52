"""Read values from other programs' JSON, which may have any shape."""

import math
from contextlib import suppress
from datetime import UTC, datetime
from typing import Any, cast

from ..documents.links import DEFAULT_STRENGTH
from ..errors import MemtuiError

Json = dict[str, Any]


class Malformed(MemtuiError):
    """JSON that does not have the shape which the server documents."""


def table(value: object) -> Json:
    return cast("Json", value) if isinstance(value, dict) else {}


def listed(value: object, key: str) -> list[object]:
    """The list that an answer must hold under this key."""
    if not isinstance(items := table(value).get(key), list):
        raise Malformed(f"it holds no list called `{key}`")
    return cast("list[object]", items)


def text(value: object) -> str:
    # JSON can spell half of a surrogate pair, which UTF-8 cannot hold.
    return value.encode(errors="replace").decode() if isinstance(value, str) else ""


def texts(value: object) -> tuple[str, ...]:
    """A list, or a string split at commas."""
    items = cast("list[object]", value) if isinstance(value, list) else text(value).split(",")
    return tuple(dict.fromkeys(filter(None, (" ".join(text(it).split()) for it in items))))


def required(value: object, key: str) -> str:
    if not (found := text(table(value).get(key)).strip()):
        raise Malformed(f"a record has no `{key}`")
    return found


def _number(value: object) -> float | None:
    """These servers store what a client sends, and some clients send numbers as text."""
    if isinstance(value, str | int | float) and not isinstance(value, bool):
        with suppress(ValueError, OverflowError):
            return found if math.isfinite(found := float(value)) else None
    return None


def flag(value: object) -> bool | None:
    return {"true": True, "false": False}.get(str(value).strip().lower())


def fraction(value: object) -> float | None:
    return None if (given := _number(value)) is None else round(min(max(given, 0.0), 1.0), 3)


def strength(value: object) -> float:
    return DEFAULT_STRENGTH if (given := fraction(value)) is None else given


def seconds(value: object) -> float:
    """From an ISO date, or from seconds or milliseconds since 1970. 0 if it is none of those."""
    given = _number(value) or 0
    if counted := next((it for it in (given, given / 1000) if 1e9 <= it < 1e10), 0):
        return counted
    try:
        moment = datetime.fromisoformat(text(value).strip())
        return moment.replace(tzinfo=moment.tzinfo or UTC).timestamp()
    except (ValueError, OverflowError):
        return 0
