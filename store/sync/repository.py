"""A bare repository under state/ that copies the remote. Git never sees the memories' folder."""

import hashlib
import os
import shutil
from collections.abc import Collection, Mapping
from contextlib import suppress
from glob import escape, glob
from typing import NamedTuple

from ..errors import MemtuiError
from ..home import Home
from .address import shown_url, without_credentials
from .git import GitFailed, run_git

FILE, EXECUTABLE, SYMLINK = "100644", "100755", "120000"
MAX_FILES = 500_000
_FETCHED, _MADE = "refs/sync/fetched", "refs/sync/made"
_HEADS = "refs/heads/"


class Item(NamedTuple):
    mode: str
    blob: str
    size: int


def blob_of(data: bytes) -> str:
    return hashlib.sha1(b"blob %d\0%s" % (len(data), data), usedforsecurity=False).hexdigest()


def repository_path(home: Home) -> str:
    return os.path.join(home.sync, "repository.git")


class Repository:
    """Use it with the sync lock held. If `attended`, git may ask for a password."""

    def __init__(self, home: Home, url: str, attended: bool) -> None:
        self._folder, self._path = home.sync, repository_path(home)
        self._url, self._attended = url, attended
        for pattern in ("*.lock", "refs/sync/*.lock"):  # left by a git that was killed
            for stale in glob(os.path.join(escape(self._path), pattern)):
                with suppress(FileNotFoundError):
                    os.unlink(stale)
        self._local("init", "--bare", "--quiet", "--template=")

    def _local(self, *words: str, given: bytes = b"") -> bytes:
        try:
            return run_git(self._folder, f"--git-dir={self._path}", *words, given=given)
        except GitFailed as error:
            raise GitFailed(f"git {words[0]} failed: {error}. {self._remedy}") from None

    @property
    def _remedy(self) -> str:
        return f"If {self._path} is damaged, delete it: it is only a copy of the remote."

    def _online(self, doing: str, *words: str) -> bytes:
        try:
            return run_git(self._folder, *words, online=True, attended=self._attended)
        except GitFailed as error:
            said = without_credentials(str(error), self._url)
            raise GitFailed(f"Cannot {doing} {shown_url(self._url)}: {said}") from None

    def _ask(self, doing: str, *words: str) -> bytes:
        return self._online(doing, f"--git-dir={self._path}", *words)

    def _commit_at(self, *words: str) -> str | None:
        with suppress(GitFailed):
            return self._local(*words).decode().strip()
        return None

    def _listing(self) -> dict[str, str]:
        """Each of the remote's branches with its commit, and HEAD with the name of its branch."""
        said = self._ask("reach", "ls-remote", "--symref", "--", self._url, "HEAD", f"{_HEADS}*")
        found: dict[str, str] = {}
        for line in os.fsdecode(said).splitlines():
            value, _, name = line.partition("\t")
            found.setdefault(name, value.removeprefix("ref: "))
        return found

    def choose_branch(self) -> str:
        """The remote's default branch, whatever this machine would call its own."""
        if os.path.isabs(self._url) and not os.path.exists(self._url):
            raise GitFailed(
                f"Cannot reach {self._url}: there is no such folder. `git init --bare` makes one."
            )
        listing = self._listing()
        branches = sorted(name for name in listing if name.startswith(_HEADS))
        wanted = [listing.get("HEAD"), f"{_HEADS}main", f"{_HEADS}master", *branches]
        return next((it for it in wanted if it in branches), None) or self._unborn_branch()

    def _unborn_branch(self) -> str:
        """Only a clone is told what an empty repository means to call its first branch."""
        probe = os.path.join(self._folder, "probe.git")
        shutil.rmtree(probe, ignore_errors=True)
        try:
            self._online("reach", "clone", "--bare", "--template=", "--", self._url, probe)
            head = run_git(self._folder, f"--git-dir={probe}", "symbolic-ref", "HEAD")
            return os.fsdecode(head).strip()
        finally:
            shutil.rmtree(probe, ignore_errors=True)

    def fetch(self, branch: str) -> str | None:
        """The branch's commit, now held here with its history. None if there is no such branch."""
        head = self._listing().get(branch)
        if head in (None, self._commit_at("rev-parse", "--verify", "--quiet", _FETCHED)):
            return head
        options = ("--quiet", "--no-tags", "--no-recurse-submodules", "--no-write-fetch-head")
        self._ask("fetch from", "fetch", *options, "--", self._url, f"+{branch}:{_FETCHED}")
        return self._local("rev-parse", "--verify", _FETCHED).decode().strip()

    def push(self, commit: str, branch: str) -> None:
        options = ("--quiet", "--no-signed", "--no-follow-tags", "--no-recurse-submodules")
        self._ask("push to", "push", *options, "--", self._url, f"{commit}:{branch}")
        self._local("update-ref", _FETCHED, commit)
        self._local("gc", "--auto", "--quiet")

    def ancestor(self, one: str | None, other: str | None) -> str | None:
        """The latest commit that both grew from."""
        if not one or not other or one == other:
            return one and other
        return self._commit_at("merge-base", one, other)

    def tree(self, commit: str | None) -> dict[str, Item]:
        listing = self._local("ls-tree", "-r", "-l", "-z", commit) if commit else b""
        if listing.count(b"\0") > MAX_FILES:
            raise MemtuiError(f"The remote holds more than {MAX_FILES:,} files.")
        items: dict[str, Item] = {}
        for line in listing.decode(errors="surrogateescape").split("\0")[:-1]:
            facts, _, path = line.partition("\t")
            mode, _, blob, size = facts.split()
            items[path] = Item(mode, blob, int(size) if size.isdecimal() else 0)
        return items

    def read(self, blobs: Collection[str]) -> dict[str, bytes]:
        asked = "".join(f"{blob}\n" for blob in blobs).encode()
        stream = self._local("cat-file", "--batch", given=asked) if blobs else b""
        found: dict[str, bytes] = {}
        at = 0
        for blob in blobs:
            start = stream.index(b"\n", at) + 1
            if not (size := stream[at:start].split()[-1]).isdigit():
                raise MemtuiError(f"The object {blob} is missing. {self._remedy}")
            found[blob], at = stream[start : start + int(size)], start + int(size) + 1
        return found

    def commit(
        self, parent: str | None, files: Mapping[str, bytes | None], message: str, time: float
    ) -> str:
        """The parent with these files written or, for None, deleted. All else in it stays."""
        said = message.encode()
        stream = [
            f"commit {_MADE}\ncommitter memtui <memtui@localhost> {time:.0f} +0000\n".encode(),
            b"data %d\n%s\n" % (len(said), said),
            f"from {parent}\n".encode() if parent else b"",
        ]
        for path, data in files.items():
            quoted = b'"%s"' % path.encode().replace(b"\\", b"\\\\").replace(b'"', b'\\"')
            if data is None:
                stream.append(b"D %s\n" % quoted)
            else:
                stream.append(b"M 100644 inline %s\ndata %d\n%s\n" % (quoted, len(data), data))
        self._local("fast-import", "--quiet", "--force", given=b"".join(stream))
        return self._local("rev-parse", "--verify", _MADE).decode().strip()
