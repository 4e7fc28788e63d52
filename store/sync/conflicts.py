"""A conflict waits in the queue, as the proposal to take the other machine's side."""

from typing import NamedTuple

from ..changes.kinds import Take
from ..changes.plan import Plan, Step
from ..documents.reconcile import reconcile
from ..documents.versions import version_of
from ..gate.holding import digest
from ..gate.queue import Queue
from ..state import SYNC_AUTHOR, SYNC_CONFLICT


class Clash(NamedTuple):
    """The step goes from this machine's side to the other's, whose file is at `source`."""

    source: str
    step: Step
    reason: str


class Conflicts:
    """Use it with the write lock held."""

    def __init__(self, queue: Queue) -> None:
        self._queue = queue
        self.waiting = {
            it.change.source: it for it in queue.waiting() if isinstance(it.change, Take)
        }

    def their_side(self, source: str, current: bytes | None) -> bytes | None:
        """What approving would make of the file, which is no change unless a conflict waits."""
        proposal = self.waiting.get(source)
        if not proposal or not isinstance(proposal.change, Take):
            return current
        return reconcile(self._queue.base(proposal.id), current, proposal.change.data, "theirs")

    def record(self, clash: Clash) -> None:
        step, earlier = clash.step, self.waiting.get(clash.source)
        change = Take.of(step.ref, clash.source, step.after)
        if earlier and earlier.change == change:
            return
        facts: dict[str, object] = {
            "shown": digest(change, Plan("take", step.ref, [step])),
            "reasons": [clash.reason],
        }
        if earlier:  # it stays one item, which must be shown again before it is approved
            facts |= {"id": earlier.id, "time": earlier.time, "shown": earlier.shown}
            if None not in (step.before, step.after, self._queue.base(earlier.id)) and earlier.text:
                facts["reasons"] = earlier.reasons
        self._queue.add(
            change,
            step.ref,
            step.before,
            author=SYNC_AUTHOR,
            text="\n".join(step.changed_lines[1]),
            fingerprint=version_of(repr(step.row).encode()),
            category="",
            caution=SYNC_CONFLICT,
            **facts,
        )

    def withdraw(self, source: str) -> None:
        if source in self.waiting:
            self._queue.withdraw(self.waiting[source].id)
