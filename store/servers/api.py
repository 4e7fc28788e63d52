"""What memtui needs from one kind of server."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from importlib import import_module
from typing import NamedTuple, TypeVar

from ..config import Attachment
from .client import Client, Failure
from .records import Record, Relation
from .values import Json, Malformed

T = TypeVar("T")


class Entry(NamedTuple):
    """`stem` is the name in its ref, which outlives its id. `earlier` are its older ids."""

    record: Record
    stem: str
    earlier: tuple[str, ...] = ()


class Listing(NamedTuple):
    entries: list[Entry]
    relations: list[Relation]
    unreadable: int


class Api(ABC):
    token_variable: str
    # Where its other clients find it, and the program that starts it.
    url_variable = ""
    program = ""
    # What the person is told when text is replaced, and when a memory is forgotten.
    after_rewrite: str
    after_forget = ""

    def __init__(self, client: Client) -> None:
        self.client = client

    @staticmethod
    @abstractmethod
    def fitted(record: Record) -> Record:
        """The record as it would be read back from the server."""

    @staticmethod
    @abstractmethod
    def problem(old: Record | None, new: Record) -> str:
        """Why the server cannot make this change, in words that follow its name, or nothing."""

    @abstractmethod
    def is_this_kind(self) -> bool:
        """Asked with no token, of a server that may be of any kind."""

    @abstractmethod
    def weakness(self) -> str:
        """Why the server calls itself degraded, or nothing."""

    @abstractmethod
    def listing(self) -> Listing:
        """Every current memory, or a `Failure`; never a part."""

    @abstractmethod
    def get(self, record_id: str) -> Record | None:
        """None if it is gone, or a newer version has taken its place."""

    @abstractmethod
    def search(self, query: str, limit: int) -> Iterator[Entry]: ...

    @abstractmethod
    def create(self, record: Record, stem: str) -> str:
        """Returns its id. Later listings must give it this stem."""

    @abstractmethod
    def update(self, old: Record, new: Record) -> str:
        """Returns the id that it has now."""

    @abstractmethod
    def delete(self, record_id: str) -> None: ...

    @abstractmethod
    def relate(self, relation: Relation) -> None: ...

    def find(self, path: str) -> Json | None:
        try:
            return self.client.get(path)
        except Failure as failure:
            if failure.status == 404:
                return None
            raise


def api_of(kind: str) -> type[Api]:
    return import_module(f"{__package__}.{kind}").API


def token_variable_of(server: Attachment) -> str:
    return server.token_variable or api_of(server.layout).token_variable


def readable(items: Iterable[object], read: Callable[[object], T]) -> list[T]:
    """One damaged record must not hide the others."""
    found: list[T] = []
    for item in items:
        with suppress(Malformed):
            found.append(read(item))
    return found


def incomplete() -> Failure:
    return Failure("listed only a part of its memories")
