"""The reading side of a home: its settings, its locations and what they hold."""

import os
import sqlite3
import sys
import threading
import time
from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from functools import cached_property
from typing import TYPE_CHECKING, Any, TypeVar

from .actor import PERSON
from .config import Attachment, Config
from .config.parsing import load_config, read_config_bytes
from .database import Damaged, Database, OtherFormat, is_damage, is_disk_failure, marks
from .errors import FAILURES, NotFound, Refused
from .home import Home
from .locations import Folder, HomeFolder, Location
from .phrases import some
from .refs import HOME, SIDE_LINKS, location_of, name_key, path_of, ref_of, spelling, target_key
from .search.find import EVERYTHING, Finder, Found, Scope
from .search.hits import Facets, Hit, count_facets, load_hits
from .search.index import Index
from .search.query import parse_query
from .search.schema import NAME_ENDING, Progress
from .state import open_state

if TYPE_CHECKING:
    from .links import LinkGraph
    from .meaning.meaning import Meaning
    from .memory import Memory
    from .sentry import Sentry

T = TypeVar("T")

# A program that has refreshed this often will do so again, and gains from not scanning each time.
_LONG_LIVED = 4


class Catalog:
    """With `agent` set, only the home and shared locations exist."""

    def __init__(
        self, home: Home, agent: str | None = None, clock: Callable[[], float] = time.time
    ) -> None:
        self.home = home
        self.agent = agent
        self.clock = clock
        # True while a watcher keeps the index current, which saves a scan before each query.
        self.watched = False
        # Told how far indexing has come, in a scan that was given no callback of its own.
        self.on_indexing: Progress | None = None
        self._sentry: Sentry | None = None
        self._refreshes = 0
        self._refreshing = threading.Lock()
        self.index = Index(home)
        self.config = Config()
        self.locations = _open_locations(home, self.config)
        self._config_bytes: bytes | None = None
        self.reload_config()

    @property
    def author(self) -> str:
        return self.agent or PERSON

    def require_person(self, action: str) -> None:
        if self.agent:
            raise Refused(f"Only the person can {action}, from their own terminal.")

    def reload_config(self) -> bool:
        data = read_config_bytes(self.home.config)
        if data == self._config_bytes:
            return False
        config = load_config(self.home.config, data)
        if (config.locations, config.home) != (self.config.locations, self.config.home):
            self.locations = _open_locations(self.home, config)
        self.config, self._config_bytes = config, data
        return True

    @property
    def hidden_locations(self) -> list[str]:
        return [name for name, it in self.locations.items() if self.agent and not it.shared]

    @property
    def visible_locations(self) -> dict[str, Location]:
        return {name: it for name, it in self.locations.items() if it.shared or not self.agent}

    def location_for(self, ref: str) -> Location:
        location = self.visible_locations.get(location_of(ref))
        if not location:
            raise NotFound(f"There is no location called {location_of(ref)}.")
        return location

    def rescan(self, progress: Progress | None = None) -> bool:
        """Compare the index with every file. True if anything had changed."""
        reconfigured, progress = self.reload_config(), progress or self.on_indexing
        self.index.was_replaced()
        changed = self.healing(lambda: self.index.sync(self.locations, progress))
        self.index.was_replaced()  # remembers the file that now exists
        self._track(survey=True)
        return changed or reconfigured

    def refresh(self) -> None:
        """Make the index equal to the files, by the cheapest means that is certain."""
        if self.watched:
            return
        with self._refreshing:
            self._refreshes += 1
            if self._refreshes == _LONG_LIVED and sys.platform == "linux":
                from .sentry import Sentry

                self._sentry = Sentry()
            if not self._sentry:
                self.rescan()
                return
            self.reload_config()
            touched = self._sentry.take(self.locations)
            if touched is None or self.index.was_replaced():
                self.rescan()
            else:
                self.reindex(touched)
            self._sentry.caught_up()

    def stop_following(self) -> None:
        if self._sentry:
            self._sentry.close()

    def reindex(self, refs: Iterable[str], *, recheck: bool = False) -> bool:
        """With `recheck`, even unchanged files are compared with what the person last saw."""
        wanted = [ref for ref in refs if location_of(ref) in self.locations]
        paths = [(self.locations[location_of(ref)], path_of(ref)) for ref in wanted]
        home = self.locations[HOME]
        changed = SIDE_LINKS in wanted and self.healing(lambda: self.index.update_side_links(home))
        changed |= self.healing(lambda: self.index.update(paths))
        self._track([ref for ref in wanted if recheck and ref != SIDE_LINKS], strict=recheck)
        return changed

    def resurvey(self) -> None:
        """Compare every file with what the person last saw, whatever the index has noticed."""
        self.index_rows("UPDATE places SET surveyed = 0")
        self.rescan()
        self._track(survey=True, strict=True)

    def _track(
        self, refs: Sequence[str] = (), *, survey: bool = False, strict: bool = False
    ) -> None:
        """Hand what the index saw change to the tracker. Until that succeeds, it stays listed.

        `strict` raises a failure, for a caller that must see to another try itself.
        """
        changed = self.index_rows("SELECT id, ref FROM changed ORDER BY id")
        unsurveyed = {
            name for (name,) in self.index_rows("SELECT name FROM places WHERE NOT surveyed")
        }
        if not (changed or refs or (survey and unsurveyed)):
            return
        from .outside.tracker import Tracker

        # Memories still open when the state is damaged or read-only, and health says why.
        with suppress(*(() if strict else FAILURES)):
            tracker = Tracker(self)
            touched = [*refs, *(ref for _, ref in changed if location_of(ref) not in unsurveyed)]
            unsurveyed.update(tracker.check(touched))
            places = {
                name: survey and tracker.survey(it)
                for name, it in self.locations.items()
                if name in unsurveyed
            }
            # Another process may be surveying, and may have passed these files already.
            done = [(n,) for n, ref in changed if survey or location_of(ref) not in places]
            if changed or any(places.values()):
                with self.index.db.transaction() as connection:
                    connection.executemany("DELETE FROM changed WHERE id = ?", done)
                    marks = [(surveyed, name) for name, surveyed in places.items()]
                    connection.executemany("UPDATE places SET surveyed = ? WHERE name = ?", marks)

    @cached_property
    def state(self) -> Database:
        return open_state(self.home)

    def healing(self, work: Callable[[], T]) -> T:
        """Do work that reads the index, and again after a rebuild if it or its disk fails."""
        is_rebuilt = is_blank = False
        while True:
            try:
                if is_blank:
                    self.index.sync(self.locations)
                return work()
            except (sqlite3.Error, OtherFormat, UnicodeDecodeError) as error:
                if isinstance(error, Damaged) or self.index.in_memory:
                    raise  # the state is at fault
                if isinstance(error, sqlite3.Error) and is_disk_failure(error):
                    self.index.move_to_memory()
                elif is_rebuilt or (isinstance(error, sqlite3.Error) and not is_damage(error)):
                    raise
                else:
                    self.index.discard()
                    is_rebuilt = True
                is_blank = True

    def index_rows(self, sql: str, values: Sequence[object] = ()) -> list[Any]:
        """Query the index, rebuilding it first if it proves damaged."""
        return self.healing(lambda: self.index.db.rows(sql, values))

    def find(
        self, query: str, limit: int | None = None, sort: str | None = None, *, narrow: bool = False
    ) -> Found:
        """Refs only, so that a long list costs little. Ranked, unless `sort` is given.

        A `narrow` search is quick enough for each keystroke: it goes by words alone.
        """
        self.refresh()
        parsed = parse_query(query)
        most = -1 if limit is None else max(0, min(limit, 1 << 31))
        found = self.healing(lambda: self.finder().find(parsed, most, sort, narrow=narrow))
        return found if narrow or sort else self.meaning.blend(query, found, most)

    def finder(self, scope: Scope = EVERYTHING) -> Finder:
        return Finder(self.index.db, self.hidden_locations, scope)

    def hits(self, refs: Sequence[str], found: Found | None = None) -> list[Hit]:
        return self.healing(lambda: load_hits(self.index.db, self.visible_locations, refs, found))

    def search(self, query: str, limit: int | None = 10, sort: str | None = None) -> list[Hit]:
        found = self.find(query, limit, sort)
        return self.hits(found.refs, found)

    def facets(self) -> Facets:
        self.require_person("count every location")
        return self.healing(lambda: count_facets(self.index.db))

    def refs_like(self, typed: str, limit: int = 20) -> list[str]:
        """Refs that hold these letters in this order, as `arsgn` does `auth-redesign`."""
        letters = [letter for letter in typed[:30] if letter.isalnum()]
        sql = "SELECT ref, location FROM memories WHERE ref LIKE ? ORDER BY length(ref) LIMIT ?"
        rows = self.index_rows(sql, [f"%{'%'.join(letters)}%", limit]) if letters else []
        return [ref for ref, location in rows if location in self.visible_locations]

    def page_of_refs(self, prefix: str, after: str, limit: int) -> list[str]:
        """Refs that begin with `prefix` and sort after `after`, in order."""
        self.refresh()
        hidden = self.hidden_locations
        sql = f"""SELECT ref FROM memories WHERE ref >= ? AND ref < ? AND ref > ?
            AND location NOT IN ({marks(hidden)}) ORDER BY ref LIMIT ?"""
        rows = self.index_rows(sql, [prefix, f"{prefix}\U0010ffff", after, *hidden, limit])
        return [ref for (ref,) in rows]

    def projects(self) -> list[str]:
        """Those that memories are tagged with, most used first, then those only in the settings."""
        sql = """SELECT substr(key, 9) FROM tags WHERE key > 'project:' AND key < 'project;'
            GROUP BY key ORDER BY count(*) DESC"""
        tagged = [name for (name,) in self.index_rows(sql)]
        return list(dict.fromkeys([*tagged, *self.config.projects]))

    def is_index(self, ref: str) -> bool:
        """Whether this is the file in which its location lists the others."""
        return path_of(ref) == self.location_for(ref).layout.index_file

    def exists(self, ref: str) -> bool:
        location = self.visible_locations.get(location_of(ref))
        return bool(location and location.holds(path_of(ref)) and location.read(path_of(ref)))

    def named(self, key: str, *, endings: bool = False) -> list[tuple[str, int]]:
        """Refs with this name key, and 0 for a file name, 1 for a name, 2 for an alias.

        With `endings`, also those with a name that ends in it after a `/` or `:`.
        """
        sql = """SELECT ref, rank FROM names JOIN memories ON id = memory
            WHERE key = ? AND rank < ? ORDER BY 2, 1"""
        hidden = self.hidden_locations
        rows = self.index_rows(sql, [key, NAME_ENDING + endings])
        return [(ref, rank) for ref, rank in rows if location_of(ref) not in hidden]

    def normal_ref(self, address: str) -> str:
        """The usual spelling of a ref that may carry `.md`, `home:` or a full path."""
        address = address.encode(errors="replace").decode()
        if address != address.strip() and not self.exists(address):
            address = address.strip()
        if address.lower() == "daily/today":
            return time.strftime("daily/%Y-%m-%d", time.localtime(self.clock()))
        for name, location in self.visible_locations.items():
            root = location.full_path("")
            if os.path.normcase(address[: len(root)]) == os.path.normcase(root):
                return ref_of(name, address[len(root) :].replace(os.sep, "/"))
        return ref_of(location_of(address), path_of(address))

    def resolve(self, address: str) -> str:
        """The ref for a ref, a path, or a name or alias that only one memory has."""
        if not self.watched:
            self.reload_config()  # sharing may have been turned off since the last call
        ref = self.normal_ref(address)
        if self.exists(ref):
            if self.index_rows("SELECT 1 FROM memories WHERE ref = ?", [ref]):
                return ref
            # Accents can be spelled two ways, and a second ref would split the file's history.
            return ref_of(location_of(ref), self.location_for(ref).spelled(path_of(ref)))
        self.refresh()
        candidates = self.named(target_key(ref), endings=True)
        matches = [it for it, _ in candidates if spelling(it) == spelling(ref)]
        if not matches:
            in_home = address.strip().startswith(f"{HOME}:") and ":" not in ref
            prefix, colon, name = (f"{HOME}:{ref}" if in_home else ref).partition(":")
            inside = prefix if colon and prefix in self.locations else None
            key = name_key(name if inside else ref)
            named = self.named(key) if key else []
            named = [it for it in named if inside in (None, location_of(it[0]))]
            matches = [it for it, rank in named if (rank < 2) == (named[0][1] < 2)]
        if len(matches) == 1:
            return matches[0]
        if matches:
            raise Refused(f"{address} could mean {some(matches)}. Give the full ref.")
        if location := self.visible_locations.get(location_of(ref)):
            location.check()
        from rapidfuzz import fuzz

        key = target_key(ref)
        found = self.find(key.replace("-", " "), 30, narrow=True).refs if key else []
        near = [it for it in found if fuzz.partial_ratio(key, target_key(it)) >= 80][:3]
        hint = f" Did you mean {some(near)}?" if near else ""
        raise NotFound(f"There is no memory called {address}.{hint}")

    def read(self, address: str) -> "Memory":
        from .memory import read_memory

        return read_memory(self, self.resolve(address))

    @cached_property
    def meaning(self) -> "Meaning":
        from .meaning.meaning import Meaning

        return Meaning(self)

    @cached_property
    def links(self) -> "LinkGraph":
        from .links import LinkGraph

        return LinkGraph(self)


def _open_locations(home: Home, config: Config) -> dict[str, Location]:
    own = HomeFolder(HOME, Attachment(home.memories, share=True, review=config.home.review))
    return {HOME: own, **{name: _open(home, name, it) for name, it in config.locations.items()}}


def _open(home: Home, name: str, attachment: Attachment) -> Location:
    if not attachment.is_server:
        return Folder(name, attachment)
    from .servers.location import Server

    return Server(name, attachment, home)
