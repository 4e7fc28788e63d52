"""Erase a purged memory from the history, the queue, drafts and all else that was recorded."""

import os
import shutil
import sqlite3
from collections.abc import Sequence

from ..catalog import Catalog
from ..changes.listing import listed_by
from ..database import Database, marks
from ..documents.document import Document
from ..documents.entries import comparable, fact_of
from ..documents.versions import version_of
from ..editing.drafts import Drafts
from ..gate.likeness import facts_in, fingerprint
from ..history import History, Span
from ..phrases import some
from ..refs import HOME, SIDE_LINKS, location_of, path_of, ref_of
from ..state import drop_unused_blobs, keep_blob, seen_data, set_seen
from ..sync.erasing import erase_copy

# A shorter entry, such as "None.", stands in other memories by chance.
_DISTINCTIVE = 16
_IN_SPAN = "ref = ? AND change BETWEEN ? AND ?"


def erase_traces(catalog: Catalog, names: Sequence[str]) -> list[str]:
    """Call with the write lock held. Returns what the person should know."""
    return _Traces(catalog).erase(list(names))


class _Traces:
    def __init__(self, catalog: Catalog) -> None:
        self._catalog, self._state = catalog, catalog.state
        self._history = History(catalog)

    def erase(self, names: list[str]) -> list[str]:
        """The history goes last, since it is what leads to the rest after a crash."""
        catalog, ref = self._catalog, names[0]
        spans = self._with_merged([it for name in names for it in self._history.lineage(name)])
        # An earlier name may belong to another memory by now.
        refs = [ref, *(span.ref for span in spans if not catalog.exists(span.ref))]
        versions = self._versions(spans, names)
        listings = self._listings(refs)
        facts = self._facts(versions, refs)
        drafts = Drafts(catalog.home)
        for draft in drafts.all():
            if draft.ref in refs or draft.version in versions or _says_only(draft.text, facts):
                drafts.discard(draft)
        shutil.rmtree(catalog.home.conversations, ignore_errors=True)
        synced = [it for it in refs if location_of(it) == HOME]
        notes = erase_copy(catalog, synced) if synced else []
        catalog.reindex(refs)  # the commit lets a failure of the index pass
        with self._state.transaction() as connection:
            _erase_proposals(connection, spans, refs, facts, versions)
            _erase_seen(self._state, names, listings)
            _erase_history(connection, spans, refs, listings)
        catalog.reindex([listing for listing, _ in listings], recheck=True)
        return self._out_of_reach(ref, facts) + notes

    def _listings(self, refs: list[str]) -> list[tuple[str, str]]:
        """Each index file that may have listed the memory, with the path that it gave."""
        known = self._catalog.locations
        return [
            (ref_of(location.name, listing), path_of(ref))
            for ref in refs
            if (location := known.get(location_of(ref))) and (listing := location.layout.index_file)
        ]

    def _with_merged(self, spans: list[Span]) -> list[Span]:
        """Add the past of each memory that was merged into this one, and so is part of it."""
        sql = """SELECT gone.ref, c.id, old.data, new.data FROM steps kept
            JOIN changes c ON c.id = kept.change JOIN blobs new ON new.version = kept.after
            JOIN steps gone ON gone.change = c.id AND gone.after IS NULL
            JOIN blobs old ON old.version = gone.before
            WHERE kept.ref = ? AND c.id BETWEEN ? AND ? AND c.kind IN ('merge', 'approve')
            AND NOT c.undone AND NOT EXISTS (SELECT 1 FROM steps later
                WHERE later.ref = gone.ref AND later.change > c.id AND later.after = gone.before)"""
        found = list(spans)
        for span in found:  # grows as merges are found
            for ref, number, source, target in self._state.rows(sql, span):
                if ref != SIDE_LINKS and _was_merged(source, target):
                    found += [it for it in self._history.lineage(ref, number) if it not in found]
        return found

    def _versions(self, spans: list[Span], names: list[str]) -> dict[str, bytes]:
        sql = f"""SELECT version, data FROM steps JOIN blobs ON version IN (before, after)
            WHERE {_IN_SPAN}"""
        seen = f"""SELECT version, data FROM seen JOIN blobs USING (version)
            WHERE ref IN ({marks(names)})"""
        past = dict(row for span in spans for row in self._state.rows(sql, span))
        return past | dict(self._state.rows(seen, names))

    def _facts(self, versions: dict[str, bytes], refs: list[str]) -> set[str]:
        """Every entry that the memory ever held or was proposed to hold."""
        texts = [entry.text for data in versions.values() for entry in Document("", data).entries]
        proposed = self._state.column(
            f"SELECT text FROM proposals WHERE ref IN ({marks(refs)})", refs
        )
        texts += [fact for text in proposed for fact in facts_in(text)]
        return {fact_of(text) for text in texts if text.strip()}

    def _out_of_reach(self, ref: str, facts: set[str]) -> list[str]:
        distinctive = (fact for fact in facts if len(fact) >= _DISTINCTIVE)
        telling = sorted(distinctive, key=len, reverse=True)[:20]
        live = "SELECT ref FROM memories JOIN texts ON texts.rowid = id WHERE instr(source, ?)"
        past = """SELECT ref FROM steps JOIN blobs ON version IN (before, after)
            WHERE instr(data, ?1)
            UNION SELECT ref FROM outside JOIN seen USING (ref)
            JOIN blobs ON blobs.version = seen.version WHERE instr(data, ?1)
            UNION SELECT ref FROM proposals WHERE instr(text, CAST(?1 AS TEXT))"""
        stored = {it for fact in telling for (it,) in self._catalog.index_rows(live, [fact])}
        recorded = {it for fact in telling for it in self._state.column(past, [fact.encode()])}
        notes = [f"Some of its text is also in {some(sorted(stored))}."] * bool(stored)
        if recorded - stored:
            notes.append(
                f"Some of its text is also in the history of {some(sorted(recorded - stored))}."
            )
        location = self._catalog.locations.get(location_of(ref))
        if location and location.url:
            notes.append(
                f"{location.name} is a server: its backups, logs and any earlier versions of the "
                "memory are out of memtui's reach."
            )
        elif location and (repository := _repository_of(location.address)):
            notes.append(f"The git history in {repository} is out of memtui's reach.")
        return notes


