"""The store as its users see it.

The writing side is imported on first use, so that a one-shot search pays for none of it.
"""

import os
import time
from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import cached_property
from typing import TYPE_CHECKING, Self

from .actor import checked_agent_name
from .catalog import Catalog
from .discovery import new_folders
from .errors import FAILURES
from .home import Home

if TYPE_CHECKING:
    from .changes.kinds import Change
    from .cleanup.cleanup import Cleanup
    from .editing.editing import Editing
    from .gate.queue import Queue
    from .health import Health, LastSync
    from .history import History
    from .importing.importer import Import
    from .inbox.decisions import Inbox
    from .outcome import Outcome
    from .outside.decisions import OutsideChanges
    from .recall import Recall
    from .servers.servers import Servers
    from .settings.settings import Settings
    from .sync.syncing import Sync
    from .watch import Watcher
    from .writer import Writer


class Store(Catalog):
    watcher: "Watcher | None" = None
    # The locations that the latest discovery attached.
    discovered: Sequence[str] = ()

    @classmethod
    def open(
        cls,
        home: str | os.PathLike[str] | None = None,
        *,
        agent: str | None = None,
        clock: Callable[[], float] = time.time,
    ) -> Self:
        """With `agent`, every write passes the gate and only shared locations can be read."""
        folders = Home(home)
        folders.create()
        store = cls(folders, checked_agent_name(agent) if agent else None, clock)
        if folders.needs_recovery():
            store.writer.committer.recover()
        store.discover()
        return store

    def discover(self) -> None:
        """Attach the folders in which agents already keep memories. An agent's process does not."""
        if not self.agent and new_folders(self.config, self.home.root):
            with suppress(*FAILURES):  # a home that cannot be written shows what it already has
                known = set(self.locations)
                self.settings.attach_discovered()
                self.discovered = [name for name in self.locations if name not in known]

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        if self.watcher:
            self.watcher.stop()
        if "servers" in vars(self):
            self.servers.stop()
        self.stop_following()
        self.index.db.close()
        self.state.close()

    def refresh(self) -> None:
        if self.config.has_servers and not self.watched:
            self.servers.freshen()
        super().refresh()

    def resolve(self, address: str) -> str:
        return super().resolve(
            self.servers.current(address) if self.config.has_servers else address
        )

    def write(
        self, *changes: "Change", allow_secrets: bool = False, dry_run: bool = False
    ) -> "Outcome":
        """Apply the changes as one, or none of them."""
        from .changes.kinds import Copy, Merge, Rename

        # These must find every link, so they wait for a first scan that is still running.
        if self.watcher and any(isinstance(change, Rename | Merge | Copy) for change in changes):
            self.watcher.scanned.wait()
        return self.writer.write(changes, allow_secrets=allow_secrets, dry_run=dry_run)

    def undo(self, change: int | None = None, *, mine: bool = False) -> "Outcome":
        """Undo a change: by default the latest, or with `mine` the person's latest."""
        return self.writer.undo(change, self.author if mine else None)

    def restore(self, address: str, version: str | None = None) -> "Outcome":
        """Bring back a forgotten memory, or an earlier version: by default the last one."""
        return self.writer.restore(address, version)

    def purge(self, address: str) -> "Outcome":
        from .erasing.purge import purge

        return purge(self, self.history, self.writer, address)

    def importer(
        self,
        source: str,
        layout: str | None = None,
        into: str = "home",
        *,
        allow_secrets: bool = False,
        revive: bool = False,
    ) -> "Import":
        from .importing.importer import Import

        return Import(self, source, layout, into, allow_secrets=allow_secrets, revive=revive)

    def has_drafts(self) -> bool:
        return os.path.isdir(self.home.drafts) and bool(self.editing.drafts.all())

    def health(self) -> "Health":
        from .health import measure

        def measured() -> "Health":
            failure = self.writer.committer.failure if "writer" in vars(self) else ""
            watching = self.watcher.problem if self.watcher else ""
            return measure(self, [failure, watching])

        health = measured()
        if not os.path.exists(self.home.suspect):
            return health
        self.writer.committer.recover()
        return measured()

    def last_sync(self) -> "LastSync | None":
        from .health import last_sync

        return last_sync(self)

    def watch(
        self,
        on_change: Callable[[], None] = lambda: None,
        on_progress: Callable[[int, int], None] = lambda done, total: None,
    ) -> "Watcher":
        """Follow the files from a thread until the store is closed."""
        from .watch import Watcher

        self.watcher = Watcher(self, self._look_after, on_change, on_progress)
        self.watcher.start()
        self.follow_servers(on_change)
        return self.watcher

    def _look_after(self) -> None:
        self.discover()
        self.check_index_daily()

    def check(self) -> None:
        """Read both databases whole. Damaged state is set aside, and a damaged index rebuilt."""
        from .opening import touch
        from .search.soundness import check_index

        check_index(self.index)
        with suppress(OSError):
            touch(self.home.suspect)
        self.writer.committer.recover()

    def check_index_daily(self) -> None:
        """For programs that stay, since the check takes seconds in a large home."""
        from threading import Thread

        from .search.soundness import check_index, is_due

        if is_due(self.index):
            Thread(target=check_index, args=[self.index], name="memtui-check", daemon=True).start()

    def follow_servers(self, on_change: Callable[[], None] = lambda: None) -> None:
        """Keep the copies of servers current from a thread, until the store is closed."""

        def answered_anew() -> None:
            self.writer.committer.recover()
            on_change()

        self.servers.follow(answered_anew)

    @cached_property
    def history(self) -> "History":
        from .history import History

        return History(self)

    @cached_property
    def queue(self) -> "Queue":
        from .gate.queue import Queue

        return Queue(self)

    @cached_property
    def writer(self) -> "Writer":
        from .changes.commit import Committer
        from .writer import Writer

        def resume_erasing() -> None:
            from .erasing.erasure import resume_erasing

            resume_erasing(self)

        return Writer(self, self.history, self.queue, Committer(self, self.history, resume_erasing))

    @cached_property
    def inbox(self) -> "Inbox":
        from .inbox.decisions import Inbox

        return Inbox(self, self.queue, self.history, self.writer)

    @cached_property
    def outside(self) -> "OutsideChanges":
        from .outside.decisions import OutsideChanges

        return OutsideChanges(self, self.writer)

    @cached_property
    def cleanup(self) -> "Cleanup":
        from .cleanup.cleanup import Cleanup

        return Cleanup(self, self.writer)

    @cached_property
    def editing(self) -> "Editing":
        from .editing.editing import Editing

        return Editing(self, self.history, self.writer, self.inbox)

    @cached_property
    def recall(self) -> "Recall":
        from .recall import Recall

        def ask_servers(prompt: str) -> list[str]:
            return self.servers.search(prompt) if self.config.has_servers else []

        return Recall(self, self.state, ask_servers)

    @cached_property
    def servers(self) -> "Servers":
        from .servers.servers import Servers

        return Servers(self)

    @cached_property
    def sync(self) -> "Sync":
        from .sync.syncing import Sync

        return Sync(self, self.queue, self.writer)

    @cached_property
    def settings(self) -> "Settings":
        from .settings.settings import Settings

        return Settings(self, self.writer.committer)
