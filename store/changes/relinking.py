"""Make links follow a memory that is renamed, merged or moved."""

import posixpath
from collections import Counter
from collections.abc import Callable, Iterable

from ..documents.document import Document
from ..documents.header_edit import with_item, with_link_targets
from ..documents.links import WrittenLink, link_target, mentions, path_meant, typed_links
from ..documents.side_links import SideLink, with_side_links_changed
from ..errors import Refused
from ..phrases import count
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
from .plan import Workspace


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
            text = with_mentions_moved(workspace, document, source, followed, kept_keys)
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


def _may_repoint(workspace: Workspace, source: str, *ends: str) -> bool:
    """Another product's file is changed only for a move inside its own location."""
    inside = all(location_of(source) == location_of(end) for end in ends)
    return inside or workspace.catalog.location_for(source).owns_headers


def _holder_now(workspace: Workspace, source: str, moves: dict[str, str]) -> str | None:
    """The index does not know what earlier parts of this change have merged or removed."""
    if source not in moves and workspace.data(source) is None:
        source = workspace.heirs.get(source, source)
    return None if source in moves or workspace.data(source) is None else source


def is_named_by_outsiders(workspace: Workspace, ref: str) -> bool:
    """Whether the memory needs its old name as an alias, for links that will not be changed."""
    return workspace.catalog.location_for(ref).owns_headers and any(
        link.written.kind == "wiki" and not _may_repoint(workspace, link.source, ref)
        for link in workspace.catalog.links.incoming(ref)
    )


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


def with_mentions_moved(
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


def with_paths(text: str, holder: str, find: Callable[[WrittenLink], str | None]) -> str:
    """The text of `holder`, with each Markdown link leading to the memory that `find` gives."""
    for link, start, end in reversed(list(mentions(text))):
        if link.kind == "markdown" and (ref := find(link)):
            written = path_meant(folder_of(holder), link)
            if location_of(ref) == location_of(holder) and written != path_of(ref):
                text = text[:start] + path_between(holder, ref) + text[end:]
    return text


def path_between(holder: str, ref: str) -> str:
    return link_target(posixpath.relpath(f"/{path_of(ref)}", f"/{folder_of(holder)}"))
