"""Erase secrets from everything that memtui has recorded, and keep the rest of each record."""

import json
import sqlite3
from collections.abc import Collection, Sequence
from dataclasses import replace

from ..catalog import Catalog
from ..editing.drafts import Drafts
from ..phrases import some
from ..search.words import content_terms
from ..state import drop_unused_blobs, keep_blob
from ..sync.erasing import erase_copy
from .redaction import DISTINCTIVE, REDACTED, held_in, redacted

_VERSION_COLUMNS = (
    ("steps", "before"),
    ("steps", "after"),
    ("sightings", "before"),
    ("sightings", "after"),
    ("seen", "version"),
)


def erase_secrets(catalog: Catalog, secrets: Sequence[str]) -> list[str]:
    """Call with the write lock held. Returns what the person should know."""
    catalog.rescan()  # the commit lets a failure of the index pass
    live = "SELECT ref, source FROM memories JOIN texts ON texts.rowid = id WHERE instr(source, ?)"
    # Rewriting the record of a file that still holds it would make the file look changed.
    holders = {
        secret: {ref for ref, text in catalog.index_rows(live, [secret]) if held_in(text, [secret])}
        for secret in sorted(set(secrets), key=len, reverse=True)
    }
    with catalog.state.transaction() as connection:
        for secret, spared in holders.items():
            _erase_from_blobs(connection, secret, spared)
            _erase_from_queue(connection, secret, spared)
        drop_unused_blobs(connection)
    drafts = Drafts(catalog.home)
    for draft in drafts.all():
        erasable = (secret for secret, spared in holders.items() if draft.ref not in spared)
        if held := held_in(f"{draft.text}\n{draft.base}", erasable):
            base = draft.base and redacted(draft.base, held)
            drafts.keep(replace(draft, text=redacted(draft.text, held), base=base))
    notes = ["Copies in git or in backups are out of memtui's reach.", *erase_copy(catalog)]
    if others := sorted({ref for refs in holders.values() for ref in refs}):
        notes.append(f"It is also in {some(others)}, and stays there until that is redacted.")
    return notes


def _without(data: bytes, secret: str) -> bytes:
    text = data.decode(errors="surrogateescape")
    return redacted(text, held_in(text, [secret])).encode(errors="surrogateescape")


def _erase_from_blobs(connection: sqlite3.Connection, secret: str, spared: Collection[str]) -> None:
    holding = "SELECT version, data FROM blobs WHERE instr(data, ?)"
    for old, data in connection.execute(holding, [secret.encode()]).fetchall():
        new = keep_blob(connection, _without(data, secret))
        for table, column in _VERSION_COLUMNS:
            connection.execute(
                f"""UPDATE {table} SET {column} = ? WHERE {column} = ?
                AND ref NOT IN (SELECT value FROM json_each(?))""",
                [new, old, json.dumps(list(spared))],
            )


def _erase_from_queue(connection: sqlite3.Connection, secret: str, spared: Collection[str]) -> None:
    in_json = json.dumps(secret, ensure_ascii=False)[1:-1]
    rows = connection.execute(
        """SELECT id, ref, text, change, reasons, base FROM proposals WHERE instr(text, ?1)
        OR instr(change, ?2) OR instr(reasons, ?2) OR instr(base, CAST(?1 AS BLOB))""",
        [secret, in_json],
    ).fetchall()
    for number, ref, text, change, reasons, base in rows:
        whole = f"{text}\n{(base or b'').decode(errors='replace')}"
        if ref not in spared and (len(secret) >= DISTINCTIVE or held_in(whole, [secret])):
            texts = [redacted(it, {secret, in_json}) for it in (text, change, reasons)]
            connection.execute(
                "UPDATE proposals SET text = ?, change = ?, reasons = ?, base = ? WHERE id = ?",
                [*texts, base and _without(base, secret), number],
            )
    if len(secret) >= DISTINCTIVE:
        connection.execute(
            "UPDATE changes SET detail = replace(detail, ?1, ?2) WHERE instr(detail, ?1)",
            [secret, REDACTED],
        )
    # These hold its parts, in lower case.
    for term in {term for term in content_terms(secret) if len(term) >= min(6, len(secret))}:
        for table in ("proposals", "declined"):
            connection.execute(
                f"""UPDATE {table} SET terms = trim(replace(' ' || terms || ' ', ?1, ' '))
                WHERE instr(' ' || terms || ' ', ?1)""",
                [f" {term} "],
            )
