"""The Inbox: one key decides a proposal, and the next one is shown."""

from collections.abc import Awaitable, Callable
from typing import TYPE_CHECKING, cast

from textual.binding import Binding

from ...store import Refused
from ...store.changes.kinds import Take
from ...store.gate.queue import Proposal
from ...store.locations import Offline
from ...store.phrases import count
from ..desk import Desk
from ..pages.notice import notice
from ..pages.outside import ShownOutside, grouped, outside_page, outside_row
from ..pages.review import proposal_row, review_page
from ..widgets.reader import Page
from ..widgets.rows import Row
from .pane import SELECTING, SHARED_BINDINGS, Pane

if TYPE_CHECKING:
    from ...store.inbox.review import Review
    from ...store.outcome import Outcome
    from ...store.outside.decisions import OutsideChange, OutsideReview


class InboxPane(Pane):
    LABEL = "Inbox"
    AT_ONCE = (
        *("approve", "reject(False)", "keep", "revert", "take_theirs", "keep_mine"),
        *("fold", "supplant"),
    )
    BINDINGS = [
        Binding("a", "keep", "keep"),
        Binding("r", "revert", "revert"),
        Binding("a", "take_theirs", "take theirs"),
        Binding("r", "keep_mine", "keep mine"),
        Binding("space,d", "drop_part", "drop this one"),
        Binding("space,d", "no_parts", show=False),
        Binding(
            "a", "approve", "approve", tooltip="Approve exactly as shown; keep an outside change"
        ),
        Binding("r", "reject(False)", "reject", tooltip="Reject; revert an outside change"),
        Binding("e", "edit(False)", "edit first", tooltip="Edit, then approve"),
        Binding("m", "fold", "fold", tooltip="Fold into the similar memory, or one you pick"),
        Binding(
            "c",
            "supplant",
            "replace",
            tooltip="Correct: put it in place of the similar text",
        ),
        Binding(
            "x", "unfold", "one by one", tooltip="Open a burst of outside changes, or close it"
        ),
        *SELECTING,
        Binding("R", "reject(True)", "reason", False, tooltip="Reject, and tell the agent why"),
        Binding("A", "approve_all", "approve all", False, tooltip="Approve all but those marked !"),
        Binding("E", "edit(True)", "$EDITOR", False, tooltip="Edit in $EDITOR, then approve"),
        Binding("o", "open", "open", False, tooltip="Open the similar memory, or the target"),
        Binding("y", "copy", "copy", False, tooltip="Copy the proposed text"),
        Binding("enter", "read", show=False),
        Binding("escape", "back", show=False),
        *SHARED_BINDINGS,
    ]

    def __init__(self, desk: Desk) -> None:
        super().__init__(desk)
        self._proposals: dict[str, Proposal] = {}
        self._shown: dict[int, str] = {}
        self._outside: dict[str, list[OutsideChange]] = {}
        self._outside_shown: dict[int, str] = {}
        self._open_bursts: set[str] = set()
        # The parts marked to drop, by the version of the change that they were marked on.
        self._dropped: dict[str, set[int]] = {}
        self._cleared = False
        self._arrived: list[str] = []

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        review, several, outside = self._review, bool(self.rows.selected), self._outside_reviews
        if action in ("keep", "revert"):
            return bool(outside) and not several
        if action in ("take_theirs", "keep_mine"):
            return bool(review and isinstance(review.change, Take)) and not several
        reading_outside = bool(outside) and self.screen.focused is self.reader
        if action in ("drop_part", "no_parts"):
            return reading_outside and (self.reader.stop is None) == (action == "no_parts")
        if action == "select" and reading_outside:
            return False
        if action == "unfold":
            return bool(outside and outside[0].change.burst)
        if action == "open" and outside:
            return outside[0].change.kind != "deleted"
        if action in ("approve_all", "copy"):
            return bool(self._proposals if action == "approve_all" else review)
        if action in ("approve", "reject") and outside:
            return True
        if action in ("reject", "select") or (action == "approve" and several):
            return self.has_rows
        if not review or several:
            return action not in ("approve", "edit", "fold", "supplant", "open")
        return {
            "approve": not review.conflict,
            "edit": review.editable,
            "fold": review.proposal.adds_text,
            "supplant": bool(review.standing),
        }.get(action, True)

    @property
    def _review(self) -> "Review | None":
        """The proposal whose page is on the screen, provided that the cursor is still on it."""
        page = self.reader.page
        current = page.key == self.rows.key and page.key in self._proposals
        return cast("Review | None", page.subject) if current else None

    @property
    def _outside_reviews(self) -> "list[OutsideReview]":
        page = self.reader.page
        current = page.key == self.rows.key and isinstance(page.subject, ShownOutside)
        return cast("ShownOutside", page.subject).reviews if current else []

    def page_shown(self) -> None:
        if review := self._review:
            self._shown[review.proposal.id] = review.shown
        self._outside_shown |= {it.change.id: it.shown for it in self._outside_reviews}
        self.refresh_bindings()

    def row(self, key: str) -> Row:
        if key in self._outside:
            return outside_row(self._outside[key], self.store.clock())
        return proposal_row(self._proposals[key], self.store.clock())

    async def reload(self, *, settling: bool = False) -> None:
        waiting = {str(it.id): it for it in await self.desk.read(self.store.queue.waiting)}
        changes = await self.desk.read(lambda: self.store.outside.waiting())
        outside, before = grouped(changes, self._open_bursts), set(self.rows.keys)
        keys = [*waiting, *outside]
        self._cleared |= bool(before)
        self._arrived = [key for key in keys if key not in before] or self._arrived
        self._proposals, self._outside = waiting, outside
        self.rows.when_empty = "Nothing is waiting."
        self.show_rows("Waiting", keys)
        self.deselect(self.rows.selected.difference(keys))
        await self.show_page()

    def point_at(self, ref: str) -> None:
        back = [key for key in self._arrived if key in self.rows.keys]
        if back:
            self.rows.show(self.rows.keys, back[0])
            self.follow_cursor()

    async def page(self) -> Page:
        key = self.rows.key
        if not key:
            return self._empty_page()
        if changes := self._outside.get(key):
            return await self.desk.read(lambda: self._outside_page(key, changes))
        try:
            review = await self.desk.read(lambda: self.store.inbox.review(int(key)))
        except Refused as refusal:
            return notice("gone", str(refusal))
        return review_page(review, self.store.clock())

    def _outside_page(self, key: str, changes: "list[OutsideChange]") -> Page:
        try:
            reviews = [self.store.outside.review(change) for change in changes]
        except (Refused, Offline) as error:
            return notice("gone", str(error))
        return outside_page(
            key, reviews, self._dropped.get(reviews[0].shown, ()), self.store.clock()
        )

    def _empty_page(self) -> Page:
        if self._cleared:
            done = "Everything has been decided."
            return notice(
                "done",
                "✓ Inbox clear",
                done,
                ("u", "take the last decision back"),
                ("2", "browse the memories"),
            )
        return notice(
            "empty",
            "Nothing to review",
            "When an agent wants to store something that needs your eye, it waits here. "
            "Try it from another shell:",
            ('memtui propose "I prefer short commit messages"', ""),
        )

    def _with_review(self, job: "Callable[[Review], Awaitable[object]]") -> None:
        if review := self._review:
            self.desk.start(lambda: job(review))

    async def _decide(self, work: "Callable[[], list[Outcome]]", verb: str) -> None:
        try:
            outcomes = await self.desk.write(work)
            done = [outcome for outcome in outcomes if not outcome.failed]
            if done:
                what = done[0].ref if len(done) == 1 else count(len(done), "change")
                self.desk.report(done[0], f"{verb} {what}")
            if refusals := [why for it in outcomes if it.failed for why in it.reasons]:
                self.desk.complain("\n".join(list(dict.fromkeys(refusals))[:5]))
        finally:
            self.select(set())
            self.take_focus()
            await self.desk.app.reload()

    def action_take_theirs(self) -> None:
        self.action_approve("took the other side of")

    def action_keep_mine(self) -> None:
        self.action_reject(False, "kept this side of")

    def action_approve(self, verb: str = "approved") -> None:
        async def approve(review: "Review") -> None:
            shown = {review.proposal.id: review.shown}
            await self._decide(lambda: self.store.inbox.approve(list(shown), shown), verb)

        if self.rows.selected:
            self._approve_together(self.rows.chosen)
        elif self._outside_reviews:
            self.action_keep()
        else:
            self._with_review(approve)

    def action_approve_all(self) -> None:
        self._approve_together(list(self._proposals))

    def _approve_together(self, keys: list[str]) -> None:
        proposals = [self._proposals[key] for key in keys if key in self._proposals]
        changes = self._changes_in(keys)
        shown, outside = dict(self._shown), self._settling(changes, revert=False)
        others, dropped = len(changes), sum(len(self._dropped_from(it)) for it in changes)

        async def approve() -> None:
            numbers, left = await self.desk.read(lambda: self.store.inbox.split_for_bulk(proposals))
            if not numbers and not others:
                raise Refused("Proposals marked ! are approved one at a time.")
            detail = "Undo takes them back."
            if dropped:
                detail = f"{count(dropped, 'entry')} marked to drop will be dropped. {detail}"
            if left:
                detail += f" {left:,} marked ! will keep waiting, to be approved one at a time."
            asked = [f"approve {count(len(numbers), 'proposal')}"] * bool(numbers)
            asked += [f"keep {count(others, 'outside change')}"] * bool(others)
            question = f"{' and '.join(asked).capitalize()}?"
            if await self.confirm(question, detail, "approve"):
                await self._decide(
                    lambda: [*self.store.inbox.approve(numbers, shown, bulk=True), *outside()],
                    "approved",
                )

        self.desk.start(approve)

    def action_reject(self, with_reason: bool, verb: str = "rejected") -> None:
        numbers = [int(key) for key in self.rows.chosen if key in self._proposals]
        refs = [self._proposals[str(number)].ref for number in numbers]
        outside = self._settling(self._changes_in(self.rows.chosen), revert=True)

        async def reject() -> None:
            from ..screens.dialogs import Ask

            reason: str | None = ""
            if numbers and (with_reason or len(self.rows.selected) > 1):
                title = f"Reject {refs[0] if len(refs) == 1 else count(len(refs), 'proposal')}"
                detail = "An agent that proposes this again is told why."
                reason = await self.desk.ask(Ask(title, detail, placeholder="Reason (optional)"))
            if reason is not None:
                await self._decide(
                    lambda: [*self.store.inbox.reject(numbers, reason), *outside()],
                    verb if numbers else "reverted",
                )

        if self.rows.selected:
            self.desk.start(reject)
        elif self._outside_reviews:
            self.action_revert()
        else:
            self._with_review(lambda _: reject())

    def _changes_in(self, keys: list[str]) -> "list[OutsideChange]":
        return [change for key in keys for change in self._outside.get(key, ())]

    def _dropped_from(self, change: "OutsideChange") -> set[int]:
        return set(self._dropped.get(self._outside_shown.get(change.id, ""), ()))

    def _settling(
        self, changes: "list[OutsideChange]", *, revert: bool
    ) -> "Callable[[], list[Outcome]]":
        """The work of keeping or reverting outside changes, as they are shown now."""
        shown, outside = dict(self._outside_shown), self.store.outside
        marks = {} if revert else {it: parts for it in changes if (parts := self._dropped_from(it))}
        whole = [change for change in changes if change not in marks]
        return lambda: [
            *((outside.revert if revert else outside.keep)(whole, shown) if whole else []),
            *(outside.keep_without(it, parts, shown[it.id]) for it, parts in marks.items()),
        ]

    def action_keep(self) -> None:
        changes = [review.change for review in self._outside_reviews]
        work = self._settling(changes, revert=False)
        verb = "kept part of" if any(map(self._dropped_from, changes)) else "kept"
        self.desk.start(lambda: self._decide(work, verb))

    def action_revert(self) -> None:
        work = self._settling([it.change for it in self._outside_reviews], revert=True)
        self.desk.start(lambda: self._decide(work, "reverted"))

    def action_read(self) -> None:
        super().action_read()
        self.reader.reveal_stop()

    def action_drop_part(self) -> None:
        self.reader.reveal_stop()
        dropped = self._dropped.setdefault(self._outside_reviews[0].shown, set())
        dropped ^= {cast("int", self.reader.stop)}
        self.follow_cursor()

    def action_no_parts(self) -> None:
        self.desk.tell("There are no entries to choose among here: a keeps it all, r reverts it.")

    def action_unfold(self) -> None:
        self._open_bursts ^= {self._outside_reviews[0].change.burst}
        self.desk.start(self.reload)

    def action_edit(self, outside: bool) -> None:
        async def edit_first(review: "Review") -> None:
            from ..editing import edit

            draft = await self.desk.read(lambda: self.store.editing.begin_proposal(review))
            await edit(self.desk, draft, outside=outside)

        self._with_review(edit_first)

    def action_fold(self) -> None:
        async def fold(review: "Review") -> None:
            from ..screens.picker import pick_memory

            standing = review.standing and review.standing.ref
            if into := standing or await pick_memory(self.desk, "Fold into"):
                await self._decide(
                    lambda: [self.store.inbox.fold(review.proposal.id, into)], "folded into"
                )

        self._with_review(fold)

    def action_supplant(self) -> None:
        async def supplant(review: "Review") -> None:
            if similar := review.standing:
                number = review.proposal.id
                await self._decide(
                    lambda: [self.store.inbox.supplant(number, similar)], "corrected"
                )

        self._with_review(supplant)

    def action_open(self) -> None:
        review, outside = self._review, self._outside_reviews
        target = review and (review.similar or review.change)
        ref = target.ref if target else outside[0].change.ref

        async def open_memory() -> None:
            if not await self.desk.read(lambda: self.store.exists(ref)):
                raise Refused(f"{ref} does not exist yet.")
            await self.desk.app.show_memory(ref)

        self.desk.start(open_memory)

    def action_copy(self) -> None:
        if review := self._review:
            self.copy(review.proposal.text, "the proposed text")
