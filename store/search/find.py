"""Run a query against the index."""

from collections.abc import Iterable, Mapping, Sequence
from typing import NamedTuple

from ..database import Database, marks
from .query import MAX_TERMS, Filter, Query, Term, moment_of
from .words import STOP_WORDS, is_unspaced, stem

SORTS = {
    "recent": "m.modified DESC, m.ref",
    "oldest": "m.modified, m.ref",
    "name": "m.ref COLLATE NOCASE",
    "size": "m.size DESC, m.ref",
    "importance": "m.importance DESC, m.modified DESC",
}

_RANK = "bm25(texts, 2.0, 1.5, 1.0)"
_MAX_CORRECTED = 6
RESCORED, _RESCORED_LENGTH = 24, 64 * 1024
# Counting further costs time, and changes a weight little.
_COMMON = 2000
# Ranking takes time for each match. Among this many, those that say it in their name,
# description or tags are enough to choose from.
_CROWD = 2000
# The links that mark their source as superseded.
SUPERSEDING_LINKS = """links WHERE links.type IN ('EVOLVED_INTO', 'INVALIDATED_BY') AND EXISTS (
    SELECT 1 FROM names JOIN memories later ON later.id = names.memory
    WHERE names.key = links.key AND later.ref != source
    AND (later.ref = target OR target NOT GLOB '*[/:]*'))"""
_STATES = {
    "broken": "m.problem != ''",
    "daily": "(m.collection = 'daily' OR m.dated != m.modified)",
    "untagged": "m.tags = ''",
    "superseded": f"m.ref IN (SELECT source FROM {SUPERSEDING_LINKS})",
}


class Scope(NamedTuple):
    """A condition on `memories m` that every result must meet."""

    sql: str = ""
    values: Sequence[object] = ()


EVERYTHING = Scope()
SUPERSEDED, DAILY = _STATES["superseded"], _STATES["daily"]


class Found(NamedTuple):
    """Refs, best first, and the stems and prefixes to highlight in them."""

    refs: list[str]
    stems: frozenset[str] = frozenset()
    prefixes: tuple[str, ...] = ()
    literals: tuple[str, ...] = ()
    # How many of the first refs hold every word of the query.
    complete: int = 0
    scores: Mapping[str, float] = {}
    # For a memory that was ranked by meaning, its passage that is nearest to the query.
    passages: Mapping[str, str] = {}

    def joined(self, refs: Iterable[str], passages: Mapping[str, str]) -> "Found":
        """With those that were ranked by meaning, after the ones that hold every word."""
        ordered = dict.fromkeys([*self.refs[: self.complete], *refs, *self.refs])
        return self._replace(refs=list(ordered), passages=passages)


