"""Add and remove typed links: in the header at home or within a server, else beside the file."""

from collections.abc import Callable

from ..documents.header import Value
from ..documents.header_edit import with_item, without_items
from ..documents.links import (
    DEFAULT_STRENGTH,
    LINK_TYPES,
    WrittenLink,
    checked_link_type,
    typed_link,
    typed_links,
)
from ..documents.side_links import (
    SideLink,
    read_side_links,
    with_side_link,
    with_side_links_changed,
)
from ..errors import NotFound, Refused
from ..refs import SIDE_LINKS, location_of
from .kinds import Link, Unlink
from .plan import Workspace


def links_from(workspace: Workspace, ref: str) -> list[WrittenLink]:
    aside = [link for source, link in read_side_links(workspace.data(SIDE_LINKS)) if source == ref]
    return aside + typed_links(workspace.document(ref).header)


def link(workspace: Workspace, change: Link) -> str:
    kind = checked_link_type(change.type)
    strength = DEFAULT_STRENGTH if change.strength is None else change.strength
    if not 0 <= strength <= 1:
        raise Refused("A link's strength is a number from 0 to 1.")
    if change.ref == change.to:
        raise Refused("A memory cannot be linked to itself.")
    workspace.document(change.to)
    is_same = _matcher(workspace, change.ref, kind, change.to)
    existing = [it for it in links_from(workspace, change.ref) if is_same(it)]
    if not existing or change.strength not in (None, existing[0].strength):
        if existing:
            remove_links(workspace, change.ref, is_same)
        add_link(workspace, change.ref, WrittenLink(change.to, kind, round(strength, 3)))
    return f"{kind} {change.to}"


def add_link(workspace: Workspace, ref: str, link: WrittenLink) -> None:
    place = workspace.catalog.location_for(ref)
    if place.owns_headers or (place.url and location_of(link.target) == place.name):
        item = {"to": link.target, "type": link.type, "strength": link.strength}
        workspace.put(ref, with_item(workspace.editable(ref).text, "links", item))
    else:
        workspace.put(SIDE_LINKS, with_side_link(workspace.data(SIDE_LINKS), ref, link))


def hand_links_over(workspace: Workspace, ref: str) -> None:
    """A link that was kept in the home becomes its server's, now that both ends are there."""
    handed: list[SideLink] = []

    def kept(source: str, link: WrittenLink) -> SideLink | None:
        ends = (source, link.target)
        inside = ref in ends and location_of(source) == location_of(link.target)
        if not (inside and link.type in LINK_TYPES and all(map(workspace.data, ends))):
            return source, link
        handed.append((source, link))
        return None

    workspace.put(SIDE_LINKS, with_side_links_changed(workspace.data(SIDE_LINKS), kept))
    for source, link in handed:
        add_link(workspace, source, link)


def unlink(workspace: Workspace, change: Unlink) -> str:
    kind = checked_link_type(change.type) if change.type else None
    try:
        target = workspace.catalog.resolve(change.to)
    except NotFound:
        target = change.to  # a link to a memory that is gone can still be removed
    is_same = _matcher(workspace, change.ref, kind, target)
    if not any(map(is_same, links_from(workspace, change.ref))):
        raise Refused(f"{change.ref} has no {kind or 'typed'} link to {target}.")
    remove_links(workspace, change.ref, is_same)
    return f"{kind or 'from'} {target}"


def _matcher(
    workspace: Workspace, ref: str, kind: str | None, target: str
) -> Callable[[WrittenLink], bool]:
    def is_same(link: WrittenLink) -> bool:
        leads_there = link.target == target or workspace.catalog.links.resolve(ref, link) == target
        return leads_there and kind in (None, link.type)

    return is_same


def remove_links(workspace: Workspace, ref: str, unwanted: Callable[[WrittenLink], bool]) -> None:
    def is_unwanted(item: Value) -> bool:
        return bool((link := typed_link(item)) and unwanted(link))

    if any(map(unwanted, typed_links(workspace.document(ref).header))):
        workspace.put(ref, without_items(workspace.editable(ref).text, "links", is_unwanted))
    kept = with_side_links_changed(
        workspace.data(SIDE_LINKS),
        lambda source, link: None if source == ref and unwanted(link) else (source, link),
    )
    workspace.put(SIDE_LINKS, kept)
