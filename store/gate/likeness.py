"""Tell the same text from similar text. Similarity suggests; it never merges."""

import hashlib
import re
from collections.abc import Iterable
from functools import lru_cache
from typing import NamedTuple

from ..catalog import Catalog
from ..documents.document import Document
from ..documents.entries import comparable, fact_of, find_entries
from ..memory import Memory, find_memory
from ..refs import is_daily
from ..search.find import Scope, phrase_of
from ..search.query import parse_query
from ..search.words import content_terms, stem, words

SIMILAR = 0.6
# The same for vectors, which find two facts about one tool about 0.5 alike.
SIMILAR_IN_MEANING = 0.7
_SHORTLIST = 8
_COMMON = 200
_NEGATION = re.compile(
    r"(?i)\b(?:not|no|never|avoid|cannot|without|stop)\b|n['\u2019]t\b|[不别没勿]|ない|않"
)
_OPPOSITES = (
    ("befor", "after"),
    ("on", "off"),
    ("enabl", "disabl"),
    ("allow", "deni"),
    ("allow", "forbid"),
    ("true", "fals"),
    ("like", "dislik"),
    ("like", "hate"),
    ("more", "less"),
    ("includ", "exclud"),
    ("requir", "option"),
)
# Words that a rewording adds or drops without saying anything new.
_PADDING = {"alway", "use", "rather", "instead", "over", "user", "realli", "like", "prefer", "want"}


class Similar(NamedTuple):
    ref: str
    score: float
    text: str
    contradicts: bool
    superseded: bool = False


# The gate asks about one text many times over, and only reads the answer.
@lru_cache(maxsize=4)
def facts_in(text: str) -> list[str]:
    # The leading line keeps a rule at the start of the text from reading as a header.
    return [entry.text for entry in find_entries(f"#\n#\n#\n#\n{text}")] or [text]


def fingerprint(text: str) -> str:
    return hashlib.sha256("\n".join(map(comparable, facts_in(text))).encode()).hexdigest()[:32]


def terms_of(text: str) -> frozenset[str]:
    return frozenset(term for fact in facts_in(text) for term in content_terms(fact_of(fact)))


def likeness(ours: frozenset[str], theirs: Iterable[str]) -> float:
    """The share of terms that two texts have in common, from 0 to 1."""
    other = frozenset(theirs)
    if not (shared := ours & other):
        return 0.0
    plain = 2 * len(shared) / (len(ours) + len(other))
    if len(core := shared - _PADDING) < 2:
        return plain
    return max(plain, 1.9 * len(core) / (len(ours - _PADDING) + len(other - _PADDING)))


def may_contradict(ours: str, theirs: str) -> bool:
    """Whether only one is negated, or they give opposites, or different numbers or names."""
    if bool(_NEGATION.search(ours)) != bool(_NEGATION.search(theirs)):
        return True
    our_stems, their_stems = ({stem(word) for word in words(it)} for it in (ours, theirs))
    only_ours, only_theirs = our_stems - their_stems, their_stems - our_stems
    if any(only_ours & {*pair} and only_theirs & {*pair} for pair in _OPPOSITES):
        return True
    return bool(_particulars(ours, theirs) and _particulars(theirs, ours))


def _particulars(text: str, other: str) -> set[str]:
    found = re.findall(r"\b[^\W\d]*+\d\w*|(?<=[\w,] )[A-Z]\w*", fact_of(text))
    return {word for it in found for word in words(it)} - set(words(other))


def adds_nothing(text: str, kept: str) -> bool:
    """Whether a rewording only repeats the words of the text that was kept, in their order."""
    remaining = iter(content_terms(kept))
    telling = (term for term in content_terms(fact_of(text)) if term not in _PADDING)
    return all(term in remaining for term in telling) and not may_contradict(text, kept)


