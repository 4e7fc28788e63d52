"""Turn files into index rows."""

import re
import sqlite3
import time

from ..database import Database
from ..documents.document import PROJECT_TAG, Document
from ..documents.side_links import read_side_links
from ..documents.versions import version_of
from ..locations import Location, Stored
from ..memory import Memory
from ..refs import SIDE_LINKS, name_key, ref_of, stem_of, target_key
from .query import moment_of
from .schema import NAME_ENDING, Progress
from .words import identifier_parts, stem, words

# Short transactions let other writers in, and let the app show rows while it indexes.
_FIRST_BATCH_SECONDS, _LONGEST_BATCH_SECONDS = 0.05, 0.5
_BULK = 500
_MERGED_PAGES = 500
_DATE = re.compile(r"\d{4}-\d\d-\d\d")
_SHOWN_KEYS = ("name", "title", "description", "tags", "aliases", "links", "sources", "importance")
_INSERT_LINK = "INSERT INTO links VALUES (?, ?, ?, ?, ?, ?, ?)"


def index_paths(db: Database, paths: list[tuple[Location, str]], progress: Progress | None) -> bool:
    changed, done, seconds, listed = False, 0, _FIRST_BATCH_SECONDS, set[str]()
    while done < len(paths):
        # Files are read inside the transaction, so an older reading never overwrites a newer.
        with db.transaction() as connection:
            vocabulary: set[str] = set()
            deadline = time.monotonic() + seconds
            while done < len(paths) and time.monotonic() < deadline:
                changed |= _index_path(connection, *paths[done], vocabulary)
                done += 1
            new = filter(_is_worth_listing, sorted(vocabulary - listed))
            spelled = ((word, stem(word)) for word in new)
            connection.executemany("INSERT OR IGNORE INTO words VALUES (?, ?)", spelled)
            listed |= vocabulary
        seconds = min(2 * seconds, _LONGEST_BATCH_SECONDS)
        if progress:
            progress(done, len(paths))
    if changed and done >= _BULK and 2 * done > db.value("SELECT count(*) FROM memories"):
        _merge_segments(db)
    return changed


def _merge_segments(db: Database) -> None:
    """Each batch leaves segments of its own, and every query looks each term up in all of them."""
    pages, busy = -_MERGED_PAGES, True  # a negative number begins a merge of everything
    while busy:
        with db.transaction() as connection:
            before = connection.total_changes
            connection.execute("INSERT INTO texts (texts, rank) VALUES ('merge', ?)", [pages])
            pages, busy = _MERGED_PAGES, connection.total_changes - before > 1


def _is_worth_listing(word: str) -> bool:
    """Whether a typo could be corrected to the word, or its stem hides some of its prefixes."""
    return (2 < len(word) < 30 and word.isalpha()) or (len(word) < 200 and stem(word) != word)


def index_side_links(db: Database, home: Location) -> bool:
    listing = "SELECT * FROM links WHERE side"
    with db.transaction() as connection:
        stored = home.read(SIDE_LINKS)
        before = connection.execute(listing).fetchall()
        rows = [
            (source, target_key(link.target), *link, 1)
            for source, link in read_side_links(stored.data if stored else None)
        ]
        connection.execute("DELETE FROM links WHERE side")
        connection.executemany(_INSERT_LINK, rows)
        connection.execute("UPDATE side_links SET stamp = ?", [stored.stamp if stored else None])
    return set(before) != set(rows)


def remove_memories(connection: sqlite3.Connection, memories: list[tuple[int, str]]) -> None:
    for number, ref in memories:
        connection.execute("DELETE FROM memories WHERE id = ?", [number])
        connection.execute("DELETE FROM texts WHERE rowid = ?", [number])
        connection.execute("DELETE FROM names WHERE memory = ?", [number])
        connection.execute("DELETE FROM tags WHERE memory = ?", [number])
        connection.execute("DELETE FROM links WHERE source = ? AND NOT side", [ref])


def drop_unused_passages(connection: sqlite3.Connection) -> None:
    """Vectors outlive their memory, so that a rename, an edit or an undo need not compute them."""
    sketches = connection.execute("SELECT keys FROM sketches")
    used = {key for (keys,) in sketches for key in memoryview(keys).cast("q")}
    unused = [row for row in connection.execute("SELECT key FROM passages") if row[0] not in used]
    connection.executemany("DELETE FROM passages WHERE key = ?", unused)


