"""Choose what an agent is given at the start of a conversation, and with each prompt."""

import sqlite3
import time
from collections.abc import Callable, Iterator
from contextlib import suppress
from itertools import zip_longest
from typing import Any

from ..catalog import Catalog
from ..config import MAX_RECALL_BYTES, RecallSettings
from ..database import Database, OtherFormat, marks
from ..documents.links import SUPERSEDING
from ..errors import FAILURES
from ..home import ALWAYS_LOADED
from ..memory import Memory, find_memory
from ..search.find import DAILY, SUPERSEDED, Finder, Scope
from ..search.query import parse_query
from .block import Block, Recalled, shortened, size_of
from .conversation import Conversation, mark_of
from .relevance import Prompt, asked_in, passages_near, passages_of
from .screen import SCREENED, Screen

_CANDIDATES = 16
_MOST_NEIGHBOURS = 3
_MOST_FROM_SERVERS = 3
_NEIGHBOUR_BYTES = 500
_MOST_NOTICES = 8
_MOST_LISTED = 200
_SCREEN_AHEAD_SECONDS = 0.4
_SCREEN_AHEAD_BYTES = 64 * 1024
# A file's time can lag behind the clock by this much.
_TIME_SLACK = 2
# A match much weaker than the best one is more likely chance than a second subject.
_SHARE_OF_BEST = 0.45

INVITATION = (
    "This person's memtui profile is empty. At a natural pause, offer once to ask three or four "
    "short questions: their role and stack, how they like answers, and what name and manner you "
    "should have. First use what any listed memories already say, and ask only for the rest. "
    "Save each answer with memory_append, as a `- [stated]` line, to `profile`, `preferences` or "
    "`identity`; they will approve it in memtui. If they would rather not, append "
    '"- [stated] Does not want to be asked for a profile." to `profile`, and this note ends.'
)


class Recall:
    """Agents never see an unshared location, so neither does the person's preview."""

    def __init__(
        self, catalog: Catalog, state: Database, ask_servers: Callable[[str], list[str]]
    ) -> None:
        self._catalog, self._state, self._ask_servers = catalog, state, ask_servers

    def at_start(self, project: str = "", conversation: Conversation | None = None) -> Recalled:
        return self._begin(project, conversation).at_start()

    def for_prompt(
        self, prompt: str, project: str = "", conversation: Conversation | None = None
    ) -> Recalled:
        """A conversation that missed its start-up recall gets that too."""
        self._catalog.reload_config()
        found = self._ask_servers(prompt if self._catalog.config.recall.on_prompt else "")
        run = self._begin(project, conversation)
        if not conversation or conversation.started:
            return run.for_prompt(prompt, found, MAX_RECALL_BYTES)
        start = run.at_start()
        turn = run.for_prompt(prompt, found, MAX_RECALL_BYTES - start.size - 2)
        text = "\n\n".join(filter(None, [start.text, turn.text]))
        return Recalled(
            text, start.refs + turn.refs, start.budget + turn.budget, start.withheld + turn.withheld
        )

    def note_given(self, refs: list[str]) -> None:
        """Record the first time that each was given to an agent; Cleanup asks which never were."""
        with suppress(*FAILURES):
            known = self._state.column(
                f"SELECT ref FROM recalled WHERE ref IN ({marks(refs)})", refs
            )
            if new := [(ref, self._catalog.clock()) for ref in {*refs} - {*known}]:
                with self._state.transaction(wait=False) as connection:
                    connection.executemany("INSERT OR IGNORE INTO recalled VALUES (?, ?)", new)

    def _begin(self, project: str, conversation: Conversation | None) -> "_Run":
        began = time.time()
        self._catalog.refresh()
        conversation = conversation or Conversation(self._catalog.home)
        since, conversation.last_time = conversation.last_time, began
        return _Run(self._catalog, self._state, project.casefold(), conversation, since)