def holder_of(catalog: Catalog, fact: str, project: str) -> Memory | None:
    """A memory that an agent in this project would be given, and that has this very entry."""
    stems, finder = [stem(word) for word in words(fact_of(fact))[:32]], catalog.finder()
    # Nearly every text is new, and its longest words show that far sooner than the whole phrase.
    longest = sorted(set(stems), key=lambda it: (-len(it), it))[:4]
    if not stems or not finder.holding(" AND ".join(f'"{it}"' for it in longest), 1):
        return None
    wanted = comparable(fact)
    for ref in finder.matching(f'body : "{" ".join(stems)}"', 50):
        memory = find_memory(catalog, ref)
        if not memory or is_daily(ref) or memory.project not in ("", project):
            continue
        if any(comparable(entry.text) == wanted for entry in memory.entries):
            return memory
    return None


def most_similar(catalog: Catalog, text: str, ignoring: str = "") -> Similar | None:
    """A memory that stands comes before any that is superseded."""
    facts = [(fact, terms_of(fact)) for fact in dict.fromkeys([text, *facts_in(text)[:20]])]
    best: Similar | None = None
    refs = [it for it in shortlist(catalog, facts[0][1]) if it != ignoring and not is_daily(it)]
    held = catalog.finder().terms_held(refs, {term for _, terms in facts for term in terms})
    for ref in refs:
        # No entry is more alike than all the terms shared with its memory, which the index has.
        promising = any(likeness(it, it & held.get(ref, set())) >= SIMILAR for _, it in facts)
        memory = find_memory(catalog, ref) if promising else None
        old = bool(memory and catalog.links.successor(ref))
        for theirs in _passages(memory) if memory else []:
            their_terms = frozenset(content_terms(fact_of(theirs)))
            for ours, our_terms in facts:
                score = likeness(our_terms, their_terms)
                if score >= SIMILAR and (
                    not best or (old, -score) < (best.superseded, -best.score)
                ):
                    best = Similar(ref, score, theirs, may_contradict(ours, theirs), old)
    return best or _reworded(catalog, facts_in(text)[:8], ignoring)


def _reworded(catalog: Catalog, facts: list[str], ignoring: str) -> Similar | None:
    scope = Scope(*catalog.finder().conditions(parse_query("-is:daily")))
    nearest = catalog.meaning.near([fact_of(it) for it in facts], scope)
    alike = [
        (near, ours)
        for ours, found in zip(facts, nearest, strict=True)
        for near in found
        if near.likeness >= SIMILAR_IN_MEANING and near.ref != ignoring
    ]
    for near, ours in sorted(alike, key=lambda it: -it[0].likeness):
        memory = find_memory(catalog, near.ref)
        if theirs := memory and next((it for it in _passages(memory) if near.is_in(it)), None):
            old = bool(catalog.links.successor(near.ref))
            return Similar(
                near.ref, min(near.likeness, 1), theirs, may_contradict(ours, theirs), old
            )
    return None


def rewordings(catalog: Catalog, text: str, others: list[str]) -> list[int]:
    """The positions of those texts that are alike in meaning, most alike first."""
    scores = catalog.meaning.likenesses(fact_of(text), [fact_of(it) for it in others])
    alike = (at for at, score in enumerate(scores) if score >= SIMILAR_IN_MEANING)
    return sorted(alike, key=lambda at: -scores[at])


def shortlist(catalog: Catalog, terms: frozenset[str]) -> list[str]:
    """Memories that share rare terms with a text. Common ones are slow to rank by."""
    finder = catalog.finder()
    counts = finder.frequencies(sorted(terms, key=lambda it: (-len(it), it))[:40], _COMMON)
    known = sorted((it for it in counts if counts[it]), key=counts.__getitem__)
    rare = [phrase_of(it) for it in known if counts[it] < _COMMON]
    common = [phrase_of(it) for it in known if counts[it] == _COMMON]
    refs = finder.matching(" OR ".join(rare), _SHORTLIST) if rare else []
    # A text could be alike through its common terms alone only if they are most of it.
    if len(common) > len(terms) * SIMILAR / (2 - SIMILAR):
        refs += finder.holding(f"body : NEAR({' '.join(common[:8])}, 24)", _SHORTLIST // 2)
    return list(dict.fromkeys(refs))


def _passages(document: Document) -> list[str]:
    whole = [document.body.strip()] if len(document.body) < 8000 else []
    return [*(entry.text for entry in document.entries[:2000]), *whole]
