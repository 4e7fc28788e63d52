"""Keep the folder that copies a server: one Markdown file for each record."""

import os
import re
import shutil
import time
from collections.abc import Generator, Iterable
from contextlib import contextmanager, suppress
from hashlib import sha256

from filelock import FileLock, Timeout

from ..documents.document import TYPES, Document
from ..documents.links import WrittenLink, typed_links
from ..locations import Folder, Offline
from ..opening import read_json, read_whole, write_cached, write_cached_json
from ..refs import ref_of
from .api import Entry, Listing
from .records import Record, as_markdown
from .values import table, texts

_IDS = ".ids.json"
_PART = r"(?!node_modules\b|__pycache__\b)[^\s./\\:]{1,80}"
_STEM = re.compile(rf"(?:{_PART}/){{0,4}}{_PART}")


class Busy(Offline):
    """Another process holds the copy."""


def is_stem(stem: str) -> bool:
    """A server's word becomes a path, so it must be a plain one."""
    fits = all(len(part.encode()) < 250 for part in stem.split("/"))
    return bool(_STEM.fullmatch(stem)) and stem.isprintable() and fits


def rendered(record: Record, links: Iterable[WrittenLink]) -> bytes:
    """In the one form that reading it and rendering it again leaves as it is."""
    kind = record.type.capitalize() if record.type.capitalize() in TYPES else record.type
    tags = texts([tag.lstrip("#") for tag in record.tags])
    distinct = {(link.target, link.type): link for link in links}
    return as_markdown(record._replace(type=kind, tags=tags), sorted(distinct.values())).encode()


def links_in(data: bytes | None) -> list[WrittenLink]:
    return typed_links(Document("", data or b"").header)


def _plain_path(record_id: str) -> str:
    is_plain = is_stem(record_id) and "/" not in record_id
    return f"{record_id if is_plain else sha256(record_id.encode()).hexdigest()[:32]}.md"


def _paths(entries: list[Entry]) -> dict[str, Entry]:
    """Of two that want one name, it goes to the one whose id it is, or else to the older."""
    paths: dict[str, Entry] = {}
    taken: set[str] = set()
    for entry in sorted(
        entries, key=lambda it: (it.stem != it.record.id, it.record.created, it.record.id)
    ):
        path = f"{entry.stem}.md"
        if path.casefold() in taken or not is_stem(entry.stem):
            path = _plain_path(entry.record.id)
        taken.add(path.casefold())
        paths[path] = entry
    return paths


class Copy:
    def __init__(self, folder: Folder) -> None:
        self._folder = folder
        self._lock = FileLock(f"{folder.address}.lock", poll_interval=0.01)
        # Each file's record, while the copy is held.
        self.ids: dict[str, str] = {}
        self._changed = False

    @contextmanager
    def held(self, seconds: float) -> Generator[None]:
        os.makedirs(os.path.dirname(self._folder.address), 0o700, exist_ok=True)
        try:
            self._lock.acquire(seconds)
        except Timeout:
            raise Busy(f"Another memtui is busy with {self._folder.name}; try again.") from None
        outermost = self._lock.lock_counter == 1
        try:
            if outermost:
                self.ids, self._changed = self.saved_ids(), False
            yield
        finally:
            try:
                if outermost and self._changed and os.path.isdir(self._folder.address):
                    write_cached_json(self._folder.full_path(_IDS), self.ids)
            finally:
                self._lock.release()

    def saved_ids(self) -> dict[str, str]:
        with suppress(OSError, ValueError):
            return table(read_json(self._folder.full_path(_IDS)))
        return {}

    def generation(self) -> tuple[int, int] | None:
        """Differs after any change to the copy, which an answer from before it must not undo."""
        with suppress(OSError):
            status = os.stat(self._folder.full_path(_IDS))
            return status.st_ino, status.st_mtime_ns
        return None

    def data(self, path: str) -> bytes | None:
        with suppress(FileNotFoundError):
            return read_whole(self._folder.full_path(path))
        return None

    def put(self, path: str, record_id: str, data: bytes, modified: float = 0) -> None:
        if (old := self.data(path)) != data:
            # AutoMem's time does not move with an edit, so a change is dated when it is seen.
            when = min(modified, time.time()) if old is None else 0
            write_cached(self._folder.full_path(path), data, when)
        self._changed |= old != data or self.ids.get(path) != record_id
        self.ids[path] = record_id

    def remove(self, path: str) -> None:
        with suppress(FileNotFoundError):
            os.unlink(self._folder.full_path(path))
        self.ids.pop(path, None)
        self._changed = True

    def take(self, listing: Listing) -> None:
        paths = _paths(listing.entries)
        by_id = {old: path for path, it in paths.items() for old in it.earlier}
        by_id |= {it.record.id: path for path, it in paths.items()}
        links: dict[str, list[WrittenLink]] = {}
        for relation in listing.relations:
            source, target = by_id.get(relation.source), by_id.get(relation.target)
            if source and target and source != target:
                link = WrittenLink(ref_of(self._folder.name, target), *relation[2:])
                links.setdefault(source, []).append(link)
        files = {
            path: (it.record, rendered(it.record, links.get(path, ())))
            for path, it in paths.items()
        }
        if not os.path.isdir(self._folder.address):
            self._begin(files)
            return
        for path, (record, data) in files.items():
            self.put(path, record.id, data, record.modified)
        for path in {*self._folder.scan(), *self.ids} - files.keys():
            self.remove(path)

    def _begin(self, files: dict[str, tuple[Record, bytes]]) -> None:
        """The first copy appears whole, since a part of it would read as deletions."""
        partial = f"{self._folder.address}.part"
        shutil.rmtree(partial, ignore_errors=True)
        for path, (record, data) in files.items():
            write_cached(os.path.join(partial, path), data, min(record.modified, time.time()))
        self.ids = {path: record.id for path, (record, _) in files.items()}
        write_cached_json(os.path.join(partial, _IDS), self.ids)
        os.rename(partial, self._folder.address)

    def take_some(self, entries: list[Entry]) -> list[str]:
        """Add or update these, and return their paths. One whose path is in doubt is left out."""
        by_id = {record_id: path for path, record_id in self.ids.items()}
        paths: list[str] = []
        for record, stem, earlier in entries:
            path = next((by_id[it] for it in (record.id, *earlier) if it in by_id), None)
            if not (path or earlier) and is_stem(stem) and f"{stem}.md" not in self.ids:
                path = f"{stem}.md"
            if path:
                data = rendered(record, links_in(self.data(path)))
                self.put(path, record.id, data, record.modified)
                paths.append(path)
        return paths
