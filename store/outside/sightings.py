"""What counts as seen by the person after one of memtui's own changes."""

import sqlite3

from ..catalog import Catalog
from ..changes.plan import Plan, Step
from ..documents.document import Document
from ..documents.threeway import merge
from ..refs import SIDE_LINKS, location_of
from ..state import KEEP, OUTSIDE, keep_blob, record_change

# A ref, the version seen before and after, and whether the person decided that.
Sighting = tuple[str, str | None, str | None, bool]


def plan_sightings(connection: sqlite3.Connection, catalog: Catalog, plan: Plan) -> list[Sighting]:
    decided = plan.sightings is not None
    sightings: list[Sighting] = []
    steps = {step.ref: step for step in plan.steps if step.ref != SIDE_LINKS}
    for ref in steps if plan.sightings is None else plan.sightings:
        sql = "SELECT version, data FROM seen JOIN blobs USING (version) WHERE ref = ?"
        version, seen = connection.execute(sql, [ref]).fetchone() or (None, None)
        if plan.sightings is None:
            now_seen = _after_write(connection, catalog, steps[ref], seen)
        else:
            now_seen = plan.sightings[ref]
        sightings.append((ref, version, keep_blob(connection, now_seen), decided))
    return sightings


def _after_write(
    connection: sqlite3.Connection, catalog: Catalog, step: Step, seen: bytes | None
) -> bytes | None:
    """A write on top of an outside change must not pass that change off as reviewed."""
    sighted = "SELECT 1 FROM sighted WHERE location = ?"
    if (
        seen in (step.before, step.after)
        or not connection.execute(sighted, [location_of(step.ref)]).fetchone()
    ):
        return step.after
    if seen is not None and step.before is not None and step.after is not None:
        base, ours, theirs = (Document("", data) for data in (step.before, step.after, seen))
        merged = merge(base.text, ours.text, theirs.text)
        if not (merged.clashes or base.read_only or ours.read_only or theirs.read_only):
            return merged.text.encode()
    if catalog.agent:
        return seen
    # The person has worked on those very lines, or on the file as a whole, and so has seen it.
    earlier = [(step.ref, seen, step.before, None)]
    record_change(
        connection, catalog.clock(), OUTSIDE, OUTSIDE, KEEP, step.ref, steps=earlier, finished=True
    )
    return step.after
