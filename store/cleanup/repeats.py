"""Duplicates and contradictions. Two memories are compared only if they already share a hash."""

from collections import Counter, defaultdict
from collections.abc import Callable, Hashable, Iterable, Iterator, Sequence
from functools import partial
from itertools import combinations

from ..catalog import Catalog
from ..documents.document import Document
from ..documents.entries import fact_of
from ..gate.likeness import may_contradict
from ..phrases import count
from ..refs import HOME, is_daily, path_of
from . import repairs
from .findings import Finding, Fix, quoted
from .survey import SKETCH_SIZE, Survey, normal_form, terms_in

_MOST_CHOICES = 6
_NEARLY_THE_SAME = 0.8
_LARGEST_BUCKET = 12
# More variants than this are the rows of a table, not a disagreement.
_MOST_VARIANTS = 3
_LEAST_ENTRY_BYTES = 24

# A memory, and the number of one of its entries.
Place = tuple[Survey, int]


def _preference(survey: Survey) -> tuple[bool, bool, int, float, str]:
    """The copy to keep sorts first: in the home, for every project, the fullest, the first."""
    return (
        survey.location != HOME,
        bool(survey.project),
        -len(survey.marks),
        survey.modified,
        survey.ref,
    )


def _by_project(members: Sequence[Survey]) -> list[list[Survey]]:
    """Two projects may each need the same fact, unless the home holds it for all."""
    members = sorted(members, key=_preference)
    if members[0].location == HOME and not members[0].project:
        return [members]
    projects: dict[str, list[Survey]] = defaultdict(list)
    for member in members:
        projects[member.project].append(member)
    return list(projects.values())


def _grouped(surveys: Iterable[Survey], key: Callable[[Survey], Hashable]) -> list[list[Survey]]:
    groups: dict[Hashable, list[Survey]] = defaultdict(list)
    for survey in surveys:
        groups[key(survey)].append(survey)
    return [group for group in groups.values() if len(group) > 1]