def _says_only(text: str, facts: set[str]) -> bool:
    body = Document("", text.encode()).body
    return bool(body.strip()) and all(fact_of(fact) in facts for fact in facts_in(body))


def _was_merged(source: bytes, target: bytes) -> bool:
    """One change can also rewrite the links in a memory that took no part in the merge."""
    held = comparable(Document("", target).body)
    # A link in an entry may have been rewritten on the way, so only what precedes one counts.
    openings = (comparable(it.text).partition("[")[0] for it in Document("", source).entries)
    return all(opening in held for opening in openings)


def _erase_proposals(
    connection: sqlite3.Connection,
    spans: list[Span],
    refs: list[str],
    facts: set[str],
    versions: dict[str, bytes],
) -> None:
    # A proposal that was edited or folded into the memory has another ref and other words.
    alone = f"""SELECT change FROM steps s WHERE {_IN_SPAN}
        AND NOT EXISTS (SELECT 1 FROM steps WHERE change = s.change AND ref != s.ref)"""
    own_changes = {row[0] for span in spans for row in connection.execute(alone, span)}
    rows = connection.execute(
        """SELECT id, fingerprint, ifnull(thread, id), decided_by, text, base,
        ref, change ->> 'ref', change ->> 'to' FROM proposals"""
    ).fetchall()
    doomed = [
        row
        for row in rows
        if {*row[6:]} & {*refs}
        or row[3] in own_changes
        or _says_only(row[4], facts)
        or (row[5] and version_of(row[5]) in versions)
    ]
    # Rewordings that were decided along with it.
    decisions = {row[2:4] for row in doomed if row[3]}
    doomed += [row for row in rows if row[2:4] in decisions]
    connection.executemany("DELETE FROM proposals WHERE id = ?", [row[:1] for row in doomed])
    prints = [row[1:2] for row in doomed] + [(fingerprint(fact),) for fact in facts]
    connection.executemany(
        "DELETE FROM declined WHERE fingerprint = ? AND change IN "
        "(SELECT id FROM changes WHERE kind = 'reject')",
        prints,
    )
    connection.execute(f"DELETE FROM declined WHERE ref IN ({marks(refs)})", refs)


