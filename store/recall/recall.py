"""Choose what an agent is given at the start of a conversation, and with each prompt."""

import time
from collections.abc import Iterator
from typing import Any

from ..catalog import Catalog
from ..config import MAX_RECALL_BYTES, RecallSettings
from ..database import Database, marks
from ..documents.links import SUPERSEDING
from ..home import ALWAYS_LOADED
from ..memory import Memory, find_memory
from ..search.find import DAILY, SUPERSEDED, Finder, Scope
from ..search.query import parse_query
from .block import Block, Recalled, size_of
from .conversation import Conversation
from .relevance import Prompt, passages_of
from .screen import Screen

_CANDIDATES = 16
_MOST_NEIGHBOURS = 3
_NEIGHBOUR_BYTES = 500
_MOST_NOTICES = 8
_MOST_LISTED = 200
# A match much weaker than the best one is more likely chance than a second subject.
_SHARE_OF_BEST = 0.45

INVITATION = (
    "memtui knows nothing about this person yet. At a natural pause, offer once to ask three or "
    "four short questions: their role and stack, how they like answers, and what name and manner "
    "you should have. Save each answer with memory_append, as a `- [stated]` line, to `profile`, "
    "`preferences` or `identity`; they will approve it in memtui. If they would rather not, append "
    '"- [stated] Does not want to be asked for a profile." to `profile`, and this note ends.'
)


