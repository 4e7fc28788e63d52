"""Addresses: `topics/auth` in the home, `NAME:path` elsewhere."""

from .documents.normal import normalized

HOME = "home"
SUFFIXES = (".md", ".markdown")


def ref_of(location: str, path: str) -> str:
    # Any other suffix stays in the ref, so that `path_of` can reverse it.
    if path.endswith(".md") and not path[:-3].lower().endswith(SUFFIXES):
        path = path[:-3]
    return path if location == HOME and ":" not in path else f"{location}:{path}"


def location_of(ref: str) -> str:
    location, colon, _ = ref.partition(":")
    return location if colon else HOME


def path_of(ref: str) -> str:
    """The file's path inside its location."""
    path = ref.split(":", 1)[-1]
    return path if path.lower().endswith(SUFFIXES) or path == SIDE_LINKS else f"{path}.md"


def folder_of(ref: str) -> str:
    return path_of(ref).rpartition("/")[0]


def stem_of(ref: str) -> str:
    return without_suffix(path_of(ref).rpartition("/")[2])


def without_suffix(path: str) -> str:
    return path.rpartition(".")[0] if path.lower().endswith(SUFFIXES) else path


def spelling(path: str) -> str:
    """What the names that some file system takes for one have in common."""
    return normalized("NFC", path).casefold()


def name_key(name: str) -> str:
    """What two spellings of one name share: `Auth Redesign`, `auth_redesign`."""
    return "-".join(normalized("NFC", name).casefold().replace("_", " ").replace("-", " ").split())


def target_key(target: str) -> str:
    """The name key of the last part of a link's target."""
    return name_key(without_suffix(target.replace(":", "/").rpartition("/")[2]))


def is_daily(ref: str) -> bool:
    return ref.startswith("daily/")


# Links that start in another product's file are kept in this file of the home.
SIDE_LINKS = ".links.jsonl"


def folders_above(path: str) -> list[str]:
    """Nearest first."""
    return [path[:at] for at in range(len(path) - 1, 0, -1) if path[at] == "/"]
