"""The person's own writes are stopped only by a secret that they add, until they overrule it."""

from collections.abc import Sequence

from ..changes.kinds import Change, Copy, Patch, Replace, texts_of
from ..changes.plan import Plan
from ..outcome import Outcome
from .secrets import Secret, new_secrets, prepare_for

_WRITTEN_FIELDS = ("text", "new", "name", "description", "category", "tags", "add")


def secret_refusal(changes: Sequence[Change], plan: Plan) -> Outcome | None:
    given: list[str] = []
    for change in changes:
        if isinstance(change, Replace | Patch):
            edited = (step for step in plan.steps if step.ref == change.ref)
            given += [line for step in edited for line in step.changed_lines[1]]
        elif isinstance(change, Copy):
            # A secret that is copied is new to the place where it lands.
            given += [line for step in plan.steps for line in step.changed_lines[1]]
        else:
            given += [text for name, text in texts_of(change) if name in _WRITTEN_FIELDS]
    if not given:
        return None
    sources = {change.ref for change in changes if isinstance(change, Copy)}
    held = "".join(step.old_text for step in plan.steps if step.ref not in sources)
    found = new_secrets(held, "\n".join(dict.fromkeys(given)))
    return _refusal_for(found)


def _refusal_for(found: list[Secret]) -> Outcome | None:
    reasons = [f"This adds a secret ({kind})." for kind in dict.fromkeys(it.kind for it in found)]
    return Outcome("blocked", reasons=reasons, overrulable=True) if reasons else None


def secrets_added(plan: Plan) -> Outcome | None:
    added = "\n".join(line for step in plan.steps for line in step.changed_lines[1])
    return _refusal_for(new_secrets("".join(step.old_text for step in plan.steps), added))


def prepare_scanner(changes: Sequence[Change]) -> None:
    """Before the write lock is taken."""
    for change in changes:
        for name, text in texts_of(change):
            if name in _WRITTEN_FIELDS:
                prepare_for(text[: 1 << 20])
