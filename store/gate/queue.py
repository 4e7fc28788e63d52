"""The proposals that wait, and the memory of what the person turned down."""

import json
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

from ..actor import PERSON
from ..catalog import Catalog
from ..changes.kinds import UNDECODABLE, Append, Change, Create, from_json, kind_of, to_json
from ..errors import MemtuiError, NotFound, Refused
from ..refs import location_of
from ..state import HIGHEST_ID, OUTSIDE
from .likeness import (
    SIMILAR,
    adds_nothing,
    facts_in,
    fingerprint,
    likeness,
    may_contradict,
    rewordings,
    terms_of,
)

_COLUMNS = """id, time, author, ref, change, shown, text, fingerprint, thread, repeats, category,
    caution, reasons"""
# Rewordings are compared with the latest refusals; exact repeats are found among all of them.
# Proposals have no stored vectors, so only the latest are compared by meaning.
_REREAD = 24
_RECENT_REFUSALS = 5000


# Not frozen, which would treble the time to list a long queue.
@dataclass
class Proposal:
    """`shown` identifies the plan that was last put before the person."""

    id: int
    time: float
    author: str
    ref: str
    change_json: str
    shown: str
    text: str
    fingerprint: str
    thread: int | None
    repeats: int
    category: str
    caution: str
    reasons_json: str
    # Later proposals that say this in other words.
    rewordings: list["Proposal"] = field(default_factory=list["Proposal"])

    @cached_property
    def change(self) -> Change:
        return self._decoded(from_json, self.change_json)

    @property
    def reasons(self) -> list[str]:
        return self._decoded(json.loads, self.reasons_json)

    def _decoded(self, decode: Callable[[str], Any], text: str) -> Any:
        try:
            return decode(text)
        except UNDECODABLE:
            raise MemtuiError(
                f"Proposal {self.id} is damaged. `memtui status` sets it aside."
            ) from None

    @property
    def adds_text(self) -> bool:
        return isinstance(self.change, Create | Append)

    @property
    def mere_repeats(self) -> list["Proposal"]:
        """The rewordings that approval closes. One that says more keeps waiting."""
        return [other for other in self.rewordings if adds_nothing(other.text, self.text)]

    @property
    def times_proposed(self) -> int:
        return self.repeats + sum(other.repeats for other in self.rewordings)


