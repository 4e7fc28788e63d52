"""Whether search by meaning is on, and what it adds. While it is off, every answer is empty."""

import os
import threading
import time
from collections.abc import Callable, Iterator, Sequence
from typing import TYPE_CHECKING, NamedTuple, TypeVar

from ..errors import MemtuiError, Refused
from ..search.find import RESCORED, Found, Scope
from ..search.query import parse_query, without_filters
from ..search.schema import Progress
from .installed import NEEDS_EXTRA, Model, has_extra, installed_model

if TYPE_CHECKING:
    from ..catalog import Catalog
    from .pairs import Pair
    from .ranking import Near
    from .vectors import Vectors

T = TypeVar("T")

# What a query spends on memories that have no vectors yet. Until then their words find them.
_CATCH_UP_SECONDS = 0.25
_MOST_CHARACTERS = 2000
_UNSKETCHED = "FROM memories WHERE id NOT IN (SELECT memory FROM sketches WHERE model = ?)"


class SearchKind(NamedTuple):
    """`waiting` memories have no vectors yet. `problem` is why an installed model is not used."""

    kind: str
    model: str = ""
    waiting: int = 0
    problem: str = ""

    def __str__(self) -> str:
        if self.kind == "words":
            return f"by words ({self.problem or '`memtui setup semantic` adds meaning'})"
        waiting = f"; {self.waiting:,} still to be read" * bool(self.waiting)
        return f"by words and meaning ({self.model}{waiting})"


