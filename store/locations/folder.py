"""A folder of Markdown files."""

import errno
import os
import re
import stat
import sys
import time
from collections.abc import Generator, Iterable, Sequence
from contextlib import AbstractContextManager, ExitStack, contextmanager
from functools import cached_property
from zlib import crc32

from ..config import Attachment
from ..documents.normal import normalized
from ..errors import MemtuiError, Refused
from ..layouts import LAYOUTS, Layout
from ..opening import READ_FLAGS, real_root
from ..refs import SUFFIXES, spelling
from .base import STAMP_MASK, UNSETTLED, Offline, Stored

MAX_READ_BYTES = 4 * 1024 * 1024
MAX_DEPTH = 64
_IGNORED_FOLDERS = ("node_modules", "__pycache__")
# Windows takes these for a device, a stream or a way out, or drops their last character.
_NOT_ON_WINDOWS = (
    r'(?is)(?:con|prn|aux|nul|(?:com|lpt)\d) *(?:\..*)?|.*[<>:"\\|?*\x01-\x1f].*|.*[. ]'
)


def _stamp(path: str, status: os.stat_result) -> int:
    # The change time is included because a program can set the modification time back.
    times = (status.st_mtime_ns, status.st_ctime_ns)
    # On Windows a listing gives no file number, so a stamp with one would never match a scan's.
    number = 0 if sys.platform == "win32" else status.st_ino
    facts = (crc32(path.encode()), number, status.st_size, times)
    return hash(facts) & STAMP_MASK


def _is_settled(changed: int) -> bool:
    """What changed in the current clock tick can change again and keep its time."""
    tick = 0.05 if changed % 10_000_000 else 2.0
    return abs(time.time() - changed / 1e9) >= tick


def _settled_stamp(path: str, status: os.stat_result) -> int:
    # Windows gives the time of creation in place of the change time.
    changed = status.st_mtime_ns if sys.platform == "win32" else status.st_ctime_ns
    return _stamp(path, status) if _is_settled(changed) else UNSETTLED


@contextmanager
def _listing(folder: str) -> Generator[Iterable[os.DirEntry[str]]]:
    """Through a descriptor where possible, so that no file's stat walks the whole path again."""
    with ExitStack() as stack:
        place: str | int = folder
        if sys.platform != "win32":
            place = os.open(folder, os.O_RDONLY | os.O_DIRECTORY)
            stack.callback(os.close, place)
        yield stack.enter_context(os.scandir(place))


def _is_plain(name: str) -> bool:
    """Whether one part of a path is neither hidden nor a way out."""
    leaves = sys.platform == "win32" and re.fullmatch(_NOT_ON_WINDOWS, name)
    return bool(name) and name[0] != "." and "\0" not in name and not leaves


