"""One sync: fetch, merge into the files as one change, and push what is new here.

Each step can be repeated. The write lock is held only for the merge, never over the network.
"""

from dataclasses import dataclass, field
from typing import Literal, NamedTuple

from ..catalog import Catalog
from ..changes.commit import Commit
from ..errors import FAILURES, MemtuiError, Refused, explain
from ..gate.queue import Queue
from ..outside.tracker import Tracker, check_online
from ..phrases import count, some
from ..refs import HOME, SIDE_LINKS, path_of
from ..state import SYNC, SYNC_AUTHOR, latest_change
from ..writer import Writer
from .address import checked_url, shown_url
from .conflicts import Conflicts
from .files import LocalFiles, RemoteFiles, ref_at
from .git import GitFailed
from .incoming import Incoming, differing
from .ledger import Base, Ledger, locked
from .outgoing import changes_to_send, secrets_in, wiped
from .repository import Repository

WAIT_SECONDS = 60
_ROUNDS = 10
_MOST_OFFERED = 20


class Choices(NamedTuple):
    """`missing` says what to do when most files are gone. If `attended`, git may ask questions."""

    missing: Literal["restore", "delete"] | None = None
    allow_secrets: bool = False
    attended: bool = False


_CAUTIOUS = Choices()


@dataclass
class Report:
    """`deleted` are among those `received`. With `problems`, nothing was sent."""

    remote: str
    received: list[str] = field(default_factory=list[str])
    deleted: list[str] = field(default_factory=list[str])
    sent: list[str] = field(default_factory=list[str])
    conflicts: list[str] = field(default_factory=list[str])
    namesakes: list[str] = field(default_factory=list[str])
    left_alone: dict[str, str] = field(default_factory=dict[str, str])
    problems: list[str] = field(default_factory=list[str])
    change: int | None = None
    # The change that holds the deletions. A sync that lost a race makes more than one.
    deleted_by: int | None = None

    @property
    def summary(self) -> str:
        moved = {"received": self.received, "sent": self.sent}
        said = [f"{verb} {count(len(refs), 'change')}" for verb, refs in moved.items() if refs]
        return ", ".join(said) or "nothing new"

    @property
    def notes(self) -> list[str]:
        notes: list[str] = []
        if self.deleted:
            notes.append(
                f"Another machine deleted or renamed {count(len(self.deleted), 'memory')}: "
                f"{some(self.deleted)}. `memtui undo {self.deleted_by}` takes that sync back."
            )
        if self.conflicts:
            waiting = count(len(self.conflicts), "conflict")
            notes.append(f"{waiting} to decide in the Inbox: {some(self.conflicts)}.")
        if self.namesakes:
            notes.append(f"Another memory here has the name of {some(self.namesakes)}; rename one.")
        grouped: dict[str, list[str]] = {}
        for path, reason in sorted(self.left_alone.items()):
            grouped.setdefault(reason, []).append(path)
        return notes + [f"Left alone ({why}): {some(paths)}" for why, paths in grouped.items()]


class Sync:
    def __init__(self, catalog: Catalog, queue: Queue, writer: Writer) -> None:
        self._catalog, self._queue, self._writer = catalog, queue, writer

    def remote(self) -> str:
        """The one that is remembered, or nothing."""
        return Ledger.load(self._catalog.home).url

    def run(self, remote: str | None = None, choices: Choices = _CAUTIOUS) -> Report:
        """A `remote` is remembered once it has answered."""
        catalog = self._catalog
        catalog.require_person("sync")
        url = self.remote() if remote is None else checked_url(remote)
        if not url:
            raise Refused("There is no remote yet. Set one with `memtui sync --remote URL`.")
        with locked(catalog.home, WAIT_SECONDS):
            ledger = Ledger.load(catalog.home)
            url = ledger.url if remote is None else url
            repository = Repository(catalog.home, url, choices.attended)
            if remote is not None:
                ledger.url, ledger.branch = url, repository.choose_branch()
                ledger.save(catalog.home)
            return _Run(catalog, self._queue, self._writer, ledger, repository, choices).finish()


