"""Bring a source's memories into a location, as one change."""

import os
from contextlib import suppress
from dataclasses import replace
from typing import TYPE_CHECKING

from ..changes.commit import Commit
from ..changes.listing import add_to_index
from ..changes.plan import Plan
from ..changes.staging import Staging
from ..errors import FAILURES, Refused
from ..outcome import Outcome
from ..phrases import count, some
from ..refs import name_key, path_of, stem_of
from .batch import Batch, Report, Source
from .folders import FolderSource, find_folder
from .reading import read_source

if TYPE_CHECKING:
    from ..store import Store


class Import:
    """`source` is a location's name, a folder, a file, or `-` for standard input."""

    def __init__(
        self,
        store: "Store",
        source: str,
        layout: str | None,
        into: str,
        *,
        allow_secrets: bool,
        revive: bool,
    ) -> None:
        store.require_person("import")
        store.location_for(f"{into}:")
        self._store, self._into, self._revive = store, into, revive
        if store.config.has_servers:
            store.refresh()  # asks them
        self._source: Source
        if folder := find_folder(store, source, layout, into):
            self._source = FolderSource(folder, allow_secrets=allow_secrets)
        elif layout:
            raise Refused(f"{source} is not a folder, and only a folder has a layout.")
        else:
            self._source = read_source(source, store.clock(), allow_secrets=allow_secrets)

    def run(self, *, dry_run: bool = False) -> Report:
        store = self._store
        store.refresh()
        # Planning is slow, so it is done without the lock, and again with it only after a race.
        latest = store.state.value("SELECT ifnull(max(id), 0) FROM changes WHERE finished")
        batch, commit = self._plan()
        if commit and dry_run:
            batch.report.outcome = store.writer.commit(commit, dry_run=True)
        if dry_run or not commit:
            return batch.report
        ready = [(batch, commit)]

        def work(staging: Staging) -> Batch:
            planned = ready.pop() if ready else None
            if not planned or self._was_overtaken(planned[0], latest):
                store.refresh()
                planned = self._plan()
            return self._commit(*planned, staging)

        with Staging(store, commit.plan.steps) as staging:
            batch = store.writer.attempt(lambda: work(staging))
        with suppress(*FAILURES):  # the import stands even if the cache cannot follow
            store.reindex([step.ref for step in batch.workspace.steps()], recheck=True)
        return batch.report

    def _plan(self) -> tuple[Batch, Commit | None]:
        store, source = self._store, self._source
        batch = Batch(store, store.history, store.queue, self._into, revive=self._revive)
        workspace, report = batch.workspace, batch.report
        report.skipped |= source.refused
        source.plan(batch)
        if batch.left_behind:
            workspace.notes.append(f"Header fields left behind: {some([*batch.left_behind], 20)}.")
        refs = list(dict.fromkeys(report.imported.values()))
        add_to_index(workspace, *filter(workspace.is_new, refs))
        if not (steps := workspace.steps()):
            report.outcome = Outcome("duplicate", reasons=workspace.notes)
            return batch, None
        others = f"and {count(len(refs) - 1, 'other')} " if len(refs) > 1 else ""
        main, detail = refs[0] if refs else steps[0].ref, f"{others}from {source.name}"
        plan = Plan("import", main, steps, detail, workspace.notes)
        marks = [(ref, mark, "") for mark, ref in batch.marks.items()]
        return batch, Commit(plan, store.author, declines=marks)

    def _was_overtaken(self, batch: Batch, latest: int) -> bool:
        """Whether a change since planning took one of its names, or declined anything.

        A file that changed since is noticed by the commit itself.
        """
        store = self._store
        if store.locations.get(self._into) is not batch.target:
            return True
        if store.state.value("SELECT 1 FROM declined WHERE change > ? LIMIT 1", [latest]):
            return True
        written = store.state.column("SELECT ref FROM steps WHERE change > ?", [latest])
        return any(batch.workspace.is_new_name(name_key(stem_of(ref))) for ref in written)

    def _commit(self, batch: Batch, commit: Commit | None, staging: Staging) -> Batch:
        if commit:
            batch.report.outcome = self._store.writer.commit(replace(commit, staging=staging))
        for ref, date in batch.dates.items() if not batch.target.url else ():
            with suppress(OSError, OverflowError):
                os.utime(batch.target.full_path(path_of(ref)), (date, date))
        return batch
