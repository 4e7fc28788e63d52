"""What one memory says, reduced to numbers that can be grouped without comparing pairs."""

from array import array
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from itertools import chain
from sys import intern
from zlib import crc32

from ..documents.document import Document
from ..documents.entries import fact_of
from ..locations.base import Location
from ..refs import HOME
from ..search.words import STOP_WORDS, content_terms
from .claims import (
    LEAST_TELLING_BYTES,
    Claim,
    claims_in,
    headings_in,
    is_pointer,
    normal_form,
    stances_of,
    subject_of,
)

SKETCH_SIZE = 5
_MOST_SKETCHED = 4000


@dataclass(slots=True, eq=False)
class Survey:
    ref: str
    location: str
    project: str
    # Whether every agent can be given it, and not only its folder's owner.
    shared: bool
    # Whether it is on a server, whose other clients see no other location.
    served: bool
    # Whether an agent looks for this very file.
    fixed: bool
    version: str
    size: int
    modified: float
    # Equal for memories that say the same under the same headings; 0 if it says nothing.
    content: int
    # Of the entries that a copy could stand in for.
    keys: Sequence[int]
    # Of the entries that say enough to show that two memories have one origin.
    passages: Sequence[int]
    # What its statements settle for its project, and what each one says.
    questions: Sequence[int]
    answers: tuple[str, ...]
    terms: int
    sketch: Sequence[int]

    @property
    def reach(self) -> tuple[bool, ...]:
        """Least for the memory that the most agents and projects are surest to be given."""
        return not self.shared, bool(self.project), self.location != HOME, not self.fixed

    @property
    def preference(self) -> tuple[tuple[bool, ...], int, float, str]:
        """The copy to keep sorts first: the one that reaches most, the fullest, the oldest."""
        return self.reach, -len(self.passages), self.modified, self.ref

    def covers(self, other: "Survey") -> bool:
        """Whether it reaches every agent and project that the other does."""
        stands_in = self.shared and not (self.served or other.served)
        return self.project in ("", other.project) and (
            stands_in or self.location == other.location
        )


def survey(
    document: Document, location: Location, project: str, modified: float, *, fixed: bool
) -> Survey:
    claims = claims_in(document, catch_all=fixed)
    project = intern(project.casefold())
    stances = [it for claim in claims for it in stances_of(claim)]
    telling = (it for it in claims if len(it.form.encode()) >= LEAST_TELLING_BYTES)
    # Texts with nearly the same terms have nearly the same smallest hashes of them.
    terms = _rough_terms(claims) if len(document.body) <= _MOST_SKETCHED else set[str]()
    return Survey(
        document.ref,
        location.name,
        project,
        location.shared,
        bool(location.url),
        fixed,
        document.version,
        len(document.data),
        modified,
        _content(document, claims) if claims else 0,
        _packed(it.key for it in claims if it.key),
        _packed({hash(it.form) for it in telling if not is_pointer(it.fact)}),
        _packed(hash((project, it.question)) for it in stances),
        tuple([intern(it.answer) for it in stances]),
        len(terms),
        _packed(sorted(map(crc32, map(str.encode, terms)))[:SKETCH_SIZE]),
    )


def _packed(numbers: Iterable[int]) -> Sequence[int]:
    """A fifth of the size of a tuple, and nothing for the garbage collector to walk."""
    return array("q", list(numbers))


def terms_in(document: Document) -> set[str]:
    return set(content_terms("\n".join([fact_of(it.text) for it in document.entries])))


def _rough_terms(claims: list[Claim]) -> set[str]:
    """The start of a word stands in for its stem, which takes several times as long to find."""
    text = " ".join([it.form for it in claims])
    words = content_terms(text) if not text.isascii() else set(text.split()) - STOP_WORDS
    return {word.rstrip("s")[:5] for word in words}


def _content(document: Document, claims: list[Claim]) -> int:
    headings = [normal_form(it) for it in headings_in(document).values()]
    if all(it.free for it in claims) and len(headings) < 2:
        return hash(frozenset(it.form for it in claims))
    return hash((subject_of(document), *headings, *((it.setting, it.form) for it in claims)))


def holders(
    surveys: Sequence[Survey], numbers: Callable[[Survey], Sequence[int]]
) -> dict[int, list[Survey]]:
    """For each number that occurs more than once, its memories, once for each occurrence."""
    counts = Counter(chain.from_iterable(map(numbers, surveys)))
    repeated = {number for number, times in counts.items() if times > 1}
    found: dict[int, list[Survey]] = defaultdict(list)
    for it in surveys:
        if not repeated.isdisjoint(held := numbers(it)):
            for number in filter(repeated.__contains__, held):
                found[number].append(it)
    return found
