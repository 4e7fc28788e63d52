"""Work out what each kind of change does to the files."""

import re
from collections.abc import Sequence
from dataclasses import replace

from ..actor import PERSON
from ..catalog import Catalog
from ..config import category_key
from ..documents.document import PROJECT_TAG, TYPES, Document, checked_type, project_of
from ..documents.entries import SEPARATOR, with_entry, without_entry
from ..documents.header_edit import with_item, with_value, with_values, without_items
from ..documents.lines import ended, line_end_of, with_line_ends
from ..errors import Conflict, NotFound, Refused
from ..home import ALWAYS_LOADED
from ..phrases import count
from ..refs import HOME, SIDE_LINKS, folder_of, is_daily, location_of, stem_of
from . import linking, moving
from .kinds import (
    ABSENT,
    Append,
    Change,
    Correct,
    Create,
    Forget,
    Labels,
    Link,
    Merge,
    Patch,
    Rename,
    Replace,
    Tag,
    Unlink,
    kind_of,
    texts_of,
)
from .naming import free_name, is_standing, name_from_text, name_holder, slug, split_name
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
    return finish_plan(workspace, [kind_of(change) for change in changes], planned)


def finish_plan(workspace: Workspace, kinds: list[str], planned: list[tuple[str, str]]) -> Plan:
    ref, detail = planned[0]
    if others := len({it for it, _ in planned}) - 1:
        shared = detail if all(it == detail for _, it in planned) else ""
        detail = f"and {others:,} more {shared}".rstrip()
    kind = kinds[0] if len(set(kinds)) == 1 else "approve"
    return Plan(kind, ref, workspace.steps(), detail, workspace.notes)


def add_change(workspace: Workspace, change: Change) -> tuple[str, str]:
    """Apply a change to the workspace. Returns the ref that it is about, and a short detail."""
    ref, detail = change.ref, ""
    match change:
        case Create():
            ref = _create(workspace, change)
        case Append():
            _append(workspace, change)
        case Correct():
            ref, detail = _correct(workspace, change), f"in place of {change.ref}"
        case Replace():
            if change.version != ABSENT or workspace.data(ref) is not None:
                workspace.editable(ref, change.version)
            _require_text(change.text, "To remove a memory, forget it.")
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
        case Merge():
            detail = moving.merge(workspace, change)
    return ref, detail


def _require_text(text: str, hint: str = "") -> None:
    if not text.strip():
        raise Refused(f"The text is empty. {hint}".strip())


def checked_tags(tags: list[str]) -> list[str]:
    pieces = (piece.strip().lstrip("#") for tag in tags for piece in tag.split(","))
    return list(dict.fromkeys(" ".join(piece.split()) for piece in pieces if piece))


def _labelled(workspace: Workspace, ref: str, text: str, name: str, labels: Labels) -> str:
    """New text with its header. A header that the text brings is kept and completed."""
    if labels.importance is not None and not 0 <= labels.importance <= 1:
        raise Refused("Importance is a number from 0 to 1.")
    values: dict[str, object] = {
        "description": " ".join(labels.description.split()),
        "type": checked_type(labels.type) if labels.type else "",
        "category": category_key(labels.category),
        "importance": "" if labels.importance is None else labels.importance,
    }
    given = Document(ref, text.encode())
    if given.header.text("name") != name and not given.header.problem:
        text = with_value(text, "name", name)
    text = with_values(text, {key: value for key, value in values.items() if value != ""})
    for tag in checked_tags(labels.tags):
        text = text if tag in given.tags else with_item(text, "tags", tag)
    by_agent = workspace.author not in (PERSON, *given.sources)
    if by_agent and workspace.catalog.location_for(ref).owns_headers:
        text = with_item(text, "sources", workspace.author)
    return ended(text, line_end_of(text))


def _create(workspace: Workspace, change: Create, near: str | None = None) -> str:
    given = Document("", change.text.encode())
    _require_text(given.body)
    location, folder, name = split_name(workspace, change.name, change.ref or near)
    name = name or given.header.text("name")[:200]
    wanted = name or name_from_text(given.body)
    if change.ref and slug(wanted) != stem_of(change.ref):
        pinned = not name_holder(workspace, change.ref, stem_of(change.ref))
        wanted = stem_of(change.ref) if pinned else wanted
    ref, chosen = free_name(workspace, location, folder, wanted)
    if name and chosen != name:
        workspace.notes.append(f"The name {name} is taken, so this memory is {ref}.")
    workspace.write(ref, _labelled(workspace, ref, change.text, chosen, change))
    return ref


def _append(workspace: Workspace, change: Append) -> None:
    _require_text(change.text)
    ref, now = change.ref, workspace.catalog.clock()
    if change.type:
        checked_type(change.type)
    if workspace.data(ref) is None and is_standing(ref):
        text = with_entry("", change.text, now)
        workspace.write(ref, _labelled(workspace, ref, text, stem_of(ref), Labels()))
        return
    document = workspace.editable(ref)
    text = with_entry(document.text, change.text, now)
    credited = "sources" in document.header.fields and not document.header.problem
    by_newcomer = workspace.author not in (PERSON, *document.sources)
    if credited and by_newcomer and workspace.catalog.location_for(ref).owns_headers:
        text = with_item(text, "sources", workspace.author)
    workspace.write(ref, text)


def _correct(workspace: Workspace, change: Correct) -> str:
    old = workspace.document(change.ref)
    if change.ref in ALWAYS_LOADED or is_daily(change.ref):
        raise Refused(f"{change.ref} has a fixed place, so it is edited rather than corrected.")
    if Document("", change.text.encode()).body.split() == old.body.split():
        raise Refused(f"The correction says the same as {change.ref}.")
    new = Create(change.text, change.name, **change.labels)
    if not Document("", change.text.encode()).header.present:
        new = replace(
            new,
            type=new.type or (old.type if old.type in TYPES else ""),
            category=new.category or old.category,
            tags=new.tags or old.tags,
        )
    beside = location_of(change.ref) == HOME and folder_of(change.ref)
    ref = _create(workspace, new, near=change.ref if beside else None)
    linking.link(workspace, Link(change.ref, "EVOLVED_INTO", ref, 0.9))
    return ref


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
    if moving.count_separators(patched) > moving.count_separators(text):
        raise Refused(f"A line holding only {SEPARATOR} would split the entry.")
    workspace.write(change.ref, patched)


def _forget(workspace: Workspace, change: Forget) -> str:
    if change.entry is None:
        workspace.document(change.ref, change.version)
        workspace.put(change.ref, None)
        return ""
    document = workspace.editable(change.ref, change.version)
    entries = document.entries
    if isinstance(change.entry, int):
        if not 1 <= change.entry <= len(entries):
            held = count(len(entries), "entry")
            raise Refused(f"There is no entry {change.entry}: {change.ref} holds {held}.")
        entry = entries[change.entry - 1]
    elif not (entry := next((it for it in entries if it.text == change.entry), None)):
        raise Conflict(f"That entry is no longer in {change.ref}.", change.ref, document.version)
    workspace.put(change.ref, without_entry(document.text, entry))
    return ONE_ENTRY


def _tag(workspace: Workspace, change: Tag) -> str:
    document = workspace.editable(change.ref)
    add, remove = checked_tags(change.add), checked_tags(change.remove)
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
