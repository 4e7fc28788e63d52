"""Which project a folder belongs to: by the settings, else by its git remote or root."""

import os
import re
from contextlib import suppress

from .config import Config

_MAX_GIT_FILE = 256 * 1024


def detect_project(config: Config, folder: str) -> str:
    """The project's name in lower case, or nothing."""
    if not config.recall.detect_project:
        return ""
    folder = os.path.realpath(folder)
    mapped = [
        (depth, name)
        for name, project in config.projects.items()
        for wanted in project.folders
        if (depth := _match_depth(folder, wanted))
    ]
    if mapped:
        return max(mapped)[1]
    git = _git_folder(folder)
    if not git:
        return ""
    remotes = _remotes(git)
    for name, project in config.projects.items():
        if any(_names(url, wanted) for url in remotes for wanted in project.remotes):
            return name
    root = os.path.dirname(git) if os.path.basename(git) in (".git", ".bare") else git
    last = _address_parts(remotes[0] if remotes else root)[-1:] or [""]
    return re.sub(r"[^\w.-]+", "-", last[0]).strip("-")[:64]


def _match_depth(folder: str, wanted: str) -> int:
    """How deep in `folder` a mapping matches: an absolute path, or folder names anywhere in it."""
    wanted, inside = os.path.expanduser(wanted), os.path.join(folder, "")
    if os.path.isabs(wanted):
        root = os.path.join(os.path.realpath(wanted), "")
        return len(root) * inside.startswith(root)
    names = os.path.join(os.sep, os.path.normpath(wanted), "").casefold()
    at = inside.casefold().rfind(names)
    return at + len(names) if at >= 0 else 0


def _address_parts(address: str) -> list[str]:
    return re.findall(r"[^/\\:@]+", address.casefold().rstrip("/").removesuffix(".git"))


def _names(url: str, wanted: str) -> bool:
    """Whole parts must match, so that `acme/shop` is not found in `acme/shop-admin`."""
    return f"/{'/'.join(_address_parts(wanted))}/" in f"/{'/'.join(_address_parts(url))}/"


def _read(path: str) -> str:
    with suppress(OSError):
        if os.path.isfile(path):
            with open(path, encoding="utf-8", errors="replace") as file:
                return file.read(_MAX_GIT_FILE)
    return ""


def _git_folder(folder: str) -> str | None:
    """The repository's own folder, which all its worktrees share."""
    # A repository of dotfiles in the user's folder does not make everything beneath it a project.
    user = os.path.realpath(os.path.expanduser("~"))
    while folder != user:
        git = os.path.join(folder, ".git")
        if pointer := re.match(r"gitdir: (.+)", _read(git)):
            git = os.path.join(folder, pointer[1].strip())
        if os.path.isdir(git):
            common = _read(os.path.join(git, "commondir")).strip()
            return os.path.realpath(os.path.join(git, common))
        folder, name = os.path.split(folder)
        if not name:
            break
    return None


def _remotes(git: str) -> list[str]:
    """The remotes' addresses, origin first."""
    found: list[tuple[bool, str]] = []
    remote = None
    for line in _read(os.path.join(git, "config")).splitlines():
        if line.strip().startswith("["):
            remote = re.match(r'(?i)\s*\[remote\s+"(.*)"\]', line)
        elif remote and (url := re.match(r'(?i)\s*url\s*=\s*"?([^"#;]*[^"#;\s])', line)):
            found.append((remote[1] != "origin", url[1]))
    return [url for _, url in sorted(found, key=lambda it: it[0])]
