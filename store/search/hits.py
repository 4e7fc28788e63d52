"""What the index knows about memories without opening them."""

from collections import Counter
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from ..database import Database, marks
from ..locations import Location
from .find import SUPERSEDING_LINKS, Found
from .highlight import snippet

_PAGE = 500


class Hit(NamedTuple):
    ref: str
    path: str
    name: str
    description: str
    location: str
    type: str
    tags: list[str]
    project: str
    modified: float
    size: int
    problem: str
    snippet: str
    superseded: bool


class Facets(NamedTuple):
    """How many memories there are in each location and collection, and of each type and tag."""

    locations: Counter[str]
    collections: Counter[str]
    types: Counter[str]
    tags: Counter[str]


def load_hits(
    db: Database, locations: Mapping[str, Location], refs: Sequence[str], found: Found | None
) -> list[Hit]:
    searched = found if found and (found.stems or found.literals) else None
    source = "ifnull((SELECT source FROM texts WHERE rowid = m.id), '')" if searched else "''"
    hits: dict[str, Hit] = {}
    for start in range(0, len(refs), _PAGE):
        page = refs[start : start + _PAGE]
        sql = f"""SELECT ref, path, name, description, location, type, tags, project, modified,
            size, problem, {source}, EXISTS (SELECT 1 FROM {SUPERSEDING_LINKS} AND source = m.ref)
            FROM memories m WHERE ref IN ({marks(page)})"""
        for row in db.rows(sql, page):
            hit = Hit(*row)
            if hit.location in locations:
                hits[hit.ref] = hit._replace(
                    path=locations[hit.location].full_path(hit.path),
                    tags=row[6].split("\n") if row[6] else [],
                    snippet=_why(hit, searched) if searched else "",
                    superseded=bool(hit.superseded),
                )
    return [hits[ref] for ref in refs if ref in hits]


def _why(hit: Hit, found: Found) -> str:
    """`hit.snippet` is still the whole text."""
    by_meaning = hit.ref not in found.refs[: found.complete] and found.passages.get(hit.ref)
    return snippet(by_meaning or hit.snippet, found) or " ".join((by_meaning or "").split())[:200]


def count_facets(db: Database) -> Facets:
    facets = Facets(Counter(), Counter(), Counter(), Counter())
    grouped = "SELECT location, collection, type, count(*) FROM memories GROUP BY 1, 2, 3"
    for location, collection, kind, number in db.rows(grouped):
        facets.locations[location] += number
        facets.collections[collection] += number
        facets.types[kind] += number
    facets.tags.update(dict(db.rows("SELECT max(tag), count(*) FROM tags GROUP BY key")))
    del facets.collections[""], facets.types[""]
    return facets
