"""The edits that fixes make. Each finds its place afresh, so that many can share one change."""

from collections.abc import Callable, Sequence

from ..catalog import Catalog
from ..changes.kinds import Forget, Link, Merge
from ..changes.listing import add_to_index, listed_by
from ..changes.merging import succeed, with_description_of, with_labels
from ..changes.naming import is_standing
from ..changes.plan import Workspace
from ..changes.planner import add_change
from ..documents.document import Document, project_of
from ..documents.entries import Entry, without_entry
from ..documents.links import mentions
from ..errors import Refused
from ..refs import location_of, path_of, ref_of
from .claims import Claim, claims_in

# More labels than this, from hundreds of copies, would bury the header.
_MOST_NEW_LABELS = 32
_LABELS = ("tags", "sources", "aliases")


def has_fixed_place(catalog: Catalog, ref: str) -> bool:
    """Whether an agent looks for this very file, so that it must stay even when it says nothing."""
    return catalog.location_for(ref).layout.looks_for(path_of(ref)) or is_standing(ref)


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
    """Forget copies of a memory. It takes their labels and links, and the links to them."""
    kept = workspace.document(keeper)
    others = [workspace.document(ref) for ref in copies if workspace.data(ref) is not None]
    location = workspace.catalog.location_for(keeper)
    if not kept.problem:
        labels = {key: _labels_of(others, key) for key in _LABELS} if location.owns_headers else {}
        text = with_labels(kept.text, labels, _MOST_NEW_LABELS)
        if location.layout.has_descriptions:
            text = with_description_of(text, others)
        workspace.put(keeper, text)
    _inherit_listing(workspace, keeper, [other.ref for other in others])
    succeed(workspace, keeper, others)


def _labels_of(copies: list[Document], key: str) -> list[str]:
    """A copy's project is left out, since it would narrow a memory that holds everywhere."""
    return [item for it in copies for item in it.header.items(key) if not project_of([item])]


def merge(workspace: Workspace, keeper: str, others: Sequence[str]) -> None:
    others = [ref for ref in others if workspace.data(ref) is not None]
    claims = [claim for ref in others for claim in _claims(workspace, ref)]
    _inherit_listing(workspace, keeper, others)
    add_change(workspace, Merge(keeper, others))
    # A plain merge takes `-v` and `-V` for the same. Entries with links were rewritten by it.
    held = {claim.form for claim in _claims(workspace, keeper)}
    layout, now = workspace.catalog.location_for(keeper).layout, workspace.catalog.clock()
    for claim in claims:
        if claim.form not in held and not any(mentions(claim.fact)):
            held.add(claim.form)
            text = workspace.editable(keeper).text
            workspace.write(keeper, layout.extended(text, claim.entry.text, now, by_person=False))


def _inherit_listing(workspace: Workspace, keeper: str, gone: Sequence[str]) -> None:
    """An agent that found a copy through its index must find the one that is kept."""
    location = workspace.catalog.location_for(keeper)
    if index := location.layout.index_file:
        listed = listed_by(
            (workspace.data(ref_of(location.name, index)) or b"").decode(errors="replace")
        )
        if any(location_of(ref) == location.name and path_of(ref) in listed for ref in gone):
            add_to_index(workspace, keeper)


def keep_entries_once(
    workspace: Workspace, keeper: str, refs: Sequence[str], keys: set[int]
) -> None:
    """Remove entries everywhere but their first place in `keeper`."""
    _require(workspace, keeper, keys)
    emptied: list[str] = []
    for ref in refs:
        if ref == keeper or workspace.data(ref) is None:
            continue
        if _holds_only(workspace, ref, keys):
            emptied.append(ref)
        else:
            _drop(workspace, ref, [it for it in _claims(workspace, ref) if it.key in keys])
    claims = [it for it in _claims(workspace, keeper) if it.key in keys]
    firsts = {it.key: it for it in reversed(claims)}
    _drop(workspace, keeper, [it for it in claims if it is not firsts[it.key]])
    if emptied:
        keep_one(workspace, keeper, emptied)


def keep_wording(
    workspace: Workspace, keeper: str, kept_key: int, other: str, dropped_key: int
) -> None:
    _require(workspace, keeper, {kept_key})
    if keeper != other and _holds_only(workspace, other, {dropped_key}):
        keep_one(workspace, keeper, [other])
    else:
        _drop(workspace, other, [it for it in _claims(workspace, other) if it.key == dropped_key])


def overrule(
    workspace: Workspace, winner: str, winning_key: int, loser: str, losing_key: int
) -> None:
    """A memory that says only the losing thing is superseded; any other loses just that entry."""
    _require(workspace, winner, {winning_key})
    if winner != loser and _holds_only(workspace, loser, {losing_key}):
        add_change(workspace, Link(loser, "INVALIDATED_BY", winner, 0.9))
    else:
        _drop(workspace, loser, [it for it in _claims(workspace, loser) if it.key == losing_key])


def _claims(workspace: Workspace, ref: str) -> list[Claim]:
    return claims_in(workspace.document(ref), catch_all=has_fixed_place(workspace.catalog, ref))


def _drop(workspace: Workspace, ref: str, claims: list[Claim]) -> None:
    if claims:
        drop_entries(workspace, ref, lambda _: [it.entry for it in claims])


def _require(workspace: Workspace, ref: str, keys: set[int]) -> None:
    if not keys <= {it.key for it in _claims(workspace, ref)}:
        raise Refused(f"{ref} no longer holds the entry that was to be kept.")


def _holds_only(workspace: Workspace, ref: str, keys: set[int]) -> bool:
    return not has_fixed_place(workspace.catalog, ref) and all(
        it.key in keys for it in _claims(workspace, ref)
    )
