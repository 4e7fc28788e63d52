"""Apply a plan so that it completes or rolls back, whenever the process dies."""

import os
import sqlite3
from collections.abc import Callable, Generator, Iterable, Sequence
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass

from ..catalog import Catalog
from ..database import Damaged
from ..errors import FAILURES, MemtuiError, Refused, explain
from ..history import History, Record
from ..locations import Moved, Offline, Unconfirmed
from ..opening import touch
from ..outside.tracker import check_online
from ..refs import folder_of, location_of, path_of
from ..retention import Retention
from ..salvage import set_aside_if_damaged
from ..state import KEEP, OUTSIDE
from .lock import LockFailed, WriteLock
from .plan import Plan, Step
from .staging import Staging


class HistoryReplaced(MemtuiError):
    """The work met a damaged history, which has been set aside since."""


@dataclass(frozen=True)
class Commit:
    """A plan, and what history and the queue must record with it."""

    plan: Plan
    author: str
    decides: Sequence[int] = ()
    # Ref, fingerprint and terms of text that agents must not bring back.
    declines: Sequence[tuple[str, str, str]] = ()
    undoes: int | None = None
    # An outside change that the plan trims. The history gets it whole, ahead of the plan.
    accepts: Sequence[Step] = ()
    # For a large change, whose author also indexes it, once the lock is free again.
    staging: Staging | None = None


