"""The record of every change, with the bytes before and after. The trash is a view of it."""

import sqlite3
from collections.abc import Callable, Sequence
from typing import NamedTuple

from .catalog import Catalog
from .changes.plan import ONE_ENTRY, Plan, Step
from .documents.versions import same_version, version_of
from .errors import NotFound, Refused
from .outside.sightings import plan_sightings
from .refs import SIDE_LINKS, name_key, stem_of
from .state import (
    HIGHEST_ID,
    KEEP,
    OUTSIDE,
    SET_ASIDE,
    SYNC,
    checked_blob,
    record_change,
    record_outside,
    set_seen,
)

_VERBS = {
    "create": "created",
    "append": "added to",
    "correct": "stored",
    "replace": "edited",
    "patch": "edited",
    "forget": "forgot",
    "link": "linked",
    "unlink": "unlinked",
    "rename": "renamed",
    "relink": "relinked",
    "tag": "tagged",
    "merge": "merged",
    "approve": "changed",
    "restore": "restored",
    "reject": "rejected",
    "undo": "undid",
    "cleanup": "cleaned",
    "dismiss": "dismissed",
    "copy": "copied",
    "move": "moved",
    "import": "imported",
    "revert": "reverted",
    "take": "took the other side of",
    SYNC: "received",
    KEEP: "changed",
    SET_ASIDE: "set aside",
}
_COLUMNS = "c.id, c.time, c.author, c.actor, c.kind, c.ref, c.detail, c.undoes, c.undone"


class Record(NamedTuple):
    """`author` wrote the change and `actor` applied it; they differ for an approval."""

    id: int
    time: float
    author: str
    actor: str
    kind: str
    ref: str
    detail: str
    undoes: int | None
    undone: bool

    @property
    def verb(self) -> str:
        return _VERBS.get(self.kind, self.kind)

    @property
    def summary(self) -> str:
        if self.kind in ("rename", "copy", "move") and self.detail.startswith("from "):
            return f"{self.verb} {self.detail.removeprefix('from ')} to {self.ref}"
        if self.kind == "merge" and self.detail.startswith("with "):
            return f"merged {self.detail.removeprefix('with ')} into {self.ref}"
        if self.kind == KEEP:
            verb = "changed" if self.actor == OUTSIDE else "kept the change to"
            return f"{verb} {self.ref} {self.detail}".rstrip()
        if self.detail == ONE_ENTRY:
            return f"forgot an entry of {self.ref}"
        return f"{self.verb} {self.ref} {self.detail}".rstrip()


class Span(NamedTuple):
    """A memory had this ref for the changes numbered `first` to `last`."""

    ref: str
    first: int
    last: int


