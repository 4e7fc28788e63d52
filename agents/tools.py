"""The ten tools. Each docstring is the description that the model reads."""

from typing import Literal

from ..store import Store
from ..store.changes import kinds
from ..store.changes.planner import in_project
from ..store.outcome import Outcome
from ..store.phrases import superseded_by
from ..store.recall.block import clipped, size_of
from ..store.search.hits import Hit
from ..store.visible import one_line, visible

# pi drops the middle of a result over 20 KB.
MAX_RESULT_BYTES = 16_000
_TEXT_BYTES = MAX_RESULT_BYTES - 4000
_MOST_LINKS = 12

MemoryType = Literal["Decision", "Pattern", "Preference", "Style", "Habit", "Insight", "Context"]


def bounded(text: str) -> str:
    if size_of(text) <= MAX_RESULT_BYTES:
        return text
    note = f"\n[cut at {MAX_RESULT_BYTES:,} bytes]"
    return clipped(text, MAX_RESULT_BYTES - size_of(note)) + note


def _hit_lines(store: Store, hits: list[Hit]) -> list[str]:
    """As many as fit in a result."""
    lines: list[str] = []
    room = _TEXT_BYTES
    for hit in hits:
        fate = superseded_by(store.links.successor(hit.ref)) if hit.superseded else ""
        labels = ", ".join(filter(None, [hit.type, hit.project and f"project {hit.project}", fate]))
        said = hit.snippet or hit.description[:200]
        line = one_line(f"- {hit.ref}{f' ({labels})' if labels else ''}: {said}")
        if (room := room - size_of(line) - 1) < 0:
            break
        lines.append(line)
    return lines


