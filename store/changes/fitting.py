"""Make a plan say what a server will really hold, or refuse what it cannot do."""

from typing import TYPE_CHECKING

from ..documents.document import Document
from ..documents.links import LINK_TYPES, WrittenLink, typed_links
from ..errors import Refused
from ..phrases import some
from ..refs import location_of, path_of, stem_of
from ..servers.api import api_of
from ..servers.copy import is_stem, links_in, rendered
from ..servers.records import from_markdown

if TYPE_CHECKING:
    from .plan import Workspace


def fit(workspace: "Workspace", ref: str, before: bytes | None) -> None:
    layout, after = workspace.catalog.location_for(ref).layout, workspace.data(ref)
    kind, owner = api_of(layout.name), layout.owner
    if after == before:
        return
    if after is None:
        _drop_links_to(workspace, ref)
        _note(workspace, kind.after_forget)
        return
    document = Document(ref, after)
    if document.problem:
        raise Refused(f"{owner} cannot store {ref}: {document.problem}.")
    if ref in workspace.origins:
        raise Refused(f"{owner} cannot rename a memory.")
    if not document.body.strip():
        raise Refused(f"{owner} cannot store an empty memory. Forget all of {ref} instead.")
    if before is None and not is_stem(path_of(ref).removesuffix(".md")):
        raise Refused(f"{ref} cannot be the name of a memory on a server.")
    wanted = from_markdown(document)
    new = kind.fitted(wanted._replace(name="") if wanted.name == stem_of(ref) else wanted)
    old = None if before is None else kind.fitted(from_markdown(Document(ref, before)))
    if problem := kind.problem(old, new):
        raise Refused(f"{owner} {problem}.")
    links = _links(workspace, document)
    kept = {link[:2] for link in links}
    if any(it[:2] not in kept and workspace.data(it.target) for it in links_in(before)):
        raise Refused(f"{owner} cannot delete a link, other than by forgetting one of its ends.")
    workspace.put(ref, data := rendered(new, links))
    held = {*Document(ref, data).header.fields, "links", *["name"] * (wanted.name == stem_of(ref))}
    if left := [key for key, it in document.header.fields.items() if it.value and key not in held]:
        _note(workspace, f"{owner} has no place for the header's {some(left, 20)}.")
    if old and not new.content.startswith(old.content):
        _note(workspace, kind.after_rewrite)
    if before is None and workspace.restores:
        _note(workspace, f"{owner} stores it anew, under another id and today's date.")


def _note(workspace: "Workspace", note: str) -> None:
    if note and note not in workspace.notes:
        workspace.notes.append(note)


def _links(workspace: "Workspace", document: Document) -> list[WrittenLink]:
    """Those that the server can hold: of a known type, to another memory of its own."""
    links: list[WrittenLink] = []
    for link in typed_links(document.header):
        target = workspace.catalog.links.resolve(document.ref, link) or link.target
        inside = location_of(target) == location_of(document.ref) and target != document.ref
        if inside and link.type in LINK_TYPES and workspace.data(target):
            links.append(link._replace(target=target, strength=round(link.strength, 3)))
        else:
            _note(workspace, f"The server cannot hold the link to {link.target}; it is left out.")
    return links


def _drop_links_to(workspace: "Workspace", ref: str) -> None:
    """They go with it on the server. In the plan, an undo can bring them back."""
    for source in {link.source for link in workspace.catalog.links.incoming(ref)}:
        if location_of(source) == location_of(ref) and (data := workspace.data(source)):
            links = [link for link in links_in(data) if link.target != ref]
            workspace.put(source, rendered(from_markdown(Document(source, data)), links))
