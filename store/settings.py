"""Change `config.toml`, keeping its comments and order: settings, attach and detach."""

import os
import re
from collections.abc import Callable, Collection, Mapping
from typing import Any, cast

import tomlkit
from tomlkit.items import Comment, InlineTable, Table

from .catalog import Catalog
from .changes.commit import Committer
from .changes.naming import slug
from .changes.renaming import following_rename
from .config import (
    Attachment,
    ConfigError,
    Project,
    check_location_name,
    load_config,
    parse_config,
    read_config_bytes,
)
from .discovery import holds_a_repository, new_folders, overlap, sighting_of
from .disk.durable import write_file
from .errors import NotFound, Refused
from .layouts import LAYOUTS, Layout
from .opening import real_root
from .outside.tracker import forget_location
from .projects import detect_project
from .refs import HOME
from .state import drop_unused_blobs

# Marks a heading to leave out, as tomlkit can only remove a table together with its comments.
_REMOVED = "memtui: this heading is removed"


class Settings:
    def __init__(self, catalog: Catalog, committer: Committer) -> None:
        self._catalog, self._committer = catalog, committer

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
        if layout and layout not in LAYOUTS:
            raise Refused(f"{layout} is a server's layout, so give a URL.")
        folder = os.path.abspath(os.path.expanduser(path))
        if not os.path.isdir(folder):
            raise Refused(
                f"{folder} {'is not a folder' if os.path.exists(folder) else 'does not exist'}."
            )
        attached: list[str] = []

        def change(document: Any) -> None:
            others, root = dict(self._catalog.locations), real_root(folder)
            same = [it for it in others if it != HOME and real_root(others[it].address) == root]
            old_name = same[0] if same else None
            others = {it: others[it] for it in others if it != old_name}
            for other in others.values():
                if overlap(root, real_root(other.address)):
                    raise Refused(f"{folder} overlaps {other.name} ({other.address}).")
                if name and other.name.casefold() == name.casefold():
                    raise Refused(f"The name {name} is taken. Choose another with --as.")
            if old_name:
                chosen, entry = name or old_name, _locations(document)[old_name]
            else:
                kind, (wanted, _) = sighting_of(folder) or (
                    LAYOUTS["markdown"],
                    (_base_name(folder), ""),
                )
                wanted, entry = self._entry(
                    document, LAYOUTS[layout] if layout else kind, wanted, folder
                )
                chosen = name or _free_name(wanted, others)
            if layout:
                entry["layout"] = layout
            if share:
                entry["share"] = True
            if chosen != old_name:
                if old_name:
                    del _locations(document)[old_name]
                _add_table(document, "locations", chosen, entry)
            attached.append(chosen)

        self._edit(change)
        return attached[0]

    def attach_server(
        self,
        url: str,
        name: str | None = None,
        layout: str | None = None,
        *,
        share: bool = False,
        token_variable: str = "",
    ) -> str:
        """It must answer, and its first copy is taken. With no `url`, the environment gives it."""
        from .servers.attaching import attachment_for
        from .servers.location import Server

        catalog = self._catalog
        catalog.require_person("attach a server")
        old_name, attachment = attachment_for(catalog.config, url, layout, token_variable)
        others = [it for it in catalog.locations if it != old_name]
        chosen = name or old_name or _free_name(attachment.layout, others)
        if chosen.casefold() in map(str.casefold, others):
            raise Refused(f"The name {chosen} is taken. Choose another with --as.")
        check_location_name(chosen)

        def change(document: Any) -> None:
            entry: Any = _locations(document)[old_name] if old_name else {}
            values = attachment._replace(share=share or attachment.share)._asdict()
            for key in ("path", "layout", "share", "token_variable"):
                if values[key]:
                    entry[key] = values[key]
            if chosen != old_name:
                if old_name:
                    del _locations(document)[old_name]
                _add_table(document, "locations", chosen, entry)
            if old_name == catalog.config.gate.send_to:
                document["gate"]["send_to"] = chosen

        try:
            Server(chosen, attachment, catalog.home).remote.pull(may_be_empty=True)
            self._edit(change)
        finally:
            self._drop_other_copies()
        return chosen

    def _drop_other_copies(self) -> None:
        from .servers.attaching import drop_other_copies

        drop_other_copies(self._catalog)

    def attach_discovered(self) -> None:
        def change(document: Any) -> None:
            catalog, taken = self._catalog, set(self._catalog.locations)
            for layout, sighted in new_folders(catalog.config, catalog.home.root):
                wanted, entry = self._entry(document, layout, *sighted)
                taken.add(name := _free_name(wanted, taken))
                _add_table(document, "locations", name, entry)

        self._edit(change)

    def _entry(
        self, document: Any, layout: Layout, name: str, folder: str
    ) -> tuple[str, dict[str, object]]:
        """The best name for a new location, and its settings."""
        entry: dict[str, object] = {"path": folder, "layout": layout.name}
        work = layout.project_folder(folder)
        # Work in the user's own folder, or above it, belongs to no project.
        user = real_root(os.path.expanduser("~"))
        if not work or not work.isprintable() or user.startswith(real_root(work)):
            return name, entry
        project = detect_project(self._catalog.config, work)
        if not project:
            # Outside git, only a mapping lets recall know this project when it is in it.
            # But a mapping outranks git, and would swallow every repository beneath it.
            if holds_a_repository(work):
                return f"{layout.name}-{os.path.basename(work)}", entry
            tied = (it.get("project", "") for it in document.get("locations", {}).values())
            project = _free_name(os.path.basename(work), [*document.get("projects", {}), *tied])
            _add_table(document, "projects", project, {"folders": [work]})
        return f"{layout.name}-{project}", {**entry, "project": project}

    def detach(self, name: str) -> None:
        """Stop showing a location, for good. None of its files is touched."""
        self._catalog.require_person("detach a folder")

        def change(document: Any) -> None:
            config = self._catalog.config
            if name not in config.locations:
                raise NotFound(
                    "The home cannot be detached." if name == HOME else f"{name} is not attached."
                )
            _remove_location(document, name)
            if config.gate.send_to == name:
                del document["gate"]["send_to"]
            if config.locations[name].is_server:
                return
            path, layout = config.locations[name].path, config.locations[name].layout
            if (layout != "markdown" or sighting_of(path)) and path not in config.discovery.hidden:
                discovery = document.setdefault("discovery", tomlkit.table())
                discovery.setdefault("hidden", tomlkit.array()).append(path)

        self._edit(change)
        self._drop_other_copies()
        with self._catalog.state.transaction() as connection:
            forget_location(connection, name)
            drop_unused_blobs(connection)

    def _edit(self, change: Callable[[Any], None]) -> None:
        path = self._catalog.home.config
        with self._committer.locked():
            document = self._document()
            before = document.as_string()
            change(document)
            if (after := _text_of(document)) != before:
                data = after.encode(errors="surrogateescape")
                with following_rename(self._catalog, self._committer, load_config(path, data)):
                    write_file(os.path.realpath(path), data)
                    self._catalog.reload_config()


