"""What counts as seen by the person after one of memtui's own changes."""

import os
import sqlite3
from dataclasses import replace

from ..catalog import Catalog
from ..changes.plan import Plan, Step
from ..documents.threeway import merged_cleanly
from ..documents.versions import version_of
from ..phrases import some
from ..refs import SIDE_LINKS, location_of, path_of, ref_of
from ..state import SET_ASIDE, SYNC, keep_blob, record_outside, seen_data
from .tracker import is_routine

# A ref, the version seen before and after, and whether the person decided that.
Sighting = tuple[str, str | None, str | None, bool]
# The changes that a person makes with the whole file in view.
_WHOLE = ("replace", "restore")
# A step and the sighting that went with it, if any. The blob is what had been seen before.
# Left to itself, SQLite would read all of a change's steps to find each one.
_PAST = """FROM steps t INDEXED BY steps_by_ref JOIN changes c ON c.id = t.change AND c.finished
    LEFT JOIN sightings s ON s.change = t.change AND s.ref = t.ref
    LEFT JOIN blobs ON blobs.version = s.before"""


def plan_sightings(
    connection: sqlite3.Connection, catalog: Catalog, plan: Plan, undoes: int | None
) -> tuple[list[Sighting], list[str]]:
    """The sightings, and notes on the outside changes that the plan takes out of the Inbox."""
    moves, notes = plan.sightings or {}, list[str]()
    before = {ref: seen_data(catalog.state, ref) for ref in moves}
    if not plan.sightings:
        write = _Write(connection, catalog, plan, undoes)
        before, moves = write.seen, {ref: write.seen_after(it) for ref, it in write.steps.items()}
        if (taken := write.taken_along) and plan.kind not in (*_WHOLE, "undo"):
            notes.append(
                f"{some(taken)} held an unreviewed outside change, which has left the Inbox. "
                "Undo lists it again."
            )
    return [
        (ref, keep_blob(connection, before[ref]), keep_blob(connection, now), bool(plan.sightings))
        for ref, now in moves.items()
    ], notes


def _behind_symlink(catalog: Catalog, step: Step) -> Step:
    location, path = catalog.locations[location_of(step.ref)], path_of(step.ref)
    if not location.is_alias(path):
        return step
    target, root = (os.path.realpath(it) for it in (location.full_path(path), location.address))
    return replace(
        step, ref=ref_of(location.name, os.path.relpath(target, root).replace(os.sep, "/"))
    )


class _Write:
    """A write on top of an outside change must not pass that change off as reviewed."""

    def __init__(
        self, connection: sqlite3.Connection, catalog: Catalog, plan: Plan, undoes: int | None
    ) -> None:
        self._connection, self._catalog = connection, catalog
        self._kind, self._undoes = plan.kind, undoes
        written = (_behind_symlink(catalog, it) for it in plan.steps if it.ref != SIDE_LINKS)
        self.steps = {step.ref: step for step in written}
        self._renamed = {step.origin for step in self.steps.values()}
        sighted = {name for (name,) in connection.execute("SELECT location FROM sighted")}
        self._sighted = {ref for ref in self.steps if location_of(ref) in sighted}
        # This differs from a step's `before` exactly where an outside change awaits review.
        self.seen = {ref: self._seen_before(step) for ref, step in self.steps.items()}
        self.taken_along: list[str] = []

    def _is_reviewed(self, ref: str) -> bool:
        return ref in self._sighted and self._catalog.locations[location_of(ref)].reviewed

    def _seen_before(self, step: Step) -> bytes | None:
        seen = seen_data(self._catalog.state, step.ref)
        if seen != step.before and step.ref in self._sighted:
            if self._is_reviewed(step.ref) and not is_routine(step.ref, seen, step.before):
                return seen
            self._record(step, seen)
        return step.before

    def _record(self, step: Step, seen: bytes | None) -> None:
        if seen != step.after:  # otherwise the step itself holds both versions
            row = (step.ref, seen, step.before, None)
            record_outside(self._connection, self._catalog.clock(), [row])

    def seen_after(self, step: Step) -> bytes | None:
        seen = self.seen[step.ref]
        if not self._is_reviewed(step.ref):
            return step.after
        if self._kind == SYNC:  # another machine's change awaits review, as another program's does
            return step.after if is_routine(step.ref, seen, step.after) else seen
        if source := self.steps.get(step.origin or ""):
            return self._followed(source, step)
        if earlier := self._seen_earlier(step):
            return earlier[0]
        if seen == step.before or step.ref in self._renamed:
            return step.after
        if seen != step.after:
            if (merged := merged_cleanly(step.before, step.after, seen)) is not None:
                return merged
            edits = step.before is not None and step.after is not None
            blind = self._kind == "undo" or (seen is None and self._kind not in _WHOLE)
            if self._catalog.agent or (edits and blind):
                return seen
        # The person has worked on those very lines or on the file as a whole.
        self._take_along(step)
        return step.after

    def _take_along(self, step: Step) -> None:
        self._record(step, self.seen[step.ref])
        self.taken_along.append(step.ref)

    def _followed(self, source: Step, step: Step) -> bytes | None:
        """What was seen of a renamed file goes with it, so its item does too."""
        seen, there = self.seen[source.ref], self.seen[step.ref]
        if seen is None:
            return there  # it may be going back to the name that another program took from it
        if there not in (step.before, step.after):
            self._take_along(step)
        if seen == source.before:
            return step.after
        merged = merged_cleanly(source.before, step.after, seen)
        return seen if merged is None else merged

    def _seen_earlier(self, step: Step) -> tuple[bytes | None] | None:
        """Text that comes back is only as reviewed as it was when it went."""
        seen, execute = self.seen[step.ref], self._connection.execute
        took_along = "NOT s.decided AND s.before IS NOT t.before AND s.after IS t.after"
        if self._undoes:
            sql = f"""SELECT data, (SELECT data FROM blobs WHERE version = s.after), {took_along}
                {_PAST} WHERE t.change = ? AND t.ref = ? AND NOT s.decided"""
            for before, after, taken in execute(sql, [self._undoes, step.ref]).fetchall():
                if seen == after:
                    return (before,)
                if taken:
                    merged = merged_cleanly(after, before, seen)
                    return (before if merged is None else merged,)
        elif self._kind == "restore" and step.after is not None and step.after != seen:
            sql = f"""SELECT data, {took_along} {_PAST} WHERE t.ref = ? AND t.before = ?
                AND c.kind != '{SET_ASIDE}' ORDER BY t.change DESC LIMIT 1"""
            for before, taken in execute(sql, [step.ref, version_of(step.after)]).fetchall():
                if taken:
                    return (before,)
        return None
