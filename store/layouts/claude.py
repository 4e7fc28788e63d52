"""Claude Code's auto memory: a file for each fact, and a `MEMORY.md` that lists them."""

import os
import re
from collections.abc import Iterator

from .base import (
    Layout,
    Load,
    NewMemory,
    Reader,
    Sighted,
    expanded,
    folders_from,
    json_setting,
    json_table,
    subfolders,
)

MAX_LINES, MAX_BYTES = 200, 25_000
_TYPES = {"preference": "feedback", "style": "feedback", "habit": "user", "insight": "reference"}


def _slug(path: str) -> str:
    return re.sub("[^A-Za-z0-9]", "-", path)


def _name_for(slug: str) -> str:
    """Until its project is found, the end of the slug is the best name there is."""
    below_user = f"{slug}-".removeprefix(f"{_slug(os.path.expanduser('~'))}-")
    return "-".join(["claude", *re.findall("[^-]+", below_user)[-2:]])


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
    fixed_files = ("MEMORY.md",)
    reserved_keys = ("type",)
    has_titles = True

    def discover(self) -> Iterator[Sighted]:
        for base in folders_from("CLAUDE_CONFIG_DIR", "~/.claude"):
            for slug in subfolders(os.path.join(base, "projects")):
                yield Sighted(_name_for(slug), os.path.join(base, "projects", slug, "memory"))
            for agent in subfolders(os.path.join(base, "agent-memory")):
                yield Sighted(f"claude-agent-{agent}", os.path.join(base, "agent-memory", agent))
            chosen = json_setting(os.path.join(base, "settings.json"), "autoMemoryDirectory")
            yield Sighted("claude", expanded(chosen))

    def project_folder(self, root: str) -> str | None:
        projects, slug = os.path.split(os.path.dirname(root))
        if os.path.basename(projects) != "projects":
            return None
        listed = (
            path
            for base in folders_from("CLAUDE_CONFIG_DIR", "~")
            for path in json_table(os.path.join(base, ".claude.json"), "projects")
            if os.path.isabs(path) and _slug(path) == slug
        )
        return _folder_with_slug(os.sep, slug) or next(listed, None)

    def usable_name(self, name: str) -> str:
        # Where letter case does not count, `memory.md` is the index.
        return "note" if name.casefold() == "memory" else name

    def new_text(self, memory: NewMemory) -> str:
        from ..documents.header_edit import inline

        kind = memory.type.lower()
        kind = kind if kind in ("user", "feedback", "reference") else _TYPES.get(kind, "project")
        keys = f"name: {inline(memory.name)}\ndescription: {inline(memory.description)}\n"
        return f"---\n{keys}metadata:\n  type: {kind}\n---\n\n{memory.body}"

    def index_line(self, path: str, title: str, description: str) -> str:
        from ..documents.links import link_target

        def plain(text: str) -> str:
            """One line, which links to nothing else and hides none of the lines after it."""
            text = re.sub(r"\[([^\[\]]*)\]\([^()]*\)", r"\1", text[:1000])
            return " ".join(text.replace("<!--", "").split())[:120]

        title = re.sub(r"[\[\]]", "", plain(title))
        return f"- [{title}]({link_target(path)}) — {plain(description)}".rstrip(" —")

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
    # A comment that never closes is text.
    last_closing = max((n for n, line in enumerate(lines) if "-->" in line), default=-1)
    for number, line in enumerate(lines):
        kept, commented = line, in_comment or ("<!--" in line and number <= last_closing)
        if commented:
            kept, in_comment = _outside_comments(line, in_comment)
            in_comment &= number < last_closing
        if kept.strip():
            said.append(number)
        if kept.strip() or not commented:
            sizes[number] = len(kept.encode())
    return {n: size for n, size in sizes.items() if said and said[0] <= n <= said[-1]}


def _outside_comments(line: str, in_comment: bool) -> tuple[str, bool]:
    """What is left of a line, and whether it ends inside a comment."""
    kept = ""
    while line:
        piece, mark, line = line.partition("-->" if in_comment else "<!--")
        kept += "" if in_comment else piece
        in_comment ^= bool(mark)
    return kept, in_comment