class Folder:
    owns_headers = False
    url = ""

    def __init__(self, name: str, attachment: Attachment) -> None:
        self.name = name
        self.address = attachment.path
        self.layout = LAYOUTS[attachment.layout]
        self.shared = attachment.share
        self.reviewed = attachment.review
        self.project = attachment.project
        self.skipped: list[str] = []
        # The names in a folder, and its modification time when they were listed.
        self._listed: dict[str, tuple[int, set[str]]] = {}

    def check(self) -> None:
        try:
            os.scandir(self.address).close()
        except OSError as error:
            raise Offline(f"{self.name} is offline: {error.strerror}: {self.address}") from None

    def scan(self) -> dict[str, int]:
        self.check()
        stamps: dict[str, int] = {}
        skipped: list[str] = []
        folders = [""]
        while folders:
            prefix = folders.pop()
            try:
                with _listing(self.full_path(prefix)) as entries:
                    folders += self._scan_folder(prefix, entries, stamps, skipped)
            except FileNotFoundError:
                continue
            except OSError as error:
                skipped.append(f"{self.full_path(prefix)}: {error.strerror}")
        self.skipped = skipped
        if type(self.layout).counts is Layout.counts:
            return stamps
        return {path: stamp for path, stamp in stamps.items() if self.layout.counts(path)}

    def _scan_folder(
        self,
        prefix: str,
        entries: Iterable[os.DirEntry[str]],
        stamps: dict[str, int],
        skipped: list[str],
    ) -> list[str]:
        """Add to `stamps` and `skipped`, and return the folders to scan next."""
        folders: list[str] = []
        for entry in entries:
            name = entry.name
            if name[0] == ".":
                continue
            path = prefix + name
            if entry.is_dir(follow_symlinks=False):
                if path.count("/") == MAX_DEPTH:
                    skipped.append(f"{self.full_path(path)}: more than {MAX_DEPTH} folders deep")
                elif name not in _IGNORED_FOLDERS and self.layout.enters(path):
                    folders.append(f"{path}/")
            elif name.endswith(".md") or name.lower().endswith(SUFFIXES):
                try:
                    stamps[path] = _stamp(path, entry.stat())
                except UnicodeEncodeError:
                    skipped.append(f"{os.fsencode(self.full_path(path))!r}: its name is not UTF-8")
                except OSError:
                    stamps[path] = UNSETTLED
            elif entry.is_symlink() and self._is_outside_folder(full := self.full_path(path)):
                skipped.append(f"{full}: a symlink to a folder outside {self.name}")
        return folders

    def holds(self, path: str) -> bool:
        folder, _, name = path.rpartition("/")
        named = _is_plain(name) and name.lower().endswith(SUFFIXES) and self.layout.counts(path)
        return named and (path == name or self.enters(folder))

    def enters(self, folder: str) -> bool:
        parts = folder.split("/")
        plain = all(_is_plain(part) and part not in _IGNORED_FOLDERS for part in parts)
        if not plain or len(parts) > MAX_DEPTH:
            return False
        above = ("/".join(parts[: depth + 1]) for depth in range(len(parts)))
        return self.layout.enters(folder) and not any(map(self.is_alias, above))

    def has_folder(self, path: str) -> bool:
        return os.path.isdir(self.full_path(path))

    @cached_property
    def ignores_case(self) -> bool:
        above, name = os.path.split(root := os.path.realpath(self.address))
        other = os.path.join(above, name.swapcase())
        return other != root and os.path.isdir(other) and os.path.samefile(root, other)

    def spelled(self, path: str) -> str:
        folder, slash, name = path.rpartition("/")
        prefix = self.spelled(folder) + slash if folder else slash
        others = {name.swapcase(), normalized("NFC", name), normalized("NFD", name)} - {name}
        # Listing a folder is slow, and needless unless another spelling reaches a file too.
        if any(os.path.lexists(self.full_path(prefix + other)) for other in others):
            names = self._names_in(prefix)
            if name not in names and os.path.lexists(self.full_path(prefix + name)):
                name = next((it for it in names if spelling(it) == spelling(name)), name)
        return prefix + name

    def check_spelling(self, path: str) -> None:
        if self.ignores_case and (stored := self.spelled(path)) != path:
            raise Refused(
                f"This file system takes {path} for {stored}. Give that another name first."
            )

    def _names_in(self, folder: str) -> set[str]:
        try:
            changed = os.stat(full := self.full_path(folder)).st_mtime_ns
            if self._listed.get(folder, (None,))[0] != changed:
                self._listed[folder] = (changed * _is_settled(changed), set(os.listdir(full)))
        except OSError:
            return set()
        return self._listed[folder][1]

    def is_alias(self, path: str) -> bool:
        return os.path.islink(self.full_path(path))

    def read(self, path: str) -> Stored | None:
        while not (stored := self._read(path)) and self.layout.is_being_replaced(
            self.full_path(path)
        ):
            time.sleep(0.002)
        # A file has one ref. Some file systems store accents in a form of their own.
        if stored and self.ignores_case and (spelled := self.spelled(path)) != path:
            return stored if normalized("NFC", spelled) == normalized("NFC", path) else None
        return stored

    def _read(self, path: str) -> Stored | None:
        full = self.full_path(path)
        try:
            status = os.lstat(full)
        except OSError as error:
            if error.errno in (errno.ENOENT, errno.ENOTDIR, errno.ENAMETOOLONG):
                return None
            return Stored(b"", UNSETTLED, 0, f"cannot be read: {error.strerror}")
        try:
            if stat.S_ISDIR(status.st_mode):
                return None
            if stat.S_ISLNK(status.st_mode):
                status = os.stat(full)
                full = self._inside(path)
            if not stat.S_ISREG(status.st_mode):
                raise Refused("not a regular file")
            with open(os.open(full, READ_FLAGS), "rb", buffering=0) as file:
                status = os.fstat(file.fileno())
                if status.st_size > MAX_READ_BYTES:
                    raise Refused(
                        f"too large to read ({status.st_size:,} bytes; the limit is 4 MiB)"
                    )
                stamp = _settled_stamp(path, status)
                return Stored(file.readall(), stamp, status.st_mtime)
        except Refused as refusal:
            return Stored(b"", _settled_stamp(path, status), status.st_mtime, str(refusal))
        except OSError as error:
            if not os.path.lexists(self.full_path(path)):
                return None
            return Stored(b"", UNSETTLED, status.st_mtime, f"cannot be read: {error.strerror}")

    def swap(self, path: str, before: bytes | None, after: bytes | None) -> None:
        from .swap import swap_file

        self.check()
        full = self.full_path(path)
        if before is None and os.path.lexists(full):
            self.check_spelling(path)
        if after is None and os.path.islink(full):
            raise Refused(f"{full} is a symlink to {os.readlink(full)}; remove the link itself.")
        try:
            swap_file(self._inside(path), before, after)
        except Refused as refusal:
            raise Refused(f"{full} {refusal}.") from None
        except OSError as error:
            raise MemtuiError(f"Cannot write {full}: {error.strerror}.") from None

    def clean_up(self, path: str) -> None:
        from ..disk.durable import remove_temporary_files

        remove_temporary_files(os.path.dirname(os.path.realpath(self.full_path(path))))

    def lock(self, paths: Sequence[str]) -> AbstractContextManager[object]:
        self.check()
        return self.layout.lock(self.address, paths)

    def write_problem(self) -> str:
        return "" if os.access(self.address, os.W_OK) else f"{self.address} is read-only"

    def full_path(self, path: str) -> str:
        return f"{self.address}{os.sep}{path.replace('/', os.sep)}"

    def _is_outside_folder(self, link: str) -> bool:
        real = real_root(link)
        return os.path.isdir(real) and not real.startswith(real_root(self.address))

    def _inside(self, path: str) -> str:
        real = os.path.realpath(self.full_path(path))
        if not real.startswith(real_root(self.address)):
            raise Refused(f"leads outside {self.name} through a symlink")
        return real


class HomeFolder(Folder):
    owns_headers = True
