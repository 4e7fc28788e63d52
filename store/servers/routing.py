"""Which new memories go to a server, and which stay in the home."""

from dataclasses import replace

from ..catalog import Catalog
from ..changes.kinds import Append, Change, Correct, Create, Labels, Patch, Replace, texts_of
from ..config import GatePolicy, category_key
from ..documents.document import Document
from ..errors import Refused
from ..gate.screening import find_sensitive
from ..refs import HOME, location_of
from .location import Server


def is_personal(policy: GatePolicy, change: Change) -> bool:
    """The four usual categories count even where the person no longer confirms them."""
    said = [text for name, text in texts_of(change) if name not in ("ref", "to", "others", "old")]
    own = Document("", getattr(change, "text", "").encode())
    labels = [own.category, *own.tags]
    labels += [change.category, *change.tags] if isinstance(change, Labels) else []
    keys = {category_key(part).lstrip("#") for label in labels for part in label.split(",")}
    names = (getattr(change, "name", ""), own.header.text("name"))
    return (
        not keys.isdisjoint([*policy.confirm_categories, *GatePolicy().confirm_categories])
        or any(it.rpartition(":")[2].strip().lower().startswith("people/") for it in names)
        or bool(find_sensitive("\n".join(said)))
    )


def routed(catalog: Catalog, change: Change) -> Change:
    """An agent's change, aimed at the place where it belongs."""
    policy, places = catalog.config.gate, catalog.visible_locations
    if isinstance(change, Create | Correct):
        prefix, colon, name = change.name.partition(":")
        if colon and prefix in places:
            strays = places[prefix].url and is_personal(policy, change)
            return replace(change, name=f"{HOME}:{name}") if strays else change
        place = places.get(policy.send_to) if isinstance(change, Create) else None
        # With no copy of the server, nothing can be planned for it, and the text must not be lost.
        if isinstance(place, Server) and place.has_copy and not is_personal(policy, change):
            return replace(change, name=f"{place.name}:{change.name}")
    elif (
        isinstance(change, Append | Replace | Patch)
        and catalog.location_for(change.ref).url
        and is_personal(policy, change)
    ):
        raise Refused(
            f"Personal details stay in the home, and {location_of(change.ref)} is a server. "
            "Save them as a new memory."
        )
    return change