class Meaning:
    def __init__(self, catalog: "Catalog") -> None:
        self._catalog, self._folder = catalog, catalog.home.model
        self._loaded: Vectors | None = None
        self._loading = threading.Lock()
        self._failed: tuple[Model, str] | None = None

    def _model(self) -> tuple[Model | None, str]:
        """The model to use, or why there is none although one was set up."""
        model, wanted = installed_model(self._folder), self._catalog.config.search.model
        if not model:
            return None, ""
        if not has_extra():
            return None, f"meaning {NEEDS_EXTRA}"
        if model.name != wanted:
            return None, f"{wanted} is not installed: run `memtui setup semantic`"
        if self._failed and self._failed[0] == model:
            return None, f"{self._failed[1]}; run `memtui setup semantic`"
        return model, ""

    @property
    def on(self) -> bool:
        return self._model()[0] is not None

    def kind(self) -> SearchKind:
        """A model that does not run is known as such only after `load`."""
        model, problem = self._model()
        if not model:
            return SearchKind("words", problem=problem)
        waiting = self._catalog.index_rows(f"SELECT count(*) {_UNSKETCHED}", [model.digest])
        return SearchKind("meaning", model.name, waiting[0][0])

    def load(self) -> "Vectors | None":
        with self._loading:
            model = self._model()[0]
            if model and not (self._loaded and self._loaded.model == model):
                # Starting a pool of BLAS threads takes longer than all the arithmetic here.
                os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
                try:
                    from .vectors import Vectors

                    self._loaded = Vectors(self._catalog, model)
                except (MemtuiError, ImportError) as error:
                    self._failed = model, str(error)
                    return None
            return self._loaded if model else None

    def source_of(self, name: str | None) -> str:
        """A folder's absolute path, or a name on the hub. By default, that of the settings."""
        self._catalog.require_person("set up search by meaning")
        if not has_extra():
            raise Refused(f"Search by meaning {NEEDS_EXTRA}.")
        name = name or self._catalog.config.search.model
        is_folder = os.path.isdir(os.path.expanduser(name)) or name.startswith((".", "~"))
        return os.path.abspath(os.path.expanduser(name)) if is_folder else name

    def needs_install(self, source: str) -> bool:
        """A folder always does: its files may have changed, and copying them costs little."""
        return os.path.isabs(source) or not self.load() or self.kind().model != source

    def install(self, source: str) -> None:
        from .installing import install_model

        install_model(source, self._folder)
        self._failed = None

    def remove(self) -> bool:
        import shutil

        self._catalog.require_person("turn off search by meaning")
        if not os.path.isdir(self._folder):
            return False
        shutil.rmtree(self._folder)
        with self._catalog.index.db.transaction() as connection:
            connection.execute("DELETE FROM sketches")
            connection.execute("DELETE FROM passages")
        return True

    def steps(self, *, gently: bool = True) -> Iterator[tuple[int, int]]:
        """Give vectors to the memories that have none, in short steps of (done, total)."""
        if model := self._model()[0]:
            rows = self._catalog.index_rows(f"SELECT id {_UNSKETCHED}", [model.digest])
            if rows and (vectors := self.load()):
                for done in vectors.build([number for (number,) in rows], gently=gently):
                    yield done, len(rows)

    def build(self, progress: Progress | None = None, *, gently: bool = False) -> None:
        if not self.on:
            return
        from ..search.indexer import drop_unused_passages

        self._catalog.refresh()
        for step in self.steps(gently=gently):
            if progress:
                progress(*step)
        with self._catalog.index.db.transaction() as connection:
            drop_unused_passages(connection)

    def _using(
        self, work: "Callable[[Vectors], T]", seconds: float = _CATCH_UP_SECONDS
    ) -> T | None:
        """Do work with vectors, after spending up to `seconds` on those that are missing."""
        if not (vectors := self.load()):
            return None
        deadline = time.monotonic() + seconds

        def caught_up() -> T:
            for _ in self.steps(gently=False):
                if time.monotonic() > deadline:
                    break
            return work(vectors)

        return self._catalog.healing(caught_up)

    def near(
        self,
        texts: Sequence[str],
        scope: Scope,
        including: Sequence[str] = (),
        seconds: float = _CATCH_UP_SECONDS,
    ) -> "list[list[Near]]":
        """For each text, the nearest memories, and those named in `including`."""

        def work(vectors: "Vectors") -> "list[list[Near]]":
            from .ranking import nearest

            shown = [vectors.readable(text[:_MOST_CHARACTERS]) for text in texts]
            found = iter(nearest(vectors, [it for it in shown if it], scope, including))
            return [next(found) if it else [] for it in shown]

        return self._using(work, seconds) or [[] for _ in texts]

    def likenesses(self, text: str, others: Sequence[str]) -> list[float]:
        """How alike each of a few texts is to this one."""
        vectors = self.load() if others else None
        if not vectors or not (ours := vectors.readable(text[:_MOST_CHARACTERS])):
            return [0.0] * len(others)
        shown = [vectors.readable(it[:_MOST_CHARACTERS]) for it in others]
        first, *readings = vectors.encoder.read_all([ours, *shown])
        return [
            float(vectors.likeness(first.vector @ it.vector)) if theirs else 0.0
            for theirs, it in zip(shown, readings, strict=True)
        ]

    def pairs(self, scope: Scope, least: float) -> "list[Pair]":
        """Of the memories that have vectors."""
        if not (vectors := self.load()):
            return []
        from .pairs import alike_pairs

        return self._catalog.healing(lambda: alike_pairs(vectors, scope, least))

    def blend(self, text: str, found: Found, limit: int) -> Found:
        """Memories that hold every word stay first, and what is quoted is meant to the letter."""
        if found.complete == limit or not self.on:
            return found
        query = parse_query(text)
        if not query.terms or any(term.quoted for term in query.terms):
            return found

        def work(vectors: "Vectors") -> Found:
            from .ranking import blended

            if not (shown := vectors.readable(without_filters(text)[:_MOST_CHARACTERS])):
                return found
            finder = self._catalog.finder()
            words = finder.find(query, RESCORED, None, narrow=False).scores
            passages = blended(vectors, shown, Scope(*finder.conditions(query)), words)
            joined = found.joined(passages, passages)
            return joined._replace(refs=joined.refs[:limit]) if limit >= 0 else joined

        return self._using(work) or found