class History:
    def __init__(self, catalog: Catalog) -> None:
        self._catalog = catalog
        self._state = catalog.state

    def begin(
        self,
        plan: Plan,
        author: str,
        undoes: int | None = None,
        also: Callable[[sqlite3.Connection, int], None] | None = None,
        accepts: Sequence[Step] = (),
    ) -> tuple[int, list[str]]:
        """Record the intent, which counts for nothing until `finish`. Also returns notes on it."""
        catalog = self._catalog
        with self._state.transaction() as connection:
            sightings, notes = plan_sightings(connection, catalog, plan, undoes)
            if accepts:
                record_outside(connection, catalog.clock(), [step.row for step in accepts])
            number = self._record(connection, plan, author, undoes=undoes)
            rows = [(number, *sighting) for sighting in sightings]
            connection.executemany("INSERT INTO sightings VALUES (?, ?, ?, ?, ?)", rows)
            if also:
                also(connection, number)
        return number, notes

    def _record(
        self,
        connection: sqlite3.Connection,
        plan: Plan,
        author: str,
        *,
        undoes: int | None = None,
        finished: bool = False,
    ) -> int:
        who, steps = (author, self._catalog.author), [step.row for step in plan.steps]
        what = (plan.kind, plan.ref, plan.detail)
        return record_change(
            connection,
            self._catalog.clock(),
            *who,
            *what,
            steps=steps,
            undoes=undoes,
            finished=finished,
        )

    def finish(self, number: int) -> None:
        with self._state.transaction() as connection:
            connection.execute("UPDATE changes SET finished = 1 WHERE id = ?", [number])
            sighted = "SELECT ref, after FROM sightings WHERE change = ?"
            for ref, version in connection.execute(sighted, [number]).fetchall():
                set_seen(connection, ref, version)
            # Undoing an undo brings its change back, and so on down the chain.
            undone, link = False, number
            while link is not None:
                connection.execute(
                    "UPDATE proposals SET waiting = ? WHERE decided_by = ?", [undone, link]
                )
                mark = "UPDATE changes SET undone = ? WHERE id = ? RETURNING undoes"
                undone, link = not undone, connection.execute(mark, [undone, link]).fetchall()[0][0]

    def abandon(self, number: int) -> None:
        with self._state.transaction() as connection:
            connection.execute("DELETE FROM changes WHERE id = ?", [number])

    def set_aside(self, ref: str, kept: bytes | None, text: bytes, author: str) -> None:
        plan = Plan(SET_ASIDE, ref, [Step(ref, kept, text)])
        with self._state.transaction() as connection:
            self._record(connection, plan, author, finished=True)

    def unfinished(self) -> list[Record]:
        return self._select("NOT c.finished", [])

    def _select(self, where: str, values: list[object], limit: int = -1) -> list[Record]:
        sql = f"SELECT {_COLUMNS} FROM changes c WHERE {where} ORDER BY c.id DESC LIMIT ?"
        return [
            Record(*row)._replace(undone=bool(row[-1]))
            for row in self._state.rows(sql, [*values, limit])
        ]

    def _visible(self, where: str, values: list[object], limit: int = -1) -> list[Record]:
        self._catalog.require_person("read the history")
        return self._select(f"c.finished = 1 AND {where}", values, limit)

    def get(self, number: int) -> Record:
        if records := self._visible("c.id = ?", [min(number, HIGHEST_ID)]):
            return records[0]
        raise NotFound(f"There is no change {number} in the history.")

    def summary(self, number: int) -> str:
        return self._select("c.id = ?", [number])[0].summary

    def records(self, ref: str | None = None, limit: int = -1) -> list[Record]:
        """Newest first. With a ref, that memory's changes, through its renames."""
        if ref is None:
            return self._visible("1", [], limit)
        spans = self.lineage(ref)
        touched = "SELECT change FROM steps WHERE ref = ? AND change BETWEEN ? AND ?"
        where = f"(c.id IN ({' UNION '.join([touched] * len(spans))}) OR c.ref = ?)"
        return self._visible(where, [*(value for span in spans for value in span), ref], limit)

    def activity(self) -> dict[str, tuple[int, float]]:
        """For each author, how many of their changes stand, and when the latest was."""
        sql = """SELECT author, count(*), max(time) FROM changes WHERE finished AND NOT undone
            GROUP BY 1"""
        return {author: (number, latest) for author, number, latest in self._state.rows(sql)}

    def last_undoable(self, actor: str | None = None) -> Record | None:
        where = "NOT c.undone AND c.kind NOT IN ('undo', ?) AND c.actor = ifnull(?, c.actor)"
        where += f" AND c.actor != '{OUTSIDE}'"
        return next(iter(self._visible(where, [SET_ASIDE, actor], 1)), None)

    def steps(self, number: int) -> list[Step]:
        sql = """SELECT ref, before, old.data, after, new.data, origin FROM steps
            LEFT JOIN blobs old ON old.version = before LEFT JOIN blobs new ON new.version = after
            WHERE change = ? ORDER BY position"""
        state = self._state
        return [
            Step(ref, checked_blob(state, before, old), checked_blob(state, after, new), origin)
            for ref, before, old, after, new, origin in state.rows(sql, [number])
        ]

    def step_versions(self, number: int) -> list[tuple[str, str | None, str | None]]:
        """Each step's ref, and its versions before and after."""
        sql = "SELECT ref, before, after FROM steps WHERE change = ? ORDER BY position"
        return self._state.rows(sql, [number])

    def versions_in(self, record: Record, ref: str | None = None) -> tuple[str | None, str | None]:
        """A memory's versions before and after a change, under the name that it had then.

        A change may touch many memories. By default this is the one that the record names.
        """
        spans = self.lineage(ref) if ref else []
        names = [it.ref for it in spans if it.first <= record.id <= it.last] or [ref or record.ref]
        steps = [it for it in self.step_versions(record.id) if it[0] in names]
        before, after = (next((it[side] for it in steps if it[side]), None) for side in (1, 2))
        return before, after

    def decided_sightings(self, number: int) -> list[tuple[Step, bytes | None]]:
        """How a decision on outside changes moved each seen copy, and what that copy is now."""
        sql = """SELECT s.ref, old.data, new.data, now.data FROM sightings s
            LEFT JOIN blobs old ON old.version = s.before
            LEFT JOIN blobs new ON new.version = s.after
            LEFT JOIN seen ON seen.ref = s.ref LEFT JOIN blobs now ON now.version = seen.version
            WHERE change = ? AND decided"""
        return [(Step(*row), now) for *row, now in self._state.rows(sql, [number])]

    def decided_texts(self, number: int) -> list[str]:
        """What the proposals that a change approved or rejected said."""
        return self._state.column("SELECT text FROM proposals WHERE decided_by = ?", [number])

    def lineage(self, ref: str, until: int = HIGHEST_ID) -> list[Span]:
        spans: list[Span] = []
        last, name = until, ref
        while True:
            sql = (
                "SELECT change, origin FROM steps WHERE ref = ? AND origin NOT NULL AND change <= ?"
            )
            arrived, origin = max(self._state.rows(sql, [name, last]), default=(0, ""))
            # Before another memory was renamed away from this ref, the ref was that one's.
            sql = "SELECT max(change) FROM steps WHERE origin = ? AND change <= ?"
            vacated = self._state.value(sql, [name, last - bool(spans)]) or 0
            spans.append(Span(name, max(arrived, vacated + 1), last))
            if arrived <= vacated:
                return spans
            last, name = arrived, origin

    def versions(self, ref: str) -> list[str]:
        """Every version that the memory had or was meant to have, newest first."""
        sql = """SELECT after, before FROM steps WHERE ref = ? AND change BETWEEN ? AND ?
            ORDER BY change DESC"""
        found = (
            it for span in self.lineage(ref) for row in self._state.rows(sql, span) for it in row
        )
        return list(dict.fromkeys(filter(None, [*found, self._last_seen(ref)])))

    def _last_seen(self, ref: str) -> str | None:
        return self._state.value("SELECT version FROM seen WHERE ref = ?", [ref])

    def content(self, ref: str, version: str) -> bytes:
        for known in self.versions(ref):
            if same_version(version, known):
                data = self._state.value("SELECT data FROM blobs WHERE version = ?", [known])
                return checked_blob(self._state, known, data) or b""
        raise NotFound(f"The history of {ref} has no version {version}.")

    def previous(self, ref: str, current: bytes | None) -> bytes:
        """The latest content that the memory had, other than its current one."""
        sql = """SELECT after, before FROM steps JOIN changes c ON c.id = change
            WHERE steps.ref = ? AND change BETWEEN ? AND ? AND kind != ? ORDER BY change DESC"""
        unwanted = (None, current is not None and version_of(current))
        if (seen := self._last_seen(ref)) not in unwanted:
            return self.content(ref, str(seen))  # another program has changed or deleted it since
        for span in self.lineage(ref):
            for row in self._state.rows(sql, [*span, SET_ASIDE]):
                if version := next((it for it in row if it not in unwanted), None):
                    return self.content(ref, version)
        raise NotFound(f"The history holds no earlier version of {ref}.")

    def trash(self) -> list[Record]:
        """For each forgotten memory, the change that removed it, with `ref` set to that memory."""
        self._catalog.require_person("read the trash")
        rows = self._state.rows(
            f"""SELECT s.ref, {_COLUMNS} FROM steps s JOIN changes c ON c.id = s.change
            WHERE s.after IS NULL AND c.finished AND s.ref != ?
            AND s.change = (SELECT max(change) FROM steps JOIN changes ON id = change
                WHERE steps.ref = s.ref AND kind != ?)
            AND NOT EXISTS (SELECT 1 FROM steps WHERE origin = s.ref AND change = s.change)
            ORDER BY s.change DESC, s.position""",
            [SIDE_LINKS, SET_ASIDE],
        )
        return [
            Record(*row)._replace(ref=ref, detail="", undone=False)
            for ref, *row in rows
            if not self._catalog.exists(ref)  # another program may have put a file there since
        ]

    def resolve(self, address: str) -> str:
        """Like `Catalog.resolve`, but a forgotten memory, or one only proposed, counts too."""
        ref = self._catalog.normal_ref(address)
        known = (
            "SELECT 1 FROM steps WHERE ref = ?1 UNION ALL SELECT 1 FROM proposals WHERE ref = ?1"
            " UNION ALL SELECT 1 FROM seen WHERE ref = ?1"
        )
        if ref != SIDE_LINKS and self._state.value(f"{known} LIMIT 1", [ref]):
            return ref
        try:
            return self._catalog.resolve(address)
        except NotFound:
            gone = [it.ref for it in self.trash() if name_key(stem_of(it.ref)) == name_key(address)]
            if len(gone) != 1:
                raise
            return gone[0]

    def refuse_old_name(self, ref: str) -> None:
        """Raise if the last thing that happened at this ref was a rename away from it."""
        sql = """SELECT ref FROM steps WHERE origin = ?1
            AND change = (SELECT max(change) FROM steps WHERE ref = ?1)"""
        if not self._catalog.exists(ref) and (now := self._state.value(sql, [ref])):
            raise Refused(f"{ref} was renamed to {now}.")

    def fate(self, ref: str, since: float) -> str | None:
        """The ref that a memory has now, or None if it was forgotten after `since`."""
        sql = """SELECT c.id, (SELECT ref FROM steps WHERE origin = s.ref AND change = c.id)
            FROM steps s JOIN changes c ON c.id = s.change
            WHERE s.ref = ? AND s.after IS NULL AND c.time >= ? AND c.id > ? AND c.finished
            AND NOT c.undone AND c.kind != 'undo' AND NOT EXISTS (
                SELECT 1 FROM steps later JOIN changes l ON l.id = later.change
                WHERE later.ref = s.ref AND l.id > c.id AND l.kind = 'restore' AND NOT l.undone)
            ORDER BY c.id LIMIT 1"""
        after, now = 0, ref
        while rows := self._state.rows(sql, [now, since, after]):
            after, now = rows[0]
            if now is None:
                return None
        return now
