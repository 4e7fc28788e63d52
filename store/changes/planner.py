"""Work out what each kind of change does to the files."""

import re
from collections.abc import Sequence
from dataclasses import replace

from ..catalog import Catalog
from ..documents.document import PROJECT_TAG, project_of
from ..documents.entries import SEPARATOR, count_separators, without_entry
from ..documents.header_edit import with_item, without_items
from ..documents.lines import line_end_of, with_line_ends
from ..errors import Conflict, NotFound, Refused
from ..refs import SIDE_LINKS, path_of
from . import adding, copying, linking, merging, moving
from .adding import checked_tags
from .kinds import (
    ABSENT,
    Append,
    Change,
    Copy,
    Correct,
    Create,
    Forget,
    Link,
    Merge,
    Patch,
    Rename,
    Replace,
    Tag,
    Take,
    Unlink,
    kind_of,
    texts_of,
)
from .listing import add_to_index, remove_from_index
from .naming import is_standing
from .plan import ONE_ENTRY, Plan, Workspace


def resolved(catalog: Catalog, change: Change) -> Change:
    """The change with every name and alias turned into a ref."""
    for name, text in texts_of(change):
        if re.search("[\0\ud800-\udfff]", text):
            raise Refused(f"The {name} is not UTF-8 text.")
    if isinstance(change, Create):
        standing = catalog.normal_ref(change.name.lower())
        if not is_standing(standing):
            return replace(change, ref="")
        return Append(standing, change.text, **change.labels)
    ref = catalog.normal_ref(change.ref)
    if ref == SIDE_LINKS:
        raise NotFound(f"There is no memory called {change.ref}.")
    version = getattr(change, "version", None)
    try:
        if version != ABSENT and not (isinstance(change, Append) and is_standing(ref)):
            ref = catalog.resolve(change.ref)
    except NotFound:
        # With a version, a missing memory is a conflict, which planning reports.
        if not version:
            raise
    if isinstance(change, Link):
        return replace(change, ref=ref, to=catalog.resolve(change.to))
    if isinstance(change, Merge):
        return Merge(ref, [catalog.resolve(other) for other in change.others])
    return replace(change, ref=ref)


def in_project(change: Create, project: str) -> Create:
    """New text gets its project's tag, unless it names a project or is about a person."""
    tags = checked_tags(change.tags)
    if not project or project_of(tags) or change.name.lower().startswith("people/"):
        return change
    return replace(change, tags=[f"{PROJECT_TAG}{project}", *change.tags])


def make_plan(workspace: Workspace, changes: Sequence[Change]) -> Plan:
    """One plan for all the changes, which must be resolved."""
    planned = [add_change(workspace, change) for change in changes]
    kinds = ["move" if isinstance(it, Copy) and it.move else kind_of(it) for it in changes]
    return finish_plan(workspace, kinds, planned)


def finish_plan(workspace: Workspace, kinds: list[str], planned: list[tuple[str, str]]) -> Plan:
    ref, detail = planned[0]
    if others := len({it for it, _ in planned}) - 1:
        shared = detail if all(it == detail for _, it in planned) else ""
        detail = f"and {others:,} more {shared}".rstrip()
    kind = kinds[0] if len(set(kinds)) == 1 else "approve"
    return Plan(kind, ref, workspace.steps(), detail, workspace.notes)


def add_change(workspace: Workspace, change: Change) -> tuple[str, str]:
    """Apply a change to the workspace. Returns the ref that it is about, and a short detail."""
    ref, detail = _apply(workspace, change)
    if not isinstance(change, Rename) and workspace.is_new(ref):
        add_to_index(workspace, ref)
    workspace.check_owners()
    return ref, detail


def _apply(workspace: Workspace, change: Change) -> tuple[str, str]:
    ref, detail = change.ref, ""
    match change:
        case Create():
            ref = adding.create(workspace, change)
        case Append():
            adding.append(workspace, change)
        case Correct():
            ref, detail = adding.correct(workspace, change), f"in place of {change.ref}"
        case Replace():
            if change.version != ABSENT or workspace.data(ref) is not None:
                workspace.editable(ref, change.version)
            adding.require_text(change.text, "To remove a memory, forget it.")
            workspace.write(ref, change.text)
        case Patch():
            _patch(workspace, change)
        case Forget():
            detail = _forget(workspace, change)
        case Link():
            detail = linking.link(workspace, change)
        case Unlink():
            detail = linking.unlink(workspace, change)
        case Rename():
            ref, detail = moving.rename(workspace, change), f"from {change.ref}"
        case Tag():
            detail = _tag(workspace, change)
        case Copy():
            part = "" if change.entry is None else "an entry of "
            ref, detail = copying.copy(workspace, change), f"from {part}{change.ref}"
        case Merge():
            detail = merging.merge(workspace, change)
        case Take():
            workspace.put(ref, change.data)
    return ref, detail


def _patch(workspace: Workspace, change: Patch) -> None:
    text = workspace.editable(change.ref, change.version).text
    if not change.old:
        raise Refused("The text to replace is empty.")
    line_end = line_end_of(text)
    old = change.old if change.old in text else with_line_ends(change.old, line_end)
    matches = text.count(old)
    if matches == 1 and text.find(old, text.find(old) + 1) >= 0:
        matches = 2  # they overlap, as `aa` does in `aaa`
    if matches != 1:
        raise Refused(
            f"The text to replace must match exactly once in {change.ref}, "
            f"but it has {matches} matches."
        )
    patched = text.replace(old, with_line_ends(change.new, line_end))
    if count_separators(patched) > count_separators(text):
        raise Refused(f"A line holding only {SEPARATOR} would split the entry.")
    workspace.write(change.ref, patched)


def _forget(workspace: Workspace, change: Forget) -> str:
    if change.entry is None:
        workspace.document(change.ref, change.version)
        remove_from_index(workspace, change.ref)
        workspace.put(change.ref, None)
        return ""
    document = workspace.editable(change.ref, change.version)
    if isinstance(change.entry, int):
        entry = document.entry_at(change.entry)
    elif not (entry := next((it for it in document.entries if it.text == change.entry), None)):
        raise Conflict(f"That entry is no longer in {change.ref}.", change.ref, document.version)
    workspace.put(change.ref, without_entry(document.text, entry))
    return ONE_ENTRY


def _tag(workspace: Workspace, change: Tag) -> str:
    document = workspace.editable(change.ref)
    add, remove = checked_tags(change.add), checked_tags(change.remove)
    layout = workspace.catalog.location_for(change.ref).layout
    if add and (not layout.has_tags or path_of(change.ref) in layout.fixed_files):
        raise Refused(f"{layout.owner} has no place for tags in {change.ref}.")
    unwanted = {tag.casefold() for tag in remove}
    try:
        text = without_items(
            document.text, "tags", lambda item: str(item).lstrip("#").casefold() in unwanted
        )
        for tag in add:
            if tag.casefold() not in map(str.casefold, document.tags):
                text = with_item(text, "tags", tag)
    except Refused as refusal:
        raise Refused(f"{change.ref}: {refusal}") from None
    workspace.put(change.ref, text)
    return " ".join([*(f"+{tag}" for tag in add), *(f"-{tag}" for tag in remove)])
