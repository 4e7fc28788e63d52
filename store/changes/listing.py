"""Keep a layout's index file in step with the memories, in the same change."""

import posixpath

from ..documents.entries import BULLET
from ..documents.lines import ended, line_end_of, split_lines
from ..documents.links import mentions
from ..errors import Refused
from ..refs import path_of, ref_of
from .plan import Workspace


def _index_of(workspace: Workspace, ref: str) -> tuple[str, str] | None:
    """The index file's ref and text, if the layout has one and it can be changed."""
    location = workspace.catalog.location_for(ref)
    if location.layout.index_file in (None, path_of(ref)):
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


def add_to_index(workspace: Workspace, ref: str) -> None:
    index = _index_of(workspace, ref)
    if not index or path_of(ref) in listed_by(index[1]):
        return
    document, (index_ref, text) = workspace.document(ref), index
    layout, line_end = workspace.catalog.location_for(ref).layout, line_end_of(text)
    line = layout.index_line(path_of(ref), document.name, document.description)
    workspace.put(index_ref, ended(text, line_end) + line + line_end)
    loads = layout.loads("", lambda _: ended(text, line_end) + line)
    if any(load.cut is not None for load in loads):
        workspace.notes.append(f"{layout.owner} will not see it: {index_ref} is over its limit.")


def remove_from_index(workspace: Workspace, ref: str) -> None:
    """A line that also lists another memory stays."""
    if index := _index_of(workspace, ref):
        lines = split_lines(index[1])
        kept = [
            it
            for it in lines
            if not (BULLET.match(it.lstrip()) and listed_by(it) == {path_of(ref)})
        ]
        if kept != lines:
            workspace.put(index[0], "".join(kept))
