"""Approve, reject, edit or fold proposals. Only the person can."""

from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import partial

from ..catalog import Catalog
from ..changes.commit import Commit
from ..changes.kinds import (
    ABSENT,
    Append,
    Change,
    Correct,
    Create,
    Forget,
    Merge,
    Patch,
    Rename,
    Replace,
    Take,
    kind_of,
)
from ..changes.plan import Plan, Workspace
from ..changes.planner import add_change, finish_plan, make_plan, resolved
from ..changes.routing import refuse_to_carry, routed
from ..documents.document import Document
from ..documents.entries import BULLET
from ..documents.versions import version_if_any
from ..errors import FAILURES, Conflict, NotFound, Refused
from ..gate.judge import INJECTION
from ..gate.likeness import Similar, terms_of
from ..gate.queue import Proposal, Queue
from ..gate.refusals import secret_refusal
from ..history import History
from ..locations import Offline
from ..outcome import Outcome, outcome_of
from ..refs import folder_of, location_of
from ..state import HIGHEST_ID, SYNC_CONFLICT
from ..writer import Writer, forgotten_facts
from .review import Review, Reviewer

MAX_REASON = 500
_CAUTIONS = {INJECTION: "may be an injection", SYNC_CONFLICT: "is a sync conflict"}


class Inbox:
    def __init__(self, catalog: Catalog, queue: Queue, history: History, writer: Writer) -> None:
        self._catalog, self._queue, self._writer = catalog, queue, writer
        self._reviewer = Reviewer(catalog, queue, history)

    def waiting(self) -> list[Proposal]:
        return self._queue.waiting()

    def select(self, numbers: Sequence[int]) -> list[Proposal]:
        """These proposals, which must all be waiting. An agent sees only its own."""
        proposals = [self._queue.get(number) for number in dict.fromkeys(numbers)]
        if not self._catalog.agent:
            return proposals
        for proposal in proposals:
            if proposal.author != self._catalog.agent:
                raise NotFound(f"There is no proposal {proposal.id}.")
        return [replace(proposal, rewordings=[]) for proposal in proposals]

    def review(self, number: int) -> Review:
        self._catalog.require_person("review a proposal")
        self._catalog.refresh()
        return self._reviewer.review(self._queue.get(number))

    def show(self, proposals: Sequence[Proposal]) -> list[Review]:
        """Reviews that are about to be printed, so that a later approval by number applies them."""
        self._catalog.refresh()
        reviews = [self._reviewer.review(it, with_similar=False) for it in proposals]
        for review in reviews:
            if review.plan and review.shown != review.proposal.shown and not self._catalog.agent:
                with suppress(*FAILURES):  # a home that cannot be written can still be read
                    self._queue.mark_shown(review.proposal.id, review.shown)
        return reviews

    def bulk_refusal(self, proposal: Proposal) -> str:
        """Why this cannot be approved along with others, or nothing."""
        if self._catalog.config.gate.mode == "confirm-all":
            return "The mode is confirm-all, so each proposal is approved on its own."
        if proposal.caution:
            what = _CAUTIONS.get(proposal.caution, f"is {proposal.caution}")
            return f"Proposal {proposal.id} {what}, so it is approved on its own."
        return ""

    def split_for_bulk(self, proposals: Sequence[Proposal]) -> tuple[list[int], int]:
        """The numbers of those that may be approved together, and how many may not."""
        self._catalog.require_person("approve")
        if self._catalog.config.gate.mode == "confirm-all" and proposals:
            raise Refused(self.bulk_refusal(proposals[0]))
        numbers = [proposal.id for proposal in proposals if not self.bulk_refusal(proposal)]
        return numbers, len(proposals) - len(numbers)

    def approve(
        self, numbers: Sequence[int], shown: Mapping[int, str] | None = None, *, bulk: bool = False
    ) -> list[Outcome]:
        """Approve as one change, and one more for each server, so that an outage stops no other.

        `shown` gives `Review.shown` for those that were on screen.
        """
        numbers = list(dict.fromkeys(numbers))
        try:
            self._catalog.require_person("approve")
            self._catalog.refresh()
        except Refused as error:
            return [outcome_of(error, number) for number in numbers]
        in_bulk, outcomes = bulk or len(numbers) > 1, dict[int, Outcome]()
        for group in self._by_server(numbers):
            try:
                done = self._writer.attempt(partial(self._approve, group, shown or {}, in_bulk))
            except (Refused, Conflict) as error:
                done = [outcome_of(error, number) for number in group]
            except Offline as error:
                if not in_bulk:
                    raise
                done = [outcome_of(Refused(f"Proposal {it} waits: {error}"), it) for it in group]
            outcomes |= zip(group, done, strict=True)
        return [outcomes[number] for number in numbers]

    def _by_server(self, numbers: list[int]) -> list[list[int]]:
        """Those that need no server come first."""
        groups: dict[tuple[str, ...], list[int]] = {}
        for number in numbers:
            refs: list[str] = []
            if self._catalog.config.has_servers and self.is_waiting(number):
                proposal = self._queue.get(number)
                refs = [proposal.ref, proposal.change.ref, *getattr(proposal.change, "others", ())]
            servers = {location_of(ref) for ref in refs if self._is_on_server(ref)}
            groups.setdefault(tuple(sorted(servers)), []).append(number)
        return [groups[key] for key in sorted(groups)]

    def _is_on_server(self, ref: str) -> bool:
        place = self._catalog.locations.get(location_of(ref))
        return bool(place and place.url)

    def _confirmed(self, number: int) -> Outcome | None:
        """The person was told that it is safe to repeat an approval whose answer was lost."""
        sql = """SELECT p.ref FROM proposals p JOIN changes c ON c.id = decided_by
            WHERE p.id = ? AND NOT waiting AND kind != 'reject'"""
        ref = self._catalog.state.value(sql, [min(number, HIGHEST_ID)])
        if not (ref and self._is_on_server(ref)):
            return None
        reason = f"Proposal {number} was already approved, and {location_of(ref)} has confirmed it."
        return Outcome("duplicate", ref, id=number, reasons=[reason])

    def _approve(self, numbers: list[int], shown: Mapping[int, str], bulk: bool) -> list[Outcome]:
        workspace = Workspace(self._catalog, self._catalog.author)
        outcomes: dict[int, Outcome] = {}
        accepted: list[tuple[Review, tuple[str, str]]] = []
        reviews: list[Review] = []
        for number in numbers:
            try:
                reviews.append(self._checked(number, shown.get(number), bulk))
            except (Refused, Conflict) as error:
                outcomes[number] = self._confirmed(number) or outcome_of(error, number)
        # Moves go last, and so take along what the others add.
        for review in sorted(reviews, key=lambda it: isinstance(it.change, Rename | Merge)):
            number = review.proposal.id
            try:
                _refuse_overwriting(workspace, review)
                workspace.author = review.proposal.author
                with workspace.all_or_nothing():
                    accepted.append((review, add_change(workspace, review.change)))
            except (Refused, Conflict) as error:
                outcomes[number] = outcome_of(error, number)
        if accepted:
            proposals = [review.proposal for review, _ in accepted]
            changes = [review.change for review, _ in accepted]
            plan = finish_plan(workspace, list(map(kind_of, changes)), [it for _, it in accepted])
            outcome = self._commit(proposals, changes, plan)
            moves = {old: new for new, old in workspace.origins.items()}
            for review, (planned, _) in accepted:
                ref = moves.get(planned, planned)
                data, number = workspace.data(ref), review.proposal.id
                version = version_if_any(data)
                # A conflict's note explains the choice, which is now made.
                notes = [] if isinstance(review.change, Take) else review.notes
                outcomes[number] = replace(
                    outcome, id=number, ref=ref, version=version, reasons=notes
                )
        return [outcomes[number] for number in numbers]

    def _checked(self, number: int, shown: str | None, bulk: bool) -> Review:
        proposal = self._queue.get(number)
        if bulk and (refusal := self.bulk_refusal(proposal)):
            raise Refused(refusal)
        review = self._reviewer.review(proposal, with_similar=False)
        if review.conflict:
            raise Conflict(review.conflict, proposal.ref)
        # A server may have stored it already, though its answer never came.
        arrived = isinstance(review.change, Create) and review.plan and not review.plan.steps
        if review.shown != (shown or proposal.shown) and not arrived:
            ref = review.change.ref
            message = f"{ref} changed after proposal {number} was shown. Review it again."
            raise Conflict(message, ref)
        return review

    def _commit(self, proposals: list[Proposal], changes: list[Change], plan: Plan) -> Outcome:
        settled = [
            other.id for proposal in proposals for other in [proposal, *proposal.mere_repeats]
        ]
        authors = ", ".join(dict.fromkeys(proposal.author for proposal in proposals))
        return self._writer.commit(Commit(plan, authors, settled, forgotten_facts(changes, plan)))

    def reject(self, numbers: Sequence[int], reason: str = "") -> list[Outcome]:
        """Reject as one change. Agents are told the reason when they propose the text again."""
        numbers = list(dict.fromkeys(numbers))
        reason = " ".join(reason.encode(errors="replace").decode().split())[:MAX_REASON]
        try:
            self._catalog.require_person("reject")
            return self._writer.attempt(lambda: self._reject(numbers, reason))
        except Refused as error:
            return [outcome_of(error, number) for number in numbers]

    def _reject(self, numbers: list[int], reason: str) -> list[Outcome]:
        outcomes: dict[int, Outcome] = {}
        proposals: list[Proposal] = []
        for number in numbers:
            try:
                proposals.append(self._queue.get(number))
            except Refused as error:
                outcomes[number] = outcome_of(error, number)
        if proposals:
            every = [other for it in proposals for other in [it, *it.rewordings]]
            more = f"and {len(proposals) - 1:,} more " * (len(proposals) > 1)
            detail = f"{more}{'because: ' * bool(reason)}{reason}".strip()
            commit = Commit(
                Plan("reject", proposals[0].ref, [], detail),
                self._catalog.author,
                [it.id for it in every],
                [(it.ref, it.fingerprint, " ".join(terms_of(it.text))) for it in every],
            )
            outcome = replace(self._writer.commit(commit), status="rejected", version=None)
            outcomes |= {it.id: replace(outcome, id=it.id, ref=it.ref) for it in proposals}
        return [outcomes[number] for number in numbers]

    def approve_edited(
        self, number: int, text: str, version: str | None, *, allow_secrets: bool = False
    ) -> Outcome:
        """Store `text` as the whole memory, in place of what was proposed.

        `version` is that of the target which the text was made from; a new memory has none.
        """

        def edited(proposal: Proposal) -> Change:
            change = self._reviewer.review(proposal, with_similar=False).change
            if isinstance(change, Take):
                return Replace(change.ref, text, version or ABSENT)
            if not isinstance(change, Create | Correct) and version is not None:
                return Replace(change.ref, text, version)
            if isinstance(change, Append):
                return Append(change.ref, Document("", text.encode()).body)
            name = f"{location_of(proposal.ref)}:{folder_of(proposal.ref)}/".replace(":/", ":")
            is_correction = isinstance(change, Correct)
            new = Correct(change.ref, text, name) if is_correction else Create(text, name)
            if self._is_on_server(proposal.ref):
                return routed(self._catalog, new)  # the edit may have made it personal
            return new

        return self._approve_as(number, edited, allow_secrets)

    def fold(self, number: int, into: str) -> Outcome:
        """Add a proposal's text to another memory, in place of its own target."""

        def folded(proposal: Proposal) -> Change:
            target = self._catalog.read(into)
            refuse_to_carry(self._catalog, proposal.change, target.ref)
            last = target.entries[-1:]
            return Append(into, _fact_beside(proposal, last[0].text if last else ""))

        return self._approve_as(number, folded, allow_secrets=True)

    def supplant(self, number: int, similar: Similar) -> Outcome:
        """Put a proposal's text in place of the stored text that it resembles."""

        def supplanted(proposal: Proposal) -> Change:
            refuse_to_carry(self._catalog, proposal.change, similar.ref)
            return Patch(similar.ref, similar.text, _fact_beside(proposal, similar.text))

        return self._approve_as(number, supplanted, allow_secrets=True)

    def is_waiting(self, number: int) -> bool:
        with suppress(Refused):
            return bool(self._queue.get(number))
        return False

    def _approve_as(
        self, number: int, make_change: Callable[[Proposal], Change], allow_secrets: bool
    ) -> Outcome:
        def work() -> Outcome:
            proposal = self._queue.get(number)
            changes = [resolved(self._catalog, make_change(proposal))]
            plan = make_plan(Workspace(self._catalog, proposal.author), changes)
            refusal = None if allow_secrets else secret_refusal(changes, plan)
            return refusal or self._commit([proposal], changes, plan)

        self._catalog.refresh()
        return replace(self._writer.as_person("approve", work), id=number)


def _fact_beside(proposal: Proposal, neighbour: str) -> str:
    """The proposed text, as a bullet if it is one line and is going among bullets."""
    if not proposal.adds_text:
        raise Refused("Only new text can be put into another memory.")
    text = proposal.text
    plain = "\n" not in text and not BULLET.match(text)
    return f"- {text}" if plain and BULLET.match(neighbour) else text


def _refuse_overwriting(workspace: Workspace, review: Review) -> None:
    """A change to a whole memory was not shown with what others in its batch do to it."""
    change, main = review.change, review.plan and review.plan.main
    whole = isinstance(change, Replace) or (isinstance(change, Forget) and change.entry is None)
    if whole and main and workspace.data(main.ref) != main.before:
        message = f"Another of these proposals changed {main.ref} first. Review this one again."
        raise Conflict(message, main.ref)
