"""Where memtui keeps its files.

Paths are strings throughout the store: importing pathlib costs a tenth of a one-shot search.
"""

import os
import sys
from contextlib import suppress

from .errors import Refused

ALWAYS_LOADED = ("profile", "preferences", "identity")
# How the name begins of a folder that holds a damaged state.
DAMAGED = "damaged-"


class Home:
    def __init__(self, root: str | os.PathLike[str] | None = None) -> None:
        chosen = root or os.environ.get("MEMTUI_HOME") or _platform_folder()
        self.root = os.path.abspath(os.path.expanduser(chosen))
        self.config = os.path.join(self.root, "config.toml")
        self.memories = os.path.join(self.root, "memories")
        self.state = os.path.join(self.root, "state")
        self.cache = os.path.join(self.root, "cache")
        # Not in the cache, which must be able to rebuild itself without the network.
        self.model = os.path.join(self.root, "model")
        self.drafts = os.path.join(self.state, "drafts")
        self.sync = os.path.join(self.state, "sync")
        self.hosts = os.path.join(self.state, "hosts")
        self.conversations = os.path.join(self.cache, "conversations")
        self.servers = os.path.join(self.cache, "servers")
        self.staging = os.path.join(self.cache, "staging")
        self.lock = os.path.join(self.state, "write.lock")
        # Touched by the lock's holder while it works.
        self.pulse = os.path.join(self.state, "write.pulse")
        # Present while a change is applied, so a reader notices a writer that died.
        self.writing = os.path.join(self.state, "writing")
        # Present until a purge or a redaction has erased all that it must.
        self.erasing = os.path.join(self.state, "erasing.json")
        # Present from an error that hints at damage to the state until that has been checked.
        self.suspect = os.path.join(self.state, "suspect")

    def needs_recovery(self) -> bool:
        return any(map(os.path.exists, (self.writing, self.erasing, self.suspect)))

    def damaged_copies(self) -> list[str]:
        with suppress(OSError):
            names = sorted(name for name in os.listdir(self.state) if name.startswith(DAMAGED))
            return [os.path.join(self.state, name) for name in names]
        return []

    def create(self) -> None:
        if os.path.exists(self.root) and not os.path.isdir(self.root):
            raise Refused(f"The home must be a folder, but {self.root} is a file.")
        if not os.path.isdir(self.state):
            os.makedirs(self.root, 0o700, exist_ok=True)
            with suppress(OSError):
                os.chmod(self.root, os.stat(self.root).st_mode & 0o700)
        # A read-only home still opens for reading; health reports the rest.
        for folder in (self.memories, self.state, self.cache):
            with suppress(OSError):
                os.mkdir(folder, 0o700)


def _platform_folder() -> str:
    # The usual answer on Linux. Importing platformdirs for it would add a quarter to a search.
    user = os.environ.get("HOME", "")
    if sys.platform == "linux" and "XDG_DATA_HOME" not in os.environ and os.path.isabs(user):
        return os.path.join(user, ".local", "share", "memtui")
    from platformdirs import user_data_dir

    return user_data_dir("memtui", appauthor=False)