class Finder:
    """`hidden` names the locations to leave out."""

    def __init__(self, db: Database, hidden: Sequence[str], scope: Scope = EVERYTHING) -> None:
        self._db = db
        self._hidden = hidden
        self._scope = scope
        self._stems: set[str] = set()
        self._prefixes: set[str] = set()
        self._corrections_left = _MAX_CORRECTED
        self._in_sentence = False

    def find(self, query: Query, limit: int, sort: str | None, *, narrow: bool) -> Found:
        """With `narrow`, partial matches are given only when nothing holds every word."""
        where, values = self.conditions(query)
        if not query.terms:
            tables = "memories m" + " JOIN texts ON texts.rowid = m.id" * bool(query.literals)
            sql = f"SELECT m.ref FROM {tables} WHERE {where} ORDER BY {SORTS[sort or 'recent']}"
            refs = self._db.column(f"{sql} LIMIT ?", [*values, limit])
            return Found(refs, literals=tuple(query.literals), complete=len(refs))

        def run(expression: str) -> dict[str, float]:
            if sort or not self._in_sentence:
                return self._ranked(expression, limit, where, values, sort)
            most = limit if limit < 0 else max(limit, RESCORED)
            return self._by_proximity(self._ranked(expression, most, where, values, None), query)

        def with_all(expressions: list[str]) -> dict[str, float]:
            every = " AND ".join(expressions)
            crowded = limit > 0 and not sort and self._count(every, _CROWD) == _CROWD
            scores = run(f"{{title summary}} : ({every})") if crowded else {}
            return scores if crowded and len(scores) >= limit else run(every)

        self._in_sentence, end = len(query.terms) > 2, None if limit < 0 else limit
        wholes = [self._expression(term) for term in query.terms]
        scores, last = dict[str, float](), query.terms[-1]
        if not sort and not self._in_sentence and self._is_inflected(last):
            scores = with_all([*wholes[:-1], self._expression(last._replace(unfinished=False))])
        if not 0 < limit <= len(scores):
            scores |= {ref: it for ref, it in with_all(wholes).items() if ref not in scores}
        refs = list(scores)[:end]
        complete = len(refs)
        if complete == 0 if narrow else complete != limit:
            parts = dict.fromkeys(part for term in query.terms for part in term.parts())
            loose = list(dict.fromkeys([*wholes, *map(self._expression, list(parts)[:64])]))
            if len(loose) > 1:
                scores = run(" OR ".join(loose))
                refs = list(dict.fromkeys([*refs, *scores]))[:end]
        stems, prefixes = frozenset(self._stems), tuple(self._prefixes)
        return Found(refs, stems, prefixes, complete=complete, scores=scores)

    def matching(
        self,
        expression: str,
        limit: int,
        where: str | None = None,
        values: Sequence[object] = (),
        sort: str | None = None,
    ) -> list[str]:
        if where is None:
            where, values = self.conditions(Query([], [], []))
        return list(self._ranked(expression, limit, where, values, sort))

    def _ranked(
        self, expression: str, limit: int, where: str, values: Sequence[object], sort: str | None
    ) -> dict[str, float]:
        if where == "1" and not sort:
            # Joining only the winners halves the time for a word that most memories hold.
            best = f"SELECT rowid, {_RANK} score FROM texts WHERE texts MATCH ? ORDER BY 2 LIMIT ?"
            sql = f"""SELECT ref, -score FROM ({best}) b JOIN memories m ON m.id = b.rowid
                ORDER BY score, ref"""
        else:
            score, order = ("0", SORTS[sort]) if sort else (f"-{_RANK}", "2 DESC")
            sql = f"""SELECT m.ref, {score} FROM texts CROSS JOIN memories m ON m.id = texts.rowid
                WHERE texts MATCH ? AND {where} ORDER BY {order} LIMIT ?"""
        return dict(self._db.rows(sql, [expression, *values, limit]))

    def _by_proximity(self, ranked: dict[str, float], query: Query) -> dict[str, float]:
        leaders, others = list(ranked)[:RESCORED], list(ranked)[RESCORED:]
        if len(ranked) < 2:
            return ranked
        from math import log

        from .proximity import rescored

        typed = (stem(word) for term in query.terms for word in term.words)
        terms = [it for it in dict.fromkeys([*typed, *sorted(self._stems)]) if it not in STOP_WORDS]
        total: int = self._db.value("SELECT max(id) FROM memories")
        counts = self.frequencies(terms[:MAX_TERMS], _COMMON)
        weights = {term: log(1 + total / (count + 0.5)) for term, count in counts.items()}
        sql = f"""SELECT ref, title || ' ' || summary || ' ' || substr(body, 1, {_RESCORED_LENGTH})
            FROM memories CROSS JOIN texts ON texts.rowid = id WHERE ref IN ({marks(leaders)})"""
        stems: dict[str, str] = dict(self._db.rows(sql, leaders))
        candidates = [(ref, ranked[ref], stems.get(ref, "")) for ref in leaders]
        return rescored(candidates, weights) | dict.fromkeys(others, 0.0) if weights else ranked

    def holding(self, expression: str, limit: int) -> list[str]:
        """Some matches, newest first. Without ranking, the cost does not grow with the store."""
        where, values = self.conditions(Query([], [], []))
        sql = f"""SELECT m.ref FROM texts CROSS JOIN memories m ON m.id = texts.rowid
            WHERE texts MATCH ? AND {where} ORDER BY texts.rowid DESC LIMIT ?"""
        return self._db.column(sql, [expression, *values, limit])

    def frequencies(self, terms: Iterable[str], most: int) -> dict[str, int]:
        """In how many memories each term stands, counting no further than `most`."""
        return {term: self._count(phrase_of(term), most) for term in terms}

    def _count(self, expression: str, most: int) -> int:
        sql = "SELECT count(*) FROM (SELECT 1 FROM texts WHERE texts MATCH ? LIMIT ?)"
        return self._db.value(sql, [expression, most])

    def terms_held(self, refs: Sequence[str], terms: Iterable[str]) -> dict[str, set[str]]:
        """For each memory, those of the terms that stand in its body."""
        sql = f"""SELECT ref, ' ' || body || ' ' FROM memories CROSS JOIN texts ON texts.rowid = id
            WHERE ref IN ({marks(refs)})"""
        spelled = {term: f" {phrase_of(term)[1:-1]} " for term in terms}
        return {
            ref: {term for term, needle in spelled.items() if needle in body}
            for ref, body in self._db.rows(sql, refs)
        }

    def conditions(self, query: Query) -> tuple[str, list[object]]:
        conditions = [f"m.location NOT IN ({marks(self._hidden)})"] * bool(self._hidden)
        conditions += [f"({self._scope.sql})"] * bool(self._scope.sql)
        values: list[object] = [*self._hidden, *self._scope.values]
        groups: dict[object, list[Filter]] = {}
        for item in query.filters:
            # A memory has one type, place and project, so several of those mean "any of".
            either = item.key in ("type", "in", "project") and not item.negated
            groups.setdefault(item.key if either else item, []).append(item)
        for group in groups.values():
            tests = [_test(item) for item in group]
            conditions.append(
                f"{'NOT ' * group[0].negated}({' OR '.join(sql for sql, _ in tests)})"
            )
            values += [value for _, needed in tests for value in needed]
        conditions += ["instr(texts.source, ?)"] * len(query.literals)
        return " AND ".join(conditions) or "1", [*values, *query.literals]

    def _expression(self, term: Term) -> str:
        stems = [stem(word) for word in term.words]
        self._stems.update(stems)
        last = term.words[-1]
        lead = "".join(f"{word} " for word in stems[:-1])
        options = [f'"{lead}{stems[-1]}"']
        if term.inner:
            options.append(f'"{" ".join(map(stem, term.inner))}"')
        others = set[str]()
        if term.unfinished and not is_unspaced(last):
            self._prefixes.add(last)
            anywhere, in_names = f'"{lead}{last}" *', f'title : "{last}" *'
            # One letter begins a word in nearly every text, so names are tried first.
            names_only = len(last) == 1 and not lead and self._exists([in_names])
            options.append(in_names if names_only else anywhere)
            others = self._shorter_stems(last)
        options += [f'"{lead}{other}"' for other in sorted(others - {stems[-1]})]
        if len(stems) == 1 and not term.quoted and not self._exists(options):
            others = self.corrections(last, in_sentence=self._in_sentence)
            options += [f'"{other}"' for other in sorted(others)]
        self._stems.update(others)
        return f"({' OR '.join(options)})"

    def _is_inflected(self, term: Term) -> bool:
        """`hooks` also begins `hookState`, whose rarity would outrank every plain `hook`."""
        word = term.words[-1]
        if not term.unfinished or len(word) < 4 or stem(word) == word or word in STOP_WORDS:
            return False
        return bool(self._db.value("SELECT 1 FROM words WHERE word = ?", [word]))

    def _exists(self, options: list[str]) -> bool:
        sql = f"""SELECT 1 FROM texts CROSS JOIN memories m ON m.id = texts.rowid
            WHERE texts MATCH ? AND m.location NOT IN ({marks(self._hidden)}) LIMIT 1"""
        return any(self._db.value(sql, [option, *self._hidden]) for option in options)

    def _shorter_stems(self, prefix: str) -> set[str]:
        """`configurat` begins `configuration`, which is indexed as `configur`."""
        if len(prefix) < 2:
            return set()
        sql = """SELECT DISTINCT stem FROM words
            WHERE word >= ? AND word < ? AND substr(stem, 1, ?) != ? LIMIT 40"""
        return set(self._db.column(sql, [prefix, prefix + "\U0010ffff", len(prefix), prefix]))

    def corrections(self, word: str, *, in_sentence: bool) -> set[str]:
        """The nearest known words to one that no memory holds."""
        if not (3 < len(word) < 30 and word.isalpha() and self._corrections_left):
            return set()
        from rapidfuzz.distance import OSA
        from rapidfuzz.process import extract

        self._corrections_left -= 1
        slips = 1 if len(word) < 8 else 2
        sql = "SELECT group_concat(word, ' ') FROM words WHERE length(word) BETWEEN ? AND ?"
        known: str = self._db.value(sql, [len(word) - slips, len(word) + slips]) or ""
        near = extract(word, known.split(), scorer=OSA.distance, score_cutoff=slips, limit=8)
        if in_sentence:
            near = [match for match in near if _is_likely_slip(word, match[0])]
        # The word list is only ever added to, so some of it is in no memory any more.
        near = [match for match in near if self._exists([f'"{stem(match[0])}"'])]
        return {stem(match) for match, distance, _ in near if distance == near[0][1]}


