"""The changes that a person or an agent can ask for. Proposals store these as JSON."""

import json
from collections.abc import Iterator
from dataclasses import asdict, dataclass, field
from typing import Any, cast, get_args

# The version of a memory that does not exist.
ABSENT = "absent"


@dataclass(frozen=True, kw_only=True)
class Labels:
    """What the author says about new text."""

    type: str = ""
    category: str = ""
    tags: list[str] = field(default_factory=list[str])
    importance: float | None = None
    description: str = ""

    @property
    def labels(self) -> dict[str, Any]:
        return {name: getattr(self, name) for name in Labels.__dataclass_fields__}


@dataclass(frozen=True)
class Create(Labels):
    """`name` may carry a folder or a location: `people/dana`, `work:ideas`."""

    text: str
    name: str = ""
    # Set once a proposal has been given its ref.
    ref: str = ""


@dataclass(frozen=True)
class Append(Labels):
    ref: str
    text: str


@dataclass(frozen=True)
class Correct(Labels):
    ref: str
    text: str
    name: str = ""


@dataclass(frozen=True)
class Replace:
    ref: str
    text: str
    version: str | None = None


@dataclass(frozen=True)
class Patch:
    ref: str
    old: str
    new: str
    version: str | None = None


@dataclass(frozen=True)
class Forget:
    """The whole memory, or one entry, given by its number from 1 or by its text."""

    ref: str
    entry: int | str | None = None
    version: str | None = None


@dataclass(frozen=True)
class Link:
    ref: str
    type: str
    to: str
    strength: float | None = None


@dataclass(frozen=True)
class Unlink:
    """With no type, every typed link from `ref` to `to`."""

    ref: str
    type: str | None
    to: str


@dataclass(frozen=True)
class Rename:
    ref: str
    name: str


@dataclass(frozen=True)
class Tag:
    ref: str
    add: list[str] = field(default_factory=list[str])
    remove: list[str] = field(default_factory=list[str])


@dataclass(frozen=True)
class Merge:
    """Move what `others` hold into `ref`, and forget them."""

    ref: str
    others: list[str]


@dataclass(frozen=True)
class Copy:
    """`to` is a location, for a new memory there, or a memory to add to. `entry` counts from 1."""

    ref: str
    to: str
    entry: int | None = None
    move: bool = False
    version: str | None = None


@dataclass(frozen=True)
class Take:
    """Another machine's side of a conflict, from its file at `source`. No text is a deletion."""

    ref: str
    source: str
    text: str | None
    # JSON holds only text, and a file need not be UTF-8.
    encoding: str = "utf-8"

    @classmethod
    def of(cls, ref: str, source: str, data: bytes | None) -> "Take":
        try:
            return cls(ref, source, None if data is None else data.decode())
        except UnicodeDecodeError as error:
            return cls(ref, source, error.object.decode("latin-1"), "latin-1")

    @property
    def data(self) -> bytes | None:
        return None if self.text is None else self.text.encode(self.encoding)


Change = (
    Copy
    | Create
    | Append
    | Correct
    | Replace
    | Patch
    | Forget
    | Link
    | Unlink
    | Rename
    | Tag
    | Merge
    | Take
)

_BY_KIND: dict[str, Any] = {kind.__name__.lower(): kind for kind in get_args(Change)}


def kind_of(change: Change) -> str:
    return type(change).__name__.lower()


def to_json(change: Change) -> str:
    return json.dumps({"kind": kind_of(change), **asdict(change)}, ensure_ascii=False)


# What `from_json` raises for a text that `to_json` did not write.
UNDECODABLE = (ValueError, KeyError, TypeError, AttributeError)


def from_json(text: str) -> Change:
    values = json.loads(text)
    return _BY_KIND[values.pop("kind")](**values)


def texts_of(change: Change) -> Iterator[tuple[str, str]]:
    """Each string in the change, with the name of its field."""
    for name, value in vars(change).items():
        items = cast("list[object]", value) if isinstance(value, list) else [value]
        if name != "version":
            yield from ((name, item) for item in items if isinstance(item, str) and item)
