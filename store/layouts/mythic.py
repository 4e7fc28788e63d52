"""pi-mythic-memory: flat collections, a header of four keys, and one lock for the store."""

import os
import re
import time
from collections.abc import Generator, Iterator, Sequence
from contextlib import contextmanager, suppress

from ..errors import MemtuiError
from .base import Layout, Load, NewMemory, Reader, Sighted, folders_from, in_pi_folders, whole_files

_ALWAYS_LOADED = ("profile.md", "preferences.md")
_COLLECTIONS = ("topics", "areas", "people")
_PATH = r"(?:profile|preferences|(?:topics|areas|people)/[a-z0-9](?:[a-z0-9-]{0,62}[a-z0-9])?)\.md"
# The SHA-256 of "/.catalog".
_LOCK = ".locks/02c51d29036158657e23fc82933ec3667b4e040393d15f92997db1ae8ece164e.lock"
_LOCK_SECONDS, _STALE_SECONDS = 5, 30
_UNMARKED = r"(?m)^([ \t]*-[ \t]+)(?![ \t]|\[(?:stated|observed|inferred)\])"
_INVISIBLE = "[\u200b-\u200d\u2060\ufeff\u202a-\u202e]"
_KEYS = {"name", "description", "sources", "aliases"}


def _marked(text: str, *, by_person: bool) -> str:
    """A mark would spoil a line of code, so that is left for the rules to refuse."""
    from ..documents.entries import BULLET, HEADING, fenced_lines
    from ..documents.lines import split_lines

    if "\n" not in text.strip() and not HEADING.match(text := text.lstrip()):
        bullet = BULLET.match(text)
        text = f"- {text[bullet.end() :] if bullet else text}"
    lines, mark = split_lines(text), "stated" if by_person else "observed"
    code = fenced_lines(lines)
    return "".join(
        line if number in code else re.sub(_UNMARKED, rf"\1[{mark}] ", line)
        for number, line in enumerate(lines)
    )


def _parts(text: str) -> tuple[list[tuple[str, str]], str] | None:
    """The header's pairs and the body. It is not YAML: one key a line, split at the first colon."""
    parts = re.match(r"(?s)---\r?\n(.*?)\r?\n---(?:\r?\n(.*))?\Z", text)
    if not parts:
        return None
    lines = (line.partition(":") for line in parts[1].split("\n") if line.strip())
    return [(key.strip(), _unquoted(value)) for key, _, value in lines], parts[2] or ""


def _unquoted(value: str) -> str:
    return re.sub(r"""^(["'])(.*)\1$""", r"\2", value.strip())


def _items(value: str) -> list[str]:
    inline = value.startswith("[") and value.endswith("]")
    return [_unquoted(it) for it in value[1:-1].split(",") if it.strip()] if inline else []


def _sources(text: str) -> set[str]:
    parts = _parts(text)
    return set(_items(dict(parts[0]).get("sources", ""))) if parts else set()


def _problems(path: str, text: str) -> list[str]:
    if not (parts := _parts(text)):
        return ["it must begin with a header"]
    pairs, body = parts
    keys = dict(pairs)
    sources, aliases = _items(keys.get("sources", "")), _items(keys.get("aliases", ""))
    described = len(keys.get("description", ""))
    most_aliases = 7 if path.startswith(("areas/", "people/")) else 0
    checks = {
        "the header takes only name, description, sources and aliases, once each": (
            len(keys) == len(pairs) and keys.keys() <= _KEYS
        ),
        "its name must be that of the file": keys.get("name") == os.path.basename(path)[:-3],
        "it needs a description of up to 300 characters": 0 < described <= 300,
        "it needs sources, such as [pi], of up to 32 characters each": (
            sources and all(re.fullmatch("[a-z0-9_-]{1,32}", it) for it in sources)
        ),
        "only areas and people have aliases, up to 7": len(aliases) <= most_aliases,
        "aliases must differ, and hold up to 100 characters each": (
            len({it.lower() for it in aliases if len(it) <= 100}) == len(aliases)
        ),
        "each bullet, in code too, must begin with [stated], [observed] or [inferred]": (
            not re.search(_UNMARKED, body)
        ),
        "the profile holds 300 words at most": path != "profile.md" or len(body.split()) <= 300,
        "it may hold no invisible character": not re.search(_INVISIBLE, text),
    }
    return [rule for rule, holds in checks.items() if not holds]


