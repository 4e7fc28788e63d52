"""The way from a draft to a saved memory: editor, secret check and conflict."""

from collections.abc import Callable
from functools import partial

from textual.app import SuspendNotSupported

from ..store import MemtuiError
from ..store.documents.threeway import MINE
from ..store.editing.drafts import Draft
from ..store.errors import FAILURES, explain
from ..store.outcome import Outcome
from .desk import Desk
from .screens.dialogs import Choice
from .widgets.rows import Row

# Stores a draft. The flag says whether the person has allowed a secret in it.
Saver = Callable[[Draft, bool], Outcome]


async def save_past_secrets(desk: Desk, save: Callable[[bool], Outcome]) -> Outcome:
    """Save, and if only a secret stands in the way, let the person overrule that."""
    outcome = await desk.write(lambda: save(False))
    if outcome.overrulable:
        detail = " ".join([*outcome.reasons, "Agents that can read this memory would see it."])
        question = Choice("Store a secret?", detail, {"y": "store it anyway"}, dangerous=True)
        if await desk.ask(question) == "y":
            return await desk.write(lambda: save(True))
    return outcome


async def pick_draft(desk: Desk) -> None:
    from .screens.picker import pick

    drafts = {
        draft.key: draft for draft in await desk.read(lambda: desk.store.editing.drafts.all())
    }
    if not drafts:
        desk.tell("There are no unsaved drafts.")
        return
    rows = {
        key: Row([(it.ref or "a new memory", "bold")], [(it.purpose, "muted")])
        for key, it in drafts.items()
    }
    if key := await pick(desk, "Unsaved drafts", rows):
        await _Edit(desk, drafts[key], unsaved=True).run(outside=False)


async def edit(
    desk: Desk,
    fresh: Draft,
    *,
    outside: bool = False,
    line: int | None = None,
    save: Saver | None = None,
) -> str | None:
    """Returns the ref that was saved, if one was."""
    drafts = desk.store.editing.drafts
    if kept := await desk.read(lambda: drafts.twin_of(fresh)):
        options = {"e": "go on with it", "d": "discard it and start again"}
        answer = await desk.ask(
            Choice("Unsaved draft", f"You left a draft of {kept.ref or 'a new memory'}.", options)
        )
        if not answer:
            return None
        if answer == "e":
            return await _Edit(desk, kept, unsaved=True, save=save).run(outside=outside)
        await desk.write(lambda: drafts.discard(kept))
    return await _Edit(desk, fresh, unsaved=False, line=line, save=save).run(outside=outside)


class _Edit:
    def __init__(
        self,
        desk: Desk,
        draft: Draft,
        *,
        unsaved: bool,
        line: int | None = None,
        save: Saver | None = None,
    ) -> None:
        self._desk, self._editing = desk, desk.store.editing
        self._draft, self._unsaved, self._line = draft, unsaved, line
        self._write: Saver = save or (lambda it, allow: self._editing.save(it, allow_secrets=allow))
        self._warning = ""
        self._saved: str | None = None

    async def run(self, *, outside: bool) -> str | None:
        from .screens.editor import EditorScreen

        edited = self._in_outside_editor() if outside else None
        if edited and not self._unsaved and edited.text == self._draft.text:
            if edited.purpose != "proposal":
                return None
            question = Choice(
                "Nothing was edited", "Approve the proposal as it is?", {"y": "approve"}
            )
            if await self._desk.ask(question) != "y":
                return None
        while True:
            if not edited:
                editor = EditorScreen(
                    self._desk,
                    self._draft,
                    unsaved=self._unsaved,
                    line=self._line,
                    warning=self._warning,
                )
                if not (edited := await self._desk.ask(editor)):
                    return None
            self._draft, self._unsaved, self._warning, edited = edited, True, "", None
            try:
                finished = await self._save()
            except FAILURES as error:
                finished, self._warning = False, f"! Not saved: {explain(error)}"
            if finished:
                await self._desk.app.reload()
                return self._saved

    def _in_outside_editor(self) -> Draft:
        failure: Exception = MemtuiError("This terminal cannot hand over to another program.")
        try:
            with self._desk.app.suspend():
                # An error that left this block would leave the app suspended.
                try:
                    return self._editing.in_outside_editor(self._draft)
                except FAILURES as error:
                    failure = error
        except SuspendNotSupported:
            pass
        raise failure

    async def _save(self) -> bool:
        """True when the edit is over; false to go back to the editor."""
        from .screens.conflict import ConflictScreen

        desk, editing = self._desk, self._editing
        while True:
            await desk.write(lambda: editing.drafts.keep(self._draft))
            outcome = await save_past_secrets(desk, lambda allow: self._write(self._draft, allow))
            if not outcome.failed:
                approved = f"approved {outcome.ref}, as edited" * (
                    self._draft.purpose == "proposal"
                )
                desk.report(outcome, approved)
                self._saved = outcome.ref
                return True
            clash = outcome.status == "conflict" and await desk.read(
                lambda: editing.clash(self._draft)
            )
            if not clash:
                self._warning = "! Not saved: " + " ".join(outcome.reasons)
                return False
            choice = await desk.ask(ConflictScreen(clash))
            if not choice:
                return False
            self._draft = await desk.write(partial(editing.resolve, clash, choice))
            if choice == "theirs":
                desk.app.health_bar.flash([("Kept theirs. Your text is in the History.", "")])
                return True
            if choice == "edit":
                self._line = self._draft.text.partition(MINE)[0].count("\n")
                return False
