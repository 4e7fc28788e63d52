"""Find the folders in which agents already keep memories."""

import os

from .config import Config
from .layouts import LAYOUTS, Layout, Sighted
from .refs import SUFFIXES


def new_folders(config: Config) -> list[tuple[Layout, Sighted]]:
    """Those that hold a memory, and are neither attached nor hidden. This runs at every start."""
    if not config.discovery.enabled:
        return []
    known = {it.path for it in config.locations.values()} | {
        *map(os.path.expanduser, config.discovery.hidden)
    }
    found: list[tuple[Layout, Sighted]] = []
    for layout in LAYOUTS.values():
        for name, path in layout.discover():
            path = os.path.normpath(path)
            if (
                path not in known
                and os.path.isabs(path)
                and path.isprintable()
                and _holds_any(layout, path)
            ):
                known.add(path)
                found.append((layout, Sighted(name, path)))
    if found:
        # A folder that is reached by two paths, or lies inside another location, is not new.
        taken = [real_root(path) for path in known - {it.path for _, it in found}]
        for layout, sighted in list(found):
            if any(overlap(real_root(sighted.path), other) for other in taken):
                found.remove((layout, sighted))
            else:
                taken.append(real_root(sighted.path))
    return found


def _holds_any(layout: Layout, root: str) -> bool:
    for folder, inner, names in os.walk(root):
        prefix = os.path.join(folder, "")[len(root) + 1 :].replace(os.sep, "/")
        if any(
            name.endswith(SUFFIXES) and name[0] != "." and layout.counts(prefix + name)
            for name in names
        ):
            return True
        inner[:] = [name for name in inner if name[0] != "." and layout.enters(prefix + name)]
    return False


def real_root(path: str) -> str:
    return os.path.join(os.path.realpath(path), "")


def overlap(first: str, second: str) -> bool:
    """Whether a scan of one real root would reach the other's files."""
    outer, inner = sorted((first, second), key=len)
    return inner.startswith(outer) and f"{os.sep}." not in inner[len(outer) - 1 :]


def likely_layout(folder: str) -> Layout:
    """The layout of the product that keeps its memories in this very folder, or plain Markdown."""
    wanted = real_root(folder)
    owners = (
        it for it in LAYOUTS.values() for _, path in it.discover() if real_root(path) == wanted
    )
    return next(owners, LAYOUTS["markdown"])
