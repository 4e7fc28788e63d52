"""Which project a folder belongs to: by the settings, else by its git remote or root."""

import os
import re
from collections.abc import Callable

from .config import Config, Project
from .opening import real_root, settings_text


def detect_project(config: Config, folder: str) -> str:
    """The project's name in lower case, or nothing."""
    if not config.recall.detect_project:
        return ""
    folder = os.path.realpath(folder)
    git = _git_folder(folder) or ""
    root = os.path.dirname(git) if os.path.basename(git) in (".git", ".bare") else git
    # A worktree may lie anywhere, and still belongs to its repository's mapping.
    if mapped := _mapped_folder(config, folder) or (root and _mapped_folder(config, root)):
        return mapped
    remotes = _remotes(git) if git else []
    for url in remotes:
        if mapped := _mapped_remote(config, url):
            return mapped
    lasts = (part for address in [*remotes[:1], root] for part in _address_parts(address)[-1:])
    names = (part for part in lasts if part.strip("."))  # a remote may be `..`
    return next(filter(None, (re.sub(r"[^\w.-]+", "-", it).strip("-")[:64] for it in names)), "")


def _best(config: Config, fits: Callable[[Project], list[int]]) -> str:
    """The project whose mapping fits most closely, if any fits."""
    ranked = ((fit, name) for name, it in config.projects.items() for fit in fits(it) if fit)
    return max(ranked, default=(0, ""))[1]


def _mapped_folder(config: Config, folder: str) -> str:
    return _best(config, lambda it: [_match_depth(folder, wanted) for wanted in it.folders])


def _mapped_remote(config: Config, url: str) -> str:
    return _best(config, lambda it: [_named_parts(url, wanted) for wanted in it.remotes])


def _match_depth(folder: str, wanted: str) -> int:
    """How deep in `folder` a mapping matches: an absolute path, or folder names anywhere in it."""
    wanted, inside = os.path.expanduser(wanted), os.path.join(folder, "")
    if os.path.isabs(wanted):
        root = real_root(wanted)
        return len(root) * inside.startswith(root)
    names = os.path.join(os.sep, os.path.normpath(wanted), "").casefold()
    at = inside.casefold().rfind(names)
    return at + len(names) if at >= 0 else 0


def _address_parts(address: str) -> list[str]:
    return re.findall(r"[^/\\:@]+", address.casefold().rstrip("/").removesuffix(".git"))


def _named_parts(url: str, wanted: str) -> int:
    """Whole parts must match, so that `acme/shop` is not found in `acme/shop-admin`."""
    parts = _address_parts(wanted)
    return len(parts) * (f"/{'/'.join(parts)}/" in f"/{'/'.join(_address_parts(url))}/")


def _git_folder(folder: str) -> str | None:
    """The repository's own folder, which all its worktrees share."""
    # A repository of dotfiles in the user's folder does not make everything beneath it a project.
    user = os.path.realpath(os.path.expanduser("~"))
    while folder != user:
        git = os.path.join(folder, ".git")
        if pointer := re.match(r"gitdir: (.+)", settings_text(git)):
            git = os.path.join(folder, pointer[1].strip())
        if os.path.isdir(git):
            common = settings_text(os.path.join(git, "commondir")).strip()
            return os.path.realpath(os.path.join(git, common))
        folder, name = os.path.split(folder)
        if not name:
            break
    return None


def _remotes(git: str) -> list[str]:
    """The remotes' addresses, origin first."""
    found: list[tuple[bool, str]] = []
    remote = None
    for line in settings_text(os.path.join(git, "config")).splitlines():
        if line.strip().startswith("["):
            remote = re.match(r'(?i)\s*\[remote\s+"(.*)"\]', line)
        elif remote and (url := re.match(r'(?i)\s*url\s*=\s*"?([^"#;]*[^"#;\s])', line)):
            found.append((remote[1] != "origin", url[1]))
    return [url for _, url in sorted(found, key=lambda it: it[0])]
