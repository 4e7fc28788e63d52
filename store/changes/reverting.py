"""Plans that go back: undo a change, or restore a version."""

from ..documents.document import Document
from ..documents.threeway import merged_cleanly
from ..documents.versions import version_if_any
from ..errors import Conflict, Refused
from ..history import History, Record
from ..refs import SIDE_LINKS, path_of
from ..state import KEEP, SET_ASIDE
from .listing import add_to_index
from .naming import name_holder
from .plan import Plan, Step, Workspace


def plan_undo(workspace: Workspace, history: History, record: Record) -> Plan:
    if record.undone:
        raise Refused(f"Change {record.id} is already undone.")
    if record.kind == SET_ASIDE:
        raise Refused("Text that was set aside was never written, so there is nothing to undo.")
    # Taking back a "keep" puts it in the Inbox again. One that nobody reviewed is reverted.
    sightings = {
        step.ref: seen if step.before == step.after else _reverted(step, seen)
        for step, seen in history.decided_sightings(record.id)
    }
    steps = [] if record.kind == KEEP and sightings else history.steps(record.id)
    workspace.restores = True
    for step in reversed(steps):
        workspace.put(step.ref, _reverted(step, workspace.data(step.ref)))
    workspace.notes += filter(None, (_over_cap(workspace, step) for step in workspace.steps()))
    workspace.origins = {step.origin: step.ref for step in steps if step.origin}
    ref = next((step.origin for step in steps if step.origin), record.ref)
    detail = f"({record.verb}, change {record.id})"
    return Plan("undo", ref, workspace.steps(), detail, workspace.notes, sightings or None)


def _reverted(step: Step, current: bytes | None) -> bytes | None:
    """Take one step back, and keep whatever was changed elsewhere in the file since."""
    if current in (step.after, step.before):
        return step.before
    if step.ref == SIDE_LINKS or None not in (step.before, step.after, current):
        merged = merged_cleanly(step.after or b"", step.before or b"", current or b"")
        if merged is not None:
            return merged
    raise Conflict(
        f"{step.ref} has changed since, so this cannot be undone. Restore a version instead.",
        step.ref,
        version_if_any(current),
    )


def plan_restore(workspace: Workspace, history: History, ref: str, version: str | None) -> Plan:
    if not version:
        history.refuse_old_name(ref)
    current = workspace.data(ref)
    data = history.content(ref, version) if version else history.previous(ref, current)
    if current is None and (holder := name_holder(workspace, ref, Document(ref, data).name)):
        workspace.notes.append(f"{holder} now has the same name; rename one of them.")
    if problem := _over_cap(workspace, Step(ref, current, data)):
        if current is not None:
            raise Refused(problem)
        workspace.notes.append(problem)  # a refusal would leave the only copy in the trash
    workspace.restores = True
    workspace.put(ref, data)
    if current is None:
        add_to_index(workspace, ref)
    return Plan("restore", ref, workspace.steps(), notes=workspace.notes)


def _over_cap(workspace: Workspace, step: Step) -> str:
    """Of an owner's rules only its cap on size applies: old text may break the rest as it did."""
    location, path = workspace.catalog.location_for(step.ref), path_of(step.ref)
    layout, root = location.layout, location.address
    if step.after is None or path not in layout.fixed_files:
        return ""
    over = any(load.over for load in layout.loads(root, {path: step.new_text}.get))
    problem = layout.problem(root, path, step.old_text, step.new_text) if over else ""
    return problem and f"{step.ref} is too long for {layout.owner}: {problem}."
