"""Rename a memory, and take every link along."""

from ..documents.document import Document
from ..documents.header_edit import with_item, with_value
from ..errors import Refused
from ..home import ALWAYS_LOADED
from ..refs import (
    HOME,
    location_of,
    path_of,
    stem_of,
    target_key,
)
from .kinds import Rename
from .listing import retitle_in_index
from .naming import has_title, name_holder, ref_in, slug, split_name, usable_name
from .plan import Workspace, check_profile
from .relinking import is_named_by_outsiders, repoint, with_mentions_moved


def rename(workspace: Workspace, change: Rename) -> str:
    old = workspace.editable(change.ref)
    location, folder, name = split_name(workspace, change.name, near=old.ref)
    if not name:
        raise Refused("The new name is empty.")
    layout = workspace.catalog.location_for(old.ref).layout
    if layout.catch_all or layout.looks_for(path_of(old.ref)):
        raise Refused(f"{layout.owner} looks for {path_of(old.ref)} by that name.")
    if location != location_of(old.ref):
        raise Refused("A rename stays inside its location.")
    if location == HOME and slug(name) in ALWAYS_LOADED:
        folder = ""
    if (usable := usable_name(workspace, location, name)) != name:
        raise Refused(f"{layout.owner} does not allow the name {name}. It would allow {usable}.")
    ref = ref_in(location, folder, name)
    if holder := name_holder(workspace, ref, name, ignoring=old.ref):
        raise Refused(f"The name {name} is taken by {holder}.")
    # Other products want the name to be that of the file.
    name = name if layout.name == "markdown" else slug(name)
    titled = layout.has_titles and has_title(old)
    follows = "name" in old.header.fields and not titled
    text = with_value(old.text, "name", name) if follows else old.text
    if ref == old.ref:
        workspace.put(ref, text)
        return ref
    check_profile(ref, b"", old.data)
    if is_named_by_outsiders(workspace, old.ref):
        text = with_item(text, "aliases", stem_of(old.ref))
    moves, renamed = {old.ref: ref}, Document(old.ref, text.encode())
    kept_keys = {target_key(name) for name in [*old.other_names, *[old.name] * titled]}
    workspace.put(ref, with_mentions_moved(workspace, renamed, ref, moves, kept_keys))
    workspace.origins[ref] = old.ref
    workspace.put(old.ref, None)
    repoint(workspace, moves, kept_keys)
    retitle_in_index(workspace, old, ref)
    return ref
