"""Merge memories: their entries, labels and links go to the one that stays."""

from collections.abc import Iterable, Mapping, Sequence

from ..documents.document import Document
from ..documents.entries import HEADING, comparable, count_separators
from ..documents.header import read_header
from ..documents.header_edit import with_item, with_value
from ..documents.lines import split_lines
from ..documents.links import typed_links
from ..errors import Refused
from ..phrases import some
from ..refs import location_of, stem_of
from .kinds import Merge
from .linking import add_link, links_from, remove_links
from .listing import refuse_index, remove_from_index
from .plan import Workspace
from .relinking import repoint, with_mentions_moved


def merge(workspace: Workspace, change: Merge) -> str:
    ref = change.ref
    others = [workspace.editable(it) for it in dict.fromkeys(change.others) if it != ref]
    if not others:
        raise Refused("Name at least one other memory to merge.")
    place = workspace.catalog.location_for(ref)
    # Only a move is checked for secrets, and only the person can make one.
    if place.url and (outsiders := [it.ref for it in others if location_of(it.ref) != place.name]):
        raise Refused(f"{place.name} is a server, so {outsiders[0]} must be moved, not merged.")
    moves = {other.ref: ref for other in others}
    for other in others:
        refuse_index(workspace, other.ref)
        target = workspace.editable(ref)
        text = _with_new_entries(workspace, target, other, moves)
        if place.owns_headers:
            names = [other.name, stem_of(other.ref), *other.header.items("aliases")]
            aliases = [it for it in names if it.casefold() != target.name.casefold()]
            labels = {"tags": other.tags, "sources": other.sources, "aliases": aliases}
            text = with_description_of(with_labels(text, labels), [other])
        workspace.write(ref, text)
    succeed(workspace, ref, others)
    return f"with {some(list(moves), 3)}"


def succeed(workspace: Workspace, heir: str, others: Sequence[Document]) -> None:
    """Forget these memories. Their links, and the links to them, go to `heir`."""
    graph, moves = workspace.catalog.links, {other.ref: heir for other in others}
    held = {(it.target, it.type) for it in links_from(workspace, heir)}
    for other in others:
        for link in typed_links(other.header):
            to = graph.resolve(other.ref, link) or link.target
            if to != heir and to not in moves and (link.target, link.type) not in held:
                add_link(workspace, heir, link)
                held.add((link.target, link.type))
        remove_from_index(workspace, other.ref)
        workspace.put(other.ref, None)
    remove_links(workspace, heir, lambda link: graph.resolve(heir, link) in moves)
    repoint(workspace, moves, set())


def with_labels(text: str, labels: Mapping[str, Iterable[str]], most: int | None = None) -> str:
    """With up to `most` of each key's items that it lacks, whatever their letter case."""
    for key, items in labels.items():
        held = {it.casefold() for it in read_header(text).items(key)}
        new: dict[str, str] = {}
        for item in items:
            if item.casefold() not in held:
                new.setdefault(item.casefold(), item)
        for item in list(new.values())[:most]:
            text = with_item(text, key, item)
    return text


def with_description_of(text: str, others: Iterable[Document]) -> str:
    """With the first description among theirs, unless it has its own."""
    offered = next(filter(None, (other.header.text("description") for other in others)), "")
    if offered and not read_header(text).text("description"):
        return with_value(text, "description", offered)
    return text


def _with_new_entries(
    workspace: Workspace, target: Document, other: Document, moves: dict[str, str]
) -> str:
    known = {comparable(entry.text) for entry in target.entries}
    moved = with_mentions_moved(workspace, other, target.ref, moves)
    other = Document(other.ref, moved.encode(), dialect=other.dialect)
    layout = workspace.catalog.location_for(target.ref).layout
    now, text = workspace.catalog.clock(), target.text
    for piece in pieces_of(other, known):
        text = layout.extended(text, piece, now, by_person=False)
    return text


def pieces_of(document: Document, known: set[str]) -> list[str]:
    """What a memory says beyond the `known` entries, in pieces that can be added to another."""
    new = [entry.text for entry in document.entries if comparable(entry.text) not in known]
    if not new or document.dialect == "sections" or count_separators(document.body):
        return new
    # The body goes over as a whole, so that its headings stay with their entries.
    lines = split_lines(document.text)
    is_new = {
        number: comparable(entry.text) not in known
        for entry in document.entries
        for number in range(entry.first, entry.last)
    }
    emptied = _emptied_headings(lines, is_new)
    kept: list[str] = []
    after_cut = False
    for number, line in enumerate(lines):
        gap = number not in is_new and not line.strip()
        if not is_new.get(number, True) or number in emptied:
            after_cut = True
        elif not (gap and after_cut and kept and not kept[-1].strip()):
            kept.append(line)
            after_cut = False
    return [Document(document.ref, "".join(kept).encode()).body.strip("\r\n")]


def _emptied_headings(lines: list[str], is_new: dict[int, bool]) -> set[int]:
    """The headings that have entries under them, but no new one."""
    above: list[tuple[int, int]] = []
    used, needed = set[int](), set[int]()
    for number, line in enumerate(lines):
        if number in is_new:
            (needed if is_new[number] else used).update(heading for heading, _ in above)
        elif heading := HEADING.match(line):
            level = heading[0].count("#")
            above = [*(it for it in above if it[1] < level), (number, level)]
    return used - needed
