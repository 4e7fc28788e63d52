"""The links around one memory: a tree, its chain of corrections, and links that it may lack."""

from collections.abc import Collection
from typing import NamedTuple

from .catalog import Catalog
from .documents.links import SUPERSEDING
from .gate.likeness import likeness, shortlist, terms_of
from .links import Link
from .memory import Memory, find_memory
from .refs import is_daily, stem_of
from .search.words import content_terms

_DEPTH = 3
_MOST_CHILDREN = 30
_MOST_BRANCHES = 300
_MOST_SUGGESTED = 5
_ALIKE = 0.2


class Branch(NamedTuple):
    """`ref` is the far end of `link`. `lasts` says, for each level down to it, if none follows."""

    link: Link
    ref: str | None
    outgoing: bool
    lasts: tuple[bool, ...]


class Suggestion(NamedTuple):
    ref: str
    why: str


class Surroundings(NamedTuple):
    """`chain` runs from the oldest memory to the one that stands; empty without corrections."""

    branches: list[Branch]
    chain: list[str]
    suggestions: list[Suggestion]


def surroundings(catalog: Catalog, address: str) -> Surroundings:
    memory = catalog.read(address)
    catalog.refresh()
    branches: list[Branch] = []
    _grow(catalog, memory, (), {memory.ref}, branches)
    chain = [
        *reversed(_follow(catalog, memory.ref, forward=False)),
        memory.ref,
        *_follow(catalog, memory.ref, forward=True),
    ]
    chain = list(dict.fromkeys(chain))
    linked = {branch.ref for branch in branches if len(branch.lasts) == 1}
    return Surroundings(
        branches, chain * (len(chain) > 1), suggestions(catalog, memory, {*chain, *linked})
    )


def _links_of(catalog: Catalog, memory: Memory) -> list[tuple[Link, str | None, bool]]:
    outgoing = [(link, link.to, True) for link in catalog.links.outgoing(memory)]
    incoming = [(link, link.source, False) for link in catalog.links.incoming(memory.ref, 200)]
    return sorted([*outgoing, *incoming], key=lambda it: it[0].written.kind != "typed")


def _grow(
    catalog: Catalog,
    memory: Memory,
    above: tuple[bool, ...],
    seen: set[str],
    branches: list[Branch],
) -> None:
    """Below the first level, only memories that are not in the tree yet."""
    links = _links_of(catalog, memory)
    if above:
        firsts: dict[str, tuple[Link, str | None, bool]] = {}
        for link in links:
            if link[1] and link[1] not in seen:
                firsts.setdefault(link[1], link)
        links = list(firsts.values())[:_MOST_CHILDREN]
    fresh = {ref for _, ref, _ in links if ref} - seen
    seen |= fresh
    for number, (link, ref, outgoing) in enumerate(links, 1):
        lasts = (*above, number == len(links))
        branches.append(Branch(link, ref, outgoing, lasts))
        # An index leads to everything, and so says nothing of this memory.
        if (
            ref in fresh
            and ref
            and len(lasts) < _DEPTH
            and len(branches) < _MOST_BRANCHES
            and not catalog.is_index(ref)
        ):
            fresh.remove(ref)
            if child := find_memory(catalog, ref):
                _grow(catalog, child, lasts, seen, branches)


def _follow(catalog: Catalog, ref: str, *, forward: bool) -> list[str]:
    chain = [ref]
    while memory := find_memory(catalog, chain[-1]):
        steps = (
            other
            for link, other, outgoing in _links_of(catalog, memory)
            if other
            and outgoing == forward
            and link.written.type in SUPERSEDING
            and other not in chain
        )
        if not (step := next(steps, None)):
            break
        chain.append(step)
    return chain[1:]


def suggestions(
    catalog: Catalog, memory: Memory, linked: Collection[str | None] = ()
) -> list[Suggestion]:
    ours = terms_of(memory.body[:4000])
    found: list[tuple[float, Suggestion]] = []
    for ref in shortlist(catalog, ours):
        other = (
            None
            if ref == memory.ref or ref in linked or is_daily(ref) or catalog.is_index(ref)
            else find_memory(catalog, ref)
        )
        if not other or (other.project and memory.project and other.project != memory.project):
            continue
        name, score = set(content_terms(stem_of(ref))), likeness(ours, terms_of(other.body[:4000]))
        if len(name) > 1 and name <= ours:
            found.append((1 + score, Suggestion(ref, "its name is in the text")))
        elif score >= _ALIKE:
            found.append((score, Suggestion(ref, f"{score:.0%} alike")))
    return [suggestion for _, suggestion in sorted(found, reverse=True)[:_MOST_SUGGESTED]]
