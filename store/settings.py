"""Change `config.toml`, keeping its comments and order: settings, attach and detach."""

import os
from collections.abc import Callable
from typing import Any

import tomlkit

from .catalog import Catalog
from .changes.commit import Committer
from .changes.naming import slug
from .config import load_config, read_config_bytes
from .errors import NotFound, Refused
from .locations.swap import write_file
from .refs import HOME


class Settings:
    def __init__(self, catalog: Catalog, committer: Committer) -> None:
        self._catalog, self._committer = catalog, committer

    def all(self) -> dict[str, object]:
        """Every setting by its dotted key, defaults included."""
        self._catalog.require_person("see or change settings")
        config = self._catalog.config
        tables = {"gate": config.gate._asdict(), "app": config.app._asdict()}
        tables |= {f"locations.{name}": it._asdict() for name, it in config.locations.items()}
        return {f"{name}.{key}": value for name, it in tables.items() for key, value in it.items()}

    def get(self, key: str) -> object:
        known = self.all()
        if key not in known:
            raise NotFound(f"{key} is not a setting. `memtui config` lists them.")
        return known[key]

    def set(self, key: str, text: str) -> None:
        """`text` is a TOML value. A string needs no quotes, and a list no brackets."""
        current = self.get(key)
        value: object = text
        if isinstance(current, tuple) and not text.startswith("["):
            value = [item.strip() for item in text.split(",") if item.strip()]
        elif not isinstance(current, str):
            try:
                value = tomlkit.value(text)
            except ValueError:
                value = text  # checking the file then says what this key takes
        section, _, rest = key.partition(".")
        *names, last = rest.rsplit(".", 1)

        def change(document: Any) -> None:
            table = document.setdefault(section, tomlkit.table())
            (table[names[0]] if names else table)[last] = value

        self._edit(change)

    def attach(
        self, path: str, name: str | None = None, layout: str = "markdown", *, share: bool = False
    ) -> str:
        self._catalog.require_person("attach a folder")
        if "://" in path:
            raise Refused("Only folders can be attached.")
        folder = os.path.abspath(os.path.expanduser(path))
        if not os.path.isdir(folder):
            raise Refused(
                f"{folder} {'is not a folder' if os.path.exists(folder) else 'does not exist'}."
            )
        chosen = name or self._free_name(folder)

        def change(document: Any) -> None:
            for other in self._catalog.locations.values():
                if _overlap(folder, other.address):
                    raise Refused(f"{folder} overlaps {other.name} ({other.address}).")
                if other.name.casefold() == chosen.casefold():
                    raise Refused(f"The name {chosen} is taken. Choose another with --as.")
            locations = document.setdefault("locations", tomlkit.table(is_super_table=True))
            locations[chosen] = {"path": folder, "layout": layout, "share": share}

        self._edit(change)
        return chosen

    def detach(self, name: str) -> None:
        """Stop showing a location. None of its files is touched."""
        self._catalog.require_person("detach a folder")

        def change(document: Any) -> None:
            if name not in self._catalog.config.locations:
                why = "The home cannot be detached." if name == HOME else f"{name} is not attached."
                raise NotFound(why)
            del document["locations"][name]

        self._edit(change)

    def _free_name(self, folder: str) -> str:
        parent, base = os.path.split(folder)
        if base.lower() in ("memory", "memories", HOME):
            base = os.path.basename(parent) or base
        taken = {name.casefold() for name in self._catalog.locations}
        names = [slug(base), *(f"{slug(base)}-{number}" for number in range(2, len(taken) + 2))]
        return next(name for name in names if name not in taken)

    def _edit(self, change: Callable[[Any], None]) -> None:
        path = self._catalog.home.config
        with self._committer.locked():
            document = tomlkit.parse((read_config_bytes(path) or b"").decode("utf-8-sig"))
            change(document)
            data = document.as_string().encode(errors="surrogateescape")
            load_config(path, data)
            write_file(os.path.realpath(path), data)
            self._catalog.reload_config()


def _overlap(first: str, second: str) -> bool:
    """Whether a scan of one would reach the other's files."""
    outer, inner = sorted(
        (os.path.join(os.path.realpath(it), "") for it in (first, second)), key=len
    )
    hidden = any(part.startswith(".") for part in inner[len(outer) :].split(os.sep))
    return inner.startswith(outer) and not hidden
