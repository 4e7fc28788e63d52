"""A finding, and the fixes that it offers."""

import hashlib
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property

from ..changes.plan import Workspace
from ..errors import Refused

# Each kind with its name in a list, worst first.
KINDS = {
    "secret": "secret",
    "injection": "injection",
    "hidden": "hidden text",
    "over-limit": "over limit",
    "contradiction": "contradiction",
    "duplicate": "duplicate",
    "broken-header": "broken header",
    "name-clash": "name clash",
    "dead-index": "dead index",
    "unlisted": "not in index",
    "broken-link": "broken link",
    "stale": "stale",
    "empty": "empty",
    "no-description": "no description",
}
_RANKS = {kind: rank for rank, kind in enumerate(KINDS)}


@dataclass(frozen=True)
class Fix:
    """`apply` changes a workspace, and raises `Refused` if other fixes have made it unsafe."""

    label: str
    apply: Callable[[Workspace], object]
    # The memory whose resulting text can be edited before it is saved.
    editable: str = ""


@dataclass(frozen=True)
class Finding:
    """`versions` are those of its memories; `detail` tells apart findings about the same ones."""

    kind: str
    versions: Mapping[str, str]
    message: str
    fixes: Sequence[Fix] = ()
    # Texts to read beside each other, each with its ref.
    sides: Sequence[tuple[str, str]] = ()
    # About how many bytes the first fix saves.
    saves: int = 0
    detail: str = ""
    # Values to erase from the history too, which cannot be undone.
    secrets: Sequence[str] = field(default=(), repr=False)
    # Whether only a model thinks so. Then it is fixed only when the person names it.
    is_guess: bool = False

    @property
    def refs(self) -> list[str]:
        return list(self.versions)

    def fix_at(self, number: int) -> Fix:
        """Counted from 0."""
        if not self.fixes:
            raise Refused(f"{self.refs[0]} has no automatic fix; it needs an edit.")
        if not 0 <= number < len(self.fixes):
            last = len(self.fixes)
            raise Refused(f"{self.refs[0]} has no fix {number + 1}; its last is fix {last}.")
        return self.fixes[number]

    @cached_property
    def key(self) -> str:
        """The same until one of the memories changes, which is when a dismissal ends."""
        facts = repr((self.kind, sorted(self.versions.items()), self.detail))
        return hashlib.sha256(facts.encode()).hexdigest()[:10]

    @property
    def rank(self) -> tuple[int, int, str]:
        return _RANKS[self.kind], -self.saves, next(iter(self.versions))


def quoted(text: str, length: int = 70) -> str:
    line = " ".join(text.split())
    return f"“{line if len(line) <= length else f'{line[: length - 1]}…'}”"


def split_for_bulk(findings: Sequence[Finding]) -> tuple[list[Finding], int]:
    """Those that may be fixed without being named, and how many guesses may not."""
    sure = [it for it in findings if not it.is_guess]
    return sure, len(findings) - len(sure)
