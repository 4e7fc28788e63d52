"""What the list can be narrowed by. Each choice is a filter in the search box."""

from collections import Counter

from ...store.refs import HOME
from ...store.search.hits import Facets
from ...store.search.query import Filter
from ..widgets.rows import HEADING, Row


class FacetList:
    """Keys are filters as they are typed, such as `type:Decision`."""

    def __init__(self, facets: Facets | None = None, most: int | None = None) -> None:
        self.keys: list[str] = []
        self.filters: dict[str, tuple[Filter, int]] = {}
        if facets:
            several = len(facets.locations) > 1
            self._add("Locations", "in", facets.locations if several else Counter(), most)
            self._add("Collections", "in", facets.collections, most)
            self._add("Types", "type", facets.types, most)
            self._add("Tags", "tag", facets.tags, most and 4 * most)

    def _add(self, title: str, key: str, counts: Counter[str], most: int | None) -> None:
        # The home comes first, however many larger folders there are.
        first = HOME if title == "Locations" else None
        ranked = sorted(counts.items(), key=lambda it: (it[0] != first, -it[1], it[0]))
        if most and len(ranked) > most + 1:
            del ranked[most:]
        new = {
            str(it): (it, n)
            for value, n in ranked
            if str(it := Filter(key, value)) not in self.filters
        }
        if new:
            self.keys += [*([HEADING] if self.keys else []), HEADING + title, *new]
            self.filters |= new
            if left := len(counts) - len(ranked):
                self.keys.append(f"{HEADING} +{left:,}: press f")

    def row(self, key: str, active: list[Filter]) -> Row:
        choice, number = self.filters[key]
        on = key.lower() in (str(it).lower() for it in active)
        name = [("● ", "primary"), (choice.value, "primary bold")] if on else [(choice.value, "")]
        return Row(name, [(f"{number:,}", "muted")])
