"""Edit `config.toml`, keeping its comments and order."""

import os
from collections.abc import Callable
from typing import Any

import tomlkit
from tomlkit.items import Comment, InlineTable, Table

from ..catalog import Catalog
from ..changes.commit import Committer
from ..config import Attachment
from ..config.parsing import load_config, read_config_bytes
from ..disk.durable import write_file
from .renaming import following_rename

# Marks a heading to leave out, as tomlkit can only remove a table together with its comments.
_REMOVED = "memtui: this heading is removed"


class ConfigFile:
    def __init__(self, catalog: Catalog, committer: Committer) -> None:
        self._catalog, self._committer = catalog, committer

    def document(self) -> tomlkit.TOMLDocument:
        data = read_config_bytes(self._catalog.home.config)
        return tomlkit.parse((data or b"").decode("utf-8-sig"))

    def edit(self, change: Callable[[Any], None]) -> None:
        """Under the write lock, and only if the result is valid."""
        path = self._catalog.home.config
        with self._committer.locked():
            document = self.document()
            before = document.as_string()
            change(document)
            if (after := _text_of(document)) != before:
                data = after.encode(errors="surrogateescape")
                with following_rename(self._catalog, self._committer, load_config(path, data)):
                    write_file(os.path.realpath(path), data)
                    self._catalog.reload_config()


def locations_in(document: Any) -> Any:
    return document.setdefault("locations", tomlkit.table(is_super_table=True))


def add_table(document: Any, section: str, name: str, values: Any) -> None:
    if isinstance(document.get(section), Table | InlineTable) and not _is_dotted(document, section):
        document[section][name] = values
        return
    # Among dotted keys a heading would capture the keys after it, so this goes at the very end.
    parent = tomlkit.table(is_super_table=True)
    parent[name] = values
    document.append(section, parent)


def _is_dotted(document: tomlkit.TOMLDocument, section: str) -> bool:
    return any(key and key.key == section and key.is_dotted() for key, _ in document.body)


def remove_location(document: Any, name: str) -> None:
    """Lines of comment stay, since those at a table's end speak of whatever comes next."""
    table = locations_in(document)[name]
    has_heading = isinstance(table, Table) and not table.is_super_table()
    if has_heading and any(isinstance(item, Comment) for _, item in table.value.body):
        for key in Attachment._fields:
            if key in table:
                del table[key]
        table.comment(_REMOVED)
    else:
        del locations_in(document)[name]


def _text_of(document: tomlkit.TOMLDocument) -> str:
    lines = document.as_string().splitlines(keepends=True)
    return "".join(line for line in lines if _REMOVED not in line)
