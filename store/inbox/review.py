"""What a proposal would do to the files as they are now."""

from dataclasses import dataclass, replace

from ..catalog import Catalog
from ..changes.kinds import (
    Append,
    Change,
    Correct,
    Create,
    Forget,
    Link,
    Merge,
    Patch,
    Replace,
    Take,
    Unlink,
    kind_of,
)
from ..changes.plan import Plan, Workspace
from ..changes.planner import make_plan
from ..documents.document import Document
from ..documents.reconcile import reconcile
from ..documents.threeway import merge
from ..documents.versions import version_of
from ..errors import Conflict, MemtuiError
from ..gate.holding import digest
from ..gate.likeness import Similar, facts_in, fingerprint, most_similar
from ..gate.queue import Proposal, Queue
from ..history import History
from ..memory import find_memory
from ..refs import SIDE_LINKS

_WISHES = {"append": "add to", "replace": "rewrite", "patch": "change", "merge": "merge into"}


@dataclass(frozen=True)
class Review:
    """With a `conflict` there is no plan. `moved` says that the target has changed since."""

    proposal: Proposal
    change: Change
    plan: Plan | None
    conflict: str = ""
    moved: bool = False
    similar: Similar | None = None

    @property
    def shown(self) -> str:
        return digest(self.change, self.plan) if self.plan else ""

    @property
    def headline(self) -> str:
        change, proposal = self.change, self.proposal
        if isinstance(change, Take):
            return f"Sync conflict in {change.ref}"
        ref = self.plan.ref if self.plan and isinstance(change, Create) else change.ref
        wish = _WISHES.get(kind_of(change), kind_of(change))
        if isinstance(change, Forget) and change.entry is not None:
            wish = "forget an entry of"
        return f"{proposal.author} wants to {wish} {ref}"

    @property
    def notes(self) -> list[str]:
        """What the person should know that the diff does not show."""
        if isinstance(self.change, Take):
            return [_sides_of(self.change, self.plan)]
        was, now = self.proposal.change.ref, self.change.ref
        renamed = [f"{was} was renamed to {now} after this was proposed."] * (was != now)
        return renamed + (self.plan.notes if self.plan else [])

    @property
    def standing(self) -> Similar | None:
        """The similar text, if the proposal may be folded in beside it or put in its place."""
        return self.similar if self.similar and not self.similar.superseded else None

    @property
    def editable(self) -> bool:
        change = self.change
        if isinstance(change, Take):
            main = self.plan and self.plan.main
            sides = [main.before, main.after] if main else []
            return bool(sides) and not any(Document("", it or b"").read_only for it in sides)
        whole = isinstance(change, Forget) and change.entry is None
        return (
            isinstance(change, Create | Correct | Append | Replace | Patch | Forget) and not whole
        )


def _sides_of(change: Take, plan: Plan | None) -> str:
    if change.text is None:
        return "Approve deletes it here too. Reject keeps it, on every machine."
    if plan and plan.main and plan.main.before is None:
        return "Approve takes the other machine's text (+). Reject deletes it on every machine."
    return "Approve takes the other machine's lines (+). Reject keeps this machine's (-)."


class Reviewer:
    def __init__(self, catalog: Catalog, queue: Queue, history: History) -> None:
        self._catalog, self._queue, self._history = catalog, queue, history

    def review(self, proposal: Proposal, *, with_similar: bool = True) -> Review:
        try:
            change, moved = self._rebased(proposal)
            plan = make_plan(Workspace(self._catalog, proposal.author), [change])
        except MemtuiError as error:
            return Review(proposal, proposal.change, None, conflict=str(error))
        if self._catalog.agent:
            # The file of side links names memories in every location, shared or not.
            plan = replace(plan, steps=[step for step in plan.steps if step.ref != SIDE_LINKS])
        similar = None
        if with_similar and isinstance(change, Create | Append):
            similar = most_similar(self._catalog, proposal.text)
        return Review(proposal, change, plan, moved=moved, similar=similar)

    def _followed(self, ref: str, proposal: Proposal) -> str:
        if now := self._history.fate(ref, since=proposal.time):
            return now
        raise Conflict(f"{ref} was forgotten or merged away after this was proposed.")

    def _rebased(self, proposal: Proposal) -> tuple[Change, bool]:
        change = proposal.change
        if isinstance(change, Take):
            # It stays with its path, so that renaming this side first keeps both.
            base, now = self._queue.base(proposal.id), Workspace(self._catalog, "").data(change.ref)
            taken = reconcile(base, now, change.data, "theirs")
            return Take.of(change.ref, change.source, taken), now != base
        if isinstance(change, Create | Append):
            marks = [fingerprint(fact) for fact in facts_in(proposal.text)]
            if all(self._queue.declined(mark, since=proposal.time) for mark in marks):
                raise Conflict("You forgot or rejected this text after it was proposed.")
        if isinstance(change, Create):
            return change, False
        ref = self._followed(change.ref, proposal)
        change = replace(change, ref=ref)
        if isinstance(change, Link):
            change = replace(change, to=self._followed(change.to, proposal))
        elif isinstance(change, Unlink):
            change = replace(change, to=self._history.fate(change.to, proposal.time) or change.to)
        elif isinstance(change, Merge):
            change = replace(change, others=[self._followed(it, proposal) for it in change.others])
        base, current = self._queue.base(proposal.id), find_memory(self._catalog, ref)
        if base is None:
            return change, False
        if current is None:
            self._catalog.location_for(ref).check()
            raise Conflict(f"{ref} was deleted after this was proposed.")
        if current.data == base:
            return change, False
        if isinstance(change, Replace):
            merged = merge(Document(ref, base).text, change.text, current.text)
            if merged.clashes:
                raise Conflict(f"The same lines of {ref} were changed after this was proposed.")
            return Replace(ref, merged.text, version_of(current.data)), True
        return change, not isinstance(change, Append | Link)