def _is_likely_slip(typed: str, known: str) -> bool:
    """Most unknown words in a sentence are spelled right: `walk` does not mean `talk`."""
    same_letters = sorted(typed) == sorted(known)
    return same_letters or (typed[0] == known[0] and max(len(typed), len(known)) > 5)


def phrase_of(term: str) -> str:
    """A term from `content_terms`, as FTS5 takes it."""
    return f'"{" ".join(term) if is_unspaced(term[0]) else term}"'


def _test(item: Filter) -> tuple[str, list[object]]:
    value = item.value
    match item.key:
        case "type":
            return "m.type = ?", [value]
        case "tag" | "project":
            tag = value.lstrip("#") if item.key == "tag" else f"project:{value}"
            return "m.id IN (SELECT memory FROM tags WHERE key = ?)", [tag.casefold()]
        case "by":
            author = "" if value.lower() in ("me", "you") else value.casefold()
            return "instr(char(10) || m.sources || char(10), ?)", [f"\n{author}\n"]
        case "in":
            place = value.rstrip("/:")
            test = """m.location = ? COLLATE NOCASE OR substr(m.path, 1, ?) = ? COLLATE NOCASE
                OR substr(m.ref, 1, ?) = ? COLLATE NOCASE"""
            return test, [place, *(len(place) + 1, f"{place}/") * 2]
        case "is":
            return _STATES[value.lower()], []
        case _:
            return f"m.dated {'<' if item.key == 'before' else '>='} ?", [moment_of(value)]
