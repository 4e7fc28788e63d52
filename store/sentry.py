"""Learn which memories have changed without a scan, on Linux.

The kernel queues an event before the write that causes it returns, so reading the queue just
before a query is as current as a scan. The app's watcher thread cannot promise that.
"""

import os
import time
from collections.abc import Mapping
from contextlib import suppress
from typing import Any

from .locations import Location
from .opening import real_root
from .refs import HOME, SIDE_LINKS, ref_of

# Others, such as network drives, are changed by machines whose writes cause no event here.
_LOCAL_FILE_SYSTEMS = {"btrfs", "ext2", "ext3", "ext4", "f2fs", "overlay", "tmpfs", "xfs", "zfs"}
# A write through a hard link from outside causes none either.
_RESCAN_SECONDS = 60


class Sentry:
    def __init__(self) -> None:
        self._kernel: Any = None
        # Locations may overlap, and the kernel gives a folder one watch.
        self._folders: dict[int, list[tuple[Location, str]]] = {}
        self._symlinks: list[str] = []
        self._roots: object = None
        self._rescan_at = 0.0
        self._behind = True

    def take(self, locations: Mapping[str, Location]) -> list[str] | None:
        """The refs that may have changed, or None if only a scan can tell."""
        behind, self._behind = self._behind, True
        roots = [(it, _inode(it.address)) for it in locations.values()]
        due = time.monotonic() > self._rescan_at
        touched = self._read() if self._kernel and roots == self._roots else None
        if touched is None and (self._kernel or due or roots != self._roots):
            self._watch(locations)
            self._roots = roots
        if due:
            self._rescan_at = time.monotonic() + _RESCAN_SECONDS
        return None if behind or due else touched

    def caught_up(self) -> None:
        """Until this is called, what `take` returned counts as lost."""
        self._behind = False

    def close(self) -> None:
        if self._kernel:
            self._kernel.close()
        self._kernel = None

    def _read(self) -> list[str] | None:
        from inotify_simple import flags  # pyright: ignore[reportMissingTypeStubs]

        touched: dict[tuple[Location, str], None] = {}
        for event in self._kernel.read(timeout=0):
            if event.mask & (flags.Q_OVERFLOW | flags.ISDIR | flags.IGNORED | flags.UNMOUNT):
                return None
            touched |= {(it, folder + event.name): None for it, folder in self._folders[event.wd]}
        refs = list(self._symlinks)
        for location, path in touched:
            if location.holds(path) or (location.name, path) == (HOME, SIDE_LINKS):
                if not _is_text(path) or os.path.islink(location.full_path(path)):
                    return None
                refs.append(ref_of(location.name, path))
        return refs

    def _watch(self, locations: Mapping[str, Location]) -> None:
        from inotify_simple import INotify, flags  # pyright: ignore[reportMissingTypeStubs]

        self.close()
        self._folders, self._symlinks = {}, []
        wanted = flags.MODIFY | flags.ATTRIB | flags.CLOSE_WRITE | flags.CREATE | flags.DELETE
        wanted |= flags.MOVED_FROM | flags.MOVED_TO
        try:
            mounts, self._kernel = _mounts(), INotify()
            folders = [(it, "") for it in locations.values() if _inode(it.address)]
            while folders:
                location, folder = folders.pop()
                full = location.full_path(folder)
                if not _is_local(full, mounts):
                    raise OSError(f"{full} is not on a local disk")
                # Watched before it is listed, so a folder made in between is not missed.
                watch = self._kernel.add_watch(full, wanted)
                self._folders.setdefault(watch, []).append((location, folder))
                for entry in list(os.scandir(full)):
                    path = folder + entry.name
                    if entry.is_dir(follow_symlinks=False) and location.enters(path):
                        folders.append((location, f"{path}/"))
                    elif entry.is_symlink() and _is_text(path) and location.holds(path):
                        self._symlinks.append(ref_of(location.name, path))
        except OSError:
            self.close()  # also when the user has no watches left; every query then scans


def _is_text(path: str) -> bool:
    return path.encode(errors="replace").decode() == path


def _inode(path: str) -> tuple[int, int] | None:
    with suppress(OSError):
        status = os.stat(path)
        return status.st_dev, status.st_ino
    return None


def _mounts() -> dict[str, str]:
    """Each mount point, ending in a slash, with its type of file system."""
    with open("/proc/self/mounts", encoding="utf-8", errors="replace") as table:
        fields = [line.split() for line in table]
    return {os.path.join(it[1].replace("\\040", " "), ""): it[2] for it in fields}


def _is_local(folder: str, mounts: dict[str, str]) -> bool:
    folder = real_root(folder)
    mount = max((it for it in mounts if folder.startswith(it)), key=len, default="")
    return mounts.get(mount) in _LOCAL_FILE_SYSTEMS
