"""Carry policy and recall settings over from pi-automem-bridge's `automem.json`."""

import os
from typing import Any, cast

from .hosts import HOSTS
from .settings_files import Edit, Table, read_json

_LIMITS = {
    "limit": "limit",
    "maxBytes": "max_bytes",
    "contextTypes": "types",
    "expandRelations": "follow_links",
}
_KEYS = {
    "writePolicy": {
        "mode": "gate.mode",
        "minImportanceToWrite": "gate.min_importance",
        "autoWriteCategories": "gate.auto_categories",
        "confirmCategories": "gate.confirm_categories",
        "blockedCategories": "gate.blocked_categories",
    },
    "startupRecall": {
        "enabled": "recall.at_start",
        "queries": "recall.start_queries",
        "tags": "recall.start_tags",
        "tagMode": "recall.start_tag_mode",
        "limit": "recall.start_limit",
        "maxBytes": "recall.start_bytes",
    },
    "turnRecall": {
        "enabled": "recall.on_prompt",
        **{old: f"recall.{new}" for old, new in _LIMITS.items()},
    },
    "projectDetection": {"enabled": "recall.detect_project"},
    "behavior": {"displayRecall": "recall.display", "maxContentLength": "gate.max_length"},
}


def automem_path() -> str:
    default = os.path.join(HOSTS["pi"].folder(), "automem.json")
    return os.path.expanduser(os.environ.get("AUTOMEM_CONFIG_PATH") or default)


def _table(parent: Table, key: str) -> Table:
    value = parent.get(key)
    return cast("Table", value) if isinstance(value, dict) else {}


def automem_settings(path: str) -> dict[str, Any]:
    """What the file sets, under memtui's keys. Nothing if there is no file."""
    theirs: Table = {}
    Edit.of(path, lambda data: theirs.update(read_json(data)))
    ours: dict[str, Any] = {
        new: _table(theirs, name)[old]
        for name, keys in _KEYS.items()
        for old, new in keys.items()
        if old in _table(theirs, name)
    }
    detection = _table(theirs, "projectDetection")

    def project(tags: Any) -> str:
        tag = str(cast("list[Any]", tags)[0] if isinstance(tags, list) else tags)
        return (
            "projects." + tag.removeprefix(str(detection.get("tagPrefix", "project:"))).casefold()
        )

    for old, new in (("folderTags", "folders"), ("gitRepoToTag", "remotes")):
        for place, tags in _table(detection, old).items():
            if tags:
                ours.setdefault(f"{project(tags)}.{new}", []).append(place)
    overrides = _table(theirs, "projectOverrides")
    for tag in overrides:
        limits = _table(overrides, tag)
        ours |= {
            f"{project(tag)}.{new}": limits[old] for old, new in _LIMITS.items() if old in limits
        }
    return ours