class Committer:
    def __init__(
        self, catalog: Catalog, history: History, resume_erasing: Callable[[], None]
    ) -> None:
        self._resume_erasing = resume_erasing
        self._catalog = catalog
        self._history = history
        self._retention = Retention(catalog)
        self._lock = WriteLock(catalog.home)
        # Why the last write failed for a reason outside memtui's rules, if it did.
        self.failure = ""

    @contextmanager
    def locked(self, *, wait: bool = True) -> Generator[None]:
        try:
            with self._lock.held(wait=wait):
                self._catalog.reload_config()
                self._put_in_order()
                try:
                    yield
                except Damaged:
                    if not self._replace_damaged_state():
                        raise
                    raise HistoryReplaced(
                        "The history was damaged and has been set aside; `memtui status` says "
                        "where. Try again."
                    ) from None
        except LockFailed as error:
            self.failure = str(error) if wait else self.failure
            raise

    def recover(self) -> None:
        """Settle what a dead writer or damage has left. While the lock is held, a writer lives."""
        if self._catalog.home.needs_recovery():
            with suppress(*FAILURES), self.locked(wait=False):
                pass

    def commit(self, commit: Commit) -> int:
        """Call with the lock held. Raises `Moved` if a file changed since it was planned."""
        try:
            number = self._apply(commit)
        except Moved:
            raise
        except FAILURES as error:
            self.failure = "" if isinstance(error, Refused | Offline) else explain(error)
            raise
        finally:
            # The write stands even if the cache cannot follow; the next scan catches up.
            with suppress(*FAILURES):
                refs = [] if commit.staging else [step.ref for step in commit.plan.steps]
                self._catalog.reindex([*refs, *(commit.plan.sightings or ())], recheck=True)
                self._clear_marker()
                self._retention.apply_if_due()
        self.failure = ""
        return number

    def _apply(self, commit: Commit) -> int:
        # Keeping an outside change only records what is already in the files.
        steps = [] if commit.plan.kind == KEEP else commit.plan.steps
        locations = self._catalog.locations
        with ExitStack() as stack:
            for name in sorted({location_of(step.ref) for step in steps}):
                check_online(self._catalog, locations[name])
                paths = [path_of(step.ref) for step in steps if location_of(step.ref) == name]
                stack.enter_context(locations[name].lock(paths))
            # A server that is back may have made an earlier try at this very change.
            if self._catalog.config.has_servers and (in_doubt := self._history.unfinished()):
                self._recover()
                if self._history.unfinished() != in_doubt:
                    raise Moved
            touch(self._catalog.home.writing)
            number, notes = self._history.begin(
                commit.plan,
                commit.author,
                commit.undoes,
                self._decision_writer(commit),
                commit.accepts,
            )
            done: list[Step] = []
            try:
                for step in steps:
                    if not (commit.staging and commit.staging.place(step, last=step is steps[-1])):
                        self._swap(step.ref, step.before, step.after)
                    done.append(step)
                self._history.finish(number)
            except Unconfirmed as doubt:
                doubt.change = number  # it stays unfinished, as after a crash
                raise
            except BaseException as error:
                # A step that lost a race has put things back itself; any other may be half done.
                self._roll_back(number, done if isinstance(error, Moved) else steps)
                if not isinstance(error, Moved):
                    with suppress(*FAILURES):
                        self._clean_up(s for s in steps if not locations[location_of(s.ref)].url)
                raise
        # The outcome reports the plan's notes, and these are known only now.
        commit.plan.notes.extend(notes)
        return number

    def _decision_writer(self, commit: Commit) -> Callable[[sqlite3.Connection, int], None]:
        def write(connection: sqlite3.Connection, number: int) -> None:
            decide = "UPDATE proposals SET decided_by = ? WHERE id = ?"
            connection.executemany(decide, [(number, it) for it in commit.decides])
            decline = "INSERT INTO declined VALUES (?, ?, ?, ?)"
            connection.executemany(decline, [(number, *it) for it in commit.declines])

        return write

    def _swap(self, ref: str, before: bytes | None, after: bytes | None) -> None:
        try:
            self._catalog.locations[location_of(ref)].swap(path_of(ref), before, after)
        except Moved as moved:
            if moved.rescued is not None:
                self._history.set_aside(ref, before, moved.rescued, author=OUTSIDE)
            raise

    def _current(self, ref: str) -> bytes | None:
        stored = self._catalog.locations[location_of(ref)].read(path_of(ref))
        return stored.data if stored else None

    def _roll_back(self, number: int, steps: Sequence[Step]) -> None:
        for step in reversed(steps):
            # A file that someone else has changed since is theirs, and is left alone.
            with suppress(Moved):
                if self._current(step.ref) == step.after:
                    self._swap(step.ref, step.after, step.before)
        self._history.abandon(number)

    def _put_in_order(self) -> None:
        home = self._catalog.home
        try:
            self._replace_damaged_state()
            try:
                self._recover()
            except Damaged:
                if not self._replace_damaged_state():
                    raise
            if os.path.exists(home.erasing):
                self._resume_erasing()
        except sqlite3.Error as error:
            raise MemtuiError(f"The history in {home.state} cannot be used: {error}.") from None

    def _replace_damaged_state(self) -> bool:
        catalog = self._catalog
        if not os.path.exists(catalog.home.suspect):
            return False
        if replaced := set_aside_if_damaged(catalog.home, catalog.state):
            self.failure = ""
            with suppress(*FAILURES):
                catalog.resurvey()
                self._clear_marker()
        return replaced

    def _recover(self) -> None:
        """Finish or take back a change whose process died."""
        for record in self._history.unfinished():
            # In a location that is out of reach every file looks deleted, so the change waits.
            with suppress(Offline):
                self._settle(record)
        # It may also have died between its last step and the check of its files.
        if os.path.exists(self._catalog.home.writing):
            with suppress(*FAILURES):
                self._catalog.resurvey()
                self._clear_marker()

    def _settle(self, record: Record) -> None:
        known, number = self._catalog.locations, record.id
        written = [] if record.kind == KEEP else self._history.steps(number)
        steps = [it for it in written if location_of(it.ref) in known]
        self._clean_up(steps)
        # A location that was detached meanwhile can confirm nothing, so a proposal keeps waiting.
        unconfirmed = len(steps) < len(written) and self._history.decided_texts(number)
        # Steps run in order, so the change is whole if and only if its last one landed.
        if not unconfirmed and all(_landed(step, self._current(step.ref)) for step in steps[-1:]):
            self._history.finish(number)
        else:
            self._roll_back(number, steps)

    def _clean_up(self, steps: Iterable[Step]) -> None:
        known = self._catalog.locations
        # Cleaning up reads a whole folder, so once will do. Only an edit can be behind a symlink.
        folders = {
            (
                location_of(it.ref),
                folder_of(it.ref) if None in (it.before, it.after) else it.ref,
            ): it
            for it in steps
        }
        for step in folders.values():
            check_online(self._catalog, known[location_of(step.ref)])
            known[location_of(step.ref)].clean_up(path_of(step.ref))

    def _clear_marker(self) -> None:
        if not self._history.unfinished():
            with suppress(FileNotFoundError):
                os.unlink(self._catalog.home.writing)


def _landed(step: Step, current: bytes | None) -> bool:
    """Whether the file shows the step, though another program may have changed it since."""
    if current in (step.before, step.after) or current is None or step.after is None:
        return current == step.after
    since_before = Step(step.ref, step.before, current).changed_lines
    since_after = Step(step.ref, step.after, current).changed_lines
    return sum(map(len, since_after)) < sum(map(len, since_before))
