"""List outside changes, and keep or revert them. Only the person can."""

import hashlib
import time
from collections import Counter
from collections.abc import Collection, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

from ..catalog import Catalog
from ..changes.commit import Commit
from ..changes.plan import Plan, Step, Workspace
from ..documents.document import Document
from ..documents.versions import version_if_any
from ..errors import FAILURES, Conflict, NotFound, Refused
from ..gate.judge import content_reasons
from ..gate.screening import find_instructions
from ..outcome import Outcome, outcome_of
from ..phrases import count
from ..refs import location_of
from ..state import KEEP, OUTSIDE, SYNC, seen_data
from ..writer import Writer
from .parts import Part, parts_of, without_parts
from .tracker import ABSENCE_SECONDS, Tracker, is_online

_LEAST_IN_A_BURST = {"deleted": 3, "created": 5, "changed": 5, "renamed": 5}
_MOST_SCREENED = 64 * 1024


class OutsideChange(NamedTuple):
    """Changes of one kind in one location share a `burst`, once there are several."""

    id: int
    ref: str
    location: str
    time: float
    kind: str
    origin: str | None
    version: str | None
    shown: str | None
    synced: bool
    burst: str = ""

    @property
    def key(self) -> str:
        return f"o{self.id}"

    @property
    def headline(self) -> str:
        what = (
            f"{self.origin} was renamed to {self.ref}"
            if self.origin
            else f"{self.ref} was {self.kind}"
        )
        return f"{what} {where_made([self])}"


@dataclass(frozen=True)
class OutsideReview:
    """The steps go from what the person last saw to what is there now."""

    change: OutsideChange
    steps: list[Step]
    dialect: str

    @cached_property
    def shown(self) -> str:
        return hashlib.sha256(repr([step.row for step in self.steps]).encode()).hexdigest()

    def _side(self, data: bytes | None) -> Document:
        return Document(self.change.ref, data or b"", dialect=self.dialect)

    @cached_property
    def seen(self) -> Document:
        return self._side(self.steps[-1].before)

    @cached_property
    def current(self) -> Document:
        return self._side(self.steps[0].after)

    @cached_property
    def parts(self) -> list[Part]:
        return [] if self.steps[0].after is None else parts_of(self.seen, self.current)

    @cached_property
    def warnings(self) -> list[str]:
        """What the gate would have objected to."""
        old = self.steps[-1].old_text
        added = "\n".join(Step("", self.steps[-1].before, self.steps[0].after).changed_lines[1])
        added = added[:_MOST_SCREENED].removeprefix("\ufeff")
        found = [reason.partition(". ")[0] for reason in content_reasons(added, "it", old)]
        return found + [
            f"reads like an injected instruction: {why}" for why in find_instructions(added)
        ]


