"""What one memory says, reduced to numbers that can be grouped without comparing pairs."""

import re
from typing import NamedTuple
from zlib import crc32

from ..documents.document import Document
from ..documents.entries import comparable, fact_of
from ..search.words import content_terms

SKETCH_SIZE = 5
_FILLERS = frozenset(
    ("a", "an", "the", "is", "are", "always", "please", "should", "do", "does", "")
)
_PUNCTUATION = ".,;:!*`\"'“”。，、"
# What two statements differ in when they contradict each other.
_PARTICULAR = re.compile(
    r"(?i:\b(?:not|no|never|avoid|cannot|don['’]t|doesn['’]t|isn['’]t|(?:en|dis)abled?|true|false)\b)"
    r"|[不别没勿]|\w*\d[\w.]*|(?<=[\w,] )[A-Z]\w*",
    re.ASCII,
)
_LEAST_TELLING = 12
_MOST_SKETCHED = 4000


class Survey(NamedTuple):
    """`marks` and `skeletons` have a number for each entry; a skeleton of 0 tells nothing."""

    ref: str
    location: str
    project: str
    version: str
    size: int
    modified: float
    marks: tuple[int, ...]
    skeletons: tuple[int, ...]
    # Of its headings, since the same entries under others say something else.
    outline: int
    sketch: tuple[int, ...]


def normal_form(entry: str) -> str:
    """Equal for entries that differ only in marks, case, punctuation and words that say nothing."""
    words = (word.strip(_PUNCTUATION) for word in comparable(entry).split())
    return " ".join([word for word in words if word not in _FILLERS])


def mark_of(entry: str) -> int:
    return hash(normal_form(entry) or entry)


def _skeleton(entry: str) -> int:
    rest = normal_form(_PARTICULAR.sub("", fact_of(entry[:600]))) if len(entry) <= 600 else ""
    return hash(rest) if len(rest.encode()) >= _LEAST_TELLING - 4 else 0


def terms_in(document: Document) -> set[str]:
    return {term for entry in document.entries for term in content_terms(fact_of(entry.text))}


def survey(document: Document, location: str, project: str, modified: float) -> Survey:
    texts = [entry.text for entry in document.entries]
    headings = re.findall(r"(?m)^#{2,6} .*", document.body) if "##" in document.body else []
    # Texts with nearly the same terms have nearly the same smallest hashes of them.
    terms = terms_in(document) if len(document.body) <= _MOST_SKETCHED else set[str]()
    return Survey(
        document.ref,
        location,
        project.casefold(),
        document.version,
        len(document.data),
        modified,
        tuple(map(mark_of, texts)),
        tuple(map(_skeleton, texts)),
        hash(tuple(map(comparable, headings))),
        tuple(sorted(crc32(term.encode()) for term in terms)[:SKETCH_SIZE]),
    )
