"""Claude Code's auto memory: a file for each fact, and a `MEMORY.md` that lists them."""

import os
import re
from collections.abc import Iterator
from typing import cast

from .base import Layout, Load, NewMemory, Reader, Sighted, folder_from, json_setting, subfolders

MAX_LINES, MAX_BYTES = 200, 25_000
_TYPES = {"preference": "feedback", "style": "feedback", "habit": "user", "insight": "reference"}


def _slug(path: str) -> str:
    return re.sub("[^A-Za-z0-9]", "-", path)


def _folder_with_slug(folder: str, rest: str) -> str | None:
    """A slug cannot be reversed, so the disk is searched for a path that gives it."""
    if not rest:
        return folder
    try:
        names = os.listdir(folder)
    except OSError:
        return None
    for name in sorted(names, key=len, reverse=True):
        part, path = f"-{_slug(name)}", os.path.join(folder, name)
        fits = f"{rest}-".startswith(f"{part}-") and os.path.isdir(path)
        if fits and (found := _folder_with_slug(path, rest[len(part) :])):
            return found
    return None


class Claude(Layout):
    name = "claude"
    owner = "Claude Code"
    index_file = "MEMORY.md"

    def discover(self) -> Iterator[Sighted]:
        base = folder_from("CLAUDE_CONFIG_DIR", "~/.claude")
        for slug in subfolders(os.path.join(base, "projects")):
            # Until its project is found, the end of the slug is the best name there is.
            tail = "-".join(slug.split("-")[-2:])
            yield Sighted(f"claude-{tail}", os.path.join(base, "projects", slug, "memory"))
        for agent in subfolders(os.path.join(base, "agent-memory")):
            yield Sighted(f"claude-agent-{agent}", os.path.join(base, "agent-memory", agent))
        chosen = json_setting(os.path.join(base, "settings.json"), "autoMemoryDirectory")
        if isinstance(chosen, str):
            yield Sighted("claude", os.path.expanduser(chosen))

    def project_folder(self, root: str) -> str | None:
        projects, slug = os.path.split(os.path.dirname(root))
        if os.path.basename(projects) != "projects":
            return None
        account = os.path.join(folder_from("CLAUDE_CONFIG_DIR", "~"), ".claude.json")
        opened = _folder_with_slug(os.sep, slug)
        known = None if opened else json_setting(account, "projects")
        paths = list(cast("dict[str, object]", known)) if isinstance(known, dict) else []
        return opened or next((path for path in paths if _slug(path) == slug), None)

    def new_text(self, memory: NewMemory) -> str:
        from ..documents.header_edit import inline

        kind = memory.type.lower()
        kind = kind if kind in ("user", "feedback", "reference") else _TYPES.get(kind, "project")
        keys = f"name: {inline(memory.name)}\ndescription: {inline(memory.description)}\n"
        return f"---\n{keys}metadata:\n  type: {kind}\n---\n\n{memory.body}"

    def index_line(self, path: str, title: str, description: str) -> str:
        title = re.sub(r"[\[\]]", "", title)
        return f"- [{title}]({path.replace(' ', '%20')}) — {description[:120]}".rstrip(" —")

    def loads(self, root: str, read: Reader) -> list[Load]:
        from ..documents.header import read_header
        from ..documents.lines import split_lines

        if not (text := read("MEMORY.md")):
            return []
        start = read_header(text).body_start
        first = len(split_lines(text[:start].lstrip("\ufeff")))
        sizes = _loaded_sizes(split_lines(text[start:]))
        total, cut = 0, None
        for counted, (number, size) in enumerate(sizes.items()):
            total += size
            if cut is None and (counted >= MAX_LINES or total > MAX_BYTES):
                cut = first + number
        return [
            Load("MEMORY.md", len(sizes), MAX_LINES, "lines", cut),
            Load("MEMORY.md", total, MAX_BYTES, "bytes", cut),
        ]


def _loaded_sizes(lines: list[str]) -> dict[int, int]:
    """The bytes of each line that counts, by its number. Comments and blank ends do not."""
    sizes: dict[int, int] = {}
    said: list[int] = []
    in_comment = False
    for number, line in enumerate(lines):
        kept, commented = "", in_comment or "<!--" in line
        while line:
            piece, mark, line = line.partition("-->" if in_comment else "<!--")
            kept += "" if in_comment else piece
            in_comment ^= bool(mark)
        if kept.strip() or not commented:
            sizes[number] = len(kept.encode())
            said += [number] * bool(kept.strip())
    return {n: size for n, size in sizes.items() if said and said[0] <= n <= said[-1]}
