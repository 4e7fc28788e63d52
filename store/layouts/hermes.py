"""Hermes: two files of entries between `§` lines, each with a cap on its characters."""

import os
import re
from collections.abc import Generator, Iterator, Sequence
from contextlib import ExitStack, contextmanager

from ..errors import MemtuiError
from .base import Layout, Load, Reader, Sighted, dig, folder_from, settings_text, subfolders

_LIMITS = {"MEMORY.md": ("memory_char_limit", 2200), "USER.md": ("user_char_limit", 1375)}
_LOCK_SECONDS = 5


def _size(text: str) -> int:
    entries = (entry.strip() for entry in re.split(r"\r?\n§\r?\n", text))
    return len("\n§\n".join(dict.fromkeys(filter(None, entries))))


def _limit(root: str, path: str) -> int:
    key, default = _LIMITS[path]
    if key not in (text := settings_text(os.path.join(os.path.dirname(root), "config.yaml"))):
        return default
    import yaml

    try:
        chosen = str(dig(yaml.load(text, yaml.BaseLoader), "memory", key))
    except (yaml.YAMLError, RecursionError):
        return default
    return int(chosen) if chosen.isdecimal() and len(chosen) < 10 else default


class Hermes(Layout):
    name = "hermes"
    owner = "Hermes"
    dialect = "sections"
    catch_all = "MEMORY.md"

    def discover(self) -> Iterator[Sighted]:
        base = folder_from("HERMES_HOME", "~/.hermes")
        yield Sighted("hermes", os.path.join(base, "memories"))
        for profile in subfolders(os.path.join(base, "profiles")):
            yield Sighted(f"hermes-{profile}", os.path.join(base, "profiles", profile, "memories"))

    def enters(self, folder: str) -> bool:
        return False

    def counts(self, path: str) -> bool:
        return path in _LIMITS

    @contextmanager
    def lock(self, root: str, paths: Sequence[str]) -> Generator[None]:
        from filelock import FileLock, Timeout

        with ExitStack() as stack:
            for path in sorted(paths):
                name = os.path.join(root, f"{path}.lock")
                # The file is Hermes's own. Deleting it would let two writers each lock their own.
                lock = FileLock(name, _LOCK_SECONDS, poll_interval=0.005, preserve_lock_file=True)
                try:
                    stack.enter_context(lock)
                except Timeout:
                    raise MemtuiError(
                        f"Hermes has held {name} for 5 s. Nothing was written."
                    ) from None
            yield

    def extended(self, text: str, addition: str, now: float, *, by_person: bool) -> str:
        from ..documents.entries import SEPARATOR, with_entry
        from ..documents.lines import bare, ended, line_end_of, split_lines

        if any(line.strip() == SEPARATOR for line in split_lines(text)):
            return with_entry(text, addition, now)
        line_end = line_end_of(text)
        opened = f"{ended(text, line_end)}{SEPARATOR}{line_end}" if text.strip() else ""
        return bare(with_entry(opened, addition, now)) + text[len(bare(text)) :][: len(line_end)]

    def problem(self, root: str, path: str, before: str, after: str) -> str:
        size, limit = _size(after), _limit(root, path)
        return f"it would hold {size:,} characters, and the cap is {limit:,}" * (
            size > max(limit, _size(before))
        )

    def loads(self, root: str, read: Reader) -> list[Load]:
        texts = ((path, read(path)) for path in _LIMITS)
        return [
            Load(path, _size(text), _limit(root, path), "characters")
            for path, text in texts
            if text
        ]
