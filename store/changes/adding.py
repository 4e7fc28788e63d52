"""New text: a new memory, a new entry or a correction, in the format of the place it goes to."""

from dataclasses import replace

from ..actor import PERSON
from ..config import category_key
from ..documents.document import PROJECT_TAG, TYPES, Document, checked_type, project_of
from ..documents.entries import comparable, with_entry
from ..documents.header_edit import with_item, with_value, with_values
from ..documents.lines import ended, line_end_of, with_line_ends
from ..errors import Refused
from ..home import ALWAYS_LOADED
from ..layouts import NewMemory
from ..refs import HOME, folder_of, is_daily, location_of, path_of, ref_of, stem_of
from . import linking
from .kinds import Append, Correct, Create, Labels, Link
from .naming import (
    free_name,
    is_standing,
    name_base,
    name_from_text,
    name_holder,
    ref_in,
    slug,
    split_name,
    usable_name,
)
from .plan import Workspace
from .routing import is_personal


def require_text(text: str, hint: str = "") -> None:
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
    place = workspace.catalog.location_for(ref)
    if by_agent and (place.owns_headers or place.url):
        text = with_item(text, "sources", workspace.author)
    return ended(text, line_end_of(text))


def create(
    workspace: Workspace, change: Create, near: str | None = None, *, stated: bool = True
) -> str:
    """Text that is not `stated` was copied, so it is not marked as the person's own words."""
    given = Document("", change.text.encode())
    require_text(given.body)
    location, folder, name = split_name(workspace, change.name, change.ref or near)
    name = name or given.header.text("name")[:200]
    wanted = name or name_from_text(given.body)
    if change.ref and slug(wanted) != stem_of(change.ref):
        pinned = not name_holder(workspace, change.ref, stem_of(change.ref))
        wanted = stem_of(change.ref) if pinned else wanted
    layout = workspace.catalog.locations[location].layout
    if layout.catch_all:
        named = f"{name.upper()}.md"
        ref = ref_of(location, named if named in layout.fixed_files else layout.catch_all)
        append(workspace, Append(ref, given.body), stated=stated)
        return ref
    ref, chosen = free_name(workspace, location, folder, wanted)
    if workspace.catalog.locations[location].url:
        # A write whose answer was lost has taken one of the names that were passed over.
        numbers = range(2, workspace.next_numbers[ref_in(location, folder, wanted)])
        names = [wanted, *(f"{name_base(wanted)}-{number}" for number in numbers)]
        for taken in filter(None, [change.ref, *(ref_in(location, folder, it) for it in names)]):
            held = Document(taken, workspace.data(taken) or b"")
            # The server may have put its own summary in place of the text.
            if given.body.strip() in (held.body.strip(), held.header.value("original")):
                return taken
    if name and chosen != name:
        why = "taken" if usable_name(workspace, location, name) == name else "not allowed there"
        workspace.notes.append(f"The name {name} is {why}, so this memory is {ref}.")
    body = ended(with_line_ends(given.body.lstrip("\r\n"), "\n"), "\n")
    described = " ".join(change.description.split()) or given.description
    tags = list(dict.fromkeys([*checked_tags(change.tags), *given.tags]))
    kind, by_person = change.type or given.type, stated and workspace.author == PERSON
    theirs = layout.new_text(
        NewMemory(stem_of(ref), chosen, body, described, kind, tags, by_person)
    )
    workspace.write(ref, theirs or _labelled(workspace, ref, change.text, chosen, change))
    return ref


def append(workspace: Workspace, change: Append, *, stated: bool = True) -> None:
    require_text(change.text)
    ref, now = change.ref, workspace.catalog.clock()
    if change.type:
        checked_type(change.type)
    if workspace.data(ref) is None and is_standing(ref):
        text = with_entry("", change.text, now)
        workspace.write(ref, _labelled(workspace, ref, text, stem_of(ref), Labels()))
        return
    layout = workspace.catalog.location_for(ref).layout
    absent = workspace.data(ref) is None and path_of(ref) in layout.fixed_files
    document = Document(ref, b"") if absent else workspace.editable(ref)
    if workspace.catalog.location_for(ref).url and document.entries:
        last = document.entries[-1].text
        if comparable(last) == comparable(change.text):
            return  # a write whose answer was lost may be repeated
    by_person = stated and workspace.author == PERSON
    text = layout.extended(document.text, change.text, now, by_person=by_person)
    credited = "sources" in document.header.fields and not document.header.problem
    by_newcomer = workspace.author not in (PERSON, *document.sources)
    if credited and by_newcomer and workspace.catalog.location_for(ref).owns_headers:
        text = with_item(text, "sources", workspace.author)
    workspace.write(ref, text)


def correct(workspace: Workspace, change: Correct) -> str:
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
    place = workspace.catalog.location_for(change.ref)
    if place.project and not project_of([*new.tags, *Document("", new.text.encode()).tags]):
        new = replace(new, tags=[*new.tags, PROJECT_TAG + place.project])
    beside = location_of(change.ref) == HOME and folder_of(change.ref)
    if place.url:
        beside = not is_personal(workspace.catalog.config.gate, new)
    ref = create(workspace, new, near=change.ref if beside else None)
    linking.link(workspace, Link(change.ref, "EVOLVED_INTO", ref, 0.9))
    is_told = place.layout.hides_superseded and location_of(ref) == place.name
    if place.layout.name != "markdown" and not is_told:
        workspace.notes.append(f"{place.layout.owner} still reads {change.ref}; edit or forget it.")
    return ref
