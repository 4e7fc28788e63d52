"""Copy or move a memory or an entry, converted to the format of the place it goes to."""

import re

from ..documents.document import PROJECT_TAG, TYPES, Document, project_of
from ..documents.entries import STAMP, comparable, find_entries, without_entry
from ..documents.header_edit import with_item, with_value
from ..documents.lines import ended, line_end_of, split_lines, with_line_ends
from ..documents.links import WrittenLink
from ..errors import Refused
from ..layouts import Layout
from ..locations import Location
from ..phrases import some
from ..refs import HOME, folder_of, location_of, name_key, path_of, ref_of, stem_of, target_key
from . import adding
from .kinds import Append, Copy, Create
from .linking import add_link, hand_links_over, links_from
from .listing import refuse_index, remove_from_index
from .merging import pieces_of
from .naming import DEFAULT_FOLDER, free_name, has_title, is_standing, name_from_text, name_holder
from .plan import Workspace
from .relinking import keep_names, repoint, with_paths

# Claude Code's types, as memtui's.
_TYPES = {"feedback": "Preference", "user": "Context", "project": "Context", "reference": "Insight"}
_SERVER_ID = re.compile(r"[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}|mem_[0-9a-z]+_[0-9a-f]{12}")
_COLLECTIONS = ("areas", "people")
# `sources` would credit authors who never wrote there; `links` are moved one by one.
_NEVER_CARRIED = ("sources", "links")


def copy(workspace: Workspace, change: Copy) -> str:
    source = workspace.editable(change.ref, change.version)
    entry = None if change.entry is None else source.entry_at(change.entry)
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
        pieces = described(workspace, source, pieces_of(source, known), place, target)
    layout = catalog.location_for(source.ref).layout
    if not (entry or target) and goes_as_it_is(workspace, source, layout, place):
        ref = put_file(workspace, source, place, catalog.location_for(source.ref).project)
    else:
        ref = put_pieces(workspace, source, pieces, place, target, whole=not entry)
        if not entry and (left := carry_header(workspace, source, ref, new=not target)):
            workspace.notes.append(f"Header fields left behind: {some(left, 20)}.")
    if not (entry or target):
        _mend_paths(workspace, source, ref)
    if change.move and entry:
        workspace.put(source.ref, without_entry(source.text, entry))
    elif change.move:
        refuse_index(workspace, source.ref)
        _take_links_along(workspace, source, ref)
        remove_from_index(workspace, source.ref)
        workspace.put(source.ref, None)
        repoint(workspace, {source.ref: ref}, set())
        if catalog.location_for(ref).url and not target:
            hand_links_over(workspace, ref)
    return ref


def goes_as_it_is(workspace: Workspace, source: Document, layout: Layout, place: str) -> bool:
    """The home is left out, since it has folders and header rules of its own."""
    there, path = workspace.catalog.locations[place], path_of(source.ref)
    alike = layout is there.layout and HOME not in (place, location_of(source.ref))
    return alike and there.holds(path) and path not in layout.fixed_files


def put_file(workspace: Workspace, source: Document, place: str, project: str) -> str:
    """The same bytes at the same path, or under a numbered name if that is taken."""
    location, stem = workspace.catalog.locations[place], stem_of(source.ref)
    ref, text = ref_of(place, path_of(source.ref)), source.text
    if name_holder(workspace, ref, stem):
        ref, name = free_name(workspace, place, folder_of(source.ref), stem)
        workspace.notes.append(f"The name {stem} is taken, so this memory is {ref}.")
        if source.header.text("name") and not (source.problem or has_title(source)):
            text = with_value(text, "name", name)
    if needs_project_tag(location, source, project):
        text = with_item(text, "tags", PROJECT_TAG + project)
    workspace.write(ref, text)
    return ref


def needs_project_tag(location: Location, source: Document, project: str) -> bool:
    """Whether a copy from a project's folder would otherwise hold for every project."""
    unscoped = not (location.project or source.project or source.problem)
    return bool(project) and unscoped and location.layout.has_tags


