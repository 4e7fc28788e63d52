"""What counts as seen by the person after one of memtui's own changes."""

import os
import sqlite3
from dataclasses import replace

from ..catalog import Catalog
from ..changes.plan import Plan, Step
from ..documents.document import Document
from ..documents.threeway import merge
from ..refs import SIDE_LINKS, location_of, path_of, ref_of
from ..state import keep_blob, record_outside
from .tracker import is_routine

# A ref, the version seen before and after, and whether the person decided that.
Sighting = tuple[str, str | None, str | None, bool]
# The changes that a person makes with the whole file in view.
_WHOLE = ("replace", "restore")


def plan_sightings(connection: sqlite3.Connection, catalog: Catalog, plan: Plan) -> list[Sighting]:
    sightings: list[Sighting] = []
    written = (_behind_symlink(catalog, it) for it in plan.steps if it.ref != SIDE_LINKS)
    steps = {} if plan.sightings else {step.ref: step for step in written}
    for ref in plan.sightings or steps:
        sql = "SELECT version, data FROM seen JOIN blobs USING (version) WHERE ref = ?"
        version, seen = connection.execute(sql, [ref]).fetchone() or (None, None)
        if plan.sightings:
            now_seen = plan.sightings[ref]
        else:
            now_seen = _after_write(connection, catalog, plan.kind, steps[ref], seen)
        sightings.append((ref, version, keep_blob(connection, now_seen), bool(plan.sightings)))
    return sightings


def _behind_symlink(catalog: Catalog, step: Step) -> Step:
    location, path = catalog.locations[location_of(step.ref)], path_of(step.ref)
    if not location.is_alias(path):
        return step
    target, root = (os.path.realpath(it) for it in (location.full_path(path), location.address))
    return replace(
        step, ref=ref_of(location.name, os.path.relpath(target, root).replace(os.sep, "/"))
    )


def _after_write(
    connection: sqlite3.Connection, catalog: Catalog, kind: str, step: Step, seen: bytes | None
) -> bytes | None:
    """A write on top of an outside change must not pass that change off as reviewed."""
    location = catalog.locations[location_of(step.ref)]
    sighted = "SELECT 1 FROM sighted WHERE location = ?"
    if (
        seen in (step.before, step.after)
        or not connection.execute(sighted, [location.name]).fetchone()
    ):
        return step.after
    if location.reviewed and not is_routine(step.ref, seen, step.before):
        edits = step.before is not None and step.after is not None
        if edits and seen is not None:
            base, ours, theirs = (Document("", it or b"") for it in (step.before, step.after, seen))
            merged = merge(base.text, ours.text, theirs.text)
            if not (merged.clashes or base.read_only or ours.read_only or theirs.read_only):
                return merged.text.encode()
        if catalog.agent or (edits and seen is None and kind not in _WHOLE):
            return seen
    # It needs no review, or the person has worked on those very lines or on the file as a whole.
    record_outside(connection, catalog.clock(), [(step.ref, seen, step.before, None)])
    return step.after