class OutsideChanges:
    def __init__(self, catalog: Catalog, writer: Writer) -> None:
        self._catalog, self._state, self._writer = catalog, catalog.state, writer

    def waiting(self) -> list[OutsideChange]:
        """Oldest first. An offline location has none, and an agent sees none."""
        if self._catalog.agent:
            return []
        self._writer.committer.recover()
        self._catalog.refresh()
        if not self._catalog.watched:  # a watcher's first scan may still be running
            with suppress(*FAILURES):
                Tracker(self._catalog).survey_unsighted()
        changes = self._listed()
        now = self._catalog.clock()
        if fresh := [
            it for it in changes if it.kind == "deleted" and 0 <= now - it.time < ABSENCE_SECONDS
        ]:
            time.sleep(ABSENCE_SECONDS - (now - max(it.time for it in fresh)))
            with suppress(*FAILURES):
                self._catalog.reindex([it.ref for it in fresh], recheck=True)
            self._catalog.refresh()
            changes = self._listed()
        return changes

    def _listed(self) -> list[OutsideChange]:
        rows = self._state.rows(
            """SELECT id, ref, o.location, time, CASE WHEN origin NOT NULL THEN 'renamed'
                WHEN o.version IS NULL THEN 'deleted' WHEN seen.version IS NULL THEN 'created'
                ELSE 'changed' END, origin, o.version, shown,
                ifnull((SELECT kind = ? AND after IS o.version FROM steps s JOIN changes c
                    ON c.id = change WHERE s.ref = o.ref ORDER BY change DESC LIMIT 1), 0)
            FROM outside o LEFT JOIN seen USING (ref)
            WHERE ref NOT IN (SELECT origin FROM outside WHERE origin NOT NULL) ORDER BY id""",
            [SYNC],
        )
        online = {name for name in {row[2] for row in rows} if self._is_online(name)}
        changes = [OutsideChange(*row) for row in rows if row[2] in online]
        sizes = Counter((it.location, it.kind) for it in changes)
        return [
            it._replace(burst=f"{it.location}:{it.kind}")
            if sizes[it.location, it.kind] >= _LEAST_IN_A_BURST[it.kind]
            else it
            for it in changes
        ]

    def _is_online(self, name: str) -> bool:
        location = self._catalog.locations.get(name)
        return location is not None and is_online(self._catalog, location)

    def select(self, keys: Sequence[str]) -> list[OutsideChange]:
        """By key, such as `o7`, or a whole burst by its name."""
        self._catalog.require_person("review outside changes")
        waiting = self.waiting()
        known = {name for it in waiting for name in (it.key, it.burst)}
        if missing := [key for key in keys if not key or key not in known]:
            raise NotFound(f"No outside change {missing[0]} is waiting.")
        wanted = set(keys)
        return [it for it in waiting if it.key in wanted or it.burst in wanted]

    def review(self, change: OutsideChange) -> OutsideReview:
        self._catalog.require_person("review outside changes")
        workspace = Workspace(self._catalog, OUTSIDE)
        steps = [
            Step(ref, seen_data(self._state, ref), workspace.data(ref), origin)
            for ref, origin in [(change.ref, change.origin), (change.origin, None)]
            if ref
        ]
        return OutsideReview(change, steps, self._catalog.location_for(change.ref).layout.dialect)

    def show(self, changes: Sequence[OutsideChange]) -> list[OutsideReview]:
        """Reviews that are about to be printed, so that a later decision by key applies to them."""
        reviews: list[OutsideReview] = []
        for change in changes:
            with suppress(Refused):  # it has just become unreadable
                reviews.append(self.review(change))
        if rows := [(it.shown, it.change.id) for it in reviews if it.shown != it.change.shown]:
            with suppress(*FAILURES), self._state.transaction() as connection:
                connection.executemany("UPDATE outside SET shown = ? WHERE id = ?", rows)
        return reviews

    def keep(
        self, changes: Sequence[OutsideChange], shown: Mapping[int, str] | None = None
    ) -> list[Outcome]:
        return self._decide(changes, shown, revert=False)

    def revert(
        self, changes: Sequence[OutsideChange], shown: Mapping[int, str] | None = None
    ) -> list[Outcome]:
        return self._decide(changes, shown, revert=True)

    def keep_without(
        self, change: OutsideChange, dropped: Collection[int], shown: str | None = None
    ) -> Outcome:
        """Keep a change, but take back the parts with these numbers, counted from 1."""

        def work() -> Outcome:
            review, ref = self._checked(change, shown), change.ref
            if not review.parts:
                raise Refused(f"The change to {ref} has no parts; keep or revert all of it.")
            if not all(1 <= number <= len(review.parts) for number in dropped):
                raise Refused(f"The change to {ref} has {count(len(review.parts), 'part')}.")
            if not dropped:
                return self._writer.commit(self._commit([review], revert=False))
            text = without_parts(review.seen, review.current, set(dropped))
            data = None if change.kind == "created" and not text.strip() else text.encode()
            workspace = Workspace(self._catalog, self._catalog.author)
            if workspace.data(ref) != review.current.data:
                raise _changed_again(ref)
            workspace.put(ref, data)
            workspace.check_owners()
            sightings = {step.ref: step.after for step in review.steps} | {ref: data}
            plan = Plan("revert", ref, workspace.steps(), "in part", sightings=sightings)
            return self._writer.commit(Commit(plan, self._catalog.author, accepts=review.steps))

        return replace(self._writer.as_person("review outside changes", work), id=change.key)

    def _checked(self, change: OutsideChange, shown: str | None) -> OutsideReview:
        review = self.review(change)
        if all(step.before == step.after for step in review.steps):
            raise Refused(f"{change.ref} is as you last saw it, so there is nothing to decide.")
        if shown := shown or change.shown:
            unchanged = shown == review.shown
        else:
            now = review.steps[0].after
            unchanged = change.version == version_if_any(now)
        if not unchanged:
            raise _changed_again(change.ref)
        return review

    def _decide(
        self, changes: Sequence[OutsideChange], shown: Mapping[int, str] | None, *, revert: bool
    ) -> list[Outcome]:
        def work() -> list[Outcome]:
            outcomes: dict[int, Outcome] = {}
            reviews: list[OutsideReview] = []
            for change in changes:
                try:
                    reviews.append(self._checked(change, (shown or {}).get(change.id)))
                except (Refused, Conflict) as error:
                    outcomes[change.id] = replace(outcome_of(error), id=change.key)
            if reviews:
                outcome = self._writer.commit(self._commit(reviews, revert=revert))
                for review in reviews:
                    data = review.steps[0].before if revert else review.steps[0].after
                    outcomes[review.change.id] = replace(
                        outcome,
                        status="reverted" if revert else "kept",
                        id=review.change.key,
                        ref=review.change.ref,
                        version=version_if_any(data),
                    )
            return [outcomes[change.id] for change in changes]

        self._catalog.require_person("review outside changes")
        return self._writer.attempt(work)

    def _commit(self, reviews: list[OutsideReview], *, revert: bool) -> Commit:
        steps = [step for review in reviews for step in review.steps]
        ref, detail = reviews[0].change.ref, f"and {len(reviews) - 1:,} more" * (len(reviews) > 1)
        if not revert:
            return Commit(
                Plan(KEEP, ref, steps, detail, sightings={it.ref: it.after for it in steps}),
                OUTSIDE,
            )
        origins = {step.origin: step.ref for step in steps if step.origin}
        back = [Step(it.ref, it.after, it.before, origins.get(it.ref)) for it in steps]
        back.sort(key=lambda step: step.after is None)
        # A server may refuse a step, or have more to change with it.
        workspace, places = Workspace(self._catalog, self._catalog.author), self._catalog.locations
        workspace.restores = True
        for step in (it for it in back if places[location_of(it.ref)].url):
            workspace.put(step.ref, step.after)
        back = [it for it in back if not places[location_of(it.ref)].url] + workspace.steps()
        sightings = {it.ref: it.before for it in steps}
        sightings |= {it.ref: it.after for it in workspace.steps()}
        plan = Plan("revert", ref, back, detail, workspace.notes, sightings)
        return Commit(plan, self._catalog.author)


def split_off_late(
    changes: Sequence[OutsideChange], named: Collection[str]
) -> tuple[list[OutsideChange], int]:
    """Those to decide, and how many are left out, as they joined a burst after it was shown.

    One that is `named` by its own key is never left out.
    """
    shown = {it.burst for it in changes if it.shown}
    meant = [it for it in changes if it.shown or it.burst not in shown or it.key in named]
    return meant, len(changes) - len(meant)


def where_made(changes: Sequence[OutsideChange]) -> str:
    return "on another machine" if all(it.synced for it in changes) else "outside memtui"


def _changed_again(ref: str) -> Conflict:
    return Conflict(f"{ref} changed again after it was shown. Review it again.", ref)
