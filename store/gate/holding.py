"""What is recorded with a proposal, so that approval applies exactly the change that was shown."""

import hashlib
from dataclasses import replace

from ..catalog import Catalog
from ..changes.kinds import (
    Append,
    Change,
    Correct,
    Create,
    Forget,
    Link,
    Patch,
    Rename,
    Replace,
    kind_of,
)
from ..changes.naming import split_name
from ..changes.plan import Plan, Workspace
from ..documents.document import Document
from ..refs import folder_of, location_of


def digest(change: Change, plan: Plan) -> str:
    """Equal for as long as approving would do what the person was shown."""
    # An append or a link is the same change whatever the memory holds or is called by now.
    additive = isinstance(change, Append | Link)
    steps = [] if additive else [(it.ref, it.before, it.after) for it in plan.steps]
    return hashlib.sha256(
        repr((kind_of(change) if additive else plan.kind, steps)).encode()
    ).hexdigest()


def pinned(catalog: Catalog, change: Change, plan: Plan) -> Change:
    """The change in a form that keeps its meaning while it waits."""
    if isinstance(change, Create) and catalog.location_for(plan.ref).layout.catch_all:
        # As a Create it would go stale with each new stamp, and with any other entry.
        return Append(plan.ref, Document("", change.text.encode()).body, **change.labels)
    if isinstance(change, Create | Correct | Rename):
        change = replace(change, name=_kept_in_place(catalog, change.name, plan.ref))
    if isinstance(change, Create):
        return replace(change, ref=plan.ref)
    if isinstance(change, Forget) and isinstance(change.entry, int):
        return Forget(change.ref, catalog.read(change.ref).entries[change.entry - 1].text)
    if isinstance(change, Forget | Patch | Replace):
        return replace(change, version=None)
    return change


def _kept_in_place(catalog: Catalog, name: str, ref: str) -> str:
    """A prefix that names no location for the agent could name a hidden one for the person."""
    prefix, colon, _ = name.partition(":")
    if not colon or prefix in catalog.visible_locations:
        return name
    bare = split_name(Workspace(catalog, catalog.author), name, ref)[2]
    return f"{location_of(ref)}:" + f"{folder_of(ref)}/{bare}".lstrip("/")
