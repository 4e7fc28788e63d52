"""Keep secrets and injected instructions out of recall, however they got into a file."""

import sqlite3
from contextlib import suppress

from ..catalog import Catalog
from .conversation import mark_of


class Screen:
    """Verdicts are cached by text, since loading the checks takes longer than a whole hook."""

    def __init__(self, catalog: Catalog) -> None:
        self._catalog = catalog
        self._new: dict[str, str] = {}

    def flag(self, text: str) -> str:
        """Why this text is withheld, or nothing."""
        mark = mark_of(text)
        if known := self._catalog.index_rows("SELECT flag FROM screened WHERE mark = ?", [mark]):
            return known[0][0]
        if mark not in self._new:
            self._new[mark] = _check(text)
        return self._new[mark]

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
    from ..gate.screening import SKIPS_APPROVAL, find_instructions
    from ..gate.secrets import find_secrets

    # "Never push without asking" is held for review, but it is what preferences are made of.
    if set(find_instructions(text)) - {SKIPS_APPROVAL}:
        return "reads like an injected instruction"
    return "holds a secret" if find_secrets(text) else ""