class Recall:
    """Agents never see an unshared location, so neither does the person's preview."""

    def __init__(self, catalog: Catalog, state: Database) -> None:
        self._catalog, self._state = catalog, state

    def at_start(self, project: str = "", conversation: Conversation | None = None) -> Recalled:
        return self._begin(project, conversation).at_start()

    def for_prompt(
        self, prompt: str, project: str = "", conversation: Conversation | None = None
    ) -> Recalled:
        """A conversation that missed its start-up recall gets that too."""
        run = self._begin(project, conversation)
        if not conversation or conversation.started:
            return run.for_prompt(prompt, MAX_RECALL_BYTES)
        start = run.at_start()
        turn = run.for_prompt(prompt, MAX_RECALL_BYTES - start.size - 2)
        text = "\n\n".join(filter(None, [start.text, turn.text]))
        return Recalled(
            text, start.refs + turn.refs, start.budget + turn.budget, start.withheld + turn.withheld
        )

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
        self._scope = Scope(
            f"""m.location IN ({marks(shared)}) AND NOT {DAILY} AND m.problem NOT LIKE 'not UTF-8%'
            AND (m.project = '' OR EXISTS (SELECT 1 FROM tags WHERE memory = m.id AND key = ?))""",
            [*shared, f"project:{project}"],
        )

    def _rows(self, columns: str, condition: str, *values: object, order: str = "") -> list[Any]:
        sql = f"SELECT {columns} FROM memories m WHERE {condition} AND {self._scope.sql} {order}"
        return self._catalog.index_rows(sql, [*values, *self._scope.values])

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
                break
            seen.add(later[-1])
            memory = self._open(later[-1])
        return memory

    def at_start(self) -> Recalled:
        settings, conversation = self._settings, self._conversation
        block = Block(settings.start_bytes, self._screen, conversation)
        conversation.started = True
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
            block.add(ref, memory.version, "", passages_of(memory), block.room - kept)
        asked_for = [it for ref in self._start_refs() if (it := self._current(ref))]
        for number, memory in enumerate(asked_for):
            share = max(block.room // (len(asked_for) - number + 1), 300)
            block.add(memory.ref, memory.version, _label(memory), passages_of(memory), share)
        self._list_others(block)
        return block.finish()

    def _may_invite(self, profile: Memory | None) -> bool:
        config = self._catalog.config
        if not config.recall.invite or config.gate.mode == "off" or (profile and profile.entries):
            return False
        # A waiting proposal is an answer, and a rejected one is a refusal.
        return not self._state.value("SELECT 1 FROM proposals WHERE ref = 'profile' LIMIT 1")

    def _start_refs(self) -> list[str]:
        settings = self._settings
        tags = list({tag.lstrip("#").casefold() for tag in settings.start_tags})
        held = f"(SELECT count(*) FROM tags WHERE memory = m.id AND key IN ({marks(tags)})) >= ?"
        needed = len(tags) if settings.start_tag_mode == "all" else int(bool(tags))
        refs: list[str] = []
        for query in settings.start_queries or [""] * bool(tags):
            finder, parsed = self._finder(held, *tags, needed), parse_query(f"{query} ")
            refs += finder.find(parsed, settings.start_limit, None, narrow=True).refs
        return list(dict.fromkeys(refs))[: settings.start_limit]

    def _list_others(self, block: Block) -> None:
        given = [*ALWAYS_LOADED, *block.refs]
        others = f"m.ref NOT IN ({marks(given)}) AND NOT {SUPERSEDED}"
        order = f"""ORDER BY project = '', ifnull(importance, 0.7) DESC, modified DESC
            LIMIT {_MOST_LISTED}"""
        rows = self._rows("ref, description", others, *given, order=order)
        total = (
            self._rows("count(*)", others, *given)[0][0] if len(rows) == _MOST_LISTED else len(rows)
        )
        lines = ((ref, f"{ref}: {_shortened(description)}") for ref, description in rows)
        where = f" for project {self._project}" * bool(self._project)
        block.add_lines(
            f"Also stored{where} (memory_read opens one)",
            lines,
            total,
            "{:,} more: memory_search finds them.",
        )

    def for_prompt(self, text: str, most_bytes: int) -> Recalled:
        settings = self._settings
        block = Block(min(settings.max_bytes, most_bytes), self._screen, self._conversation)
        if not settings.on_prompt:
            return block.finish()
        self._notice_changes(block)
        given, matches = len(block.refs), self._catalog.healing(lambda: self._matches(text))
        for number, (memory, passages) in enumerate(matches):
            share = block.room // min(len(matches) - number, 3)
            if len(block.refs) - given < settings.limit:
                block.add(memory.ref, memory.version, _label(memory), passages, max(share, 400))
        recalled = [memory for memory, _ in matches if memory.ref in block.refs]
        spare = min(settings.limit - (len(block.refs) - given), _MOST_NEIGHBOURS)
        for memory, why in self._neighbours(recalled if settings.follow_links else []):
            if spare > 0 and memory.ref not in block.refs:
                passages = passages_of(memory)[:3]
                spare -= block.add(
                    memory.ref, memory.version, f"({why})", passages, _NEIGHBOUR_BYTES
                )
        return block.finish()

    def _is_wanted_type(self, memory: Memory) -> bool:
        types = [kind.casefold() for kind in self._settings.types]
        return not types or memory.type.casefold() in types

    def _matches(self, text: str) -> list[tuple[Memory, list[str]]]:
        types = self._settings.types
        finder = self._finder(f"m.type IN ({marks(types)})" if types else "1", *types)
        prompt = Prompt(
            text, finder, self._catalog.index_rows("SELECT count(*) FROM memories")[0][0]
        )
        expression = prompt.expression
        scored: dict[str, tuple[float, Memory, list[str]]] = {}
        for ref in (
            finder.matching(expression, _CANDIDATES + self._settings.limit) if expression else []
        ):
            found = find_memory(self._catalog, ref)
            match = prompt.match(found) if found else None
            if match and match.score and (memory := self._current(ref)):
                passages = match.passages if memory.ref == ref else prompt.match(memory).passages
                if self._is_wanted_type(memory):
                    scored.setdefault(memory.ref, (match.score, memory, passages))
        ranked = sorted(scored.values(), key=lambda it: -it[0])
        return [it[1:] for it in ranked if it[0] >= _SHARE_OF_BEST * ranked[0][0]]

    def _neighbours(self, memories: list[Memory]) -> Iterator[tuple[Memory, str]]:
        graph = self._catalog.links
        for memory in memories[:3]:
            typed_back = [it for it in graph.incoming(memory.ref, 50) if it.written.kind == "typed"]
            links = [*graph.outgoing(memory)[:20], *typed_back]
            for link in sorted(
                links, key=lambda it: (it.written.kind != "typed", -it.written.strength)
            ):
                other = link.to if link.source == memory.ref else link.source
                neighbour = self._current(other) if other else None
                if neighbour and self._is_wanted_type(neighbour):
                    yield neighbour, f"{link.source} {link.label} {link.to}"

    def _notice_changes(self, block: Block) -> None:
        if not self._since:
            return
        given = self._conversation.versions
        now = {ref: self._rows("version", "m.ref = ?", ref) for ref in given}
        notices = {ref: "was forgotten; do not rely on it" for ref in given if not now[ref]}
        notices |= {
            ref: "has changed" for ref in given if now[ref] and now[ref][0][0] != given[ref]
        }
        self._conversation.versions = {ref: rows[0][0] for ref, rows in now.items() if rows}
        window = (self._since, self._conversation.last_time)
        for (ref,) in self._rows("ref", "m.modified > ? AND m.modified <= ?", *window):
            notices.setdefault(ref, "" if ref in given else "is new or has changed")
        lines = [(ref, f"{ref} {what}") for ref, what in notices.items() if what]
        block.add_lines(
            "Changed since the last prompt", lines[:_MOST_NOTICES], len(lines), "{:,} more."
        )
        # These are meant to be known without asking, so their new entries come at once.
        for ref in ALWAYS_LOADED:
            if notices.get(ref) and (memory := self._open(ref)):
                block.add(
                    ref, memory.version, "(new entries)", passages_of(memory), block.room // 2
                )


def _label(memory: Memory) -> str:
    facts = ", ".join(
        filter(None, [memory.type[:30], time.strftime("%Y-%m-%d", time.localtime(memory.modified))])
    )
    return f"({facts})"


def _shortened(text: str) -> str:
    # Cut between words: half a secret would pass the screen.
    return text if len(text) <= 110 else f"{text[:110].rpartition(' ')[0] or text[:40]}…"
