"""pi-memory: three files that are always loaded and a daily log, with a stamp on each entry."""

import os
from collections.abc import Iterator

from .base import Layout, Load, Reader, Sighted, json_setting, pi_folder, whole_files


class PiMemory(Layout):
    name = "pi-memory"
    owner = "pi-memory"
    catch_all = "MEMORY.md"

    def discover(self) -> Iterator[Sighted]:
        chosen = json_setting(os.path.join(pi_folder(), "settings.json"), "pi-memory", "memoryDir")
        if isinstance(chosen, str):
            yield Sighted("pi", os.path.expanduser(chosen))
        yield Sighted("pi", os.path.join(pi_folder(), "memory"))

    def extended(self, text: str, addition: str, now: float, *, by_person: bool) -> str:
        from ..documents.entries import stamped

        return super().extended(text, stamped(addition, now), now, by_person=by_person)

    def loads(self, root: str, read: Reader) -> list[Load]:
        always = ["MEMORY.md", "IDENTITY.md", "USER.md"]
        return whole_files(["BOOTSTRAP.md"], read) or whole_files(always, read)
