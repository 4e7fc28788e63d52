"""Text being edited. It is on disk until it has been saved, so a crash loses nothing."""

import json
import os
import re
from contextlib import suppress
from dataclasses import asdict, dataclass, field
from typing import Literal

from ..disk.durable import remove_temporary_files, write_file
from ..documents.versions import version_of
from ..errors import Refused
from ..home import Home
from ..opening import read_json, read_whole


@dataclass(frozen=True)
class Draft:
    """`base` is the memory as it was when the edit began, and None for a new one."""

    purpose: Literal["edit", "new", "correct", "proposal"]
    ref: str
    base: str | None
    text: str
    proposal: int | None = None
    key: str = field(default_factory=lambda: os.urandom(4).hex())

    @property
    def version(self) -> str | None:
        return None if self.base is None else version_of(self.base.encode())


class Drafts:
    def __init__(self, home: Home) -> None:
        self._folder = home.drafts

    def path(self, draft: Draft) -> str:
        """The text's file, which an outside editor can open."""
        return os.path.join(self._folder, f"{draft.key}.md")

    def keep(self, draft: Draft) -> None:
        facts = asdict(draft)
        write_file(self.path(draft), facts.pop("text").encode())
        write_file(self._facts_path(draft.key), json.dumps(facts, ensure_ascii=False).encode())

    def text(self, draft: Draft) -> str:
        try:
            return read_whole(self.path(draft)).decode()
        except UnicodeDecodeError:
            raise Refused(f"{self.path(draft)} is not UTF-8. Save it as UTF-8.") from None

    def discard(self, draft: Draft) -> None:
        self._remove(draft.key)

    def all(self) -> list[Draft]:
        """Newest first."""
        drafts: list[tuple[float, Draft]] = []
        for key in self._keys():
            with suppress(OSError, ValueError, TypeError, Refused):
                facts = read_json(self._facts_path(key))
                blank = Draft(text="", **facts)
                draft = Draft(text=self.text(blank), **facts)
                drafts.append((os.path.getmtime(self.path(draft)), draft))
        return [draft for _, draft in sorted(drafts, key=lambda it: -it[0])]

    def twin_of(self, fresh: Draft) -> Draft | None:
        """An unsaved draft of the same thing."""
        wanted = (fresh.purpose, fresh.ref, fresh.proposal)
        return next((it for it in self.all() if (it.purpose, it.ref, it.proposal) == wanted), None)

    def sweep(self) -> None:
        """Remove the parts of drafts that a killed process left half written or half removed."""
        remove_temporary_files(self._folder)
        names = self._names()
        for key in {name[:8] for name in names if re.fullmatch(r"[0-9a-f]{8}\.(md|json)", name)}:
            if f"{key}.md" not in names or f"{key}.json" not in names:
                self._remove(key)

    def _names(self) -> list[str]:
        return os.listdir(self._folder) if os.path.isdir(self._folder) else []

    def _keys(self) -> list[str]:
        return [name.removesuffix(".json") for name in self._names() if name.endswith(".json")]

    def _facts_path(self, key: str) -> str:
        return os.path.join(self._folder, f"{key}.json")

    def _remove(self, key: str) -> None:
        # An outside editor leaves backups and swap files named after the draft. They go first,
        # since `sweep` finds a draft by its own files.
        for name in sorted(self._names(), key=lambda it: it == f"{key}.json"):
            if key in name:
                with suppress(FileNotFoundError):
                    os.unlink(os.path.join(self._folder, name))
