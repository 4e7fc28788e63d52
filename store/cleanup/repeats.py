"""Duplicates, of whole memories and of entries. No first fix takes a fact from anyone."""

import re
from collections import Counter, defaultdict
from collections.abc import Callable, Container, Iterable, Iterator, Sequence
from functools import partial
from typing import TYPE_CHECKING

from ..changes.plan import Workspace
from ..documents.document import Document
from ..documents.entries import fact_of
from ..phrases import count
from ..refs import is_daily, stem_of
from . import repairs
from .claims import claims_in
from .contradictions import contradictions
from .findings import Finding, Fix, quoted
from .overlaps import near_copies
from .rewordings import rewordings
from .survey import Survey, holders

if TYPE_CHECKING:
    from ..meaning.pairs import Pair

_MOST_CHOICES = 6
_DATED = re.compile(r"\d{4}-\d\d-\d\d")


def _by_reach(members: Iterable[Survey], heirs: Container[str] = ()) -> list[list[Survey]]:
    """Groups whose first member reaches everyone that the others do."""
    groups: list[list[Survey]] = []
    for member in sorted(members, key=lambda it: (it.reach, it.ref not in heirs, it.preference)):
        if group := next((it for it in groups if it[0].covers(member)), None):
            group.append(member)
        else:
            groups.append([member])
    return groups


def _kept_apart(groups: list[list[Survey]]) -> list[list[Survey]]:
    """Copies for one project in locations with different readers, once each has only one."""
    projects: dict[str, list[Survey]] = defaultdict(list)
    for first, *_ in groups if all(len(it) == 1 for it in groups) else ():
        projects[first.project].append(first)
    return [members for members in projects.values() if len(members) > 1]


def _why_apart(members: Iterable[Survey]) -> str:
    if any(it.served for it in members):
        return " A server has readers of its own, so neither copy stands in for the other."
    return " No agent sees more than one of them: share one location to keep just that copy."


def _keepers(members: Sequence[Survey]) -> list[str]:
    return [it.ref for it in members[:_MOST_CHOICES] if all(map(it.covers, members))]


def _versions(members: Iterable[Survey]) -> dict[str, str]:
    return {it.ref: it.version for it in members}


