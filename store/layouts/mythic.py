"""pi-mythic-memory: flat collections, a header of four keys, and one lock for the store."""

import os
import re
import time
from collections.abc import Generator, Iterator, Sequence
from contextlib import contextmanager, suppress

from ..errors import MemtuiError
from .base import Layout, Load, NewMemory, Reader, Sighted, folder_from, pi_folder, whole_files

_COLLECTIONS = ("topics", "areas", "people")
_PATH = r"(?:profile|preferences|(?:topics|areas|people)/[a-z0-9](?:[a-z0-9-]{0,62}[a-z0-9])?)\.md"
# The SHA-256 of "/.catalog".
_LOCK = ".locks/02c51d29036158657e23fc82933ec3667b4e040393d15f92997db1ae8ece164e.lock"
_LOCK_SECONDS, _STALE_SECONDS = 5, 30
_UNMARKED = r"(?m)^([ \t]*- +)(?! |\[(?:stated|observed|inferred)\])"


def _marked(text: str, *, by_person: bool) -> str:
    if "\n" not in text.strip() and not text.lstrip().startswith(("-", "#")):
        text = f"- {text.lstrip()}"
    return re.sub(_UNMARKED, rf"\1[{'stated' if by_person else 'observed'}] ", text)


def _problems(path: str, text: str) -> list[str]:
    """Its header is not YAML: one key a line, split at the first colon."""
    parts = re.match(r"(?s)---\r?\n(.*?)\r?\n---(?:\r?\n(.*))?\Z", text)
    if not parts:
        return ["it must begin with a header"]
    pairs = [line.partition(":") for line in parts[1].splitlines() if line.strip()]
    keys, body = (
        {key.strip(): value.strip().strip("\"'") for key, _, value in pairs},
        parts[2] or "",
    )
    aliases = [it for it in keys.get("aliases", "").strip("[]").split(",") if it.strip()]
    checks = {
        "the header takes only name, description, sources and aliases, once each": (
            len(keys) == len(pairs) and keys.keys() <= {"name", "description", "sources", "aliases"}
        ),
        "its name must be that of the file": keys.get("name") == os.path.basename(path)[:-3],
        "it needs a description of up to 300 characters": 0
        < len(keys.get("description", ""))
        <= 300,
        "it needs sources, such as [pi]": bool(
            re.fullmatch(r"\[[\w\"', -]+\]", keys.get("sources", ""))
        ),
        "only areas and people have aliases, up to 7": len(aliases)
        <= 7 * path.startswith(("areas", "people")),
        "each bullet must begin with [stated], [observed] or [inferred]": not re.search(
            _UNMARKED, body
        ),
        "the profile holds 300 words at most": path != "profile.md" or len(body.split()) <= 300,
        "it may hold no invisible character": not re.search(
            "[\u200b-\u200d\u2060\ufeff\u202a-\u202e]", text
        ),
    }
    return [rule for rule, holds in checks.items() if not holds]


class Mythic(Layout):
    name = "mythic"
    owner = "pi-mythic-memory"
    new_folder = "topics"

    def discover(self) -> Iterator[Sighted]:
        yield Sighted("mythic", folder_from("PI_MYTHIC_MEMORY_DIR", f"{pi_folder()}/mythic-memory"))
        yield Sighted("mm-wiki", folder_from("MM_WIKI_DIR", f"{pi_folder()}/wiki"))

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
            yield
        finally:
            shutil.rmtree(lock, ignore_errors=True)

    def is_being_replaced(self, full_path: str) -> bool:
        folder, name = os.path.split(full_path)
        with suppress(OSError):
            for entry in os.scandir(folder):
                if entry.name.startswith((f".{name}.backup-", f".{name}.delete-")):
                    return time.time() - entry.stat().st_ctime < _LOCK_SECONDS
        return os.path.isfile(full_path)  # the write ended between the two looks

    def new_text(self, memory: NewMemory) -> str:
        # With no escapes in its header, double quotes keep the line valid as YAML too.
        description = memory.description[:290].replace("\\", "/").replace('"', "'")
        header = f'name: {memory.name}\ndescription: "{description}"\nsources: [memtui]\n'
        return f"---\n{header}---\n\n{_marked(memory.body, by_person=memory.by_person)}"

    def extended(self, text: str, addition: str, now: float, *, by_person: bool) -> str:
        return super().extended(
            text, _marked(addition, by_person=by_person), now, by_person=by_person
        )

    def problem(self, root: str, path: str, before: str, after: str) -> str:
        # A file that is already invalid can still be mended a step at a time.
        known = _problems(path, before) if before else []
        return "; ".join(rule for rule in _problems(path, after) if rule not in known)

    def loads(self, root: str, read: Reader) -> list[Load]:
        return whole_files(["profile.md", "preferences.md"], read)