def _has_fresh_backup(full_path: str) -> bool:
    folder, name = os.path.split(full_path)
    try:
        names = os.listdir(folder)
    except OSError:
        return False
    for other in names:
        if other.startswith((f".{name}.backup-", f".{name}.delete-")):
            try:
                if abs(time.time() - os.lstat(f"{folder}/{other}").st_ctime) < _LOCK_SECONDS:
                    return True
            except OSError as error:
                return isinstance(error, FileNotFoundError)  # it was there a moment ago
    return False


@contextmanager
def _kept_fresh(lock: str) -> Generator[None]:
    """A large import can outlast the age at which the owner takes a lock for abandoned."""
    import threading

    released = threading.Event()

    def touch() -> None:
        with suppress(OSError):
            while not released.wait(_STALE_SECONDS / 3):
                os.utime(lock)

    threading.Thread(target=touch, daemon=True).start()
    try:
        yield
    finally:
        released.set()


class Mythic(Layout):
    name = "mythic"
    owner = "pi-mythic-memory"
    new_folder = "topics"
    has_tags = has_free_keys = False
    unique_names = True

    def discover(self) -> Iterator[Sighted]:
        for path in folders_from("PI_MYTHIC_MEMORY_DIR", *in_pi_folders("mythic-memory")):
            yield Sighted("mythic", path)
        for path in folders_from("MM_WIKI_DIR", *in_pi_folders("wiki")):
            yield Sighted("mm-wiki", path)

    def looks_for(self, path: str) -> bool:
        return path in _ALWAYS_LOADED

    def usable_name(self, name: str) -> str:
        import unicodedata

        plain = unicodedata.normalize("NFKD", name.casefold())
        plain = "".join(letter for letter in plain if not unicodedata.combining(letter))
        return "-".join(re.findall("[a-z0-9]+", plain)) or "memory"

    def enters(self, folder: str) -> bool:
        return folder in _COLLECTIONS

    def counts(self, path: str) -> bool:
        return bool(re.fullmatch(_PATH, path))

    @contextmanager
    def lock(self, root: str, paths: Sequence[str]) -> Generator[None]:
        import json
        import shutil

        lock, deadline = os.path.join(root, _LOCK), time.monotonic() + _LOCK_SECONDS
        os.makedirs(os.path.dirname(lock), 0o700, exist_ok=True)
        while True:
            with suppress(FileExistsError):
                os.mkdir(lock, 0o700)
                break
            with suppress(FileNotFoundError):
                if time.time() - os.stat(lock).st_mtime > _STALE_SECONDS:
                    shutil.rmtree(lock)
            if time.monotonic() > deadline:
                raise MemtuiError(f"{self.owner} has held {lock} for 5 s. Nothing was written.")
            time.sleep(0.005)
        try:
            with open(os.path.join(lock, "owner.json"), "w", encoding="utf-8") as file:
                now = time.strftime("%Y-%m-%dT%H:%M:%S.000Z", time.gmtime())
                json.dump({"pid": os.getpid(), "acquiredAt": now}, file)
            with _kept_fresh(lock):
                yield
        finally:
            shutil.rmtree(lock, ignore_errors=True)

    def is_being_replaced(self, full_path: str) -> bool:
        # One write can end, and the next begin, between a look for the backup and one for the file.
        return any(_has_fresh_backup(full_path) or os.path.isfile(full_path) for _ in range(3))

    def new_text(self, memory: NewMemory) -> str:
        # With no escapes in its header, double quotes keep the line valid as YAML too.
        description = memory.description[:290].replace("\\", "/").replace('"', "'")
        header = f'name: {memory.name}\ndescription: "{description}"\nsources: [memtui]\n'
        return f"---\n{header}---\n\n{_marked(memory.body, by_person=memory.by_person)}"

    def extended(self, text: str, addition: str, now: float, *, by_person: bool) -> str:
        marked = _marked(addition, by_person=by_person)
        return super().extended(text, marked, now, by_person=by_person)

    def problem(self, root: str, path: str, before: str, after: str) -> str:
        # A file that is already invalid can still be mended a step at a time.
        known = _problems(path, before) if before else []
        broken = [rule for rule in _problems(path, after) if rule not in known]
        if not (broken or known or _sources(before) <= _sources(after)):
            return "no source may be removed"
        return "; ".join(broken)

    def loads(self, root: str, read: Reader) -> list[Load]:
        return whole_files(_ALWAYS_LOADED, read)
