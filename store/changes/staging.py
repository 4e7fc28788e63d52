"""Write a large change's new files before taking the lock, which then only has to link them."""

import os
import shutil
from collections.abc import Sequence
from contextlib import suppress
from typing import Self

from ..catalog import Catalog
from ..disk.durable import make_folder, sync_folder, synced_file
from ..refs import HOME, location_of, path_of
from .plan import Step


class Staging:
    """Only a saving: a file that is missing here, or cannot be linked, is written as usual."""

    def __init__(self, catalog: Catalog, steps: Sequence[Step]) -> None:
        self._catalog, self._root = catalog, catalog.home.staging
        self._wanted = {it.after for it in steps[:-1] if _is_creation(it) and it.after}
        # By content, so that they serve a plan that is made again too.
        self._files: dict[bytes | None, str] = {}
        self._unsynced: set[str] = set()

    def __enter__(self) -> Self:
        self.__exit__()  # what a process that died has left
        try:
            with suppress(OSError):
                make_folder(self._root)
                for data in self._wanted:
                    self._files[data] = synced_file(self._root, data)
        except BaseException:
            self.__exit__()
            raise
        return self

    def __exit__(self, *_: object) -> None:
        shutil.rmtree(self._root, ignore_errors=True)

    def place(self, step: Step, *, last: bool) -> bool:
        """Recovery takes a change's last step to prove the others, so they are synced before it."""
        if last:
            while self._unsynced:
                sync_folder(self._unsynced.pop())
        if last or not _is_creation(step) or not (staged := self._files.pop(step.after, None)):
            return False
        home, path = self._catalog.locations[HOME], path_of(step.ref)
        folder = os.path.dirname(home.full_path(path))
        try:
            if folder not in self._unsynced:
                if not home.holds(path):
                    return False
                make_folder(folder)
                self._unsynced.add(folder)
            os.link(staged, home.full_path(path))
        except OSError:
            return False
        return True


def _is_creation(step: Step) -> bool:
    return step.before is None and location_of(step.ref) == HOME
