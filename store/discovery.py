"""Find the folders in which agents already keep memories."""

import os
from collections.abc import Iterator

from .config import Config
from .layouts import LAYOUTS, Layout, Sighted
from .layouts.base import expanded, subfolders
from .locations.folder import MAX_DEPTH
from .opening import real_root
from .refs import SUFFIXES


def _candidates() -> Iterator[tuple[Layout, Sighted]]:
    for layout in LAYOUTS.values():
        for name, path in layout.discover():
            if os.path.isabs(path) and path.isprintable():
                yield layout, Sighted(name, os.path.normpath(path))


def new_folders(config: Config, home: str = "") -> list[tuple[Layout, Sighted]]:
    """Those that hold a memory, and are neither attached nor hidden. This runs at every start."""
    if not config.discovery.enabled:
        return []
    known = {it.path for it in config.locations.values()}
    known.update(map(expanded, [*config.discovery.hidden, home]))
    unknown = [
        (layout, sighted)
        for layout, sighted in _candidates()
        if sighted.path not in known and _holds_any(layout, sighted.path)
    ]
    # A folder that is reached by two paths, or lies inside another location, is not new.
    taken = [real_root(path) for path in known if path] if unknown else []
    found: list[tuple[Layout, Sighted]] = []
    for layout, sighted in unknown:
        root = real_root(sighted.path)
        if not any(overlap(root, other) for other in taken):
            taken.append(root)
            found.append((layout, sighted))
    return found


def _holds_any(layout: Layout, root: str) -> bool:
    for folder, inner, names in os.walk(root):
        prefix = os.path.join(folder, "")[len(root) + 1 :].replace(os.sep, "/")
        if any(
            name.endswith(SUFFIXES) and name[0] != "." and layout.counts(prefix + name)
            for name in names
        ):
            return True
        entered = inner if prefix.count("/") < MAX_DEPTH else []
        inner[:] = [name for name in entered if name[0] != "." and layout.enters(prefix + name)]
    return False


def overlap(first: str, second: str) -> bool:
    """Whether a scan of one real root would reach the other's files."""
    outer, inner = sorted((first, second), key=len)
    return inner.startswith(outer) and f"{os.sep}." not in inner[len(outer) - 1 :]


def sighting_of(folder: str) -> tuple[Layout, Sighted] | None:
    """The product that keeps its memories in this very folder, if any does."""
    wanted = real_root(folder)
    return next((it for it in _candidates() if real_root(it[1].path) == wanted), None)


def likely_layout(folder: str) -> Layout:
    sighting = sighting_of(folder)
    return sighting[0] if sighting else LAYOUTS["markdown"]


def holds_a_repository(folder: str, depth: int = 3) -> bool:
    if os.path.exists(os.path.join(folder, ".git")):
        return True
    inner = (os.path.join(folder, name) for name in subfolders(folder) if depth)
    real = (path for path in inner if os.path.isdir(path) and not os.path.islink(path))
    return any(holds_a_repository(path, depth - 1) for path in real)


def layout_hint(layout: str, folder: str) -> str:
    """An agent's folder is known by its place, so a copy elsewhere is read as plain files."""
    if layout != "markdown" or not os.path.isfile(os.path.join(folder, "MEMORY.md")):
        return ""
    return (
        "It has a MEMORY.md, but is read as plain Markdown. If it is an agent's, run "
        "`memtui attach` on it with --layout claude, pi-memory, openclaw or hermes."
    )
