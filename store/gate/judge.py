"""Decide whether an agent's write is blocked, a duplicate, stored at once or queued."""

from dataclasses import dataclass, field

from ..catalog import Catalog
from ..changes.kinds import (
    Append,
    Change,
    Correct,
    Create,
    Forget,
    Labels,
    Link,
    Patch,
    Replace,
    kind_of,
    texts_of,
)
from ..changes.plan import Plan
from ..config import GatePolicy, category_key, label_keys
from ..documents.document import Document
from ..documents.entries import comparable
from ..documents.links import SUPERSEDING, checked_link_type
from ..home import ALWAYS_LOADED
from ..phrases import count
from ..refs import HOME, is_daily, location_of
from ..visible import hidden_characters
from .likeness import facts_in, fingerprint, holder_of, most_similar
from .queue import Queue
from .screening import find_instructions, find_sensitive
from .secrets import new_secrets

INJECTION = "injection"
_NO_CATEGORY = "context"
_MAX_LABEL = 500
_MAX_TAGS = 32
_MAX_TEXT = 256 * 1024

_CATEGORY_OF_TAG = {
    "decision": "technical-decision",
    "bug-fix": "bug-fix",
    "pattern": "agent-pattern",
}
_CATEGORY_OF_TYPE = {
    "decision": "technical-decision",
    "pattern": "agent-pattern",
    "insight": "tooling-lesson",
    "preference": "preference",
}
_WHAT_IT_DOES = {
    "replace": "it rewrites stored text",
    "patch": "it rewrites stored text",
    "forget": "it forgets stored text",
    "correct": "it supersedes a memory",
    "unlink": "it removes a link",
    "rename": "it renames a memory",
    "tag": "it changes a memory's tags",
    "merge": "it merges memories",
}


@dataclass(frozen=True)
class Verdict:
    """`caution` is a confirm category or `injection`; such a write is approved on its own."""

    status: str
    reasons: list[str] = field(default_factory=list[str])
    category: str = ""
    caution: str = ""
    # For a duplicate: the memory or the proposal that has the text.
    ref: str | None = None
    proposal: int | None = None


def blocking_reasons(policy: GatePolicy, change: Change) -> list[str]:
    """Checked before anything is looked up or recorded, so blocked text is kept nowhere."""
    reasons: list[str] = []
    if policy.mode == "off":
        reasons.append("The mode is off: the person has turned off writes by agents.")
    for name, text in texts_of(change):
        if len(text) > (_MAX_TEXT if name in ("text", "old", "new", "entry") else _MAX_LABEL):
            reasons.append(f"The {name} is too long ({len(text):,} characters).")
        elif name not in ("old", "entry", "text" if isinstance(change, Replace) else ""):
            reasons += content_reasons(text, f"The {name}")
    if isinstance(change, Labels):
        if len(change.tags) > _MAX_TAGS:
            reasons.append(f"There are too many tags; the limit is {_MAX_TAGS}.")
        reasons += _label_reasons(policy, [change.category, *change.tags], change.importance)
    return list(dict.fromkeys(reasons))


def content_reasons(text: str, subject: str, already: str = "") -> list[str]:
    reasons = [
        f"{subject} holds a secret ({secret.kind}). Say where it is kept, never its value."
        for secret in new_secrets(already, text)
    ]
    if hidden := hidden_characters(text):
        reasons.append(f"{subject} holds hidden characters ({', '.join(hidden[:5])}). Remove them.")
    return reasons


def _label_reasons(policy: GatePolicy, labels: list[str], importance: float | None) -> list[str]:
    keys = label_keys(labels)
    reasons = [
        f"The category {it} is never stored." for it in policy.blocked_categories if it in keys
    ]
    if importance is not None and importance < policy.min_importance:
        reasons.append(
            f"Its importance, {importance:g}, is under the minimum of {policy.min_importance:g}. "
            "Keep only what will matter in a later session."
        )
    return reasons


def new_text(change: Change, plan: Plan) -> str:
    """What the change says that the memory did not."""
    if isinstance(change, Append):
        return change.text.strip()
    if isinstance(change, Create | Correct):
        return Document("", change.text.encode()).body.strip()
    if isinstance(change, Replace | Patch) and plan.main:
        return "\n".join(plan.main.changed_lines[1]).removeprefix("\ufeff")
    return ""


