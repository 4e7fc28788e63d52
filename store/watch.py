"""Keep the index current while a program runs, and say when something has changed."""

import os
import threading
import time
from collections.abc import Callable

from .catalog import Catalog
from .errors import FAILURES, explain
from .locations import Location, Offline
from .opening import real_root
from .refs import HOME, SIDE_LINKS, ref_of

# How often the queue, the settings and the presence of each folder are looked at.
_POLL_MS = 100
# How often events are collected. Waking up is most of what an idle app does.
_STEP_MS = 50
# The system drops events in a burst, so a large one is followed by a full scan.
_BURST = 500
# Some changes send no event: those on network drives, or behind a symlink.
_RESCAN_SECONDS = 30


class _Stopped(Exception):
    pass


class Watcher:
    """Calls `on_change` and `on_progress` from its own thread."""

    def __init__(
        self,
        catalog: Catalog,
        look_after: Callable[[], None],
        on_change: Callable[[], None],
        on_progress: Callable[[int, int], None],
    ) -> None:
        self._catalog, self._state, self._look_after = catalog, catalog.state, look_after
        self._on_change, self._on_progress = on_change, on_progress
        self._stop = threading.Event()
        self._thread = threading.Thread(target=self._run, name="memtui-watch", daemon=True)
        self._next_scan = 0.0
        self._state_version: object = None
        self._error = ""
        self._ended = False
        self.scanned = threading.Event()

    @property
    def problem(self) -> str:
        if self._ended and not self._stop.is_set():
            return "The watcher has stopped, so changes made elsewhere appear only when you search."
        return self._error

    def start(self) -> None:
        self._catalog.watched = True
        self._thread.start()

    def stop(self) -> None:
        self._stop.set()
        if self._thread.ident:
            self._thread.join()

    def _run(self) -> None:
        try:
            while not self._stop.is_set():
                try:
                    self._follow()
                except (*FAILURES, RuntimeError) as error:
                    self._report(f"The watcher is not following changes: {explain(error)}")
                    self._stop.wait(1)
                    self._scan_after_failure()
        except _Stopped:
            pass
        finally:
            self._catalog.watched, self._ended = False, True
            self.scanned.set()
            self._on_change()

    def _scan_after_failure(self) -> None:
        """With no events to go by, a plain scan still keeps the index current."""
        try:
            self._scan()
        except FAILURES:
            self._on_change()

    def _report(self, error: str) -> None:
        if error != self._error:
            self._error = error
            self._on_change()

    def _follow(self) -> None:
        """Follow the folders until the set of them changes."""
        from watchfiles import watch  # pyright: ignore[reportUnknownVariableType]

        self._catalog.reload_config()
        roots, locations = self._roots(), self._catalog.locations
        self._next_scan = 0
        batches = watch(
            *(root for root, _ in roots) if roots else [self._catalog.home.root],
            watch_filter=None,
            debounce=200,
            step=_STEP_MS,
            rust_timeout=_POLL_MS,
            yield_on_timeout=True,
            stop_event=self._stop,
            ignore_permission_denied=True,
        )
        for polls, events in enumerate(batches, 1):
            reconfigured = self._catalog.reload_config()
            if self._catalog.locations is not locations or (
                polls % 10 == 0 and self._roots() != roots
            ):
                return
            # The first scan comes after the watch has begun, so nothing falls between them.
            if self._catalog.index.was_replaced() or time.monotonic() > self._next_scan:
                self._scan()
            self._report("")
            if self._apply({path for _, path in events}) | self._state_changed() | reconfigured:
                self._on_change()

    def _roots(self) -> list[tuple[str, int]]:
        """Each folder that can be reached, with its inode: a folder put in its place is new."""
        roots: list[tuple[str, int]] = []
        for location in self._catalog.locations.values():
            try:
                location.check()
                roots.append((os.path.realpath(location.address), os.stat(location.address).st_ino))
            except (Offline, OSError):
                continue
        return roots

    def _scan(self) -> None:
        def progress(done: int, total: int) -> None:
            if self._stop.is_set():
                raise _Stopped
            self._on_progress(done, total)

        started, routine = time.monotonic(), bool(self._next_scan)
        if routine:
            self._look_after()
        changed = self._catalog.rescan(progress)
        took = time.monotonic() - started
        self._next_scan = time.monotonic() + min(max(_RESCAN_SECONDS, 300 * took), 600)
        self.scanned.set()
        if changed or not routine:
            self._on_change()

    def _apply(self, paths: set[str]) -> bool:
        if not paths:
            return False
        roots = {real_root(it.address): it for it in self._catalog.locations.values()}
        touched = [
            (location, path.removeprefix(root).replace(os.sep, "/"))
            for path in paths
            for root, location in roots.items()
            if path.startswith(root)
        ]
        if len(touched) > _BURST or any(self._is_folder(*it) for it in touched):
            self._scan()
            return False
        wanted = (
            ref_of(location.name, path)
            for location, path in touched
            if (location.holds(path) and path.isprintable())
            or (location.name, path) == (HOME, SIDE_LINKS)
        )
        refs = list(wanted)
        self._catalog.reindex(refs)
        # Another memtui may have indexed the change first, and it is still news here.
        return bool(refs)

    def _is_folder(self, location: Location, path: str) -> bool:
        """Whether a folder of memories came or went, which sends no event for its files."""
        if not path.isprintable() or not location.enters(path):
            return False
        inside = "SELECT 1 FROM memories WHERE ref > ? AND ref < ? LIMIT 1"
        prefix = ref_of(location.name, f"{path}/")
        indexed = self._catalog.index_rows(inside, [prefix, f"{prefix}\U0010ffff"])
        return bool(indexed) or location.has_folder(path)

    def _state_changed(self) -> bool:
        try:
            version = self._state.value("PRAGMA data_version")
        except FAILURES as error:
            version = str(error)  # health reports it
        changed, self._state_version = version != self._state_version, version
        return changed