def _lists(data: bytes, path: str) -> bool:
    """A link may spell the path in several ways, and may stand in code, where it is no link."""
    text = data.decode(errors="replace")
    return f"]({path})" in text or path in listed_by(text)


def _erase_seen(state: Database, names: list[str], listings: list[tuple[str, str]]) -> None:
    connection = state.connection
    for table in ("outside", "seen"):
        connection.execute(f"DELETE FROM {table} WHERE ref IN ({marks(names)})", names)
    # Another program may have taken the line out of an index file, unseen.
    for listing, path in listings:
        if (data := seen_data(state, listing)) is not None:
            lines = data.splitlines(keepends=True)
            kept = b"".join(line for line in lines if not _lists(line, path))
            set_seen(connection, listing, keep_blob(connection, kept))


def _erase_history(
    connection: sqlite3.Connection,
    spans: list[Span],
    refs: list[str],
    listings: list[tuple[str, str]],
) -> None:
    touched = f"SELECT change FROM steps WHERE {_IN_SPAN}"
    changes = {row[0] for span in spans for row in connection.execute(touched, span)}
    named = f"SELECT id FROM changes WHERE ref IN ({marks(refs)}) OR kind IN ('reject', 'undo')"
    changes |= {row[0] for row in connection.execute(named, refs)}
    connection.executemany(f"DELETE FROM steps WHERE {_IN_SPAN}", spans)
    for ref in refs:
        connection.execute(
            """DELETE FROM steps WHERE ref = ?1 AND EXISTS (SELECT 1 FROM blobs
            WHERE version IN (before, after) AND instr(data, ?2))""",
            [SIDE_LINKS, f'"{ref}"'.encode()],
        )
    # An index file describes the memory in a line, so its versions that hold the line go too.
    for listing, path in listings:
        for table in ("steps", "sightings"):
            held = f"""SELECT change, data FROM {table} JOIN blobs ON version IN (before, after)
                WHERE ref = ?"""
            doomed = [it for it, data in connection.execute(held, [listing]) if _lists(data, path)]
            connection.executemany(
                f"DELETE FROM {table} WHERE ref = ? AND change = ?",
                [(listing, it) for it in doomed],
            )
    for number in sorted(changes):
        # A change that also touched other memories stays in their history, under their name.
        remaining = connection.execute(
            """SELECT ref FROM steps WHERE change = ?1
            UNION ALL SELECT ref FROM proposals WHERE decided_by = ?1
            UNION ALL SELECT ref FROM changes WHERE id = (SELECT undoes FROM changes WHERE id = ?1)
            """,
            [number],
        ).fetchone()
        if remaining:
            rename = (
                f"UPDATE changes SET ref = ?, detail = '' WHERE id = ? AND ref IN ({marks(refs)})"
            )
            connection.execute(rename, [remaining[0], number, *refs])
        else:
            connection.execute("DELETE FROM changes WHERE id = ?", [number])
    mentioning = "UPDATE changes SET detail = '' WHERE kind != 'reject' AND instr(detail || ' ', ?)"
    connection.executemany(mentioning, [(f" {ref}{end}",) for ref in refs for end in " ,"])
    for table in ("sightings", "recalled"):
        connection.execute(f"DELETE FROM {table} WHERE ref IN ({marks(refs)})", refs)
    connection.executemany(f"DELETE FROM sightings WHERE {_IN_SPAN}", spans)
    drop_unused_blobs(connection)


def _repository_of(folder: str) -> str | None:
    folder = os.path.realpath(folder)
    while not os.path.exists(os.path.join(folder, ".git")):
        folder, name = os.path.split(folder)
        if not name:
            return None
    return folder
