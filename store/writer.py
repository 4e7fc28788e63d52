"""The one write path: check, lock, plan, judge, commit."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import replace
from typing import TypeVar

from .catalog import Catalog
from .changes.commit import Commit, Committer, HistoryReplaced
from .changes.kinds import Append, Change, Copy, Forget, Patch, Replace, Tag
from .changes.plan import Plan, Workspace
from .changes.planner import make_plan, resolved
from .changes.reverting import plan_restore, plan_undo
from .changes.routing import routed
from .documents.document import Document
from .errors import Conflict, Refused
from .gate.holding import digest, pinned
from .gate.judge import Judge, Verdict, blocking_reasons, identity, new_text
from .gate.likeness import fingerprint, terms_of
from .gate.queue import Queue
from .gate.refusals import prepare_scanner, secret_refusal
from .history import History
from .locations import Moved, Offline, Unconfirmed
from .memory import find_memory
from .outcome import Outcome, outcome_of

T = TypeVar("T")

# How often a change is planned afresh while a program that takes no lock keeps changing the file.
_ATTEMPTS = 100


class Writer:
    def __init__(
        self, catalog: Catalog, history: History, queue: Queue, committer: Committer
    ) -> None:
        self._catalog, self._history, self._queue = catalog, history, queue
        self.committer = committer

    def write(
        self, changes: Sequence[Change], *, allow_secrets: bool = False, dry_run: bool = False
    ) -> Outcome:
        catalog = self._catalog
        try:
            catalog.reload_config()
            if not changes:
                raise Refused("There is nothing to change.")
            if any(isinstance(change, Copy) for change in changes):
                catalog.require_person("copy a memory to another location")
            if catalog.agent and len(changes) > 1:
                raise Refused("An agent makes one change at a time.")
            if catalog.agent and (reasons := blocking_reasons(catalog.config.gate, changes[0])):
                return Outcome("blocked", reasons=reasons)
            self._prepare(changes)
            wanted = [resolved(catalog, change) for change in changes]
            if catalog.agent and catalog.config.has_servers:
                wanted = [routed(catalog, wanted[0])]

            def work() -> Outcome:
                if catalog.agent:
                    return self._agent_write(wanted[0], dry_run)
                return self._person_write(wanted, allow_secrets, dry_run)

            with suppress(HistoryReplaced):  # unlike an undo, these need nothing from the old one
                return self.attempt(work)
            return self.attempt(work)
        except (Refused, Conflict) as error:
            return outcome_of(error)

    def _prepare(self, changes: Sequence[Change]) -> None:
        """Do the slow work that needs no lock."""
        prepare_scanner(changes)
        plain = all(isinstance(it, Append | Replace | Patch | Forget | Tag) for it in changes)
        if self._catalog.agent or not plain:
            self._catalog.refresh()

    def attempt(self, work: Callable[[], T]) -> T:
        """Run under the lock. A lost race plans again, so a stale version ends as a conflict."""
        with self.committer.locked():
            for _ in range(_ATTEMPTS):
                try:
                    return work()
                except Moved as moved:
                    if moved.rescued is not None:
                        raise Conflict(f"{moved} Its text is set aside in the history.") from None
        raise Conflict("Another program keeps changing the memory. Nothing was written.")

    def commit(self, commit: Commit, dry_run: bool = False) -> Outcome:
        plan = commit.plan
        memory = None if plan.main else find_memory(self._catalog, plan.ref)
        version = memory.version if memory else plan.version
        if not plan.steps and not (
            commit.decides or commit.undoes or commit.declines or plan.sightings
        ):
            return Outcome("duplicate", plan.ref, version, reasons=["Nothing would change."])
        outcome = Outcome("stored", plan.ref, version, reasons=plan.notes)
        if dry_run:
            return outcome
        number = self.committer.commit(commit)
        return replace(outcome, change=number, summary=self._history.summary(number))

    def _person_write(self, changes: list[Change], allow_secrets: bool, dry_run: bool) -> Outcome:
        plan = make_plan(Workspace(self._catalog, self._catalog.author), changes)
        if not allow_secrets and (refusal := secret_refusal(changes, plan)):
            return refusal
        commit = Commit(plan, self._catalog.author, declines=forgotten_facts(changes, plan))
        return self.commit(commit, dry_run)

    def _agent_write(self, change: Change, dry_run: bool) -> Outcome:
        catalog, queue = self._catalog, self._queue

        def judged(reserved: frozenset[str]) -> tuple[Plan, Verdict]:
            plan = make_plan(Workspace(catalog, catalog.author, reserved), [change])
            return plan, catalog.healing(lambda: Judge(catalog, queue, change, plan).verdict())

        # A full queue turns most writes away, and those need no name that is free in it.
        is_full = queue.is_full
        plan, verdict = judged(frozenset() if is_full else queue.reserved_refs())
        if is_full and verdict.status == "stored":
            plan, verdict = judged(queue.reserved_refs())
        in_doubt = None
        if verdict.status == "stored":
            try:
                return self.commit(Commit(plan, catalog.author), dry_run)
            except Offline as error:
                if not catalog.location_for(plan.ref).url:
                    raise
                # It is neither lost nor called stored. If it did arrive, the proposal closes.
                verdict = replace(verdict, status="queued", reasons=[str(error)])
                in_doubt = error.change if isinstance(error, Unconfirmed) else None
        if verdict.status == "blocked":
            return Outcome("blocked", reasons=verdict.reasons)
        if verdict.status == "duplicate":
            if verdict.proposal and not dry_run:
                queue.count_repeat(verdict.proposal)
            return Outcome("duplicate", verdict.ref, id=verdict.proposal, reasons=verdict.reasons)
        if dry_run:
            return Outcome("queued", plan.ref, reasons=verdict.reasons)
        waiting = pinned(catalog, change, plan)
        target = find_memory(catalog, change.ref)
        number = queue.add(
            waiting,
            plan.ref,
            target.data if target else None,
            shown=digest(waiting, plan),
            text=new_text(change, plan),
            fingerprint=identity(change, plan),
            category=verdict.category,
            caution=verdict.caution,
            reasons=verdict.reasons,
            decided_by=in_doubt,
        )
        return Outcome("queued", plan.ref, id=number, reasons=verdict.reasons)

    def undo(self, number: int | None = None, actor: str | None = None) -> Outcome:
        """Undo a change: by default the latest, or the latest that `actor` applied."""

        def work() -> Outcome:
            history = self._history
            record = history.last_undoable(actor) if number is None else history.get(number)
            if not record:
                raise Refused("There is nothing to undo.")
            plan = plan_undo(Workspace(self._catalog, self._catalog.author), history, record)
            outcome = self.commit(Commit(plan, self._catalog.author, undoes=record.id))
            return replace(outcome, summary=f"undid change {record.id} ({record.summary})")

        return self.as_person("undo", work)

    def restore(self, address: str, version: str | None = None) -> Outcome:
        def work() -> Outcome:
            workspace = Workspace(self._catalog, self._catalog.author)
            plan = plan_restore(workspace, self._history, self._history.resolve(address), version)
            return self.commit(Commit(plan, self._catalog.author))

        return self.as_person("restore a memory", work)

    def as_person(self, action: str, work: Callable[[], Outcome]) -> Outcome:
        try:
            self._catalog.require_person(action)
            return self.attempt(work)
        except (Refused, Conflict) as error:
            return outcome_of(error)


def forgotten_facts(changes: Sequence[Change], plan: Plan) -> list[tuple[str, str, str]]:
    refs = {change.ref for change in changes if isinstance(change, Forget)}
    facts: list[tuple[str, str, str]] = []
    for step in plan.steps:
        if step.ref in refs:
            old, new = (Document(step.ref, it or b"").entries for it in (step.before, step.after))
            gone = {entry.text for entry in old} - {entry.text for entry in new}
            facts += [(step.ref, fingerprint(text), " ".join(terms_of(text))) for text in gone]
    return facts
