"""Copy or move a memory or an entry, converted to the format of the place it goes to."""

import re

from ..documents.document import PROJECT_TAG, TYPES, Document
from ..documents.entries import STAMP, comparable, without_entry
from ..documents.lines import split_lines
from ..errors import Refused
from ..phrases import count
from ..refs import HOME, folder_of, location_of, ref_of, stem_of
from . import adding, moving
from .kinds import Append, Copy, Create
from .linking import add_link, links_from
from .listing import remove_from_index
from .naming import is_standing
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
    there = (
        workspace.document(target).entries if target and workspace.data(target) is not None else []
    )
    known = {comparable(it.text) for it in there}
    pieces = (
        [it.text for it in [entry] if it and comparable(it.text) not in known]
        if entry
        else moving.pieces_of(source, known)
    )
    if not source.entries:
        raise Refused(f"{source.ref} holds no entry to copy.")
    ref = put_pieces(workspace, source, pieces, place, target, whole=not entry)
    if change.move and entry:
        workspace.put(source.ref, without_entry(source.text, entry))
    elif change.move:
        _take_links_along(workspace, source, ref)
        remove_from_index(workspace, source.ref)
        workspace.put(source.ref, None)
        moving.repoint(workspace, {source.ref: ref}, set())
    return ref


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
            adding.append(workspace, Append(target, piece), stated=False)
        return target
    stem, origin = stem_of(source.ref), workspace.catalog.locations.get(location_of(source.ref))
    # MEMORY.md and USER.md are a product's words for a file, and say nothing of this memory.
    name = f"{location_of(source.ref)}-{stem}" if re.fullmatch("[A-Z]+", stem) else stem
    folder = folder_of(source.ref)
    folder = (
        f"{folder}/"
        if folder in _COLLECTIONS
        and (place == HOME or workspace.catalog.locations[place].layout.new_folder == "topics")
        else ""
    )
    project = "" if source.project else project or (origin.project if origin else "")
    change = Create(
        "\n\n".join(pieces),
        f"{place}:{folder}{name if whole else ''}",
        type=source.type if source.type in TYPES else _TYPES.get(source.type.lower(), ""),
        category=source.category,
        tags=[*source.tags, *[PROJECT_TAG + project] * bool(project)],
        description=source.header.text("description") if whole else "",
    )
    return adding.create(workspace, change, stated=False)


def _unstamped(text: str) -> str:
    """A stamp would make every entry that is added after it part of one block."""
    return "".join(line for line in split_lines(text) if not STAMP.match(line)) or text


def _take_links_along(workspace: Workspace, source: Document, ref: str) -> None:
    # Those kept beside the file follow by themselves; those in its header would be lost.
    if workspace.catalog.location_for(source.ref).owns_headers:
        for link in links_from(workspace, source.ref):
            if link.target != ref:
                add_link(workspace, ref, link)
