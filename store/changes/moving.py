"""Rename and merge, which must take every link along."""

import posixpath
from collections import Counter
from collections.abc import Callable, Iterable

from ..documents.document import Document
from ..documents.entries import HEADING, SEPARATOR, comparable
from ..documents.header_edit import with_item, with_link_targets, with_value
from ..documents.lines import split_lines
from ..documents.links import WrittenLink, mentions, typed_links
from ..documents.side_links import SideLink, with_side_links_changed
from ..errors import Refused
from ..home import ALWAYS_LOADED
from ..phrases import count, some
from ..refs import (
    HOME,
    SIDE_LINKS,
    folder_of,
    location_of,
    name_key,
    path_of,
    stem_of,
    target_key,
    without_suffix,
)
from .kinds import Merge, Rename
from .linking import add_link, links_from, remove_links
from .listing import remove_from_index, retitle_in_index
from .naming import name_holder, ref_in, slug, split_name, usable_name
from .plan import Workspace, check_profile


def rename(workspace: Workspace, change: Rename) -> str:
    old = workspace.editable(change.ref)
    location, folder, name = split_name(workspace, change.name, near=old.ref)
    if not name:
        raise Refused("The new name is empty.")
    layout = workspace.catalog.location_for(old.ref).layout
    if layout.catch_all or path_of(old.ref) in layout.fixed_files:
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
    if _is_named_by_outsiders(workspace, old.ref):
        text = with_item(text, "aliases", stem_of(old.ref))
    moves, renamed = {old.ref: ref}, Document(old.ref, text.encode())
    kept_keys = {target_key(name) for name in [*old.other_names, *[old.name] * titled]}
    workspace.put(ref, _with_mentions_moved(workspace, renamed, ref, moves, kept_keys))
    workspace.origins[ref] = old.ref
    workspace.put(old.ref, None)
    repoint(workspace, moves, kept_keys)
    retitle_in_index(workspace, old, ref)
    return ref


def has_title(document: Document) -> bool:
    """Whether the header's name is more than a spelling of the file's."""
    name = document.header.text("name")
    return bool(name) and slug(without_suffix(name)) != slug(stem_of(document.ref))


def keep_names(workspace: Workspace, ref: str, names: Iterable[str]) -> bool:
    """Make a memory answer to these names too. False if its header cannot take one."""
    document, location = workspace.document(ref), workspace.catalog.location_for(ref)
    held = {*map(name_key, [stem_of(ref), document.name, *document.other_names])}
    missing = {name_key(name): name for name in names if name and name_key(name) not in held}
    fresh = workspace.is_new(ref) and document.header.present and location.layout.has_free_keys
    if missing and (document.problem or not (location.owns_headers or fresh)):
        return False
    try:
        for name in missing.values():
            workspace.put(ref, with_item(workspace.document(ref).text, "aliases", name))
    except Refused:
        return False
    return True


def path_between(holder: str, ref: str) -> str:
    path = posixpath.relpath(f"/{path_of(ref)}", f"/{folder_of(holder)}")
    return path.replace(" ", "%20").replace("(", "%28").replace(")", "%29")


def with_paths(text: str, holder: str, find: Callable[[WrittenLink], str | None]) -> str:
    """The text of `holder`, with each Markdown link leading to the memory that `find` gives."""
    for link, start, end in reversed(list(mentions(text))):
        if link.kind == "markdown" and (ref := find(link)):
            written = posixpath.normpath(posixpath.join(folder_of(holder), link.target))
            if location_of(ref) == location_of(holder) and written != path_of(ref):
                text = text[:start] + path_between(holder, ref) + text[end:]
    return text


def _may_repoint(workspace: Workspace, source: str, *ends: str) -> bool:
    """Another product's file is changed only for a move inside its own location."""
    inside = all(location_of(source) == location_of(end) for end in ends)
    return inside or workspace.catalog.location_for(source).owns_headers


def _is_named_by_outsiders(workspace: Workspace, ref: str) -> bool:
    """Whether the memory needs its old name as an alias, for links that will not be changed."""
    return workspace.catalog.location_for(ref).owns_headers and any(
        link.written.kind == "wiki" and not _may_repoint(workspace, link.source, ref)
        for link in workspace.catalog.links.incoming(ref)
    )


def count_separators(text: str) -> int:
    return sum(line.strip() == SEPARATOR for line in split_lines(text))