def carry_header(workspace: Workspace, source: Document, ref: str, *, new: bool) -> list[str]:
    """Give a `new` copy the fields that conversion left out. Returns those it cannot have."""
    layout, made = workspace.catalog.location_for(ref).layout, workspace.document(ref)
    is_open = new and layout.has_free_keys and made.header.present and not source.problem
    left: list[str] = []
    text = made.text
    for key, field in source.header.fields.items():
        if not field.value or key in ("name", "links") or _is_conveyed(source, made, key):
            continue
        if is_open and key not in (*made.header.fields, *_NEVER_CARRIED, *layout.reserved_keys):
            # As written, since reading a value loses whether it was a number, a date or text.
            lines = ended(with_line_ends(source.text[field.start : field.end], "\n"), "\n")
            at = Document(ref, text.encode()).header.closing
            text = text[:at] + with_line_ends(lines, line_end_of(text)) + text[at:]
        else:
            left.append(source.text[field.start : field.value_start].strip("\"': \t"))
    workspace.write(ref, text)
    name = source.header.text("name")
    kept = keep_names(workspace, ref, [name]) if new else False
    return ["name", *left] if has_title(source) and not kept else left


def _is_conveyed(source: Document, made: Document, key: str) -> bool:
    """Whether the copy already says what this field of the source does."""
    value, kind = source.header.value(key), source.type.lower()
    if key == "type" or (key == "metadata" and isinstance(value, dict) and [*value] == ["type"]):
        return made.type.lower() in (kind, _TYPES.get(kind, kind).lower())
    if key == "tags":
        return set(source.tags) <= set(made.tags)
    if key == "description":
        return source.header.text(key) in f"{made.header.text(key)} {made.body}"
    if key == "category" and made.category:
        return name_key(made.category) == name_key(source.category)
    return made.header.value(key) == value


def _mend_paths(workspace: Workspace, source: Document, ref: str) -> None:
    """Join a memory's Markdown links with those of the ones that went to its new place before."""
    catalog, place, key = workspace.catalog, location_of(ref), name_key(stem_of(source.ref))

    def from_it(link: WrittenLink) -> str | None:
        old = catalog.links.resolve(source.ref, link)
        if old == source.ref:
            return ref
        return workspace.heirs.get(old) if old else catalog.links.resolve(ref, link)

    workspace.put(ref, with_paths(workspace.document(ref).text, ref, from_it))
    sql = "SELECT source FROM links WHERE key = ? AND kind = 'markdown'"
    holders = {it for (it,) in catalog.index_rows(sql, [key])} | {*workspace.heirs.values()}
    for holder in sorted(holders):
        if location_of(holder) != place or workspace.data(holder) is None:
            continue

        def to_it(link: WrittenLink, holder: str = holder) -> str | None:
            waits = target_key(link.target) == key and not catalog.links.resolve(holder, link)
            return ref if waits else None

        if not (document := workspace.document(holder)).read_only:
            workspace.put(holder, with_paths(document.text, holder, to_it))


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


def name_for_copy(source: Document) -> str:
    stem = stem_of(source.ref)
    if _SERVER_ID.fullmatch(stem):
        return name_from_text(source.body)
    # MEMORY.md and USER.md are a product's words for a file, and say nothing of this memory.
    return f"{location_of(source.ref)}-{stem}" if re.fullmatch("[A-Z]+", stem) else stem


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
    name = name_for_copy(source) if whole else ""
    if folder in _COLLECTIONS and (place == HOME or layout.new_folder == DEFAULT_FOLDER):
        name = f"{folder}/{name}"
    tags, project = source.tags, project or (origin.project if origin else "")
    if project and not project_of(tags):
        tags = [*tags, PROJECT_TAG + project]
    # Only memtui's own header is limited to memtui's types.
    has_own_header = layout.name == "markdown" or workspace.catalog.locations[place].url
    keeps_type = source.type in TYPES or not has_own_header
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
