"""Copy or move a memory or an entry, converted to the format of the place it goes to."""

import re

from ..documents.document import PROJECT_TAG, TYPES, Document, project_of
from ..documents.entries import STAMP, comparable, find_entries, without_entry
from ..documents.lines import split_lines
from ..errors import Refused
from ..phrases import count
from ..refs import HOME, folder_of, location_of, name_key, ref_of, stem_of
from . import adding, moving
from .kinds import Append, Copy, Create
from .linking import add_link, links_from
from .listing import remove_from_index
from .naming import DEFAULT_FOLDER, is_standing
from .plan import Workspace

# Claude Code's types, as memtui's.
_TYPES = {"feedback": "Preference", "user": "Context", "project": "Context", "reference": "Insight"}
_COLLECTIONS = ("areas", "people")


def copy(workspace: Workspace, change: Copy) -> str:
    source = workspace.editable(change.ref, change.version)
    entry = None
    if change.entry is not None:
        if not 1 <= change.entry <= len(source.entries):
            held = count(len(source.entries), "entry")
            raise Refused(f"There is no entry {change.entry}: {source.ref} holds {held}.")
        entry = source.entries[change.entry - 1]
    catalog, place = workspace.catalog, change.to.removesuffix(":")
    if place in catalog.locations:
        if place == location_of(source.ref) and not entry:
            raise Refused(f"{source.ref} is in {place} already.")
        catch_all = catalog.locations[place].layout.catch_all
        target = catch_all and ref_of(place, catch_all)
    else:
        target = catalog.normal_ref(change.to)
        target = target if is_standing(target) else catalog.resolve(change.to)
    if target == source.ref:
        raise Refused("A memory cannot be copied into itself.")
    if not source.entries:
        raise Refused(f"{source.ref} holds no entry to copy.")
    known = _held_by(workspace, target)
    if entry:
        pieces = [] if comparable(entry.text) in known else [entry.text]
    else:
        pieces = described(workspace, source, moving.pieces_of(source, known), place, target)
    ref = put_pieces(workspace, source, pieces, place, target, whole=not entry)
    if change.move and entry:
        workspace.put(source.ref, without_entry(source.text, entry))
    elif change.move:
        moving.refuse_index(workspace, source.ref)
        _take_links_along(workspace, source, ref)
        remove_from_index(workspace, source.ref)
        workspace.put(source.ref, None)
        moving.repoint(workspace, {source.ref: ref}, set())
    return ref


def _held_by(workspace: Workspace, ref: str | None) -> set[str]:
    """Its entries, and those inside each: a memory that is copied whole may become one entry."""
    if not ref or workspace.data(ref) is None:
        return set()
    entries = workspace.document(ref).entries
    inner = [it for entry in entries for it in find_entries(f"\n{_unstamped(entry.text)}")]
    return {comparable(entry.text) for entry in [*entries, *inner]}


def _description_of(source: Document) -> str:
    """What the header says of the memory, beyond its name."""
    title = source.header.text("title")
    title = "" if name_key(title) == name_key(stem_of(source.ref)) else title
    return " ".join((source.header.text("description") or title).split())


def described(
    workspace: Workspace, source: Document, pieces: list[str], place: str, target: str | None
) -> list[str]:
    """The pieces, led by the source's description where no header will hold that."""
    layout = workspace.catalog.location_for(target or f"{place}:").layout
    description = _description_of(source)
    if layout.has_descriptions or not (description and pieces):
        return pieces
    there = (workspace.data(target) or b"").decode(errors="replace") if target else ""
    if any(description in text for text in [there, *pieces]):
        return pieces
    return [f"{description}\n\n{pieces[0]}", *pieces[1:]]


def name_for_copy(ref: str) -> str:
    # MEMORY.md and USER.md are a product's words for a file, and say nothing of this memory.
    stem = stem_of(ref)
    return f"{location_of(ref)}-{stem}" if re.fullmatch("[A-Z]+", stem) else stem


def put_pieces(
    workspace: Workspace,
    source: Document,
    pieces: list[str],
    place: str,
    target: str | None,
    *,
    whole: bool,
    project: str = "",
) -> str:
    """Add to the memory `target`, or else make a new one in the location `place`."""
    pieces = [_unstamped(piece) for piece in pieces]
    if target:
        for piece in pieces:
            adding.append(workspace, Append(target, _without_header(piece)), stated=False)
        return target
    origin = workspace.catalog.locations.get(location_of(source.ref))
    layout, folder = workspace.catalog.locations[place].layout, folder_of(source.ref)
    name = name_for_copy(source.ref) if whole else ""
    if folder in _COLLECTIONS and (place == HOME or layout.new_folder == DEFAULT_FOLDER):
        name = f"{folder}/{name}"
    tags, project = source.tags, project or (origin.project if origin else "")
    if project and not project_of(tags):
        tags = [*tags, PROJECT_TAG + project]
    # Only memtui's own header is limited to memtui's types.
    keeps_type = source.type in TYPES or layout.name != "markdown"
    text = _without_header("\n\n".join(pieces))
    change = Create(
        text,
        f"{place}:{name}",
        type=source.type if keeps_type else _TYPES.get(source.type.lower(), ""),
        category=source.category,
        tags=tags,
        description=_description_of(source) if whole else "",
    )
    return adding.create(workspace, change, stated=False)


def _without_header(text: str) -> str:
    """A body may open with what reads as a header. Another kind of rule keeps that in the body."""
    if not Document("", text.encode()).header.present:
        return text
    return re.sub("(?m)^---+", "***", text, count=1)


def _unstamped(text: str) -> str:
    """A stamp would make every entry that is added after it part of one block."""
    return "".join(line for line in split_lines(text) if not STAMP.match(line)) or text


def _take_links_along(workspace: Workspace, source: Document, ref: str) -> None:
    # Those kept beside the file follow by themselves; those in its header would be lost.
    if workspace.catalog.location_for(source.ref).owns_headers:
        for link in links_from(workspace, source.ref):
            if link.target != ref:
                add_link(workspace, ref, link)