def refuse_index(workspace: Workspace, ref: str) -> None:
    if workspace.catalog.is_index(ref):
        owner = workspace.catalog.location_for(ref).layout.owner
        raise Refused(f"{owner} finds its other memories through {ref}, so it must stay.")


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
            text = _with_labels_of(text, target, other)
        workspace.write(ref, text)
        held = {(it.target, it.type) for it in links_from(workspace, ref)}
        for link in typed_links(other.header):
            to = workspace.catalog.links.resolve(other.ref, link) or link.target
            if to not in (ref, *moves) and (link.target, link.type) not in held:
                add_link(workspace, ref, link)
        remove_from_index(workspace, other.ref)
        workspace.put(other.ref, None)
    graph = workspace.catalog.links
    remove_links(workspace, ref, lambda link: graph.resolve(ref, link) in moves)
    repoint(workspace, moves, set())
    return f"with {some(list(moves), 3)}"


def _with_new_entries(
    workspace: Workspace, target: Document, other: Document, moves: dict[str, str]
) -> str:
    known = {comparable(entry.text) for entry in target.entries}
    moved = _with_mentions_moved(workspace, other, target.ref, moves)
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


def _with_labels_of(text: str, target: Document, other: Document) -> str:
    aliases = [other.name, stem_of(other.ref), *other.header.items("aliases")]
    for key, items in {"tags": other.tags, "sources": other.sources, "aliases": aliases}.items():
        held = {it.casefold() for it in target.header.items(key)}
        held |= {target.name.casefold()} if key == "aliases" else set()
        for item in items:
            text = text if item.casefold() in held else with_item(text, key, item)
            held.add(item.casefold())
    described = other.header.text("description")
    if described and not target.header.text("description"):
        text = with_value(text, "description", described)
    return text


def repoint(workspace: Workspace, moves: dict[str, str], kept_keys: set[str]) -> None:
    """Change each link to a moved memory, except those by a title or alias that it keeps."""
    graph = workspace.catalog.links
    sources: dict[str, dict[str, str]] = {}
    outward = Counter[str]()
    for old, new in moves.items():
        for link in graph.incoming(old):
            if not (holder := _holder_now(workspace, link.source, moves)):
                continue
            if _may_repoint(workspace, holder, old, new):
                sources.setdefault(holder, {})[old] = new
            elif link.written in workspace.document(holder).links:
                if link.written.kind == "wiki":
                    keep_names(workspace, new, [without_suffix(link.written.target)])
                if location_of(holder) == location_of(old):
                    outward[location_of(old)] += 1
    for place, number in outward.items():
        leads = "leads outside it, and was" if number == 1 else "lead outside it, and were"
        workspace.notes.append(f"{count(number, 'link')} in {place} now {leads} left as written.")
    workspace.heirs |= moves
    for source, followed in sorted(sources.items()):
        try:
            document = workspace.editable(source)
            text = _with_mentions_moved(workspace, document, source, followed, kept_keys)
            targets = {
                link.target: moves[to]
                for link in typed_links(document.header)
                if (to := graph.resolve(source, link)) in followed and to
            }
            workspace.put(source, with_link_targets(text, targets) if targets else text)
        except Refused as refusal:
            workspace.notes.append(f"The links in {source} were left as they are: {refusal}")

    def moved(source: str, link: WrittenLink) -> SideLink | None:
        source, target = moves.get(source, source), moves.get(link.target, link.target)
        return None if source == target else (source, link._replace(target=target))

    workspace.put(SIDE_LINKS, with_side_links_changed(workspace.data(SIDE_LINKS), moved))


def _holder_now(workspace: Workspace, source: str, moves: dict[str, str]) -> str | None:
    """The index does not know what earlier parts of this change have merged or removed."""
    if source not in moves and workspace.data(source) is None:
        source = workspace.heirs.get(source, source)
    return None if source in moves or workspace.data(source) is None else source


def _with_mentions_moved(
    workspace: Workspace,
    document: Document,
    new_home: str,
    moves: dict[str, str],
    kept_keys: frozenset[str] | set[str] = frozenset(),
) -> str:
    """The text with its links right for when it stands at `new_home` and `moves` have happened."""
    text = document.text
    relocated = folder_of(new_home) != folder_of(document.ref)
    for link, start, end in reversed(list(mentions(text, document.header.body_start))):
        old = workspace.catalog.links.resolve(document.ref, link)
        if not old:
            continue
        new = moves.get(old, old)
        reachable = location_of(new) == location_of(new_home)
        if link.kind == "wiki" and new != old and target_key(link.target) not in kept_keys:
            unique = "/" not in link.target and location_of(new) == location_of(old)
            # Another product cannot read a ref.
            unique |= reachable and location_of(new) not in (HOME, location_of(old))
            text = text[:start] + (stem_of(new) if unique else new) + text[end:]
        elif link.kind == "markdown" and (new != old or relocated) and reachable:
            text = text[:start] + path_between(new_home, new) + text[end:]
    return text
