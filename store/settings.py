"""Change `config.toml`, keeping its comments and order: settings, attach and detach."""

import os
from collections.abc import Callable, Collection, Mapping
from typing import Any, cast

import tomlkit

from .catalog import Catalog
from .changes.commit import Committer
from .changes.naming import slug
from .config import ConfigError, Project, load_config, parse_config, read_config_bytes
from .discovery import likely_layout, new_folders, overlap, real_root
from .errors import NotFound, Refused
from .layouts import LAYOUTS, Layout
from .locations.swap import write_file
from .outside.tracker import forget_location
from .projects import detect_project
from .refs import HOME
from .state import drop_unused_blobs


class Settings:
    def __init__(self, catalog: Catalog, committer: Committer) -> None:
        self._catalog, self._committer = catalog, committer

    def all(self) -> dict[str, object]:
        """Every setting by its dotted key, defaults included."""
        self._catalog.require_person("see or change settings")
        config = self._catalog.config
        tables = {
            name: getattr(config, name)._asdict()
            for name in ("gate", "recall", "home", "discovery", "history", "cleanup", "app")
        }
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
        self, path: str, name: str | None = None, layout: str | None = None, *, share: bool = False
    ) -> str:
        """A folder that is attached already takes the new name and settings."""
        self._catalog.require_person("attach a folder")
        if "://" in path:
            raise Refused("Only folders can be attached.")
        folder = os.path.abspath(os.path.expanduser(path))
        if not os.path.isdir(folder):
            raise Refused(
                f"{folder} {'is not a folder' if os.path.exists(folder) else 'does not exist'}."
            )
        attached: list[str] = []

        def change(document: Any) -> None:
            others, root = dict(self._catalog.locations), real_root(folder)
            same = next(
                (it for it in others.values() if it.name != HOME and real_root(it.address) == root),
                None,
            )
            kind = LAYOUTS[layout] if layout else same.layout if same else likely_layout(folder)
            if same:
                del others[same.name], document["locations"][same.name]
            chosen = name or (same.name if same else _free_name(_base_name(folder), others))
            for other in others.values():
                if overlap(root, real_root(other.address)):
                    raise Refused(f"{folder} overlaps {other.name} ({other.address}).")
                if other.name.casefold() == chosen.casefold():
                    raise Refused(f"The name {chosen} is taken. Choose another with --as.")
            kept = (
                self._catalog.config.locations[same.name]._asdict()
                if same
                else self._entry(document, kind, folder)
            )
            wanted = {
                "path": folder,
                "layout": kind.name,
                "share": share or kept.get("share", False),
            }
            _locations(document)[chosen] = {**kept, **wanted}
            attached.append(chosen)

        self._edit(change)
        return attached[0]

    def attach_discovered(self) -> None:
        def change(document: Any) -> None:
            taken, home = set(self._catalog.locations), real_root(self._catalog.home.root)
            for layout, (name, folder) in new_folders(self._catalog.config):
                if not overlap(home, real_root(folder)):
                    entry = self._entry(document, layout, folder)
                    name = _free_name(
                        f"{layout.name}-{entry['project']}" if "project" in entry else name, taken
                    )
                    _locations(document)[name] = entry
                    taken.add(name)

        self._edit(change)

    def _entry(self, document: Any, layout: Layout, folder: str) -> dict[str, object]:
        entry: dict[str, object] = {"path": folder, "layout": layout.name}
        project = layout.project_folder(folder)
        # Work in the user's own folder belongs to no project.
        if project and real_root(project) != real_root(os.path.expanduser("~")):
            entry["project"] = name = detect_project(self._catalog.config, project)
            if not name:
                # Outside git, only a mapping lets recall know this project when it is in it.
                projects = document.setdefault("projects", tomlkit.table(is_super_table=True))
                entry["project"] = name = _free_name(os.path.basename(project), list(projects))
                projects[name] = {"folders": [project]}
        return entry

    def detach(self, name: str) -> None:
        """Stop showing a location, for good. None of its files is touched."""
        self._catalog.require_person("detach a folder")

        def change(document: Any) -> None:
            config = self._catalog.config
            if name not in config.locations:
                raise NotFound(
                    "The home cannot be detached." if name == HOME else f"{name} is not attached."
                )
            del document["locations"][name]
            path = config.locations[name].path
            if (config.locations[name].layout, likely_layout(path).name) != (
                "markdown",
                "markdown",
            ):
                hidden = dict.fromkeys([*config.discovery.hidden, path])
                document.setdefault("discovery", tomlkit.table())["hidden"] = list(hidden)

        self._edit(change)
        with self._catalog.state.transaction() as connection:
            forget_location(connection, name)
            drop_unused_blobs(connection)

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


def _locations(document: Any) -> Any:
    return document.setdefault("locations", tomlkit.table(is_super_table=True))


def _base_name(folder: str) -> str:
    parent, base = os.path.split(folder)
    return (
        (os.path.basename(parent) or base) if base.lower() in ("memory", "memories", HOME) else base
    )


def _free_name(wanted: str, taken: Collection[str]) -> str:
    used, base = {name.casefold() for name in taken}, slug(wanted)
    numbered = (f"{base}-{number}" for number in range(2, len(used) + 2))
    return next(name for name in (base, *numbered) if name not in used)
