"""Write memories as JSON Lines, byte for byte. `docs/moving.md` describes the format."""

import json
import os
from base64 import b64encode
from collections.abc import Iterator, Sequence
from datetime import UTC, datetime

from .catalog import Catalog
from .disk.durable import write_file
from .documents.side_links import read_side_links
from .errors import MemtuiError, Refused
from .locations import Location, Offline, Stored
from .locations.folder import MAX_DEPTH
from .opening import real_root
from .phrases import count, some
from .refs import HOME, SIDE_LINKS, SUFFIXES, location_of, ref_of
from .servers.location import Server

FORMAT, VERSION = "memtui", 1
# The most that an import reads.
MAX_IMPORT_BYTES = 256 << 20
_PASSES = 5


def iso_time(seconds: float) -> str:
    """Nothing for a time outside the calendar."""
    try:
        return datetime.fromtimestamp(seconds, UTC).isoformat().replace("+00:00", "Z")
    except (ValueError, OverflowError, OSError):
        return ""


class Export:
    """Of the named locations, or with None of all that the reader may see."""

    def __init__(self, catalog: Catalog, names: Sequence[str] | None) -> None:
        catalog.reload_config()
        self._catalog = catalog
        self.memories = self.links = 0
        # What could not be exported, and why.
        self.omitted: dict[str, str] = {}
        self.notes: list[str] = []
        chosen = [*catalog.visible_locations] if names is None else [*dict.fromkeys(names)]
        records: list[dict[str, object]] = []
        for location in [catalog.location_for(f"{name}:") for name in chosen]:
            try:
                records += self._memories_of(location)
            except Offline as offline:
                if names is not None:
                    raise
                self.omitted[f"{location.name}:"] = str(offline)
        records += self._side_links(chosen)
        if HOME in chosen and (others := _other_files(catalog.home.memories)):
            self.notes.append(f"Not Markdown, and so not exported: {some(others)}.")
        for ref, why in self.omitted.items():
            records.append({"kind": "omitted", "ref": ref, "reason": why})
        start = {"format": FORMAT, "version": VERSION, "exported": iso_time(int(catalog.clock()))}
        lines = [start, *records, {"kind": "end", "records": len(records)}]
        # Escaped to ASCII, so that it can drive no terminal and survives a shell that recodes it.
        self.data = "".join(f"{json.dumps(line)}\n" for line in lines).encode()
        if len(self.data) > MAX_IMPORT_BYTES:
            self.notes.append(f"One import reads {MAX_IMPORT_BYTES >> 20} MiB, and this is more.")

    def save(self, path: str) -> None:
        """Whole or not at all, and readable by its owner only."""
        real = os.path.realpath(os.path.expanduser(path))
        if os.path.exists(real) and not os.path.isfile(real):
            raise Refused(f"{path} is not a regular file.")
        if real.startswith(real_root(self._catalog.home.root)):
            raise Refused(f"{path} is inside the home. Keep an export somewhere else.")
        if real.lower().endswith(SUFFIXES):
            raise Refused(f"{path} is named like a memory. Give it the ending .jsonl.")
        try:
            write_file(real, self.data)
        except OSError as error:
            raise MemtuiError(f"Cannot write {path}: {error.strerror}.") from None

    def _memories_of(self, location: Location) -> Iterator[dict[str, object]]:
        if isinstance(location, Server):
            self._renew(location)
        for path, stored in sorted(_read_all(location).items()):
            ref = ref_of(location.name, path)
            if stored.unreadable:
                self.omitted[ref] = stored.unreadable
                continue
            if location.is_alias(path):
                self.notes.append(f"{ref} is a symlink, and is exported as a file of its own.")
            record: dict[str, object] = {"kind": "memory", "ref": ref}
            record["modified"] = iso_time(stored.modified)
            if location.project:
                record["project"] = location.project
            try:
                record["text"] = stored.data.decode()
            except UnicodeDecodeError:
                record["base64"] = b64encode(stored.data).decode()
            self.memories += 1
            yield record
        for problem in location.skipped:
            what, _, why = problem.rpartition(": ")
            self.omitted[what] = why

    def _renew(self, server: Server) -> None:
        """However lately it was asked, since a backup must hold what the server holds now."""
        try:
            server.remote.pull_awaited()
        except Offline as offline:
            server.check()
            self.notes.append(f"{offline} This is memtui's last copy of it.")
        else:
            if why := server.status.why:
                self.notes.append(f"{server.name} {why}.")

    def _side_links(self, chosen: list[str]) -> Iterator[dict[str, object]]:
        """The home keeps those of every location, so they go with it."""
        catalog = self._catalog
        if not (stored := catalog.locations[HOME].read(SIDE_LINKS)):
            return
        links = read_side_links(stored.data)
        others = sum(bool(line.strip()) for line in stored.data.splitlines()) - len(links)
        if stored.unreadable or others:
            self.omitted[SIDE_LINKS] = stored.unreadable or f"{count(others, 'line')} with no link"
        for source, link in links:
            wanted = HOME in chosen or location_of(source) in chosen
            if wanted and self._may_name(source) and self._may_name(link.target):
                self.links += 1
                ends = {"from": source, "to": link.target}
                yield {"kind": "link", **ends, "type": link.type, "strength": link.strength}

    def _may_name(self, ref: str) -> bool:
        """Not if it was forgotten, or if the reader is an agent that cannot see it."""
        catalog = self._catalog
        return catalog.exists(ref) or not (catalog.agent or _was_forgotten(catalog, ref))


def _was_forgotten(catalog: Catalog, ref: str) -> bool:
    """Rather than kept in a location that is offline, detached or on another machine."""
    if not (location := catalog.locations.get(location_of(ref))):
        return False
    try:
        location.check()
    except Offline:
        return False
    return True


def _read_all(location: Location) -> dict[str, Stored]:
    """Scans again after reading, so that a memory which is renamed meanwhile is not missed."""
    held: dict[str, Stored] = {}
    for _ in range(_PASSES):
        stamps = location.scan()
        held = {path: it for path, it in held.items() if it.stamp == stamps.get(path)}
        if len(held) == len(stamps):
            break
        held |= {path: it for path in stamps.keys() - held.keys() if (it := location.read(path))}
    return held


def _other_files(root: str) -> list[str]:
    found: list[str] = []
    for folder, folders, names in os.walk(root):
        too_deep = folder.count(os.sep) - root.count(os.sep) >= MAX_DEPTH
        folders[:] = [name for name in folders if name[0] != "." and not too_deep]
        others = (it for it in names if it[0] != "." and not it.lower().endswith(SUFFIXES))
        found += [os.path.relpath(os.path.join(folder, name), root) for name in others]
    return sorted(found)
