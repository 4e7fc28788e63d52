"""After a purge or a redaction, delete this machine's copy of the remote."""

import os
import shutil
from collections.abc import Collection

from ..catalog import Catalog
from ..errors import FAILURES, explain
from .address import shown_url
from .ledger import Ledger, locked, purge_mark
from .repository import repository_path


def erase_copy(catalog: Catalog, purged: Collection[str] = ()) -> list[str]:
    """Delete this machine's copy of the remote's history. Returns what the person should know."""
    home, path = catalog.home, repository_path(catalog.home)
    if not os.path.isdir(home.sync):
        return []
    try:
        with locked(home, 0):
            if os.path.isdir(path):
                shutil.rmtree(path)
            ledger = Ledger.load(home)
            ledger.purged += map(purge_mark, purged)
            ledger.problem = ""
            ledger.save(home)
    except FAILURES as error:
        return [f"What was synced stays on the remote, and in {path}. {explain(error)}"]
    return [
        f"What was synced stays in the git history of {shown_url(ledger.url)} and on the other "
        "machines, out of memtui's reach. The copy of that history here is deleted, "
        "but the next sync fetches it again."
    ] * bool(ledger.url)
