"""Which memories go to a server, and which stay in the home."""

from dataclasses import replace

from ..catalog import Catalog
from ..config import GatePolicy, label_keys
from ..documents.document import Document
from ..errors import Refused
from ..gate.screening import find_sensitive
from ..home import ALWAYS_LOADED
from ..memory import find_memory
from ..refs import HOME, location_of, without_suffix
from .kinds import Append, Change, Correct, Create, Labels, Patch, Replace, Tag, texts_of
from .naming import slug

_NOT_WRITTEN = ("ref", "to", "others", "old", "remove")


def is_personal(policy: GatePolicy, change: Change) -> bool:
    """The four usual categories count even where the person no longer confirms them."""
    said = [text for name, text in texts_of(change) if name not in _NOT_WRITTEN]
    own = Document("", getattr(change, "text", "").encode())
    labels = [own.category, *own.tags, *(change.add if isinstance(change, Tag) else ())]
    labels += [change.category, *change.tags] if isinstance(change, Labels) else []
    keys = label_keys(labels)
    return (
        not keys.isdisjoint([*policy.confirm_categories, *GatePolicy().confirm_categories])
        or any(map(_is_personal_name, (getattr(change, "name", ""), own.header.text("name"))))
        or bool(find_sensitive("\n".join(said)))
    )


def _is_personal_name(name: str) -> bool:
    """However it is spelled. USER.md is other products' profile."""
    path = without_suffix(name.rpartition(":")[2].strip()).replace("\\", "/")
    *folders, stem = map(slug, path.split("/"))
    if folders:
        return not {"people", "daily"}.isdisjoint(folders)
    return stem in (*ALWAYS_LOADED, "user")


def is_personal_memory(policy: GatePolicy, memory: Document) -> bool:
    return is_personal(policy, Create(memory.text, memory.ref))


def refuse_to_carry(catalog: Catalog, change: Change, into: str) -> None:
    """A personal proposal must not reach a server by way of a memory that it resembles."""
    policy, place = catalog.config.gate, catalog.location_for(into)
    if not place.url or location_of(change.ref) == place.name:
        return
    target = None if isinstance(change, Create) else find_memory(catalog, change.ref)
    if (
        is_personal(policy, change)
        or _is_personal_name(change.ref)
        or (target and is_personal_memory(policy, target))
    ):
        raise Refused(
            f"It looks personal, and {place.name} is a server. To send it, approve it and move it."
        )


def routed(catalog: Catalog, change: Change) -> Change:
    """An agent's change, aimed at the place where it belongs."""
    policy, places = catalog.config.gate, catalog.visible_locations
    if isinstance(change, Create | Correct):
        prefix, colon, name = change.name.partition(":")
        if colon and prefix in places:
            strays = places[prefix].url and _belongs_at_home(catalog, change)
            return replace(change, name=f"{HOME}:{name}") if strays else change
        place = places.get(policy.send_to) if isinstance(change, Create) else None
        # With no copy of the server, nothing can be planned for it, and the text must not be lost.
        if place and place.url and place.has_folder("") and not is_personal(policy, change):
            return replace(change, name=f"{place.name}:{change.name}")
    elif (
        isinstance(change, Append | Replace | Patch | Tag)
        and catalog.location_for(change.ref).url
        and is_personal(policy, change)
    ):
        raise Refused(
            f"Personal details stay in the home, and {location_of(change.ref)} is a server. "
            "Save them as a new memory."
        )
    return change


def _belongs_at_home(catalog: Catalog, change: Create | Correct) -> bool:
    """The correction of a personal memory is as personal, whatever its own words."""
    policy = catalog.config.gate
    is_local = isinstance(change, Correct) and not catalog.location_for(change.ref).url
    return is_personal(policy, change) or (
        is_local and is_personal_memory(policy, catalog.read(change.ref))
    )
