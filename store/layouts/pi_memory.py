"""pi-memory: three files that are always loaded and a daily log, with a stamp on each entry."""

from collections.abc import Iterator

from .base import Layout, Load, Reader, Sighted, expanded, in_pi_folders, json_setting, whole_files

# While it exists, it is loaded in place of the others.
_FIRST_RUN = "BOOTSTRAP.md"


class PiMemory(Layout):
    name = "pi-memory"
    owner = "pi-memory"
    catch_all = "MEMORY.md"
    fixed_files = ("MEMORY.md", "IDENTITY.md", "USER.md")
    has_descriptions = has_tags = False

    def discover(self) -> Iterator[Sighted]:
        for settings in in_pi_folders("settings.json"):
            yield Sighted("pi", expanded(json_setting(settings, "pi-memory", "memoryDir")))
        for path in in_pi_folders("memory"):
            yield Sighted("pi", path)

    def looks_for(self, path: str) -> bool:
        return path == _FIRST_RUN or super().looks_for(path)

    def extended(self, text: str, addition: str, now: float, *, by_person: bool) -> str:
        from ..documents.entries import stamped

        return super().extended(text, stamped(addition, now), now, by_person=by_person)

    def loads(self, root: str, read: Reader) -> list[Load]:
        return whole_files([_FIRST_RUN], read) or whole_files(self.fixed_files, read)
