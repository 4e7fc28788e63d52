"""Hermes: two files of entries between `§` lines, each with a cap on its characters."""

import os
from collections.abc import Generator, Iterator, Sequence
from contextlib import ExitStack, contextmanager

from ..errors import MemtuiError, Refused
from ..opening import settings_text
from .base import Layout, Load, Reader, Sighted, dig, folders_from, subfolders

_LIMITS = {"MEMORY.md": ("memory_char_limit", 2200), "USER.md": ("user_char_limit", 1375)}
_LOCK_SECONDS = 5


def _size(text: str) -> int:
    entries = (entry.strip() for entry in text.replace("\r\n", "\n").split("\n§\n"))
    return len("\n§\n".join(dict.fromkeys(filter(None, entries))))


def _limit(root: str, path: str) -> int:
    key, default = _LIMITS[path]
    if key not in (text := settings_text(os.path.join(os.path.dirname(root), "config.yaml"))):
        return default
    import yaml

    try:
        chosen = dig(yaml.load(text, yaml.BaseLoader), "memory", key)
    except (yaml.YAMLError, RecursionError):
        return default
    # Any other value stays as it is: spelling it out would expand its aliases.
    is_number = isinstance(chosen, str) and chosen.isdecimal() and len(chosen) < 10
    return int(chosen) if is_number else default


class Hermes(Layout):
    name = "hermes"
    owner = "Hermes"
    dialect = "sections"
    catch_all = "MEMORY.md"
    fixed_files = tuple(_LIMITS)
    has_descriptions = has_tags = False

    def discover(self) -> Iterator[Sighted]:
        for base in folders_from("HERMES_HOME", "~/.hermes"):
            profiles = os.path.join(base, "profiles")
            for profile in subfolders(profiles):
                yield Sighted(f"hermes-{profile}", os.path.join(profiles, profile, "memories"))
            above, name = os.path.split(os.path.normpath(base))
            in_profile = os.path.basename(above) == "profiles"
            yield Sighted(
                f"hermes-{name}" if in_profile else "hermes", os.path.join(base, "memories")
            )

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
        from ..documents.entries import ONE_AT_A_TIME, SEPARATOR, count_separators
        from ..documents.lines import line_end_of, split_lines, with_line_ends

        # Hermes splits at these even inside a code block.
        if count_separators(addition):
            raise Refused(ONE_AT_A_TIME)
        line_end, kept = line_end_of(text), text.rstrip("\r\n")
        addition = with_line_ends(addition.strip(), line_end)
        if not kept.strip():
            return addition
        separated = split_lines(kept)[-1] == SEPARATOR
        gap = line_end if separated else f"{line_end}{SEPARATOR}{line_end}"
        return kept + gap + addition + text[len(kept) :]

    def problem(self, root: str, path: str, before: str, after: str) -> str:
        size, limit = _size(after), _limit(root, path)
        # A file that is already over its cap may still shrink.
        if size <= max(limit, _size(before)):
            return ""
        return f"it would hold {size:,} characters, and the cap is {limit:,}"

    def loads(self, root: str, read: Reader) -> list[Load]:
        texts = ((path, read(path)) for path in _LIMITS)
        return [
            Load(path, _size(text), _limit(root, path), "characters")
            for path, text in texts
            if text
        ]
