"""Choose refs that overwrite nothing and clash with no name."""

import re
import unicodedata
from bisect import bisect_left

from ..documents.document import Document
from ..documents.entries import fact_of
from ..documents.normal import normalized
from ..errors import Refused
from ..home import ALWAYS_LOADED
from ..refs import HOME, location_of, name_key, ref_of, stem_of, without_suffix
from ..search.words import STOP_WORDS
from .plan import Workspace

DEFAULT_FOLDER = "topics"
MAX_NAME = 200
_MAX_SLUG = 48
_NEGATIONS = ("no", "not")
# Windows cannot create these, and a home may be synced to it.
_DEVICES = re.compile(r"con|prn|aux|nul|(com|lpt)\d")


def is_standing(ref: str) -> bool:
    """Whether this memory has one fixed place, and begins with its first entry."""
    return ref in ALWAYS_LOADED or bool(re.fullmatch(r"daily/\d{4}-\d\d-\d\d", ref))


def slug(name: str) -> str:
    name = unicodedata.normalize("NFKC", name).casefold()
    kept = "".join(c if unicodedata.category(c)[0] in "LNM" else " " for c in name)
    joined = "-".join(kept.split())[:_MAX_SLUG].rstrip("-") or "memory"
    return f"{joined}-note" if _DEVICES.fullmatch(joined) else joined


def name_from_text(body: str) -> str:
    line = normalized("NFC", fact_of(body.strip().partition("\n")[0].lstrip("# ")))
    # Only plain words: a number or a token may be private, and a file name outlives an edit.
    pieces = (piece.strip(".,:;!?()`*\"'").lower() for piece in line[:400].split())
    plain = [piece for piece in pieces if piece.replace("-", "").isalpha() and len(piece) < 20]
    telling = [word for word in plain if word not in STOP_WORDS or word in _NEGATIONS]
    chosen = " ".join((telling or plain)[:4])
    return slug(chosen or ("" if line.isascii() else re.split(r"[\x00-\x7f]", line)[0][:16]))


def split_name(workspace: Workspace, name: str, near: str | None = None) -> tuple[str, str, str]:
    """The location, folder and bare name in `work:ideas/Big plan`. Defaults come from `near`."""
    if len(name) > MAX_NAME or "\n" in name or "\r" in name:
        raise Refused(f"A name is one line of at most {MAX_NAME} characters.")
    location = location_of(near) if near else HOME
    folder = near.split(":", 1)[-1].rpartition("/")[0] if near else DEFAULT_FOLDER
    prefix, colon, rest = name.partition(":")
    if colon and prefix in workspace.catalog.visible_locations:
        location, name = prefix, rest
        layout = workspace.catalog.locations[location].layout
        folder = DEFAULT_FOLDER if location == HOME else layout.new_folder
    given, slash, bare = name.strip().replace("\\", "/").rpartition("/")
    if slash:
        parts = given.split("/")
        if any(not part.strip(". ") for part in parts):
            raise Refused(f"{name} would leave its location. Give a name such as topics/auth.")
        # A folder that exists keeps its spelling; only a new one is named by our rules.
        known = workspace.catalog.locations[location].has_folder(given)
        folder = given if known else "/".join(slug(part) for part in parts)
    folder = workspace.catalog.locations[location].spelled(folder)
    return location, folder, without_suffix(bare.strip())


def ref_in(location: str, folder: str, name: str) -> str:
    return ref_of(location, f"{folder}/{slug(name)}.md".lstrip("/"))


def name_holder(workspace: Workspace, ref: str, name: str, ignoring: str = "") -> str | None:
    """The memory that already has this ref or name, if any."""
    keys = {name_key(slug(name)), name_key(name)}
    place = workspace.catalog.location_for(ref)
    # Elsewhere, one name in two folders is the owner's business.
    unique = place.name == HOME or place.layout.unique_names
    for key in keys:
        for holder, rank in workspace.catalog.named(key):
            rival = unique and location_of(holder) == place.name
            if holder != ignoring and rank < 2 and (rival or holder.casefold() == ref.casefold()):
                return holder
    taken = ref != ignoring and (workspace.catalog.exists(ref) or workspace.data(ref) is not None)
    return ref if taken or any(map(workspace.is_new_name, keys)) else None


def free_name(workspace: Workspace, location: str, folder: str, name: str) -> tuple[str, str]:
    """A ref and name, numbered if the wanted ones are taken."""
    name = usable_name(workspace, location, name)
    reserved = location == HOME and slug(name) in ALWAYS_LOADED
    wanted = ref_in(location, folder, name)

    def numbered(number: int) -> tuple[str, str]:
        candidate = f"{name_base(name)}-{number}" if number > 1 else name
        return ref_in(location, folder, candidate), candidate

    def is_free(number: int) -> bool:
        return not name_holder(workspace, *numbered(number))

    # In growing strides, so that the thousandth memory of one name costs no more than the tenth.
    low = high = first = workspace.next_numbers.get(wanted, 2 if reserved else 1)
    while not is_free(high):
        low, high = high + 1, high + 1 + (high - first) // 2
    workspace.next_numbers[wanted] = low + bisect_left(range(low, high), True, key=is_free)
    return numbered(workspace.next_numbers[wanted])


def usable_name(workspace: Workspace, location: str, name: str) -> str:
    """The name as it is given, unless the location's owner would not accept its file."""
    usable = workspace.catalog.locations[location].layout.usable_name(slug(name))
    return name if usable == slug(name) else usable


def name_base(name: str) -> str:
    """The part of a name that leaves room for a number."""
    return slug(name)[: _MAX_SLUG - 7].rstrip("-")


def has_title(document: Document) -> bool:
    """Whether the header's name is more than a spelling of the file's."""
    name = document.header.text("name")
    return bool(name) and slug(without_suffix(name)) != slug(stem_of(document.ref))
