"""Read and change settings by their dotted keys."""

from collections.abc import Mapping
from typing import Any, cast

import tomlkit

from ..config import ConfigError, Project
from ..config.parsing import parse_config
from ..errors import NotFound, Refused
from .attaching import Attaching


class Settings(Attaching):
    def all(self) -> dict[str, object]:
        """Every setting by its dotted key, defaults included."""
        self._catalog.require_person("see or change settings")
        config = self._catalog.config
        tables = {
            name: getattr(config, name)._asdict()
            for name in config._fields
            if name not in ("locations", "projects")
        }
        tables |= {f"locations.{name}": it._asdict() for name, it in config.locations.items()}
        tables |= {f"projects.{name}": it._asdict() for name, it in config.projects.items()}
        for name, place in config.locations.items():
            if not place.is_server:
                tables[f"locations.{name}"] |= {"token_variable": None, "autostart": None}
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

        self._file.edit(change)

    def use_model(self, name: str | None) -> None:
        """Download a model from the hub, or copy it from a folder, and search with it."""
        source = self._catalog.meaning.source_of(name)
        if problem := self.problem_with("search.model", source):
            raise Refused(f"{problem}.")
        self._catalog.meaning.install(source)
        if source != self._catalog.config.search.model:
            self.update({"search.model": source})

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
        table: Any = self._file.document()
        for part in _path(key):
            table = table.get(part, {}) if isinstance(table, dict) else {}  # pyright: ignore
        return cast("object", table) != {}


def _path(key: str) -> list[str]:
    """The section, any name, and the setting. A name may hold dots."""
    section, _, rest = key.partition(".")
    return [section, *rest.rsplit(".", 1)]
