"""Scan every location. What was learned of a memory is kept until it changes."""

from collections.abc import Callable, Iterator
from functools import lru_cache

from ..catalog import Catalog
from ..database import marks
from ..documents.document import Document
from ..erasing.redaction import secrets_in
from ..refs import location_of
from ..search.find import DAILY, Scope
from .findings import Finding
from .repairs import has_fixed_place
from .repeats import Repeats
from .rewordings import REWORDED
from .single import expiry_of, findings_in
from .stale import stale_findings, superseded
from .structure import Structure
from .survey import Survey, survey

_BATCH = 250
_EDITABLE = "problem = '' OR problem LIKE '%header%'"


class Scanner:
    def __init__(self, catalog: Catalog) -> None:
        self._catalog = catalog
        self._surveys: dict[str, Survey] = {}
        self._own: dict[str, list[Finding]] = {}
        self._expiries: dict[str, float] = {}
        self._locations: object = None

    def scan(self, progress: Callable[[int, int], None] | None = None) -> list[Finding]:
        """Worst first, dismissed ones included."""
        self._catalog.refresh()
        return self._catalog.healing(lambda: self._scan(progress))

    def _scan(self, progress: Callable[[int, int], None] | None) -> list[Finding]:
        catalog = self._catalog
        catalog.meaning.build(progress)
        connection = catalog.index.db.connection
        # One snapshot of the index, whatever is written while the scan runs.
        connection.execute("BEGIN")
        try:
            self._update(progress)
            findings = self._findings()
        finally:
            connection.rollback()
        return sorted({it.key: it for it in findings}.values(), key=lambda it: it.rank)

    def _findings(self) -> list[Finding]:
        catalog, surveys = self._catalog, self._surveys
        document_of, successors = lru_cache(maxsize=2000)(self._document), superseded(catalog)
        # A lasting memory must not be dropped for a copy that is on its way out.
        passing = successors.keys() | self._expiries.keys()
        current = (it for it in surveys.values() if it.ref not in passing)
        versions = {ref: it.version for ref, it in surveys.items()}
        alike = catalog.meaning.pairs(Scope(f"NOT {DAILY}"), REWORDED)
        return [
            *(finding for found in self._own.values() for finding in found),
            *self._secrets_in_read_only(),
            *Repeats(current, document_of).findings(alike),
            *Structure(catalog, versions, document_of).findings(),
            *stale_findings(catalog, surveys, self._expiries, successors),
        ]

    def _secrets_in_read_only(self) -> Iterator[Finding]:
        sql = f"SELECT ref, version, problem FROM memories WHERE NOT ({_EDITABLE})"
        for ref, version, problem in self._catalog.index_rows(sql):
            known = location_of(ref) in self._catalog.locations
            if known and (secrets := secrets_in(self._document(ref).text)):
                kinds = ", ".join(dict.fromkeys(secrets.values()))
                message = f"It holds a secret ({kinds}), but cannot be changed here: {problem}."
                yield Finding("secret", {ref: version}, message)

    def _document(self, ref: str) -> Document:
        """From the index, which has the exact text of every UTF-8 file."""
        sql = "SELECT source FROM memories JOIN texts ON texts.rowid = id WHERE ref = ?"
        return self._parsed(ref, self._catalog.index.db.value(sql, [ref]) or "")

    def _parsed(self, ref: str, text: str) -> Document:
        return Document(ref, text.encode(), dialect=self._catalog.location_for(ref).layout.dialect)

    def _update(self, progress: Callable[[int, int], None] | None) -> None:
        unknown = self._drop_outdated()
        for done in range(0, len(unknown), _BATCH):
            if progress:
                progress(done, len(unknown))
            batch = unknown[done : done + _BATCH]
            sql = f"""SELECT ref, source, project, modified FROM memories
                JOIN texts ON texts.rowid = id WHERE id IN ({marks(batch)})"""
            for ref, text, project, modified in self._catalog.index.db.rows(sql, batch):
                self._learn(self._parsed(ref, text), project, modified)
        if progress:
            progress(len(unknown), len(unknown))

    def _drop_outdated(self) -> list[int]:
        """Returns the ids of the memories that are then unknown."""
        catalog = self._catalog
        reconfigured, self._locations = self._locations is not catalog.locations, catalog.locations
        outdated, unknown = set(self._surveys), list[int]()
        # Row by row: all at once, they would take as much memory as the surveys.
        sql = f"SELECT id, ref, version FROM memories WHERE {_EDITABLE}"
        for number, ref, version in catalog.index.db.connection.execute(sql):
            if not reconfigured and (known := self._surveys.get(ref)) and known.version == version:
                outdated.discard(ref)
            elif location_of(ref) in catalog.locations:
                unknown.append(number)
        for ref in outdated:
            del self._surveys[ref]
            self._own.pop(ref, None)
            self._expiries.pop(ref, None)
        return unknown

    def _learn(self, document: Document, project: str, modified: float) -> None:
        catalog, ref = self._catalog, document.ref
        if found := findings_in(catalog, document):
            self._own[ref] = found
        if expiry := expiry_of(document):
            self._expiries[ref] = expiry
        location, fixed = catalog.location_for(ref), has_fixed_place(catalog, ref)
        self._surveys[ref] = survey(document, location, project, modified, fixed=fixed)
