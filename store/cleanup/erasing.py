"""Erase secrets from everything that memtui has recorded, and keep the rest of each record."""

import json
import re
import sqlite3
from collections.abc import Sequence
from dataclasses import replace

from ..catalog import Catalog
from ..drafts import Drafts
from ..phrases import some
from ..search.indexer import erase_deleted_text
from ..search.words import content_terms
from ..state import keep_blob
from .single import REDACTED

_VERSION_COLUMNS = (
    ("steps", "before"),
    ("steps", "after"),
    ("sightings", "before"),
    ("sightings", "after"),
    ("seen", "version"),
)


def erase_everywhere(catalog: Catalog, secrets: Sequence[str]) -> list[str]:
    """Call with the write lock held. Returns what the person should know."""
    live = "SELECT ref FROM memories JOIN texts ON texts.rowid = id WHERE instr(source, ?)"
    holders = {secret: catalog.index.db.column(live, [secret]) for secret in secrets}
    # Rewriting the record of a file that still holds it would make the file look changed.
    erasable = sorted(
        (secret for secret, refs in holders.items() if not refs), key=len, reverse=True
    )
    with catalog.state.transaction() as connection:
        for secret in erasable:
            _erase_from_blobs(connection, secret.encode())
            _erase_from_queue(connection, secret)
    drafts = Drafts(catalog.home)
    pattern = "|".join(map(re.escape, erasable))
    for draft in drafts.all() if erasable else []:
        if re.search(pattern, f"{draft.text}\0{draft.base}"):
            base = draft.base and re.sub(pattern, REDACTED, draft.base)
            drafts.keep(replace(draft, text=re.sub(pattern, REDACTED, draft.text), base=base))
    scrubbed = [erase_deleted_text(catalog.index.db), catalog.state.scrub()]
    notes = ["Copies in git or in backups are out of memtui's reach."]
    if others := sorted({ref for refs in holders.values() for ref in refs}):
        notes.append(
            f"It is also in {some(others)}, and stays in the history until that is redacted."
        )
    return notes + ["Another memtui was reading; its log holds the secret until it ends."] * (
        not all(scrubbed)
    )


def _erase_from_blobs(connection: sqlite3.Connection, secret: bytes) -> None:
    holding = connection.execute("SELECT version, data FROM blobs WHERE instr(data, ?)", [secret])
    for old, data in holding.fetchall():
        new = keep_blob(connection, data.replace(secret, REDACTED.encode()))
        for table, column in _VERSION_COLUMNS:
            connection.execute(f"UPDATE {table} SET {column} = ? WHERE {column} = ?", [new, old])
        connection.execute("DELETE FROM blobs WHERE version = ?", [old])


def _erase_from_queue(connection: sqlite3.Connection, secret: str) -> None:
    connection.execute(
        """UPDATE proposals SET text = replace(text, ?1, ?3), change = replace(change, ?2, ?3),
        base = CAST(replace(base, ?1, ?3) AS BLOB)
        WHERE instr(text, ?1) OR instr(change, ?2) OR instr(base, CAST(?1 AS BLOB))""",
        [secret, json.dumps(secret, ensure_ascii=False)[1:-1], REDACTED],
    )
    connection.execute(
        "UPDATE changes SET detail = replace(detail, ?1, ?2) WHERE instr(detail, ?1)",
        [secret, REDACTED],
    )
    # These hold its parts, in lower case.
    for term in {term for term in content_terms(secret) if len(term) >= 6}:
        for table in ("proposals", "declined"):
            connection.execute(
                f"UPDATE {table} SET terms = replace(terms, ?1, '') WHERE instr(terms, ?1)", [term]
            )
