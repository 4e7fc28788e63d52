"""A location that takes a new name keeps its links, its history and what the person last saw."""

from collections.abc import Generator
from contextlib import contextmanager

from ..catalog import Catalog
from ..changes.commit import Commit, Committer
from ..changes.plan import Plan, Workspace
from ..config import Config
from ..documents.header_edit import with_link_targets
from ..documents.links import WrittenLink, mentions, typed_links
from ..documents.side_links import SideLink, read_side_links, with_side_links_changed
from ..errors import Refused
from ..outside.tracker import forget_location
from ..refs import HOME, SIDE_LINKS

_RECORDED_REFS = (
    ("changes", "ref"),
    ("steps", "ref"),
    ("steps", "origin"),
    ("sightings", "ref"),
    ("declined", "ref"),
    ("recalled", "ref"),
)


@contextmanager
def following_rename(catalog: Catalog, committer: Committer, wanted: Config) -> Generator[None]:
    """Stands around a change of the settings to `wanted`, with the lock held."""
    before, after = catalog.config.locations, wanted.locations
    gone, come = before.keys() - after.keys(), after.keys() - before.keys()
    if not len(gone) == len(come) == 1:
        yield
        return
    (old,), (new,) = gone, come
    waiting = "SELECT 1 FROM proposals WHERE waiting AND (instr(ref, ?) = 1 OR instr(change, ?))"
    if catalog.state.value(waiting, [f"{old}:", f'"{old}:']):
        raise Refused(f"A proposal for {old} is waiting. Decide it, then rename the location.")
    catalog.refresh()
    # First, or a scan under the new name would take unreviewed changes for the baseline.
    _copy_baseline(catalog, old, new)
    yield
    _move_records(catalog, old, new)
    if plan := _plan_relinking(Workspace(catalog, catalog.author), old, new):
        committer.commit(Commit(plan, catalog.author))


def _copy_baseline(catalog: Catalog, old: str, new: str) -> None:
    with catalog.state.transaction() as connection:
        forget_location(connection, new)
        for copy in (
            "seen SELECT :new || substr(ref, length(:old) + 1), :new, version FROM seen",
            "sighted SELECT :new, signature, device FROM sighted",
        ):
            connection.execute(
                f"INSERT INTO {copy} WHERE location = :old", {"old": old, "new": new}
            )


def _move_records(catalog: Catalog, old: str, new: str) -> None:
    with catalog.state.transaction() as connection:
        forget_location(connection, old)
        for table, column in _RECORDED_REFS:
            connection.execute(
                f"""UPDATE OR REPLACE {table}
                SET {column} = :new || substr({column}, length(:old) + 1)
                WHERE instr({column}, :old || ':') = 1""",
                {"old": old, "new": new},
            )


def _plan_relinking(workspace: Workspace, old: str, new: str) -> Plan | None:
    """Only the home is rewritten: other products' files are theirs."""

    def moved(ref: str) -> str:
        return new + ref.removeprefix(old) if ref.startswith(f"{old}:") else ref

    def moved_aside(source: str, link: WrittenLink) -> SideLink:
        return moved(source), link._replace(target=moved(link.target))

    sql = """SELECT DISTINCT source FROM links JOIN memories ON ref = source
        WHERE location = ? AND instr(target, ?) = 1 AND problem = '' ORDER BY source"""
    sources = [ref for (ref,) in workspace.catalog.index_rows(sql, [HOME, f"{old}:"])]
    for source in sources:
        document = workspace.document(source)
        text = document.text
        for link, start, end in reversed(list(mentions(text, document.header.body_start))):
            if link.kind == "wiki" and moved(link.target) != link.target:
                text = text[:start] + moved(link.target) + text[end:]
        written = (link.target for link in typed_links(document.header))
        targets = {target: moved(target) for target in written if moved(target) != target}
        workspace.put(source, with_link_targets(text, targets) if targets else text)
    aside = workspace.data(SIDE_LINKS)
    sources += [moved(it[0]) for it in read_side_links(aside) if moved_aside(*it) != it]
    workspace.put(SIDE_LINKS, with_side_links_changed(aside, moved_aside))
    steps = workspace.steps()
    return Plan("relink", sources[0], steps, f"({old} is now {new})") if steps and sources else None