class _Run:
    def __init__(
        self,
        catalog: Catalog,
        state: Database,
        project: str,
        conversation: Conversation,
        since: float,
    ) -> None:
        self._catalog, self._state, self._project = catalog, state, project
        self._conversation, self._since = conversation, since
        self._settings: RecallSettings = catalog.config.recall_in(project)
        self._screen = Screen(catalog)
        shared = [name for name, location in catalog.locations.items() if location.shared]
        # The + keeps SQLite off the location's index; reading the table in order is much faster.
        self._scope = Scope(
            f"""+m.location IN ({marks(shared)}) AND NOT {DAILY} AND m.problem NOT LIKE 'not UTF-8%'
            AND (m.project = '' OR EXISTS (SELECT 1 FROM tags WHERE memory = m.id AND key = ?))""",
            [*shared, f"project:{project}"],
        )

    def _rows(self, columns: str, condition: str, *values: object, order: str = "") -> list[Any]:
        sql = f"SELECT {columns} FROM memories m WHERE {condition} AND {self._scope.sql} {order}"
        return self._catalog.index_rows(sql, [*values, *self._scope.values])

    def _all_rows(
        self, columns: str, condition: str, *values: object, order: str = ""
    ) -> list[Any]:
        """The same as `_rows`, but quicker for a condition that most memories meet."""
        own = """m.id IN (SELECT memory FROM tags WHERE key = ?
            UNION ALL SELECT id FROM memories WHERE project = '')"""
        tag = f"project:{self._project}"
        return self._rows(columns, f"{own} AND {condition}", tag, *values, order=order)

    def _finder(self, condition: str = "1", *values: object) -> Finder:
        scope = Scope(f"{condition} AND {self._scope.sql}", [*values, *self._scope.values])
        return self._catalog.finder(scope)

    def _open(self, ref: str) -> Memory | None:
        return find_memory(self._catalog, ref) if self._rows("1", "m.ref = ?", ref) else None

    def _current(self, ref: str) -> Memory | None:
        """The memory, or the last of its successors."""
        seen = {ref}
        memory = self._open(ref)
        while memory:
            links = self._catalog.links.outgoing(memory, typed_only=True)
            later = [it.to for it in links if it.to and it.written.type in SUPERSEDING]
            if not later or later[-1] in seen:
                # A successor in an unshared location is not resolved, but supersedes all the same.
                unseen = not later and any(it.written.type in SUPERSEDING for it in links)
                if unseen and self._rows("1", f"m.ref = ? AND {SUPERSEDED}", memory.ref):
                    return None
                break
            seen.add(later[-1])
            memory = self._open(later[-1])
        return memory

    def at_start(self) -> Recalled:
        settings, conversation = self._settings, self._conversation
        block = Block(settings.start_bytes, self._screen, conversation)
        conversation.started = True
        if conversation.is_kept and settings.on_prompt:
            self._screen_ahead()
        self._newly_written()  # what is there at the start is not news later
        if not settings.at_start:
            return block.finish()
        standing = {it.ref: it for ref in ALWAYS_LOADED if (it := self._open(ref))}
        if self._may_invite(standing.get("profile")):
            block.add_after(INVITATION)
        for ref in list(standing):
            memory = standing.pop(ref)
            # A long one leaves the others their share, so that none is crowded out.
            share = block.room // (len(standing) + 1)
            kept = sum(min(size_of(other.body) + 40, share) for other in standing.values())
            block.add(memory, "", passages_of(memory), block.room - kept)
        refs = self._catalog.healing(self._start_refs)
        asked_for = [it for ref in refs if (it := self._current(ref))]
        for number, memory in enumerate(asked_for):
            share = max(block.room // (len(asked_for) - number + 1), 300)
            block.add(memory, _label(memory), passages_of(memory), share)
        self._list_others(block)
        return block.finish()

    def _screen_ahead(self) -> None:
        """Screen what later prompts may recall, so that they need not load the checks."""
        refs = self._all_rows("ref", f"m.size <= ? AND NOT {SCREENED}", _SCREEN_AHEAD_BYTES)
        deadline = None
        for (ref,) in reversed(refs):
            if memory := find_memory(self._catalog, ref):
                texts = [memory.type, memory.description, *passages_of(memory)]
                self._screen.check_whole(ref, memory.version, texts)
            # The first one loads the checks.
            deadline = deadline or time.monotonic() + _SCREEN_AHEAD_SECONDS
            if time.monotonic() > deadline:
                break

    def _may_invite(self, profile: Memory | None) -> bool:
        config = self._catalog.config
        if not config.recall.invite or config.gate.mode == "off" or (profile and profile.entries):
            return False
        # A waiting proposal is an answer, and a rejected one is a refusal.
        try:
            return not self._state.value("SELECT 1 FROM proposals WHERE ref = 'profile' LIMIT 1")
        except (sqlite3.Error, OtherFormat):
            return False  # no answer could be queued, but the memories can still be recalled

    def _start_refs(self) -> list[str]:
        settings = self._settings
        tags = list({tag.lstrip("#").casefold() for tag in settings.start_tags})
        held = f"(SELECT count(*) FROM tags WHERE memory = m.id AND key IN ({marks(tags)})) >= ?"
        needed = len(tags) if settings.start_tag_mode == "all" else int(bool(tags))
        found: list[list[str]] = []
        for query in settings.start_queries or [""] * bool(tags):
            finder, parsed = self._finder(held, *tags, needed), parse_query(f"{query} ")
            found.append(finder.find(parsed, settings.start_limit, None, narrow=True).refs)
        # In turns, so that a broad query does not crowd out the others.
        refs = (ref for rank in zip_longest(*found) for ref in rank if ref)
        return list(dict.fromkeys(refs))[: settings.start_limit]

    def _list_others(self, block: Block) -> None:
        given = [*ALWAYS_LOADED, *block.refs]
        others = f"m.ref NOT IN ({marks(given)}) AND NOT {SUPERSEDED}"
        order = f"""ORDER BY project = '', ifnull(importance, 0.7) DESC, modified DESC
            LIMIT {_MOST_LISTED}"""
        rows = self._all_rows(
            "ref, version, description, count(*) OVER ()", others, *given, order=order
        )
        total = rows[0][3] if rows else 0
        lines = ((ref, version, f"{ref}: {shortened(said, 110)}") for ref, version, said, _ in rows)
        where = f" for project {self._project}" * bool(self._project)
        block.add_lines(
            f"Also stored{where} (memory_read opens one)",
            lines,
            total,
            "{:,} more: memory_search finds them.",
        )

    def for_prompt(self, text: str, from_servers: list[str], most_bytes: int) -> Recalled:
        settings = self._settings
        block = Block(min(settings.max_bytes, most_bytes), self._screen, self._conversation)
        if not settings.on_prompt:
            return block.finish()
        self._notice_changes(block)
        given, matches = len(block.refs), self._catalog.healing(lambda: self._matches(text))
        matches = self._joined(matches, from_servers)
        for number, (memory, passages) in enumerate(matches):
            share = block.room // min(len(matches) - number, 3)
            if len(block.refs) - given < settings.limit:
                block.add(memory, _label(memory), passages, max(share, 400))
        recalled = [memory for memory, _ in matches if memory.ref in block.refs]
        spare = min(settings.limit - (len(block.refs) - given), _MOST_NEIGHBOURS)
        for memory, why in self._neighbours(recalled if settings.follow_links else []):
            if spare > 0 and memory.ref not in block.refs:
                passages = passages_of(memory)[:3]
                spare -= block.add(memory, f"({why})", passages, _NEIGHBOUR_BYTES)
        return block.finish()

    def _joined(
        self, matches: list[tuple[Memory, list[str]]], refs: list[str]
    ) -> list[tuple[Memory, list[str]]]:
        """The matches, in turns with the best that only a server's own search found."""
        matched = {memory.ref for memory, _ in matches}
        found = {it.ref: it for ref in refs if (it := self._current(ref)) and it.ref not in matched}
        added = [(it, passages_of(it)) for it in found.values() if self._is_wanted_type(it)]
        return [
            it for pair in zip_longest(matches, added[:_MOST_FROM_SERVERS]) for it in pair if it
        ]

    def _is_wanted_type(self, memory: Memory) -> bool:
        types = [kind.casefold() for kind in self._settings.types]
        return not types or memory.type.casefold() in types

    def _matches(self, text: str) -> list[tuple[Memory, list[str]]]:
        types = self._settings.types
        finder = self._finder(f"m.type IN ({marks(types)})" if types else "1", *types)
        total = self._catalog.index_rows("SELECT count(*) FROM memories")[0][0]
        hidden = [name for name, it in self._catalog.locations.items() if not it.shared]
        sql = f"SELECT count(*) FROM memories WHERE location IN ({marks(hidden)})"
        shared = total - self._catalog.index_rows(sql, hidden)[0][0]
        prompt = Prompt(text, finder, total, shared)
        matches = self._by_words(prompt, finder)
        for line in asked_in(text):
            matches |= self._by_words(Prompt(line, finder, total, shared), finder)
        scope = Scope(*finder.conditions(parse_query("")))
        for near in prompt.nearest(self._catalog.meaning, scope, list(matches)):
            if near.ref in matches:
                score, memory, passages = matches[near.ref]
                matches[near.ref] = (score + 2 * near.likeness, memory, passages)
            elif prompt.is_meant(near) and (memory := self._current(near.ref)):
                passages = passages_near(memory, near, self._catalog.is_index(memory.ref))
                if passages and self._is_wanted_type(memory):
                    matches.setdefault(memory.ref, (2 * near.likeness, memory, passages))
        return [it[1:] for it in sorted(matches.values(), key=lambda it: -it[0])]

    def _by_words(
        self, prompt: Prompt, finder: Finder
    ) -> dict[str, tuple[float, Memory, list[str]]]:
        """By ref: the score as a share of the best, the memory, and its matching entries."""
        expression, most = prompt.expression, _CANDIDATES + self._settings.limit
        scored: dict[str, tuple[float, Memory, list[str]]] = {}
        for ref in finder.matching(expression, most) if expression else []:
            found = find_memory(self._catalog, ref)
            match = prompt.match(found, self._catalog.is_index(ref)) if found else None
            if match and match.score and (memory := self._current(ref)):
                is_index = self._catalog.is_index(memory.ref)
                own = match if memory.ref == ref else prompt.match(memory, is_index)
                if self._is_wanted_type(memory):
                    scored.setdefault(memory.ref, (match.score, memory, own.passages))
        best = max((score for score, _, _ in scored.values()), default=0)
        return {
            ref: (score / best, memory, passages)
            for ref, (score, memory, passages) in scored.items()
            if score >= _SHARE_OF_BEST * best
        }

    def _neighbours(self, memories: list[Memory]) -> Iterator[tuple[Memory, str]]:
        graph = self._catalog.links
        # An index links to everything, so its links say nothing of the prompt.
        for memory in [it for it in memories if not self._catalog.is_index(it.ref)][:3]:
            typed_back = [it for it in graph.incoming(memory.ref, 50) if it.written.kind == "typed"]
            links = [*graph.outgoing(memory)[:20], *typed_back]
            for link in sorted(
                links, key=lambda it: (it.written.kind != "typed", -it.written.strength)
            ):
                other = link.to if link.source == memory.ref else link.source
                neighbour = self._current(other) if other else None
                if (
                    neighbour
                    and self._is_wanted_type(neighbour)
                    and not self._catalog.is_index(neighbour.ref)
                ):
                    yield neighbour, f"{link.source} {link.label} {link.to}"

    def _newly_written(self) -> dict[str, str]:
        """The refs and versions written since the last recall, each reported once."""
        since = (self._since or self._conversation.last_time) - _TIME_SLACK
        seen = self._conversation.marks
        rows = self._rows("ref, version", "m.modified > ?", since, order="ORDER BY modified DESC")
        new = {ref: version for ref, version in rows if mark_of(version + ref) not in seen}
        seen.update(mark_of(version + ref) for ref, version in new.items())
        return new

    def _notice_changes(self, block: Block) -> None:
        given, written = self._conversation.versions, self._newly_written()
        if not self._since:
            return
        notices: dict[str, tuple[str, str]] = {}
        for ref, known in list(given.items()):
            written.pop(ref, None)
            if rows := self._rows("version", "m.ref = ?", ref):
                given[ref] = rows[0][0]
                if given[ref] != known:
                    notices[ref] = (given[ref], "has changed")
            # One that is still there belongs to a project that the conversation has left.
            elif not self._catalog.exists(ref):
                del given[ref]
                notices[ref] = (known, "was forgotten or moved; do not rely on it")
        notices |= {ref: (version, "is new or has changed") for ref, version in written.items()}
        lines = [(ref, version, f"{ref} {what}") for ref, (version, what) in notices.items()]
        block.add_lines(
            "Changed since the last prompt", lines[:_MOST_NOTICES], len(lines), "{:,} more."
        )
        # These are meant to be known without asking, so their new entries come at once.
        for ref in ALWAYS_LOADED:
            if ref in notices and (memory := self._open(ref)):
                block.add(memory, "(new entries)", passages_of(memory), block.room // 2)


def _label(memory: Memory) -> str:
    facts = ", ".join(
        filter(None, [memory.type[:30], time.strftime("%Y-%m-%d", time.localtime(memory.modified))])
    )
    return f"({facts})"
