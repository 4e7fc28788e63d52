"""The answer to a write."""

from dataclasses import dataclass, field
from typing import Literal

from .errors import Conflict, Refused

Status = Literal[
    "stored", "queued", "duplicate", "blocked", "conflict", "rejected", "purged", "kept", "reverted"
]


@dataclass(frozen=True)
class Outcome:
    """`id` is a proposal's number or an outside change's key, `change` a number in the history."""

    status: Status
    ref: str | None = None
    version: str | None = None
    id: int | str | None = None
    reasons: list[str] = field(default_factory=list[str])
    change: int | None = None
    summary: str = ""
    # Blocked only for a secret, which the person may overrule.
    overrulable: bool = False

    @property
    def failed(self) -> bool:
        return self.status in ("blocked", "conflict")


def outcome_of(error: Refused | Conflict, proposal: int | None = None) -> Outcome:
    if isinstance(error, Conflict):
        return Outcome("conflict", error.ref, error.version, proposal, [str(error)])
    return Outcome("blocked", id=proposal, reasons=[str(error)])