def erase_deleted_text(db: Database) -> bool:
    """Rewrite the index so that no word of a deleted memory is left in its file."""
    with db.transaction() as connection:
        connection.execute("INSERT INTO texts (texts) VALUES ('optimize')")
        connection.execute("DELETE FROM screened")
        drop_unused_passages(connection)
        kept = {
            word
            for (text,) in connection.execute("SELECT source FROM texts")
            for word in [*words(text), *identifier_parts(text)]
        }
        spent = [row for row in connection.execute("SELECT word FROM words") if row[0] not in kept]
        connection.executemany("DELETE FROM words WHERE word = ?", spent)
    return db.scrub()


def _index_path(
    connection: sqlite3.Connection, location: Location, path: str, vocabulary: set[str]
) -> bool:
    ref = ref_of(location.name, path)
    stored = location.read(path) if location.holds(path) else None
    known = "SELECT id, version, modified FROM memories WHERE ref = ?"
    row = connection.execute(known, [ref]).fetchone()
    if stored and row and row[1:] == (_version(stored), stored.modified):
        connection.execute("UPDATE memories SET stamp = ? WHERE id = ?", [stored.stamp, row[0]])
        return False
    if row:
        remove_memories(connection, [(row[0], ref)])
    if stored:
        document = Memory(ref, location, stored)
        number = _insert_memory(connection, location.name, path, stored, document)
        _insert_text(connection, number, path, document, vocabulary)
    if row or stored:
        connection.execute("INSERT INTO changed (ref) VALUES (?)", [ref])
    return bool(row or stored)


def _version(stored: Stored) -> str:
    return stored.unreadable or version_of(stored.data)


def _insert_memory(
    connection: sqlite3.Connection, location: str, path: str, stored: Stored, document: Document
) -> int | None:
    ref, folder = document.ref, path.rpartition("/")[0]
    date = _DATE.match(stem_of(ref))
    number = connection.execute(
        "INSERT INTO memories VALUES (NULL, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)",
        [
            *(ref, location, path, stored.stamp, _version(stored)),
            *(document.name[:300], document.description[:1000], document.type[:100]),
            *("\n".join(document.tags), document.project, folder.partition("/")[0]),
            *("\n".join(document.sources).casefold(), document.importance, stored.modified),
            (date and moment_of(date[0])) or stored.modified,
            *(len(stored.data), document.problem),
        ],
    ).lastrowid
    in_project = [PROJECT_TAG + document.project] * bool(document.project)
    names = [(stem_of(ref), 0), (document.name, 1), *((name, 2) for name in document.other_names)]
    keys = [(name_key(name), rank) for name, rank in names]
    keys += [(target_key(name), NAME_ENDING) for name, _ in names]
    connection.executemany(
        "INSERT OR IGNORE INTO names VALUES (?, ?, ?)",
        [(number, *it) for it in dict.fromkeys(keys)],
    )
    connection.executemany(
        "INSERT OR IGNORE INTO tags VALUES (?, ?, ?)",
        [(number, tag.casefold(), tag) for tag in [*document.tags, *in_project]],
    )
    connection.executemany(
        _INSERT_LINK, [(ref, target_key(link.target), *link, 0) for link in document.links]
    )
    return number


def _insert_text(
    connection: sqlite3.Connection,
    number: int | None,
    path: str,
    document: Document,
    vocabulary: set[str],
) -> None:
    header, text = document.header, document.text
    title = dict.fromkeys([stem_of(document.ref), document.name, *document.other_names])
    # Every other value is searchable too. The keys are not, or `type` would match everything.
    values = [
        text[field.value_start : field.end]
        for key, field in header.fields.items()
        if key not in _SHOWN_KEYS
    ]
    head = text[: header.body_start] if header.problem else text[: header.opening]
    columns = [
        words(" ".join({name_key(name): name for name in title}.values())),
        words(" ".join([header.text("description"), *document.tags])),
        words(" ".join([document.body, head, *values, path.rpartition(".")[0]]))
        + identifier_parts(text),
    ]
    for column in columns:
        vocabulary.update(column)
    connection.execute(
        "INSERT INTO texts (rowid, title, summary, body, source) VALUES (?, ?, ?, ?, ?)",
        [number, *(" ".join(map(stem, column)) for column in columns), text],
    )
