"""The settings, with their defaults."""

from collections.abc import Iterable, Mapping
from typing import NamedTuple

from ..errors import MemtuiError
from ..layouts import SERVER_LAYOUTS

MODES = {
    "safe-auto": "Plain technical notes are stored at once. The rest waits for you.",
    "propose": "Every write by an agent waits for you.",
    "confirm-all": "Every write by an agent waits, and is approved on its own.",
    "off": "Agents cannot write.",
}
THEMES = ("dark", "light")
# Claude Code and Codex pass on no more than this from a hook.
MAX_RECALL_BYTES = 10_000


class ConfigError(MemtuiError):
    pass


class GatePolicy(NamedTuple):
    mode: str = "safe-auto"
    min_importance: float = 0.7
    max_length: int = 8000
    max_waiting: int = 5000
    max_stored_daily: int = 5000
    auto_categories: tuple[str, ...] = (
        "technical-decision",
        "agent-pattern",
        "bug-fix",
        "tooling-lesson",
    )
    confirm_categories: tuple[str, ...] = ("personal", "financial", "private", "identity")
    blocked_categories: tuple[str, ...] = ("secret", "credential", "api-key", "raw-transcript")
    send_to: str = ""


class AppSettings(NamedTuple):
    theme: str = "dark"


class RecallSettings(NamedTuple):
    at_start: bool = True
    start_bytes: int = 6000
    start_queries: tuple[str, ...] = ()
    start_tags: tuple[str, ...] = ()
    start_tag_mode: str = "any"
    start_limit: int = 8
    on_prompt: bool = True
    limit: int = 6
    max_bytes: int = 4000
    types: tuple[str, ...] = ()
    follow_links: bool = True
    detect_project: bool = True
    invite: bool = True
    capture: bool = False
    display: str = "summary"


class Project(NamedTuple):
    """Where a project is. The other settings replace those of [recall] inside it."""

    folders: tuple[str, ...] = ()
    remotes: tuple[str, ...] = ()
    limit: int | None = None
    max_bytes: int | None = None
    types: tuple[str, ...] | None = None
    follow_links: bool | None = None


class Attachment(NamedTuple):
    path: str
    layout: str = "markdown"
    share: bool = False
    review: bool = True
    project: str = ""
    token_variable: str = ""
    autostart: bool = False

    @property
    def is_server(self) -> bool:
        return self.layout in SERVER_LAYOUTS


class HomeSettings(NamedTuple):
    review: bool = True


class Discovery(NamedTuple):
    enabled: bool = True
    hidden: tuple[str, ...] = ()


class SearchSettings(NamedTuple):
    model: str = "Xenova/all-MiniLM-L6-v2"


class CleanupSettings(NamedTuple):
    stale_days: int = 180


class HistorySettings(NamedTuple):
    days: int = 180
    megabytes: int = 256


class Config(NamedTuple):
    gate: GatePolicy = GatePolicy()
    app: AppSettings = AppSettings()
    recall: RecallSettings = RecallSettings()
    locations: Mapping[str, Attachment] = {}
    projects: Mapping[str, Project] = {}
    home: HomeSettings = HomeSettings()
    discovery: Discovery = Discovery()
    history: HistorySettings = HistorySettings()
    cleanup: CleanupSettings = CleanupSettings()
    search: SearchSettings = SearchSettings()

    @property
    def has_servers(self) -> bool:
        return any(it.is_server for it in self.locations.values())

    def recall_in(self, project: str) -> RecallSettings:
        own = self.projects.get(project, Project())._asdict()
        shared = (key for key in RecallSettings._fields if own.get(key) is not None)
        return self.recall._replace(**{key: own[key] for key in shared})


def category_key(label: str) -> str:
    return "-".join(label.casefold().replace("_", " ").split())


def label_keys(labels: Iterable[str]) -> set[str]:
    """The categories that these categories and tags could name."""
    return {category_key(part).lstrip("#") for label in labels for part in label.split(",")}