def _path(key: str) -> list[str]:
    """The section, any name, and the setting. A name may hold dots."""
    section, _, rest = key.partition(".")
    return [section, *rest.rsplit(".", 1)]


def _locations(document: Any) -> Any:
    return document.setdefault("locations", tomlkit.table(is_super_table=True))


def _add_table(document: Any, section: str, name: str, values: Any) -> None:
    if isinstance(document.get(section), Table | InlineTable) and not _is_dotted(document, section):
        document[section][name] = values
        return
    # Among dotted keys a heading would capture the keys after it, so this goes at the very end.
    parent = tomlkit.table(is_super_table=True)
    parent[name] = values
    document.append(section, parent)


def _is_dotted(document: tomlkit.TOMLDocument, section: str) -> bool:
    return any(key and key.key == section and key.is_dotted() for key, _ in document.body)


def _remove_location(document: Any, name: str) -> None:
    """Lines of comment stay, since those at a table's end speak of whatever comes next."""
    table = _locations(document)[name]
    has_heading = isinstance(table, Table) and not table.is_super_table()
    if has_heading and any(isinstance(item, Comment) for _, item in table.value.body):
        for key in Attachment._fields:
            if key in table:
                del table[key]
        table.comment(_REMOVED)
    else:
        del _locations(document)[name]


def _text_of(document: tomlkit.TOMLDocument) -> str:
    lines = document.as_string().splitlines(keepends=True)
    return "".join(line for line in lines if _REMOVED not in line)


def _base_name(folder: str) -> str:
    parent, base = os.path.split(folder)
    return (
        (os.path.basename(parent) or base) if base.lower() in ("memory", "memories", HOME) else base
    )


def _free_name(wanted: str, taken: Collection[str]) -> str:
    # A slug may hold combining marks, which a name in the settings may not.
    used, base = {name.casefold() for name in taken}, slug(re.sub(r"[^\w-]", "", slug(wanted)))
    numbered = (f"{base}-{number}" for number in range(2, len(used) + 2))
    return next(name for name in (base, *numbered) if name not in used)
