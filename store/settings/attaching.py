"""Attach and detach folders and servers."""

import os
import re
import shutil
from collections.abc import Collection
from contextlib import suppress
from typing import Any

import tomlkit

from ..catalog import Catalog
from ..changes.commit import Committer
from ..changes.naming import slug
from ..config.parsing import check_location_name
from ..discovery import holds_a_repository, new_folders, overlap, sighting_of
from ..errors import NotFound, Refused
from ..layouts import LAYOUTS, Layout
from ..opening import real_root
from ..outside.tracker import forget_location
from ..projects import detect_project
from ..refs import HOME
from ..servers.location import Server
from ..state import drop_unused_blobs
from .config_file import ConfigFile, add_table, locations_in, remove_location


class Attaching:
    def __init__(self, catalog: Catalog, committer: Committer) -> None:
        self._catalog, self._file = catalog, ConfigFile(catalog, committer)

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
                chosen, entry = name or old_name, locations_in(document)[old_name]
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
            _put_location(document, old_name, chosen, entry)
            attached.append(chosen)

        self._file.edit(change)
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
        from .recognising import attachment_for  # a start that finds a new folder needs no client

        catalog = self._catalog
        catalog.require_person("attach a server")
        old_name, attachment = attachment_for(catalog.config, url, layout, token_variable)
        others = [it for it in catalog.locations if it != old_name]
        chosen = name or old_name or _free_name(attachment.layout, others)
        if chosen.casefold() in map(str.casefold, others):
            raise Refused(f"The name {chosen} is taken. Choose another with --as.")
        check_location_name(chosen)

        def change(document: Any) -> None:
            entry: Any = locations_in(document)[old_name] if old_name else {}
            values = attachment._replace(share=share or attachment.share)._asdict()
            for key in ("path", "layout", "share", "token_variable"):
                if values[key]:
                    entry[key] = values[key]
            _put_location(document, old_name, chosen, entry)
            if old_name == catalog.config.gate.send_to:
                document["gate"]["send_to"] = chosen

        try:
            Server(chosen, attachment, catalog.home).remote.pull(may_be_empty=True)
            self._file.edit(change)
        finally:
            _drop_other_copies(self._catalog)
        return chosen

    def attach_discovered(self) -> None:
        def change(document: Any) -> None:
            catalog, taken = self._catalog, set(self._catalog.locations)
            for layout, sighted in new_folders(catalog.config, catalog.home.root):
                wanted, entry = self._entry(document, layout, *sighted)
                taken.add(name := _free_name(wanted, taken))
                add_table(document, "locations", name, entry)

        self._file.edit(change)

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
            add_table(document, "projects", project, {"folders": [work]})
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
            remove_location(document, name)
            if config.gate.send_to == name:
                del document["gate"]["send_to"]
            if config.locations[name].is_server:
                return
            path, layout = config.locations[name].path, config.locations[name].layout
            if (layout != "markdown" or sighting_of(path)) and path not in config.discovery.hidden:
                discovery = document.setdefault("discovery", tomlkit.table())
                discovery.setdefault("hidden", tomlkit.array()).append(path)

        self._file.edit(change)
        _drop_other_copies(self._catalog)
        with self._catalog.state.transaction() as connection:
            forget_location(connection, name)
            drop_unused_blobs(connection)


def _put_location(document: Any, old_name: str | None, name: str, entry: Any) -> None:
    """An entry that keeps its name has been changed in place already."""
    if name != old_name:
        if old_name:
            del locations_in(document)[old_name]
        add_table(document, "locations", name, entry)


def _drop_other_copies(catalog: Catalog) -> None:
    """Delete what the cache holds of servers that are not attached."""
    kept = tuple(it.address for it in catalog.locations.values() if it.url)
    with suppress(OSError):
        for entry in list(os.scandir(catalog.home.servers)):
            if not entry.path.startswith(kept):
                shutil.rmtree(entry.path) if entry.is_dir() else os.unlink(entry.path)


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