class Queue:
    def __init__(self, catalog: Catalog) -> None:
        self._catalog = catalog
        self._state = catalog.state

    def _select(self, where: str, values: list[Any]) -> list[Proposal]:
        sql = f"SELECT {_COLUMNS} FROM proposals WHERE waiting AND {where} ORDER BY id"
        return [Proposal(*row) for row in self._state.rows(sql, values)]

    def waiting(self) -> list[Proposal]:
        """Oldest first, one for each group of rewordings. An agent sees only its own."""
        threads: dict[int, Proposal] = {}
        for proposal in self._select("author = ifnull(?, author)", [self._catalog.agent]):
            first = threads.setdefault(proposal.thread or proposal.id, proposal)
            if first is not proposal:
                first.rewordings.append(proposal)
        return list(threads.values())

    def size(self) -> int:
        return self._state.value("SELECT count(*) FROM proposals WHERE waiting")

    @property
    def is_full(self) -> bool:
        return self.size() >= self._catalog.config.gate.max_waiting

    def was_passed_by(self, writes: int) -> bool:
        """Whether agents have stored this many writes at once in the last day."""
        since = self._catalog.clock() - 86400
        # The usual day has too few changes of any kind, which one row shows.
        sql = "SELECT time FROM changes WHERE id <= (SELECT max(id) FROM changes) - ? ORDER BY id"
        if (self._state.value(f"{sql} DESC LIMIT 1", [writes - 1]) or 0) <= since:
            return False
        sql = """SELECT 1 FROM changes WHERE time > ? AND actor NOT IN (?, ?)
            ORDER BY id DESC LIMIT 1 OFFSET ?"""
        return bool(self._state.value(sql, [since, PERSON, OUTSIDE, writes - 1]))

    def fates(self, limit: int) -> list[tuple[int, str, str]]:
        """The author's latest proposals: number, ref, and what became of each."""
        sql = """SELECT p.id, p.ref, waiting, kind, detail
            FROM proposals p LEFT JOIN changes c ON c.id = decided_by
            WHERE p.author = ? ORDER BY p.id DESC LIMIT ?"""
        return [
            (
                number,
                ref,
                "waiting"
                if waiting
                else _refusal(kind, detail)
                if kind == "reject"
                else "approved",
            )
            for number, ref, waiting, kind, detail in self._state.rows(
                sql, [self._catalog.author, limit]
            )
            if self._is_visible(ref)
        ]

    def get(self, number: int) -> Proposal:
        number = min(number, HIGHEST_ID)
        thread = "ifnull(thread, id) = (SELECT ifnull(thread, id) FROM proposals WHERE id = ?)"
        group = self._select(thread, [number])
        if group and group[0].id == number:
            return replace(group[0], rewordings=group[1:])
        if member := next((it for it in group if it.id == number), None):
            return member
        sql = "SELECT kind FROM proposals p JOIN changes c ON c.id = decided_by WHERE p.id = ?"
        if kind := self._state.value(sql, [number]):
            verb = "rejected" if kind == "reject" else "approved"
            raise Refused(f"Proposal {number} was already {verb}.")
        raise NotFound(f"There is no proposal {number}.")

    def base(self, number: int) -> bytes | None:
        """The target as its author saw it."""
        return self._state.value("SELECT base FROM proposals WHERE id = ?", [number])

    def add(self, change: Change, ref: str, base: bytes | None, **facts: Any) -> int:
        """With an `id` among the facts, it takes the place of that proposal."""
        values = {
            "time": self._catalog.clock(),
            "author": self._catalog.author,
            **facts,
            "ref": ref,
            "change": to_json(change),
            "base": base,
            "terms": " ".join(terms_of(facts["text"])),
            "thread": self.thread_for(facts["text"], ref, kind_of(change)),
            "reasons": json.dumps(facts["reasons"], ensure_ascii=False),
        }
        sql = f"""REPLACE INTO proposals ({", ".join(values)}) VALUES (:{", :".join(values)})
            RETURNING id"""
        with self._state.transaction() as connection:
            return connection.execute(sql, values).fetchall()[0][0]

    def withdraw(self, number: int) -> None:
        with self._state.transaction() as connection:
            connection.execute("DELETE FROM proposals WHERE id = ? AND waiting", [number])

    def count_repeat(self, number: int) -> None:
        with self._state.transaction() as connection:
            connection.execute("UPDATE proposals SET repeats = repeats + 1 WHERE id = ?", [number])

    def mark_shown(self, number: int, shown: str) -> None:
        with self._state.transaction() as connection:
            connection.execute("UPDATE proposals SET shown = ? WHERE id = ?", [shown, number])

    def reserved_refs(self) -> frozenset[str]:
        sql = "SELECT ref FROM proposals WHERE waiting AND base IS NULL"
        return frozenset(self._state.column(sql))

    def waiting_twin(self, mark: str) -> Proposal | None:
        twins = self._select("fingerprint = ?", [mark])
        return next((twin for twin in twins if self._is_visible(twin.ref)), None)

    def _is_visible(self, ref: str) -> bool:
        """An answer of "forgotten" or "waiting" would tell an agent what a hidden location held."""
        return not self._catalog.agent or location_of(ref) in self._catalog.visible_locations

    def thread_for(self, text: str, ref: str, kind: str) -> int | None:
        """The group of waiting additions that this text rewords, if there is one."""
        if kind not in ("create", "append"):
            return None
        terms = terms_of(text)
        sql = """SELECT ifnull(thread, id), terms, text, ref FROM proposals
            WHERE waiting AND change ->> 'kind' = ? AND (? = 'create' OR ref = ?) ORDER BY id"""
        rows = [it for it in self._state.rows(sql, [kind, kind, ref]) if self._is_visible(it[3])]
        scored = ((likeness(terms, it[1].split()), it[0], it[2]) for it in rows)
        alike = sorted((it for it in scored if it[0] >= SIMILAR), reverse=True)
        if not alike:
            latest = rows[-_REREAD:]
            found = rewordings(self._catalog, text, [it[2] for it in latest])
            alike = [(0.0, latest[at][0], latest[at][2]) for at in found]
        return next((it[1] for it in alike[:20] if not may_contradict(text, it[2])), None)

    def declined(self, mark: str, since: float = 0) -> str | None:
        """How the person turned down exactly this, in words that follow "This was"."""
        sql = """SELECT declined.ref, kind, detail FROM declined JOIN changes c ON c.id = change
            WHERE fingerprint = ? AND finished AND NOT undone AND time >= ? ORDER BY change DESC"""
        rows = self._state.rows(sql, [mark, since])
        return next((_refusal(*how) for ref, *how in rows if self._is_visible(ref)), None)

    def declined_like(self, text: str) -> str | None:
        sql = """SELECT declined.ref, terms, kind, detail
            FROM declined JOIN changes c ON c.id = change
            WHERE finished AND NOT undone AND terms != '' ORDER BY change DESC LIMIT ?"""
        facts = list(dict.fromkeys([text, *facts_in(text)[:20]]))
        wanted = [terms_of(fact) for fact in facts]
        for ref, terms, kind, detail in self._state.rows(sql, [_RECENT_REFUSALS]):
            alike = any(likeness(ours, terms.split()) >= SIMILAR for ours in wanted)
            if alike and self._is_visible(ref):
                return _refusal(kind, detail)
        exact = next(filter(None, (self.declined(fingerprint(fact)) for fact in facts)), None)
        return exact or self._rejected_in_other_words(text)

    def _rejected_in_other_words(self, text: str) -> str | None:
        if not self._catalog.meaning.on:
            return None
        sql = """SELECT p.ref, text, detail FROM proposals p JOIN changes c ON c.id = decided_by
            WHERE kind = 'reject' AND finished AND NOT undone ORDER BY c.id DESC LIMIT ?"""
        rows = [it for it in self._state.rows(sql, [_REREAD]) if self._is_visible(it[0])]
        found = rewordings(self._catalog, text, [it[1] for it in rows])
        return _refusal("reject", rows[found[0]][2]) if found else None


def _refusal(kind: str, detail: str) -> str:
    if kind != "reject":
        return "forgotten by the person"
    reason = detail.partition("because: ")[2]
    return f'rejected by the person, who said: "{reason}"' if reason else "rejected by the person"