class Repeats:
    def __init__(
        self, catalog: Catalog, surveys: Iterable[Survey], document_of: Callable[[str], Document]
    ) -> None:
        self._catalog, self._document_of = catalog, document_of
        # A log repeats itself by nature, and an index repeats the others.
        self._surveys = {it.ref: it for it in surveys if it.marks and not self._is_log_or_index(it)}

    def _is_log_or_index(self, survey: Survey) -> bool:
        listing = self._catalog.locations[survey.location].layout.index_file
        return (
            path_of(survey.ref) == listing
            or is_daily(survey.ref)
            or survey.ref.rpartition("/")[2][:4].isdigit()
        )

    def findings(self) -> Iterator[Finding]:
        """Each step sets aside the memories that it would remove, so no later one uses them."""
        yield from self._copies()
        yield from self._near_copies()
        yield from self._repeated_entries()
        yield from self._contradictions()

    def _copies(self) -> Iterator[Finding]:
        groups = _grouped(self._surveys.values(), lambda it: (frozenset(it.marks), it.outline))
        for group in groups:
            for members in _by_project(group):
                members = [
                    it for it in members if not repairs.has_fixed_place(self._catalog, it.ref)
                ]
                if len(members) > 1:
                    text = fact_of(self._document_of(members[0].ref).entries[0].text)
                    message = f"{len(members):,} memories say the same: {quoted(text)}"
                    yield self._memory_finding(members, message, identical=True)

    def _memory_finding(self, members: list[Survey], message: str, *, identical: bool) -> Finding:
        refs = [it.ref for it in members]

        def fixes(label: str, repair: Callable[..., None]) -> list[Fix]:
            return [
                Fix(label.format(ref), partial(_with_others, repair, ref, refs), ref)
                for ref in refs[:_MOST_CHOICES]
            ]

        keeping, merging = (
            fixes("keep only {}", repairs.keep_one),
            fixes("merge into {}", repairs.merge),
        )
        for member in members[1:]:
            del self._surveys[member.ref]
        shown = [] if identical else refs[:_MOST_CHOICES]
        return Finding(
            "duplicate",
            {it.ref: it.version for it in members},
            message,
            # Where they differ at all, the first fix is the one that loses nothing.
            keeping if identical else [merging[0], *keeping, *merging[1:]],
            [(ref, self._document_of(ref).body.strip()) for ref in shown],
            sum(it.size for it in members[1:]),
        )

    def _near_copies(self) -> Iterator[Finding]:
        leaders: dict[str, str] = {}
        terms: dict[str, set[str]] = {}
        sketched = [it for it in self._surveys.values() if len(it.sketch) == SKETCH_SIZE]
        tried: set[tuple[str, str]] = set()
        for kept in combinations(range(SKETCH_SIZE), 3):
            a, b, c = kept
            for bucket in _grouped(
                sketched, lambda it, a=a, b=b, c=c: (it.sketch[a], it.sketch[b], it.sketch[c])
            ):
                pairs = (
                    combinations(sorted(bucket, key=_preference), 2)
                    if len(bucket) <= _LARGEST_BUCKET
                    else ()
                )
                for first, second in pairs:
                    if (pair := (first.ref, second.ref)) not in tried and second.ref not in leaders:
                        tried.add(pair)
                        if first.ref not in leaders and self._nearly_same(first, second, terms):
                            leaders[second.ref] = first.ref
        groups: dict[str, list[str]] = defaultdict(list)
        for ref, leader in leaders.items():
            if leader not in leaders:
                groups[leader].append(ref)
        for leader, refs in groups.items():
            members = [self._surveys[ref] for ref in [leader, *sorted(refs)]]
            gist = quoted(self._document_of(leader).description)
            message = f"{len(members):,} memories say nearly the same: {gist}"
            yield self._memory_finding(members, message, identical=False)

    def _nearly_same(self, first: Survey, second: Survey, terms: dict[str, set[str]]) -> bool:
        if len(_by_project([first, second])) > 1 or repairs.has_fixed_place(
            self._catalog, second.ref
        ):
            return False
        for ref in (first.ref, second.ref):
            terms[ref] = terms.get(ref) or terms_in(self._document_of(ref))
        ours, theirs = terms[first.ref], terms[second.ref]
        if len(ours & theirs) < _NEARLY_THE_SAME * len(ours | theirs):
            return False
        return not may_contradict(
            self._document_of(first.ref).body, self._document_of(second.ref).body
        )

    def _places(self, numbers: Callable[[Survey], Sequence[int]]) -> list[list[Place]]:
        """The entries that share a number with another."""
        counts = Counter(number for it in self._surveys.values() for number in numbers(it))
        groups: dict[int, list[Place]] = defaultdict(list)
        for survey in self._surveys.values():
            for at, number in enumerate(numbers(survey)):
                if number and counts[number] > 1:
                    groups[number].append((survey, at))
        return list(groups.values())

    def _text(self, place: Place) -> str:
        return self._document_of(place[0].ref).entries[place[1]].text

    def _repeated_entries(self) -> Iterator[Finding]:
        for places in self._places(lambda it: it.marks):
            text, mark = self._text(places[0]), places[0][0].marks[places[0][1]]
            if len(normal_form(text).encode()) < _LEAST_ENTRY_BYTES or text.lstrip().startswith(
                ("```", "|")
            ):
                continue
            times = Counter(survey.ref for survey, _ in places)
            for members in _by_project(list({it.ref: it for it, _ in places}.values())):
                refs = [it.ref for it in members]
                if (copies := sum(times[ref] for ref in refs)) > 1:
                    fixes = [
                        Fix(
                            f"keep it only in {ref}",
                            partial(repairs.keep_one_entry, keeper=ref, refs=refs, mark=mark),
                        )
                        for ref in refs[:_MOST_CHOICES]
                    ]
                    where = f"in {count(len(refs), 'memory')}" if len(refs) > 1 else "in one memory"
                    message = f"An entry stands {copies:,} times {where}: {quoted(fact_of(text))}"
                    versions, saves = (
                        {it.ref: it.version for it in members},
                        (copies - 1) * len(text.encode()),
                    )
                    yield Finding(
                        "duplicate", versions, message, fixes, saves=saves, detail=normal_form(text)
                    )

    def _contradictions(self) -> Iterator[Finding]:
        for places in self._places(lambda it: it.skeletons):
            variants = {survey.marks[at]: (survey, at) for survey, at in places}
            for pair in (
                combinations(variants.values(), 2) if len(variants) <= _MOST_VARIANTS else ()
            ):
                newer, older = sorted(pair, key=lambda it: (-it[0].modified, -it[1]))
                projects = {newer[0].project, older[0].project}
                if len(projects) == 1 and may_contradict(self._text(newer), self._text(older)):
                    yield self._contradiction(newer, older)

    def _contradiction(self, newer: Place, older: Place) -> Finding:
        def fix(age: str, winner: Place, loser: Place) -> Fix:
            repair = partial(
                repairs.overrule,
                winner=winner[0].ref,
                loser=loser[0].ref,
                losing_mark=loser[0].marks[loser[1]],
            )
            return Fix(f"keep the {age}: {quoted(fact_of(self._text(winner)), 50)}", repair)

        first, second = (fact_of(self._text(it)) for it in (newer, older))
        return Finding(
            "contradiction",
            {it.ref: it.version for it, _ in (newer, older)},
            f"{quoted(first, 50)} against {quoted(second, 50)}",
            [fix("newer", newer, older), fix("older", older, newer)],
            [(it[0].ref, self._text(it)) for it in (newer, older)],
            detail=first + second,
        )


def _with_others(
    repair: Callable[..., None], keeper: str, refs: list[str], workspace: object
) -> None:
    repair(workspace, keeper, [ref for ref in refs if ref != keeper])
