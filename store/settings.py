"""Change `config.toml`, keeping its comments and order: settings, attach and detach."""

import os
from collections.abc import Callable, Mapping
from typing import Any, cast

import tomlkit

from .catalog import Catalog
from .changes.commit import Committer
from .changes.naming import slug
from .config import ConfigError, Project, load_config, parse_config, read_config_bytes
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
        tables = {name: getattr(config, name)._asdict() for name in ("gate", "recall", "app")}
        tables |= {f"locations.{name}": it._asdict() for name, it in config.locations.items()}
        tables |= {f"projects.{name}": it._asdict() for name, it in config.projects.items()}
        keyed = (
            (f"{name}.{key}", value) for name, it in tables.items() for key, value in it.items()
        )
        return {key: value for key, value in keyed if value is not None}

    def get(self, key: str) -> object:
        known = self.all()
        if key in known:
            return known[key]
        # Any project can be given a setting. Until then it has the one under [recall].
        defaults = {**Project()._asdict(), **self._catalog.config.recall._asdict()}
        section, *names, last = _path(key)
        if section == "projects" and names and last in Project._fields:
            return known.get(key.casefold(), defaults[last])
        raise NotFound(f"{key} is not a setting. `memtui config` lists them.")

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
        self.update({key: value})

    def update(self, values: Mapping[str, object]) -> None:
        """Change several settings at once, or none if any is invalid."""
        self._catalog.require_person("change settings")

        def change(document: Any) -> None:
            for key, value in values.items():
                section, *names, last = _path(key)
                table = document.setdefault(section, tomlkit.table(is_super_table=bool(names)))
                for name in names:
                    spelled = next((it for it in table if it.casefold() == name.casefold()), name)
                    table = table.setdefault(spelled, tomlkit.table())
                table[last] = value

        self._edit(change)

    def problem_with(self, key: str, value: object) -> str:
        """Why a setting cannot have this value, or nothing."""
        for part in reversed(_path(key)):
            value = {part: value}
        try:
            parse_config(tomlkit.dumps(cast("dict[str, object]", value)))  # pyright: ignore[reportUnknownMemberType]
        except (ConfigError, ValueError, TypeError) as error:
            return str(error) if isinstance(error, ConfigError) else f"{key} has no usable value"
        return ""

    def is_written(self, key: str) -> bool:
        """Whether the person has set this, as opposed to leaving the default."""
        table: Any = self._document()
        for part in _path(key):
            table = table.get(part, {}) if isinstance(table, dict) else {}  # pyright: ignore
        return cast("object", table) != {}

    def _document(self) -> tomlkit.TOMLDocument:
        data = read_config_bytes(self._catalog.home.config)
        return tomlkit.parse((data or b"").decode("utf-8-sig"))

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
            document = self._document()
            change(document)
            data = document.as_string().encode(errors="surrogateescape")
            load_config(path, data)
            write_file(os.path.realpath(path), data)
            self._catalog.reload_config()


def _path(key: str) -> list[str]:
    """The section, any name, and the setting. A name may hold dots."""
    section, _, rest = key.partition(".")
    return [section, *rest.rsplit(".", 1)]


def _overlap(first: str, second: str) -> bool:
    """Whether a scan of one would reach the other's files."""
    outer, inner = sorted(
        (os.path.join(os.path.realpath(it), "") for it in (first, second)), key=len
    )
    hidden = any(part.startswith(".") for part in inner[len(outer) :].split(os.sep))
    return inner.startswith(outer) and not hidden