class _Run:
    def __init__(
        self,
        catalog: Catalog,
        queue: Queue,
        writer: Writer,
        ledger: Ledger,
        repository: Repository,
        choices: Choices,
    ) -> None:
        self._catalog, self._queue, self._writer = catalog, queue, writer
        self._ledger, self._repository, self._choices = ledger, repository, choices
        self._report = Report(shown_url(ledger.url))

    def finish(self) -> Report:
        report, ledger = self._report, self._ledger
        try:
            self._exchange()
        except FAILURES as error:
            report.problems.append(explain(error))
        if not report.problems:
            ledger.synced, ledger.purged = self._catalog.clock(), []
        ledger.problem = next(iter(report.problems), "")
        self._save()
        return report

    def _save(self) -> None:
        self._ledger.save(self._catalog.home)

    def _exchange(self) -> None:
        repository, ledger = self._repository, self._ledger
        head = repository.fetch(ledger.branch)
        for _ in range(_ROUNDS):
            remote, sending = self._pull(head)
            if not sending or self._stopped_by_secrets(remote, sending):
                return
            message = f"Sync {count(len(sending), 'file')}"
            commit = repository.commit(head, sending, message, self._catalog.clock())
            ledger.offered = [*ledger.offered[-_MOST_OFFERED:], commit]
            self._save()
            try:
                repository.push(commit, ledger.branch)
            except GitFailed:
                parent, head = head, repository.fetch(ledger.branch)
                if head == parent:
                    raise
                if repository.ancestor(commit, head) != commit:
                    continue  # another machine was quicker
            ledger.move_to(Base(commit=commit, behind=ledger.base["behind"]))
            self._report.sent = list(map(ref_at, sending))
            return
        raise MemtuiError("Other machines kept pushing first. Sync again.")

    def _stopped_by_secrets(self, remote: RemoteFiles, sending: dict[str, bytes | None]) -> bool:
        if self._choices.allow_secrets:
            return False
        blobs = {path: remote.blobs[path] for path in sending if path in remote.blobs}
        texts = self._repository.read(set(blobs.values()))
        found = secrets_in(sending, {path: texts[blob] for path, blob in blobs.items()})
        advice = "Nothing was sent. Remove it and sync again; `memtui cleanup` can redact it."
        self._report.problems += [*found, advice] * bool(found)
        return bool(found)

    def _settle_base(self, head: str | None) -> None:
        """Find out how far an interrupted sync came, and whether the remote was rewritten."""
        ledger, ancestor = self._ledger, self._repository.ancestor
        if ledger.next_base:
            applied = "SELECT 1 FROM changes WHERE id > ? AND kind = ? AND finished"
            with self._writer.committer.locked():
                whole = self._catalog.state.value(applied, [ledger.last_change, SYNC])
            ledger.move_to(ledger.next_base if whole else ledger.base)
        if arrived := [it for it in ledger.offered if ancestor(it, head) == it]:
            ledger.move_to(Base(commit=arrived[-1], behind=ledger.base["behind"]))
        # What a remote has lost was not deleted by anyone, and is sent again.
        if (shared := ancestor(ledger.base["commit"], head)) != ledger.base["commit"]:
            ledger.move_to(Base(commit=shared, behind={}))

    def _pull(self, head: str | None) -> tuple[RemoteFiles, dict[str, bytes | None]]:
        """Returns the remote's files, and what is to be sent."""
        catalog, repository = self._catalog, self._repository
        self._settle_base(head)
        commit, behind = self._ledger.base["commit"], self._ledger.base["behind"]
        check_online(catalog, catalog.locations[HOME])
        remote = RemoteFiles(repository.tree(head))
        earlier = remote if commit == head else RemoteFiles(repository.tree(commit))
        base = {path: blob for path, blob in (earlier.blobs | behind).items() if blob}
        # Incoming changes are reviewed against what was here before them.
        catalog.refresh()
        Tracker(catalog).survey_unsighted()
        return remote, self._writer.attempt(lambda: self._merge(head, dict(base), remote))

    def _merge(
        self, head: str | None, base: dict[str, str], remote: RemoteFiles
    ) -> dict[str, bytes | None]:
        report, conflicts = self._report, Conflicts(self._queue)
        local = LocalFiles(self._catalog.locations[HOME], base.keys() | remote.blobs.keys())
        for path in self._to_restore(base, local):
            del base[path]
        changed = differing(base, remote.blobs)
        wanted = {side[path] for side in (base, remote.blobs) for path in changed if path in side}
        incoming = Incoming(base, remote, local, self._repository.read(wanted), conflicts)
        # Conflicts go first: were the base to move without them, this side would win unasked.
        for clash in incoming.clashes:
            conflicts.record(clash)
        for source in incoming.agreed:
            conflicts.withdraw(source)
        self._apply(incoming, Base(commit=head, behind=incoming.behind))
        report.namesakes += incoming.namesakes
        waiting = Conflicts(self._queue).waiting
        report.conflicts = [proposal.ref for proposal in waiting.values()]
        report.left_alone = incoming.left_alone
        held = [*waiting, *map(path_of, report.conflicts)]
        return changes_to_send(local, remote, held, report.left_alone)

    def _to_restore(self, base: dict[str, str], local: LocalFiles) -> list[str]:
        choice = self._choices.missing
        lost = wiped(self._catalog.state, base, local, self._ledger.purged)
        if lost and not choice:
            raise Refused(
                f"Nothing was synced: {len(lost):,} of the {count(len(base), 'file')} synced "
                f"before went missing from {self._catalog.home.memories}. "
                "`memtui sync --missing restore` brings them back, "
                "and `--missing delete` deletes them on every machine."
            )
        links = [SIDE_LINKS] * (SIDE_LINKS in base and SIDE_LINKS not in local.data)
        return lost + links if lost and choice == "restore" else []

    def _apply(self, incoming: Incoming, base: Base) -> None:
        ledger, report = self._ledger, self._report
        if plan := incoming.plan():
            ledger.next_base = base
            ledger.last_change = latest_change(self._catalog.state)
            self._save()
            report.change = self._writer.commit(Commit(plan, SYNC_AUTHOR)).change
            report.received = list(
                dict.fromkeys([*report.received, *(it.ref for it in plan.steps)])
            )
            if gone := [it.ref for it in plan.steps if it.after is None and it.ref != SIDE_LINKS]:
                report.deleted, report.deleted_by = report.deleted + gone, report.change
        if base != ledger.base or plan:
            ledger.move_to(base)
            self._save()
