"""The Inbox: one key decides a proposal, and the next one is shown."""

from collections.abc import Awaitable, Callable
from typing import TYPE_CHECKING, cast

from textual.binding import Binding

from ...store import Refused
from ...store.inbox.queue import Proposal
from ...store.phrases import count
from ..desk import Desk
from ..widgets.reader import Page
from ..widgets.rows import Row
from .pane import SELECTING, SHARED_BINDINGS, Pane, notice
from .review_page import proposal_row, review_page

if TYPE_CHECKING:
    from ...store.inbox.review import Review
    from ...store.outcome import Outcome


class InboxPane(Pane):
    LABEL = "Inbox"
    BINDINGS = [
        Binding("a", "approve", "approve", tooltip="Approve, exactly as shown"),
        Binding("r", "reject(False)", "reject", tooltip="Reject"),
        Binding("e", "edit(False)", "edit first", tooltip="Edit, then approve"),
        Binding("m", "fold", "fold", tooltip="Fold into the similar memory, or one you pick"),
        Binding(
            "c",
            "supplant",
            "replace",
            False,
            tooltip="Correct: put it in place of the similar text",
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
        self._cleared = False
        self._arrived: list[str] = []

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        review, several = self._review, bool(self.rows.selected)
        if action in ("approve_all", "reject", "select") or (action == "approve" and several):
            return self.has_rows
        if not review or several:
            return action not in ("approve", "edit", "fold", "supplant", "open")
        return {
            "approve": not review.conflict,
            "edit": review.editable,
            "fold": review.proposal.adds_text,
            "supplant": bool(review.similar),
        }.get(action, True)

    @property
    def _review(self) -> "Review | None":
        """The proposal whose page is on the screen, provided that the cursor is still on it."""
        page = self.reader.page
        return cast("Review | None", page.subject) if page.key == self.rows.key else None

    def page_shown(self) -> None:
        if review := self._review:
            self._shown[review.proposal.id] = review.shown
        self.refresh_bindings()

    def row(self, key: str) -> Row:
        return proposal_row(self._proposals[key], self.store.clock())

    async def reload(self, *, settling: bool = False) -> None:
        waiting = {str(it.id): it for it in await self.desk.read(self.store.queue.waiting)}
        self._cleared |= bool(self._proposals)
        self._arrived = [key for key in waiting if key not in self._proposals] or self._arrived
        self._proposals = waiting
        self.rows.selected.intersection_update(waiting)
        self.rows.when_empty = "Nothing is waiting."
        self.show_rows("Waiting", list(waiting))
        await self.show_page()

    def point_at(self, ref: str) -> None:
        back = [key for key in self._arrived if key in self._proposals]
        if back:
            self.rows.show(self.rows.keys, back[0])
            self.follow_cursor()

    async def page(self) -> Page:
        key = self.rows.key
        if not key:
            return self._empty_page()
        try:
            review = await self.desk.read(lambda: self.store.inbox.review(int(key)))
        except Refused as refusal:
            return notice("gone", str(refusal))
        return review_page(review, self.store.clock())

    def _empty_page(self) -> Page:
        if self._cleared:
            done = "Every proposal has been decided."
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
                what = done[0].ref if len(done) == 1 else count(len(done), "proposal")
                self.desk.report(done[0], f"{verb} {what}")
            if refusals := [why for it in outcomes if it.failed for why in it.reasons]:
                self.desk.complain("\n".join(list(dict.fromkeys(refusals))[:5]))
        finally:
            self.select(set())
            await self.desk.app.reload()

    def action_approve(self) -> None:
        async def approve(review: "Review") -> None:
            shown = {review.proposal.id: review.shown}
            await self._decide(lambda: self.store.inbox.approve(list(shown), shown), "approved")

        if self.rows.selected:
            self._approve_together(self.rows.chosen)
        else:
            self._with_review(approve)

    def action_approve_all(self) -> None:
        self._approve_together(list(self.rows.keys))

    def _approve_together(self, keys: list[str]) -> None:
        proposals = [self._proposals[key] for key in keys]
        shown = dict(self._shown)

        async def approve() -> None:
            numbers, left = await self.desk.read(lambda: self.store.inbox.split_for_bulk(proposals))
            if not numbers:
                raise Refused("Proposals marked ! are approved one at a time.")
            detail = "One undo takes them all back."
            if left:
                detail += f" {left:,} marked ! will keep waiting, to be approved one at a time."
            if await self.confirm(f"Approve {count(len(numbers), 'proposal')}?", detail, "approve"):
                await self._decide(
                    lambda: self.store.inbox.approve(numbers, shown, bulk=True), "approved"
                )

        self.desk.start(approve)

    def action_reject(self, with_reason: bool) -> None:
        numbers = [int(key) for key in self.rows.chosen]

        async def reject() -> None:
            from ..screens.dialogs import Ask

            title = f"Reject {count(len(numbers), 'proposal')}" if len(numbers) > 1 else "Reject"
            reason: str | None = ""
            if with_reason or len(numbers) > 1:
                detail = "An agent that proposes this again is told why."
                reason = await self.desk.ask(Ask(title, detail, placeholder="Reason (optional)"))
            if reason is not None:
                await self._decide(lambda: self.store.inbox.reject(numbers, reason), "rejected")

        if self.rows.selected:
            self.desk.start(reject)
        else:
            self._with_review(lambda _: reject())

    def action_edit(self, outside: bool) -> None:
        async def edit_first(review: "Review") -> None:
            from ..editing import edit

            draft = await self.desk.read(lambda: self.store.editing.begin_proposal(review))
            await edit(self.desk, draft, outside=outside)

        self._with_review(edit_first)

    def action_fold(self) -> None:
        async def fold(review: "Review") -> None:
            from ..screens.picker import pick_memory

            into = (
                review.similar.ref if review.similar else await pick_memory(self.desk, "Fold into")
            )
            if into:
                await self._decide(
                    lambda: [self.store.inbox.fold(review.proposal.id, into)], "folded into"
                )

        self._with_review(fold)

    def action_supplant(self) -> None:
        async def supplant(review: "Review") -> None:
            if similar := review.similar:
                number = review.proposal.id
                await self._decide(
                    lambda: [self.store.inbox.supplant(number, similar)], "corrected"
                )

        self._with_review(supplant)

    def action_open(self) -> None:
        async def open_memory(review: "Review") -> None:
            from .memories import MemoriesPane

            ref = review.similar.ref if review.similar else review.change.ref
            if not await self.desk.read(lambda: self.store.exists(ref)):
                raise Refused(f"{ref} does not exist yet.")
            await (await self.desk.app.open(MemoriesPane)).visit(ref)

        self._with_review(open_memory)

    def action_copy(self) -> None:
        if self.rows.key:
            self.copy(self._proposals[self.rows.key].text, "the proposed text")
