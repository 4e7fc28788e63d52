"""Begin, save and reconcile edits, for the app's editor and for `$EDITOR` alike."""

import os
from dataclasses import dataclass, replace

from ..catalog import Catalog
from ..changes.kinds import ABSENT, Correct, Create, Replace, Take
from ..documents.reconcile import side_by_side
from ..documents.threeway import Merged, has_markers, merge
from ..errors import MemtuiError, Refused
from ..history import History
from ..inbox.decisions import Inbox
from ..inbox.review import Review
from ..memory import Memory, find_memory
from ..outcome import Outcome
from ..writer import Writer
from .drafts import Draft, Drafts
from .external import chosen_editor, run_editor


@dataclass(frozen=True)
class Clash:
    """The memory changed beneath a draft. `theirs` is None if it was deleted."""

    draft: Draft
    theirs: str | None
    merged: Merged


class Editing:
    def __init__(self, catalog: Catalog, history: History, writer: Writer, inbox: Inbox) -> None:
        self._catalog, self._history, self._writer, self._inbox = catalog, history, writer, inbox
        self.drafts = Drafts(catalog.home)

    def begin(self, address: str) -> Draft:
        memory = self._catalog.read(address)
        if memory.read_only:
            raise Refused(f"{memory.ref} is read-only: {memory.read_only}.")
        return Draft("edit", memory.ref, memory.text, memory.text)

    def begin_new(self, name: str) -> Draft:
        """The name is tried first, since it cannot be changed in the editor."""
        trial = self._writer.write([Create("text", name)], dry_run=True, allow_secrets=True)
        if trial.failed:
            raise Refused(" ".join(trial.reasons))
        return Draft("new", name, None, "")

    def begin_correction(self, memory: Memory) -> Draft:
        return Draft("correct", memory.ref, None, memory.body.lstrip("\r\n"))

    def begin_proposal(self, review: Review) -> Draft:
        """The memory as the proposal would leave it; in a conflict, as the memory is now."""
        number, main = review.proposal.id, review.plan and review.plan.main
        if not review.editable:
            raise Refused("This proposal has no text to edit. Approve or reject it.")
        if main:
            base = None if main.before is None else main.old_text
            text = main.new_text
            if isinstance(review.change, Take):
                text = side_by_side(base, text) if base and text else base or text
            return Draft("proposal", main.ref, base, text, number)
        if not self._catalog.exists(review.proposal.ref):
            raise Refused(review.conflict)
        return replace(self.begin(review.proposal.ref), purpose="proposal", proposal=number)

    def save(self, draft: Draft, *, allow_secrets: bool = False) -> Outcome:
        """The draft stays on disk unless the save succeeds."""
        if has_markers(draft.text) and not has_markers(draft.base or ""):
            return Outcome("blocked", reasons=["Remove the <<<<<<< and >>>>>>> lines first."])
        # If the proposal was decided elsewhere meanwhile, the text is saved as a plain edit.
        if draft.proposal is not None and self._inbox.is_waiting(draft.proposal):
            outcome = self._inbox.approve_edited(
                draft.proposal, draft.text, draft.version, allow_secrets=allow_secrets
            )
        else:
            outcome = self._writer.write([_change_for(draft)], allow_secrets=allow_secrets)
        if not outcome.failed:
            self.drafts.discard(draft)
        return outcome

    def clash(self, draft: Draft) -> Clash | None:
        memory = find_memory(self._catalog, draft.ref)
        unchanged = draft.version == (memory.version if memory else None)
        if unchanged or draft.purpose in ("new", "correct"):
            return None
        if not memory:
            self._catalog.location_for(draft.ref).check()  # offline is not deleted
            return Clash(draft, None, Merged(draft.text, 0))
        return Clash(draft, memory.text, merge(draft.base or "", draft.text, memory.text))

    def resolve(self, clash: Clash, choice: str) -> Draft:
        """The draft to go on with after `mine`, `theirs`, or a merge. Neither text is dropped.

        Saving records theirs as the version before. Mine is recorded here, unless it is kept.
        """
        draft = clash.draft
        if choice != "mine":
            theirs = None if clash.theirs is None else clash.theirs.encode()
            self._history.set_aside(draft.ref, theirs, draft.text.encode(), self._catalog.author)
        if choice == "theirs":
            self.drafts.discard(draft)
            return draft
        draft = replace(
            draft, base=clash.theirs, text=draft.text if choice == "mine" else clash.merged.text
        )
        self.drafts.keep(draft)
        return draft

    def in_outside_editor(self, draft: Draft) -> Draft:
        """Open `$VISUAL` or `$EDITOR` on the draft, wait, and return what it holds then."""
        chosen = chosen_editor()
        untouched = not os.path.exists(self.drafts.path(draft))
        self.drafts.keep(draft)
        path = self.drafts.path(draft)
        failure = run_editor(chosen, path)
        edited = replace(draft, text=self.drafts.text(draft))
        if edited.text in (draft.base, "") or (untouched and edited.text == draft.text):
            self.drafts.discard(draft)
        elif failure:
            failure += f". Your text is kept in {path}"
        if failure:
            raise MemtuiError(f"{failure}. Nothing was saved.")
        return edited


def _change_for(draft: Draft) -> Create | Correct | Replace:
    if draft.purpose == "correct":
        return Correct(draft.ref, draft.text)
    if draft.purpose == "new":
        return Create(draft.text, draft.ref)
    return Replace(draft.ref, draft.text, draft.version or ABSENT)
