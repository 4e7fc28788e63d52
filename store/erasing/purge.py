"""Remove a memory for good."""

from ..catalog import Catalog
from ..changes.commit import Commit
from ..changes.listing import remove_from_index
from ..changes.plan import Plan, Workspace
from ..documents.side_links import with_side_links_changed
from ..errors import Refused
from ..history import History
from ..outcome import Outcome
from ..phrases import some
from ..refs import SIDE_LINKS, location_of
from ..writer import Writer
from .erasure import Erasure, commit_and_erase


def purge(catalog: Catalog, history: History, writer: Writer, address: str) -> Outcome:
    def work() -> Outcome:
        ref, state = history.resolve(address), catalog.state
        history.refuse_old_name(ref)
        if moved_to := state.value("SELECT ref FROM outside WHERE origin = ?", [ref]):
            raise Refused(f"{ref} was renamed to {moved_to}.")
        # Until a rename by another program is kept, the memory's past is under its old ref.
        renamed = "SELECT origin FROM outside WHERE ref = ? AND origin NOT NULL"
        erasure = Erasure(names=[ref, *state.column(renamed, [ref])])
        linking = sorted({link.source for link in catalog.links.incoming(ref)})
        commit = Commit(_deletion(catalog, ref), catalog.author)
        _, notes = commit_and_erase(catalog, commit.plan, lambda: writer.commit(commit), erasure)
        if location_of(ref) not in catalog.locations:
            notes.append(f"{location_of(ref)} is not attached, so its file was not touched.")
        if linking:
            notes.append(f"Its name may still stand in links from {some(linking)}.")
        return Outcome("purged", ref, reasons=notes, summary=f"purged {ref}")

    catalog.refresh()
    return writer.as_person("purge", work)


def _deletion(catalog: Catalog, ref: str) -> Plan:
    workspace = Workspace(catalog, catalog.author)
    if location_of(ref) in catalog.locations:
        remove_from_index(workspace, ref)
        workspace.put(ref, None)
    others = with_side_links_changed(
        workspace.data(SIDE_LINKS),
        lambda source, link: None if ref in (source, link.target) else (source, link),
    )
    workspace.put(SIDE_LINKS, others)
    return Plan("forget", ref, workspace.steps())
