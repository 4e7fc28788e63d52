"""A purge or a redaction erases after its change is committed. A crash must not part the two.

So the erasure is noted on disk before the commit, and whoever next takes the lock completes it.
"""

import json
import os
import shutil
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import asdict, dataclass, replace

from ..catalog import Catalog
from ..changes.plan import Plan
from ..disk.durable import remove_temporary_files, sync_folder, write_file
from ..editing.drafts import Drafts
from ..errors import FAILURES, Refused
from ..locations import Moved
from ..opening import read_json
from ..outcome import Outcome
from ..search.indexer import erase_deleted_text
from ..state import OUTSIDE, latest_change
from .secrets import erase_secrets
from .traces import erase_traces


@dataclass(frozen=True)
class Erasure:
    """With neither `names` nor `secrets`, only the databases' free space is left to erase."""

    # A purged memory's ref, and the one that it had before a rename by another program.
    names: Sequence[str] = ()
    secrets: Sequence[str] = ()
    # Until its change is known to stand: the latest change before it, its kind and its ref.
    awaits: Sequence[int | str] = ()


def commit_and_erase(
    catalog: Catalog, plan: Plan, commit: Callable[[], Outcome], erasure: Erasure
) -> tuple[Outcome, list[str]]:
    """Call with the write lock held."""
    latest = latest_change(catalog.state)
    others = _noted(catalog)
    _note(catalog, [*others, replace(erasure, awaits=[latest, plan.kind, plan.ref])])
    try:
        outcome = commit()
    except (Moved, Refused):  # nothing was written
        _note(catalog, others)
        raise
    notes = _erase(catalog, erasure, others)
    return outcome, notes + _scrub(catalog, others)


def resume_erasing(catalog: Catalog) -> None:
    """Complete the purges and redactions that were cut short.

    Call with the write lock held, once unfinished changes are settled.
    """
    person = Catalog(catalog.home, clock=catalog.clock)  # an agent's does not see every location
    try:
        _resume(person)
    finally:
        person.index.db.close()
        person.state.close()


def _resume(catalog: Catalog) -> None:
    sql = """SELECT finished FROM changes WHERE id > ? AND kind = ? AND ref = ? AND actor != ?
        ORDER BY id LIMIT 1"""
    noted, waiting, is_due = _noted(catalog), list[Erasure](), False
    while noted:
        erasure = noted.pop()
        stands = catalog.state.value(sql, [*erasure.awaits, OUTSIDE]) if erasure.awaits else True
        if stands == 0:  # its location is out of reach
            waiting.append(erasure)
        elif stands:
            is_due = True
            if erasure.names or erasure.secrets:
                _erase(catalog, erasure, noted + waiting)
    if not is_due:
        _note(catalog, waiting)
        return
    # This needs room for a copy of each database. Until there is room, other writes go on.
    with suppress(*FAILURES):
        _scrub(catalog, waiting)


def _erase(catalog: Catalog, erasure: Erasure, others: list[Erasure]) -> list[str]:
    # Erasing may delete the change that it awaited.
    _note(catalog, [*others, replace(erasure, awaits=())])
    if erasure.secrets:
        notes = erase_secrets(catalog, erasure.secrets)
    else:
        notes = erase_traces(catalog, erasure.names)
    _note(catalog, [*others, Erasure()])
    return notes


def _scrub(catalog: Catalog, others: list[Erasure]) -> list[str]:
    home = catalog.home
    # What killed processes have left.
    shutil.rmtree(home.staging, ignore_errors=True)
    Drafts(home).sweep()
    scrubbed = [catalog.healing(lambda: erase_deleted_text(catalog.index.db))]
    catalog.index.delete_files(keep_current=not catalog.index.in_memory)
    scrubbed.append(catalog.state.scrub())
    _note(catalog, [it for it in others if it != Erasure()])
    notes = [f"The damaged history in {it} may still hold it." for it in home.damaged_copies()]
    if not all(scrubbed):
        notes.append("Another memtui was reading; its database log holds the text until it ends.")
    return notes


def _noted(catalog: Catalog) -> list[Erasure]:
    try:
        return [
            Erasure(**{name: tuple(values) for name, values in it.items()})
            for it in read_json(catalog.home.erasing)
        ]
    except FileNotFoundError:
        return []
    except (ValueError, TypeError, AttributeError):
        return [Erasure()]


def _note(catalog: Catalog, erasures: list[Erasure]) -> None:
    home = catalog.home
    remove_temporary_files(home.state)
    if erasures:
        write_file(home.erasing, json.dumps([asdict(it) for it in erasures]).encode())
    else:
        with suppress(FileNotFoundError):
            os.unlink(home.erasing)
        sync_folder(home.state)