class Repeats:
    def __init__(self, surveys: Iterable[Survey], document_of: Callable[[str], Document]) -> None:
        self._document_of = document_of
        # A log repeats itself by nature.
        self._surveys = {
            it.ref: it
            for it in surveys
            if it.content and not (is_daily(it.ref) or _DATED.match(stem_of(it.ref)))
        }
        # The exact copies of each memory that stands for them.
        self._copies: dict[str, list[Survey]] = {}
        # Memories that take in others, and so must outlast every other fix.
        self._heirs: set[str] = set()
        self._apart: set[tuple[str, ...]] = set()

    def findings(self, alike: "Iterable[Pair]") -> Iterator[Finding]:
        """Each step sets aside the memories that it would remove, so no later one uses them."""
        yield from self._set_copies_aside()
        for members in near_copies(self._removable(), self._document_of):
            yield self._near_copy(members)
        for ref, copies in self._copies.items():
            yield self._copy([self._surveys[ref], *copies])
        yield from self._repeated_entries()
        yield from rewordings(alike, self._surveys, self._document_of)
        yield from contradictions(list(self._surveys.values()), self._document_of)

    def _removable(self) -> list[Survey]:
        return [it for it in self._surveys.values() if not it.fixed]

    def _set_copies_aside(self) -> Iterator[Finding]:
        for same in holders(self._removable(), lambda it: (it.content,)).values():
            groups = _by_reach(same)
            for first, *copies in groups:
                if copies:
                    self._copies[first.ref] = copies
                    self._heirs.add(first.ref)
                for copy in copies:
                    del self._surveys[copy.ref]
            for members in _kept_apart(groups):
                self._apart.add(tuple(it.ref for it in members))
                message = self._sameness(members) + _why_apart(members)
                yield Finding("duplicate", _versions(members), message)

    def _sameness(self, members: list[Survey]) -> str:
        text = fact_of(self._document_of(members[0].ref).entries[0].text)
        return f"{len(members):,} memories say the same: {quoted(text)}"

    def _copy(self, members: list[Survey]) -> Finding:
        refs = [it.ref for it in members]
        fixes = [
            Fix(f"keep only {ref}", partial(_unite, keeper=ref, merged=[], dropped=refs), ref)
            for ref in _keepers(members)
        ]
        saves = sum(it.size for it in members[1:])
        return Finding("duplicate", _versions(members), self._sameness(members), fixes, saves=saves)

    def _near_copy(self, variants: list[Survey]) -> Finding:
        copies = [copy for it in variants for copy in self._copies.pop(it.ref, [])]
        members = [*variants, *copies]
        distinct, repeated = [it.ref for it in variants], [it.ref for it in copies]
        for ref in distinct[1:]:
            del self._surveys[ref]
        self._heirs.add(distinct[0])

        def fixes(label: str, merged: list[str], dropped: list[str]) -> list[Fix]:
            unite = partial(_unite, merged=merged, dropped=dropped)
            return [
                Fix(f"{label} {ref}", partial(unite, keeper=ref), ref) for ref in _keepers(variants)
            ]

        merging = fixes("merge into", distinct, repeated)
        gist = quoted(self._document_of(distinct[0]).description)
        return Finding(
            "duplicate",
            _versions(members),
            f"{len(members):,} memories say much the same: {gist}",
            # The first fix is the one that loses nothing.
            [merging[0], *fixes("keep only", [], distinct + repeated), *merging[1:]],
            [(ref, self._document_of(ref).body.strip()) for ref in distinct[:_MOST_CHOICES]],
            min(it.size for it in variants) // 2 + sum(it.size for it in copies),
        )

    def _repeated_entries(self) -> Iterator[Finding]:
        """One finding for all the entries that the same memories repeat."""
        repeated: dict[tuple[str, ...], dict[int, int]] = defaultdict(dict)
        for key, places in holders(list(self._surveys.values()), lambda it: it.keys).items():
            times = Counter(it.ref for it in places)
            groups = _by_reach([self._surveys[ref] for ref in times], self._heirs)
            for first, *others in groups:
                refs = (first.ref, *(it.ref for it in others if it.ref not in self._heirs))
                if (copies := sum(times[ref] for ref in refs)) > 1:
                    repeated[refs][key] = copies
            for members in _kept_apart(groups):
                refs = tuple(it.ref for it in members)
                if refs not in self._apart and self._heirs.isdisjoint(refs):
                    repeated[refs][key] = len(members)
        for refs, keys in repeated.items():
            yield self._entry_finding([self._surveys[ref] for ref in refs], keys)

    def _entry_finding(self, members: list[Survey], copies: dict[int, int]) -> Finding:
        refs, first = [it.ref for it in members], members[0]
        claims = claims_in(self._document_of(first.ref), catch_all=first.fixed)
        facts = {it.key: it.fact for it in claims if it.key in copies}
        one = len(copies) == 1
        repair = partial(repairs.keep_entries_once, refs=refs, keys=set(copies))
        place = "only in" if len(refs) > 1 else "once in"
        fixes = [
            Fix(f"keep {'it' if one else 'them'} {place} {ref}", partial(repair, keeper=ref))
            for ref in _keepers(members)
        ]
        what = (
            f"An entry appears {sum(copies.values()):,} times"
            if one
            else f"{len(copies):,} entries are repeated"
        )
        where = count(len(refs), "memory") if len(refs) > 1 else "one memory"
        apart = "" if fixes else _why_apart(members)
        return Finding(
            "duplicate",
            _versions(members),
            f"{what} in {where}: {quoted(next(iter(facts.values()), ''))}{apart}",
            fixes,
            saves=sum((copies[key] - 1) * len(fact.encode()) for key, fact in facts.items()),
            detail="\n".join(facts.values()),
        )


def _unite(workspace: Workspace, keeper: str, merged: list[str], dropped: list[str]) -> None:
    if merged:
        repairs.merge(workspace, keeper, [ref for ref in merged if ref != keeper])
    if dropped:
        repairs.keep_one(workspace, keeper, [ref for ref in dropped if ref != keeper])
