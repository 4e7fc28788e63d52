"""The vectors of every memory's passages, kept in the index by their content.

A passage is a memory's description, an entry, or part of a long entry. Its vector is stored
twice: as bytes, and as signs, which are short enough to read all of them for each query.
"""

import hashlib
import random
import textwrap
from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING, NamedTuple

import numpy as np
from numpy.typing import NDArray

from ..database import marks
from ..documents.document import Document
from ..documents.entries import fact_of
from ..refs import location_of
from ..search.find import Scope
from .encoder import Encoder, Floats, latin_part, unit
from .installed import Model

if TYPE_CHECKING:
    from ..catalog import Catalog

_PASSAGE_CHARACTERS = 500
_MOST_PASSAGES = 400
_MOST_CHARACTERS = 256 * 1024
_STEP = 8
_PAGE = 500

Signs = NDArray[np.uint64]


class Sketches(NamedTuple):
    """One element for each passage, except in `refs`, into which `owners` points."""

    refs: list[str]
    owners: NDArray[np.intp]
    keys: NDArray[np.int64]
    signs: Signs


def signs_of(vectors: Floats) -> Signs:
    bits = np.pad(vectors > 0, [(0, 0), (0, -vectors.shape[1] % 64)])
    return np.packbits(bits, axis=1).view(np.uint64)


def differences(ours: Signs, theirs: Signs) -> NDArray[np.int32]:
    return np.bitwise_count(ours ^ theirs).sum(axis=1, dtype=np.int32)


def _passages_of(document: Document) -> list[str]:
    facts = [document.header.text("description"), *(fact_of(it.text) for it in document.entries)]
    pieces = (
        piece
        for fact in facts[:_MOST_PASSAGES]
        for piece in (
            textwrap.wrap(fact, _PASSAGE_CHARACTERS) if len(fact) > _PASSAGE_CHARACTERS else [fact]
        )
    )
    passages = list(dict.fromkeys(pieces))[:_MOST_PASSAGES]
    # A label or a date is near to many things, and says little.
    return [it for it in passages if len(it.split()) > 3 or not it.isascii()] or passages


class Vectors:
    def __init__(self, catalog: "Catalog", model: Model) -> None:
        self._catalog, self.model = catalog, model
        self.encoder = Encoder(catalog.home.model, model.name)

    def readable(self, text: str) -> str:
        """What the model is shown of a text; nothing if it could only guess."""
        shown = text if self.model.multilingual or text.isascii() else latin_part(text)
        return " ".join(shown.split()) if any(map(str.isalpha, shown)) else ""

    def likeness(self, cosines: Floats) -> Floats:
        """0 for unrelated texts and 1 for equal ones, whatever the model."""
        return ((cosines - self.model.baseline) / (1 - self.model.baseline)).astype(np.float32)

    def sketches(self, scope: Scope) -> Sketches:
        sql = f"""SELECT ref, keys, signs FROM memories m CROSS JOIN sketches ON memory = m.id
            WHERE model = ? AND length(keys) AND {scope.sql or 1}"""
        rows = self._catalog.index.db.rows(sql, [self.model.digest, *scope.values])
        keys = np.frombuffer(b"".join([row[1] for row in rows]), np.int64)
        signs = np.frombuffer(b"".join([row[2] for row in rows]), np.uint64)
        return Sketches(
            [row[0] for row in rows],
            np.repeat(np.arange(len(rows)), np.array([len(row[1]) // 8 for row in rows], np.intp)),
            keys,
            signs.reshape(len(keys), len(signs) // max(len(keys), 1)),
        )

    def passages(self, keys: Sequence[int]) -> dict[int, tuple[str, Floats]]:
        found: dict[int, tuple[str, Floats]] = {}
        for start in range(0, len(keys), _PAGE):
            page = keys[start : start + _PAGE]
            sql = f"SELECT key, text, vector FROM passages WHERE key IN ({marks(page)})"
            if rows := self._catalog.index.db.rows(sql, page):
                stored = np.frombuffer(b"".join([row[2] for row in rows]), np.int8)
                vectors = unit(stored.reshape(len(rows), -1).astype(np.float32))
                found |= {row[0]: (row[1], it) for row, it in zip(rows, vectors, strict=True)}
        return found

    def build(self, numbers: list[int], *, gently: bool) -> Iterator[int]:
        """Sketch these memories in short steps, yielding how many are done. Any step may be the
        last, and what it has computed is kept. `gently` uses one core."""
        # Programs that build at the same time then share the work.
        random.shuffle(numbers)
        for done, number in enumerate(numbers):
            for _ in self._sketch(number, gently):
                yield done
            yield done + 1

    def _sketch(self, number: int, gently: bool) -> Iterator[None]:
        catalog, digest = self._catalog, self.model.digest
        sql = """SELECT ref, version, substr(source, 1, ?) FROM memories JOIN texts
            ON texts.rowid = id WHERE id = ?
            AND NOT EXISTS (SELECT 1 FROM sketches WHERE memory = id AND model = ?)"""
        rows = catalog.index.db.rows(sql, [_MOST_CHARACTERS, number, digest])
        if not rows or not (location := catalog.locations.get(location_of(rows[0][0]))):
            return
        ref, version, source = rows[0]
        document = Document(ref, source.encode(), dialect=location.layout.dialect)
        texts = {self._key(it): it for it in _passages_of(document) if self.readable(it)}
        vectors = {key: it for key, (_, it) in self.passages(list(texts)).items()}
        missing = [key for key in texts if key not in vectors]
        while True:
            step, missing = missing[:_STEP], missing[_STEP:]
            shown = [self.readable(texts[key]) for key in step]
            readings = map(self.encoder.read, shown) if gently else self.encoder.read_all(shown)
            vectors |= {key: it.vector for key, it in zip(step, readings, strict=True)}
            with catalog.index.db.transaction() as connection:
                # Text that was purged meanwhile must not come back.
                current = "SELECT 1 FROM memories WHERE id = ? AND version = ?"
                if not connection.execute(current, [number, version]).fetchall():
                    return
                connection.executemany(
                    "INSERT OR IGNORE INTO passages VALUES (?, ?, ?)",
                    [(key, texts[key], _packed(vectors[key])) for key in step],
                )
                if not missing:
                    keys = np.array(list(vectors), np.int64).tobytes()
                    signs = signs_of(np.array([*vectors.values()])).tobytes() if vectors else b""
                    row = [number, digest, keys, signs]
                    connection.execute("INSERT OR REPLACE INTO sketches VALUES (?, ?, ?, ?)", row)
                    return
            yield

    def _key(self, text: str) -> int:
        digest = hashlib.blake2b(text.encode(), digest_size=8, key=self.model.digest.encode())
        return int.from_bytes(digest.digest(), signed=True)


def _packed(vector: Floats) -> bytes:
    return np.rint(vector * (127 / np.abs(vector).max())).astype(np.int8).tobytes()
