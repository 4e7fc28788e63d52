"""The edits that fixes make. Each finds its place afresh, so that many can share one change."""

from collections.abc import Callable, Sequence

from ..catalog import Catalog
from ..changes.kinds import Forget, Link, Merge
from ..changes.linking import add_link, links_from, remove_links
from ..changes.listing import remove_from_index
from ..changes.moving import repoint
from ..changes.naming import is_standing
from ..changes.plan import Workspace
from ..changes.planner import add_change
from ..documents.document import Document
from ..documents.entries import Entry, without_entry
from ..documents.header_edit import with_item
from ..errors import Refused
from ..refs import path_of
from .survey import mark_of

# More labels than this, from hundreds of copies, would bury the header.
_MOST_NEW_LABELS = 32
_FIXED_NAMES = (
    "MEMORY",
    "memory",
    "USER",
    "IDENTITY",
    "SOUL",
    "BOOTSTRAP",
    "profile",
    "preferences",
)


def has_fixed_place(catalog: Catalog, ref: str) -> bool:
    """Whether an agent looks for this very file, so that it must stay even when it says nothing."""
    layout, path = catalog.location_for(ref).layout, path_of(ref)
    theirs = layout.name != "markdown" and path[:-3] in _FIXED_NAMES
    return theirs or path in (layout.index_file, layout.catch_all) or is_standing(ref)


def rewrite(workspace: Workspace, ref: str, change: Callable[[Document], str]) -> None:
    workspace.put(ref, change(workspace.editable(ref)))


def drop_entries(
    workspace: Workspace, ref: str, unwanted: Callable[[list[Entry]], list[Entry]]
) -> None:
    document = workspace.editable(ref)
    text = document.text
    for entry in reversed(unwanted(document.entries)):
        text = without_entry(text, entry)
    workspace.put(ref, text)


def forget(workspace: Workspace, ref: str) -> None:
    if workspace.data(ref) is not None:
        add_change(workspace, Forget(ref))


def keep_one(workspace: Workspace, keeper: str, copies: Sequence[str]) -> None:
    """Forget copies of a memory. Their tags, authors and links, and links to them, go to it."""
    kept = workspace.document(keeper)
    others = [workspace.document(ref) for ref in copies if workspace.data(ref) is not None]
    location, gone = workspace.catalog.location_for(keeper), {other.ref: keeper for other in others}
    if location.owns_headers and not kept.problem:
        workspace.put(keeper, _with_labels(kept, others))
    held = {(it.target, it.type) for it in links_from(workspace, keeper)}
    for other in others:
        for link in links_from(workspace, other.ref) if other.header.value("links") else []:
            if link.target not in (keeper, *gone) and (link.target, link.type) not in held:
                add_link(workspace, keeper, link)
                held.add((link.target, link.type))
        remove_from_index(workspace, other.ref)
        workspace.put(other.ref, None)
    remove_links(workspace, keeper, lambda link: link.target in gone)
    repoint(workspace, gone, set())


def _with_labels(kept: Document, others: list[Document]) -> str:
    text = kept.text
    for key in ("tags", "sources", "aliases"):
        held = {item.casefold() for item in kept.header.items(key)}
        offered = {item.casefold(): item for other in others for item in other.header.items(key)}
        new = [item for folded, item in offered.items() if folded not in held]
        # A copy's project would narrow a memory that holds everywhere.
        for item in [it for it in new if not it.lower().startswith("project:")][:_MOST_NEW_LABELS]:
            text = with_item(text, key, item)
    return text


def merge(workspace: Workspace, keeper: str, others: Sequence[str]) -> None:
    add_change(workspace, Merge(keeper, [ref for ref in others if workspace.data(ref) is not None]))


def keep_one_entry(workspace: Workspace, keeper: str, refs: Sequence[str], mark: int) -> None:
    """Remove an entry everywhere but its first place in `keeper`."""
    if not any(mark_of(entry.text) == mark for entry in workspace.document(keeper).entries):
        raise Refused(f"{keeper} no longer holds the entry that was to be kept.")
    for ref in dict.fromkeys([keeper, *refs]):
        if workspace.data(ref) is None:
            continue
        spared = int(ref == keeper)
        if ref != keeper and _holds_only(workspace, ref, mark):
            keep_one(workspace, keeper, [ref])
        else:
            drop_entries(workspace, ref, lambda all_, n=spared: _marked(all_, mark)[n:])


def overrule(workspace: Workspace, winner: str, loser: str, losing_mark: int) -> None:
    """A memory that says only the losing thing is superseded; any other loses just that entry."""
    workspace.document(winner)
    if winner != loser and _holds_only(workspace, loser, losing_mark):
        add_change(workspace, Link(loser, "INVALIDATED_BY", winner, 0.9))
    else:
        drop_entries(workspace, loser, lambda entries: _marked(entries, losing_mark))


def _marked(entries: list[Entry], mark: int) -> list[Entry]:
    return [entry for entry in entries if mark_of(entry.text) == mark]


def _holds_only(workspace: Workspace, ref: str, mark: int) -> bool:
    entries = workspace.document(ref).entries
    return _marked(entries, mark) == entries and not has_fixed_place(workspace.catalog, ref)