class Tools:
    READING = ("memory_search", "memory_list", "memory_read", "memory_status")

    def __init__(self, store: Store, project: str) -> None:
        self._store = store
        self._project = project

    def memory_search(self, query: str, limit: int = 8) -> str:
        """Find memories by words or a question. Filters: type: tag: project: in: after: before:"""
        limit = max(1, min(limit, 50))
        found = self._store.find(query, limit + 1)
        lines = _hit_lines(self._store, self._store.hits(found.refs[:limit], found))
        cut = ["[cut: more match; narrow the query or raise limit]"] * (
            len(lines) < len(found.refs)
        )
        return "\n".join(lines + cut) or "No memory matches."

    def memory_list(self, prefix: str = "", cursor: str = "", limit: int = 50) -> str:
        """List memories whose ref begins with prefix, such as areas/. cursor turns the page."""
        limit = max(1, min(limit, 200))
        refs = self._store.page_of_refs(prefix, cursor, limit + 1)
        lines = _hit_lines(self._store, hits := self._store.hits(refs[:limit]))
        if lines and len(refs) > len(lines):
            lines.append(f"[cut: more follow; next cursor: {one_line(hits[len(lines) - 1].ref)}]")
        return "\n".join(lines) or "No memories here."

    def memory_read(self, ref: str, offset: int = 0) -> str:
        """Read a memory with its version and links. If it is cut, go on from the given offset."""
        store = self._store
        memory = store.read(ref)
        store.refresh()
        links = [*store.links.outgoing(memory), *store.links.incoming(memory.ref, 20)]
        head = [f"ref: {memory.ref}", f"version: {memory.version}"]
        head += [f"read-only: {memory.read_only}"] * bool(memory.read_only)
        linked = [one_line(f"link: {it.source} {it.label} {it.to}") for it in links if it.to]
        head += [clipped(line, 200) for line in linked[:_MOST_LINKS]]
        head += ["[cut: it has more links]"] * (len(linked) > _MOST_LINKS)
        rest = memory.text[max(offset, 0) :]
        part = clipped(rest, _TEXT_BYTES)
        while size_of(visible(part)) > _TEXT_BYTES:
            part = part[: len(part) * 3 // 4]
        end = max(offset, 0) + len(part)
        cut = f"\n[cut: read on with offset {end} of {len(memory.text)}]" * (part != rest)
        return "\n".join(map(one_line, head)) + f"\n\n{visible(part)}{cut}"

    def memory_save(
        self,
        content: str,
        type: MemoryType = "Context",
        category: str = "",
        name: str = "",
        description: str = "",
        tags: tuple[str, ...] = (),
        importance: float | None = None,
        scope: Literal["project", "global"] = "project",
        dry_run: bool = False,
    ) -> str:
        """Save a new memory. category: technical-decision, agent-pattern, bug-fix, tooling-lesson,
        preference, personal, financial, private or identity. name may have a folder: areas/billing.
        importance is 0 to 1."""
        change = kinds.Create(
            content,
            name,
            type=type,
            category=category,
            tags=list(tags),
            importance=importance,
            description=description,
        )
        return self._write(in_project(change, self._project * (scope == "project")), dry_run)

    def memory_append(
        self, ref: str, content: str, category: str = "", dry_run: bool = False
    ) -> str:
        """Add an entry to a memory, or to profile, preferences, identity or daily/today."""
        return self._write(kinds.Append(ref, content, category=category), dry_run)

    def memory_edit(
        self,
        ref: str,
        version: str,
        content: str = "",
        old: str = "",
        new: str = "",
        dry_run: bool = False,
    ) -> str:
        """Change a memory: replace old, which must match exactly once, by new; or give the whole
        new text as content. version comes from memory_read."""
        if bool(content) == bool(old) or not version:
            return "blocked\n- Give the version, and either content or old and new."
        change = (
            kinds.Patch(ref, old, new, version) if old else kinds.Replace(ref, content, version)
        )
        return self._write(change, dry_run)

    def memory_correct(self, ref: str, content: str, dry_run: bool = False) -> str:
        """Store what is true now, and mark the memory at ref as superseded by it."""
        return self._write(kinds.Correct(ref, content), dry_run)

    def memory_link(
        self, ref: str, type: str, to: str, strength: float | None = None, dry_run: bool = False
    ) -> str:
        """Link two memories. type: RELATES_TO, LEADS_TO, OCCURRED_BEFORE, PREFERS_OVER,
        EXEMPLIFIES, CONTRADICTS, REINFORCES, INVALIDATED_BY, EVOLVED_INTO, DERIVED_FROM or
        PART_OF."""
        return self._write(kinds.Link(ref, type, to, strength), dry_run)

    def memory_forget(
        self, ref: str, entry: str = "", version: str = "", dry_run: bool = False
    ) -> str:
        """Ask to forget a memory, or only the one entry that holds the text given as entry."""
        text = self._store.read(ref).entry_holding(entry).text if entry else None
        return self._write(kinds.Forget(ref, text, version or None), dry_run)

    def memory_status(self) -> str:
        """Health, the current project, and what became of your proposals."""
        health = self._store.health()
        lines = [str(health), *(f"problem: {it}" for it in health.problems)]
        lines.append(f"project: {self._project or 'none'}")
        lines += [
            f"proposal {number} for {ref}: {fate}"
            for number, ref, fate in self._store.queue.fates(20)
        ]
        return "\n".join(map(one_line, lines))

    def _write(self, change: kinds.Change, dry_run: bool) -> str:
        outcome = self._store.write(change, dry_run=dry_run)
        answer = _described(outcome, dry_run)
        if outcome.status == "conflict" and outcome.ref and outcome.version:
            answer += f"\n\nIt is now:\n{self.memory_read(outcome.ref)}"
        return answer


def _described(outcome: Outcome, dry_run: bool) -> str:
    facts = [outcome.ref, outcome.id and f"proposal {outcome.id}"]
    if outcome.status == "stored" and outcome.version and not dry_run:
        facts.append(f"version {outcome.version}")
    first = ": ".join(filter(None, [outcome.status, ", ".join(str(it) for it in facts if it)]))
    lines = [
        first + " (dry run: nothing was written)" * dry_run,
        *(f"- {it}" for it in outcome.reasons),
    ]
    if outcome.status == "queued" and not dry_run:
        lines.append(
            "It is not saved until the person approves it in memtui. Do not send it again."
        )
    return "\n".join(map(one_line, lines))
