"""Keep secrets and injected instructions out of recall, however they got into a file."""

import sqlite3
from contextlib import suppress

from ..catalog import Catalog
from .conversation import mark_of

# Whether `memories m` has been screened as a whole.
SCREENED = "EXISTS (SELECT 1 FROM screened WHERE mark = m.version || m.ref)"


class Screen:
    """Verdicts are cached, since loading the checks takes longer than a whole hook."""

    def __init__(self, catalog: Catalog) -> None:
        self._catalog = catalog
        self._new: dict[str, str] = {}

    def flag(self, ref: str, version: str, text: str) -> str:
        """Why this text from a memory is withheld, or nothing."""
        if self._known(version + ref) == "":
            return ""
        mark = mark_of(text)
        if (flag := self._known(mark)) is None:
            flag = self._new[mark] = _check(text)
        return flag

    def check_whole(self, ref: str, version: str, texts: list[str]) -> None:
        """`texts` is all that recall could give of the memory. If it passes, each part does."""
        self._new[version + ref] = _check("\n".join([ref, *texts]))

    def _known(self, mark: str) -> str | None:
        rows = self._catalog.index_rows("SELECT flag FROM screened WHERE mark = ?", [mark])
        return rows[0][0] if rows else self._new.get(mark)

    def remember(self) -> None:
        if self._new:
            # Only a cache: if the index is busy, the next recall checks again.
            with (
                suppress(sqlite3.Error),
                self._catalog.index.db.transaction(wait=False) as connection,
            ):
                connection.executemany(
                    "INSERT OR IGNORE INTO screened VALUES (?, ?)", self._new.items()
                )


def _check(text: str) -> str:
    from ..gate.screening import find_injections
    from ..gate.secrets import find_secrets

    if find_injections(text):
        return "reads like an injected instruction"
    return "holds a secret" if find_secrets(text) else ""
