"""Keep a layout's index file in step with the memories, in the same change."""

import posixpath
import re

from ..documents.document import Document
from ..documents.entries import BULLET
from ..documents.lines import ended, line_end_of, split_lines
from ..documents.links import mentions
from ..errors import Refused
from ..refs import name_key, path_of, ref_of, stem_of, without_suffix
from .plan import Workspace

_LINK = re.compile(r"\[([^\[\]\r\n]*)\](\([^()\r\n]*\))")


def _is_listable(workspace: Workspace, ref: str) -> bool:
    return workspace.catalog.location_for(ref).layout.index_file not in (None, path_of(ref))


def _index_of(workspace: Workspace, ref: str) -> tuple[str, str] | None:
    """The index file's ref and text, if the layout has one and it can be changed."""
    location = workspace.catalog.location_for(ref)
    if not _is_listable(workspace, ref):
        return None
    index = ref_of(location.name, location.layout.index_file or "")
    try:
        return index, "" if workspace.data(index) is None else workspace.editable(index).text
    except Refused as refusal:
        workspace.notes.append(f"The index was left as it is: {refusal}")
        return None


def listed_by(line: str) -> set[str]:
    links = (mention.link for mention in mentions(line))
    return {posixpath.normpath(link.target) for link in links if link.kind == "markdown"}


def add_to_index(workspace: Workspace, *refs: str) -> None:
    """List these memories, which are all in one location."""
    refs = tuple(ref for ref in refs if _is_listable(workspace, ref))
    if not refs or not (index := _index_of(workspace, refs[0])):
        return
    (index_ref, text), layout = index, workspace.catalog.location_for(refs[0]).layout
    listed, line_end = listed_by(text), line_end_of(text)
    documents = [workspace.document(ref) for ref in refs if path_of(ref) not in listed]
    if not documents:
        return
    lines = (layout.index_line(path_of(it.ref), it.name, it.description) for it in documents)
    text = ended(text, line_end) + "".join(line + line_end for line in lines)
    workspace.put(index_ref, text)
    if any(load.cut is not None for load in layout.loads("", lambda _: text)):
        workspace.notes.append(f"{layout.owner} will not see it: {index_ref} is over its limit.")


def remove_from_index(workspace: Workspace, ref: str) -> None:
    """A line that is about another memory, or the only one to list it, loses just the link."""
    if not (index := _index_of(workspace, ref)):
        return
    path, lines = path_of(ref), split_lines(index[1])
    listings = [listed_by(line) for line in lines]
    elsewhere = {path}.union(*(listed for listed in listings if path not in listed))
    kept: list[str] = []
    for line, listed in zip(lines, listings, strict=True):
        is_item = BULLET.match(line.lstrip()) or line.startswith("|")
        if path not in listed:
            kept.append(line)
        elif not (is_item and listed <= elsewhere):
            kept.append(_LINK.sub(lambda it: it[1] if path in listed_by(it[0]) else it[0], line))
    workspace.put(index[0], "".join(kept) if lines else workspace.data(index[0]))


def retitle_in_index(workspace: Workspace, old: Document, ref: str) -> None:
    """After a rename. A title in other words than the old name is the owner's, and stays."""
    if not (index := _index_of(workspace, ref)) or not index[1]:
        return
    old_names, name = {name_key(old.name), name_key(stem_of(old.ref))}, stem_of(ref)
    old_names.discard(name_key(workspace.document(ref).header.text("name")))
    old_names.add(name_key(stem_of(old.ref)))

    def retitled(link: re.Match[str]) -> str:
        outdated = name_key(without_suffix(link[1])) in old_names
        if outdated and path_of(ref) in listed_by(link[0]):
            return f"[{name}]{link[2]}"
        return link[0]

    workspace.put(index[0], _LINK.sub(retitled, index[1]))


def refuse_index(workspace: Workspace, ref: str) -> None:
    if workspace.catalog.is_index(ref):
        owner = workspace.catalog.location_for(ref).layout.owner
        raise Refused(f"{owner} finds its other memories through {ref}, so it must stay.")
