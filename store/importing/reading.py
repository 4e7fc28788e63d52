"""Read a file to import, within limits, and tell from its content what it is."""

import gzip
import io
import json
import os
import re
import tarfile
import zlib
from typing import IO, cast

from ..errors import Refused
from ..exporting import FORMAT, MAX_IMPORT_BYTES
from ..opening import open_input
from ..servers.values import table
from .backups import read_backup
from .batch import Source
from .exports import ExportSource
from .records import RecordSource

MAX_NESTING = 100
MAX_LINES = 1_000_000
# Parsed JSON takes many times the room of its text, so size alone does not bound the memory used.
MAX_VALUES = 20_000_000
_MAX_MEMBERS = 1000
_GZIP = b"\x1f\x8b"
_TOO_LARGE = f"it holds more than {MAX_IMPORT_BYTES >> 20} MiB"
_KNOWN = "a memtui export, an AutoMem backup or snapshot, or an agentmemory export or store"


def read_source(path: str, now: float, *, allow_secrets: bool) -> Source:
    name = "the input" if path == "-" else path
    try:
        with open_input(os.path.expanduser(path)) as it:
            if os.fstat(it.fileno()).st_size > MAX_IMPORT_BYTES:
                raise Refused(_TOO_LARGE)
            data = _read(it)
        return source_in(data, now, allow_secrets=allow_secrets)
    except FileNotFoundError:
        raise Refused(f"{os.path.abspath(path)} is not a folder or a file.") from None
    except Refused as refusal:
        raise Refused(f"Cannot import {name}: {str(refusal).removesuffix('.')}.") from None


def source_in(data: bytes, now: float, *, allow_secrets: bool) -> Source:
    text = _decoded(_unpacked(data))
    if not text or text.isspace():
        raise Refused("it is empty")
    if not re.match(r"\s*\{", text):
        hint = "For Markdown files, give their folder"
        raise Refused(f"it does not begin with `{{`, so it is not {_KNOWN}. {hint}")
    if sum(map(text.count, ",[{")) > MAX_VALUES:
        raise Refused(f"it holds more than {MAX_VALUES:,} values")
    if not re.match(rf'\s*\{{[^\n]{{0,200}}?"format": ?"{FORMAT}"', text):
        if backup := read_backup(_parsed(text), now):
            return RecordSource(backup, allow_secrets=allow_secrets)
        raise Refused(f"it is JSON, but not {_KNOWN}")
    if text.count("\n") + text.count("\r") - text.count("\r\n") > MAX_LINES:
        raise Refused(f"it holds more than {MAX_LINES:,} lines")
    lines = enumerate(io.StringIO(text, newline=None), 1)
    records = {number: _line(line) for number, line in lines if not line.isspace()}
    return ExportSource(records, allow_secrets=allow_secrets)


def _read(file: IO[bytes] | gzip.GzipFile) -> bytes:
    pieces: list[bytes] = []
    size = 0
    while piece := file.read(1 << 20):
        if (size := size + len(piece)) > MAX_IMPORT_BYTES:
            raise Refused(_TOO_LARGE)
        pieces.append(piece)
    return b"".join(pieces)


def _unpacked(data: bytes) -> bytes:
    """An AutoMem backup is a gzip file in a gzipped tar. Nothing is unpacked to the disk."""
    try:
        data = _unzipped(data)
        return _unzipped(_graph_in(data)) if data[257:262] == b"ustar" and b"\0" in data else data
    except (OSError, EOFError, ValueError, RecursionError, zlib.error, tarfile.TarError) as error:
        raise Refused(f"the archive is damaged or cut short ({error})") from None


def _unzipped(data: bytes) -> bytes:
    return _read(gzip.GzipFile(fileobj=io.BytesIO(data))) if data.startswith(_GZIP) else data


def _graph_in(archive: bytes) -> bytes:
    graphs: list[tarfile.TarInfo] = []
    with tarfile.open(fileobj=io.BytesIO(archive), mode="r:") as tar:
        for number, member in enumerate(tar, 1):
            if number > _MAX_MEMBERS:
                raise Refused(f"the archive holds more than {_MAX_MEMBERS:,} files")
            if member.isfile() and re.search(r"(^|/)falkordb_[^/]*\.json(\.gz)?$", member.name):
                graphs.append(member)
        if len(graphs) != 1:
            raise Refused(f"the archive must hold one falkordb_*.json.gz, but holds {len(graphs)}")
        return _read(cast("IO[bytes]", tar.extractfile(graphs[0])))


def _decoded(data: bytes) -> str:
    try:
        # PowerShell writes a redirected command's output as UTF-16.
        return data.decode(json.detect_encoding(data))
    except UnicodeDecodeError as error:
        raise Refused(f"it is not UTF-8 text (at byte {error.start:,})") from None


def _parsed(text: str) -> object:
    too_deep = Refused(f"it is nested more than {MAX_NESTING} levels deep")
    try:
        value = json.loads(text)
    except RecursionError:
        raise too_deep from None
    except ValueError as error:
        if str(error).startswith("Extra data"):
            raise Refused(f'it holds several values, and no `"format": "{FORMAT}"` first') from None
        raise Refused(f"it is not valid JSON, or is cut short ({error})") from None
    level: list[object] = [value]
    for _ in range(MAX_NESTING + 1):
        if not (level := [it for it in level if type(it) in (dict, list)]):
            return value
        level = [inner for it in level for inner in table(it).values() or cast("list[object]", it)]
    raise too_deep


def _line(line: str) -> object:
    """One damaged line of an export does not cost the others."""
    try:
        return _parsed(line)
    except Refused as refusal:
        return refusal