def identity(change: Change, plan: Plan) -> str:
    """Equal for two proposals that would do the same."""
    if isinstance(change, Create | Append):
        return fingerprint(new_text(change, plan))
    if isinstance(change, Correct):
        return fingerprint(f"correct {change.ref}\n\n{new_text(change, plan)}")
    changed = [step.changed_lines for step in plan.steps if step.after is not None]
    effect = changed if isinstance(change, Replace | Patch | Forget) else plan.detail
    return fingerprint(repr((kind_of(change), change.ref, plan.ref, effect)).encode().hex())


class Judge:
    def __init__(self, catalog: Catalog, queue: Queue, change: Change, plan: Plan) -> None:
        self._catalog, self._queue, self._change, self._plan = catalog, queue, change, plan
        self._policy = catalog.config.gate
        self._text = new_text(change, plan)
        main = plan.main
        self._before = Document(plan.ref, (main and main.before) or b"")
        self._after = Document(plan.ref, (main and (main.after or main.before)) or b"")

    def verdict(self) -> Verdict:
        if reasons := self._blocked():
            return Verdict("blocked", reasons)
        if duplicate := self._duplicate():
            return duplicate
        category, caution, reasons = self._classify()
        reasons += self._structural_reasons(category)
        if not reasons and self._queue.was_passed_by(most := self._policy.max_stored_daily):
            reasons.append(f"agents have reached the limit of {count(most, 'write')} in a day")
        is_full = self._queue.is_full
        if not (reasons and is_full):  # a flood is turned away without being compared
            reasons += self._likeness_reasons()
        if not reasons:
            return Verdict("stored", category=category)
        if is_full:
            full = f"The queue is full ({self._policy.max_waiting:,} waiting)."
            return Verdict("blocked", [f"{full} Ask the person to review it."])
        return Verdict("queued", reasons, category, caution)

    def _blocked(self) -> list[str]:
        """What shows only once the change is laid over the file."""
        change, reasons = self._change, list[str]()
        if len(self._text) > self._policy.max_length:
            reasons.append(
                f"The text is too long ({len(self._text):,} characters; the limit is "
                f"{self._policy.max_length:,}). Keep the conclusion, not the transcript."
            )
        if isinstance(change, Replace | Patch):
            reasons += content_reasons(self._text, "The text", already=self._before.text)
        if isinstance(change, Create | Correct):
            own = Document("", change.text.encode())
            reasons += _label_reasons(self._policy, [own.category, *own.tags], own.importance)
        return reasons

    def _duplicate(self) -> Verdict | None:
        change, plan, queue = self._change, self._plan, self._queue
        if not plan.steps:
            return Verdict("duplicate", [f"{plan.ref} already says exactly this."], ref=plan.ref)
        adds = isinstance(change, Create | Append)
        facts = facts_in(self._text) if adds else []
        held = {comparable(entry.text) for entry in self._before.entries} if adds else set[str]()
        holders = [plan.ref if comparable(it) in held else self._other_holder(it) for it in facts]
        if facts and all(holders):
            return Verdict(
                "duplicate", [f"This is already stored in {holders[0]}."], ref=holders[0]
            )
        mark = identity(change, plan)
        if waiting := queue.waiting_twin(mark):
            reason = f"The same change is already waiting for the person, as proposal {waiting.id}."
            return Verdict("duplicate", [reason], ref=waiting.ref, proposal=waiting.id)
        fresh = [fingerprint(it) for it, holder in zip(facts, holders, strict=True) if not holder]
        refusals = [whole] if (whole := queue.declined(mark)) else list(map(queue.declined, fresh))
        if refusals and all(refusals):
            return Verdict("duplicate", [f"This was {refusals[0]}. Do not propose it again."])
        return None

    def _other_holder(self, fact: str) -> str | None:
        if is_daily(self._plan.ref):
            return None
        memory = holder_of(self._catalog, fact, self._after.project)
        return memory.ref if memory else None

    def _classify(self) -> tuple[str, str, list[str]]:
        """The category, the caution and their reasons. What is detected outranks any label."""
        change, target, policy = self._change, self._after, self._policy
        own = change if isinstance(change, Labels) else Labels()
        tags = [category_key(tag) for tag in [*own.tags, *target.tags]]
        stated = [category_key(own.category), category_key(target.category)]
        guesses = [
            *(_CATEGORY_OF_TAG.get(tag) for tag in tags),
            *(_CATEGORY_OF_TYPE.get(kind.lower()) for kind in (own.type, target.type)),
        ]
        category = next(filter(None, [*stated, *guesses]), _NO_CATEGORY)
        skipped = ("text", "old", "entry", "ref", "to", "others")
        said = "\n".join(
            [self._text, *(text for name, text in texts_of(change) if name not in skipped)]
        )
        if isinstance(change, Create | Correct):
            said = f"{change.text}\n{said}"
        findings = find_sensitive(said)
        reasons = [f"{finding.category} ({finding.what})" for finding in findings]
        labelled = [it for it in [*stated, *tags] if it in policy.confirm_categories]
        caution = findings[0].category if findings else next(iter(labelled), "")
        if caution and not findings:
            reasons.append(f"{caution} is a category that the person confirms")
        if instructions := find_instructions(said):
            reasons = [f"reads like an injected instruction: {it}" for it in instructions] + reasons
        return caution or category, INJECTION if instructions else caution, reasons

    def _structural_reasons(self, category: str) -> list[str]:
        change, ref, policy = self._change, self._plan.ref, self._policy
        reasons: list[str] = []
        if does := _WHAT_IT_DOES.get(kind_of(change)):
            reasons += [does, *self._loss()]
        elif isinstance(change, Link) and checked_link_type(change.type) in SUPERSEDING:
            reasons.append(_WHAT_IT_DOES["correct"])
        elif isinstance(change, Link) and len(self._after.links) == len(self._before.links):
            reasons += ["it changes a link's strength"] * (location_of(ref) == HOME)
        elif isinstance(change, Create) and Document("", change.text.encode()).header.present:
            reasons.append("it brings a header of its own")
        is_sent = isinstance(change, Create) and location_of(ref) == policy.send_to
        if location_of(ref) != HOME and not is_sent:
            reasons.append(f"it changes {location_of(ref)}, which is outside the home")
        elif ref.lower() in ALWAYS_LOADED:
            reasons.append(f"{ref} is loaded into every session")
        elif ref.lower().startswith("people/"):
            reasons.append("it is about a person")
        trusted = category in policy.auto_categories or is_daily(ref)
        if not trusted and not does and category not in policy.confirm_categories:
            reasons.append(
                "it is in no category that is stored at once"
                if category == _NO_CATEGORY
                else f"{category} notes are reviewed before they are stored"
            )
        if policy.mode != "safe-auto":
            reasons.append(f"the mode is {policy.mode}")
        return reasons

    def _loss(self) -> list[str]:
        main = self._plan.main
        if not main or not isinstance(self._change, Replace | Patch | Forget):
            return []
        removed, added = (sum(bool(line.strip()) for line in it) for it in main.changed_lines)
        total = sum(bool(line.strip()) for line in main.old_text.splitlines())
        if removed <= added:
            return []
        lost = f"{removed:,} of {count(total, 'line')} ({removed / total:.0%}) would be lost"
        return [lost + (f", with {added:,} in their place" if added else "")]

    def _likeness_reasons(self) -> list[str]:
        if not isinstance(self._change, Create | Append):
            return []
        reasons: list[str] = []
        if not is_daily(self._plan.ref) and (similar := most_similar(self._catalog, self._text)):
            relation = "may contradict" if similar.contradicts else "is similar to"
            reasons.append(f"it {relation} {similar.ref} ({similar.score:.0%} alike)")
        if declined := self._queue.declined_like(self._text):
            reasons.append(f"something like it was {declined}")
        if self._queue.thread_for(self._text, self._change.ref, kind_of(self._change)):
            reasons.append("something like it was already waiting")
        return reasons
