"""memtui's own export as a source: the same bytes at the same paths, wherever those are free."""

from base64 import b64decode
from contextlib import suppress
from typing import NamedTuple

from ..changes import adding
from ..changes.copying import needs_project_tag
from ..changes.kinds import Append
from ..changes.naming import free_name, is_standing, ref_in, usable_name
from ..changes.relinking import with_paths
from ..documents.document import PROJECT_TAG, Document
from ..documents.entries import comparable
from ..documents.header_edit import with_item, with_link_targets, with_value, without_items
from ..documents.links import WrittenLink, path_meant, typed_links
from ..documents.side_links import SideLink
from ..errors import Refused
from ..exporting import VERSION
from ..locations.folder import MAX_READ_BYTES
from ..phrases import count, some
from ..refs import HOME, folder_of, folders_above, location_of, path_of, ref_of, spelling, stem_of
from ..servers.values import Json, seconds, strength, table, text
from ..state import SET_ASIDE
from ..visible import hidden_characters
from .batch import FORGOTTEN, Batch, free_label, secret_reason, text_key

# What every common file system can hold.
_MAX_NAME_BYTES, _MAX_PATH_BYTES = 255, 768


class _File(NamedTuple):
    document: Document
    modified: float
    # The project of the location that it was in.
    project: str


class ExportSource:
    name = "an export"

    def __init__(self, lines: dict[int, object], *, allow_secrets: bool) -> None:
        """`lines` gives each line's value by its number, or the `Refused` for a damaged one."""
        self.refused: dict[str, str] = {}
        self._files: dict[str, _File] = {}
        self._links: list[SideLink] = []
        self._allow_secrets = allow_secrets
        for number, line in self._records(lines):
            record = table(line)
            label = text(record.get("ref"))[:_MAX_PATH_BYTES] or f"line {number}"
            label = free_label(label, number, self._files, self.refused)
            try:
                if isinstance(line, Refused):
                    raise Refused(f"The line is damaged: {line}.")
                self._read(label, record)
            except Refused as refusal:
                self.refused[label] = str(refusal)

    def _records(self, lines: dict[int, object]) -> list[tuple[int, object]]:
        """Those between the first line and the last, which must both be there."""
        (_, start), *rest = lines.items()
        ends = [number for number, it in rest if table(it).get("kind") == "end"]
        if table(start) and (version := table(start).get("version")) != VERSION:
            raise Refused(
                f"its version is {version!r:.20}, and this memtui reads version {VERSION}"
            )
        if not ends:
            raise Refused(
                'the export is cut short. To import the part that is there, add {"kind": "end"} '
                "as its last line"
            )
        *records, (last, end) = rest
        if ends[0] != last:
            raise Refused(f"more follows the export's end, on line {ends[0]:,}")
        if isinstance(written := table(end).get("records"), int) and written > len(records):
            missing = count(written - len(records), "line")
            self.refused[missing] = "The export was written with more lines than it has now."
        return records

    def _read(self, label: str, record: Json) -> None:
        match record.get("kind"):
            case "memory":
                document = Document(text(record.get("ref")), _bytes_of(record))
                project = " ".join(text(record.get("project")).split())
                self._scan(document.ref, project, document.text)
                self._files[label] = _File(document, seconds(record.get("modified")), project)
            case "link":
                source, target, kind = (text(record.get(key)) for key in ("from", "to", "type"))
                if not (source and target and kind):
                    raise Refused("A link needs `from`, `to` and `type`.")
                self._scan(source, target, kind)
                link = WrittenLink(target, kind, strength(record.get("strength")))
                self._links.append((source, link))
            case "omitted":
                raise Refused(f"It could not be exported: {text(record.get('reason'))[:300]}")
            case _:
                raise Refused("It is not a memory or a link.")

    def _scan(self, *texts: str) -> None:
        if reason := "" if self._allow_secrets else secret_reason("\n".join(texts)):
            raise Refused(reason)

    def plan(self, batch: Batch) -> None:
        _Planner(batch, self._files).run(self._links)


def _bytes_of(record: Json) -> bytes:
    if not text(record.get("ref")):
        raise Refused("It has no `ref`.")
    try:
        data = b64decode(it, validate=True) if (it := record.get("base64")) else None
        data = str.encode(record["text"]) if data is None else data
    except (KeyError, TypeError, ValueError):
        raise Refused("It has no valid `text` or `base64`.") from None
    if len(data) > MAX_READ_BYTES:
        raise Refused(f"Too long: it holds {len(data):,} bytes; the limit is 4 MiB.")
    return data


class _Planner:
    def __init__(self, batch: Batch, files: dict[str, _File]) -> None:
        self._batch, self._workspace, self._files = batch, batch.workspace, files
        # Where each exported memory is, and the files that this import writes whole.
        self._refs: dict[str, str] = {}
        self._written: dict[str, Document] = {}
        # Where case is ignored, how each folder that the import uses is spelled.
        self._folders: dict[str, str] = {}
        # Twins within the export are both kept, so only a memory from elsewhere makes one a repeat.
        own = {self._place_of(it.document.ref) for it in files.values()}
        self._holders = {
            key: it for key, it in batch.holders(entries=False).items() if it not in own
        }
        self._own = own
        self._paths: dict[str, bool] = {}

    def run(self, links: list[SideLink]) -> None:
        batch = self._batch
        for label, file in self._files.items():
            with batch.item(label):
                batch.report.imported[label] = self._add(file)
        self._relink()
        self._add_links(links)
        if hiding := [ref for ref, it in self._written.items() if _hides_characters(it)]:
            self._workspace.notes.append(f"Hidden characters were kept in {some(hiding, 20)}.")

    def _place_of(self, ref: str) -> str:
        """Another location's memories get a folder of its name."""
        location, into = location_of(ref), self._batch.into
        path = path_of(ref) if location in (HOME, into) else f"{location}/{path_of(ref)}"
        return ref_of(into, self._spelled(path) if self._batch.target.holds(path) else path)

    def _spelled(self, path: str) -> str:
        if not self._batch.target.ignores_case:
            return path
        *folders, name = self._batch.target.spelled(path).split("/")
        prefix = ""
        for part in folders:
            prefix = self._folders.setdefault(spelling(prefix + part), prefix + part) + "/"
        return prefix + name

    def _add(self, file: _File) -> str:
        batch, workspace, source = self._batch, self._workspace, file.document
        ref, key = self._place_of(source.ref), (source.ref, source.version)
        self._check_path(ref)
        there = None if self._is_blocked(path_of(ref)) else workspace.data(ref)
        if holder := ref if there == source.data else batch.copy_of(*key):
            self._refs[source.ref] = holder
            raise Refused(f"It is already in {holder}.")
        batch.refuse_if_removed(*key)
        if location_of(source.ref) != batch.into:
            batch.refuse_if_personal(source)
        if (there is not None or not batch.revive) and self._was_here(ref, source.version):
            raise Refused("You have changed, renamed or forgotten it since the export.")
        if source.entries and all(batch.is_declined(it.text) for it in source.entries):
            raise Refused(FORGOTTEN)
        same = text_key(source.project or file.project, source.body)
        if same[1] and not is_standing(ref) and (holder := self._holders.get(same)):
            self._refs[source.ref] = holder
            raise Refused(f"It is already in {holder}.")
        if there is not None and not self._is_outdated(ref, file):
            ref = self._extend(ref, source) if is_standing(ref) else self._put_beside(ref, file)
        elif self._is_blocked(path_of(ref)):
            ref = self._put_beside(ref, file)
        else:
            self._put(ref, file, source.data)
        self._refs[source.ref] = ref
        batch.mark(ref, *key)
        return ref

    def _check_path(self, ref: str) -> None:
        path, target = path_of(ref), self._batch.target
        spelled = path.encode()
        if len(spelled) > _MAX_PATH_BYTES or max(map(len, spelled.split(b"/"))) > _MAX_NAME_BYTES:
            raise Refused("Its path is too long.")
        if not target.holds(path):
            raise Refused(f"{target.name} has no place for a memory at this path.")
        for folder in folders_above(path):
            is_file = not target.has_folder(folder) and target.read(folder)
            if is_file or self._paths.get(self._path_key(folder)):
                raise Refused(f"It needs the folder {folder}, which is a file.")

    def _path_key(self, path: str) -> str:
        return spelling(path) if self._batch.target.ignores_case else path

    def _is_blocked(self, path: str) -> bool:
        """By a folder, or by a file of this import."""
        return self._path_key(path) in self._paths or self._batch.target.has_folder(path)

    def _was_here(self, ref: str, version: str) -> bool:
        sql = """SELECT 1 FROM steps JOIN changes ON id = change WHERE steps.ref = ? AND before = ?
            AND finished AND NOT undone AND kind NOT IN ('undo', ?) LIMIT 1"""
        return bool(self._batch.catalog.state.value(sql, [ref, version, SET_ASIDE]))

    def _is_outdated(self, ref: str, file: _File) -> bool:
        """Whether the memory here is an older export's, and the person has not touched it."""
        stored = self._batch.target.read(path_of(ref))
        untouched = self._batch.is_marked(file.document.ref, self._workspace.document(ref).version)
        return bool(stored and untouched and stored.modified <= file.modified)

    def _put(self, ref: str, file: _File, data: bytes) -> None:
        target, workspace, source = self._batch.target, self._workspace, file.document
        if needs_project_tag(target, source, file.project):
            data = with_item(data.decode(), "tags", PROJECT_TAG + file.project).encode()
        # A server can take a link only once both of its ends are there.
        if target.url and not source.problem:
            data = without_items(data.decode(), "links", lambda _: True).encode()
        workspace.put(ref, data)
        workspace.check_owners()
        if not workspace.is_new(ref):
            workspace.notes.append(f"{ref} now has the newer export's text.")
        self._paths |= {self._path_key(it): False for it in folders_above(path_of(ref))}
        self._paths[self._path_key(path_of(ref))] = True
        self._written[ref] = source
        if file.modified:
            self._batch.dates[ref] = file.modified

    def _put_beside(self, taken: str, file: _File) -> str:
        source, workspace, into = file.document, self._workspace, self._batch.into
        folder, stem = folder_of(taken), usable_name(workspace, into, stem_of(taken))
        while True:
            ref, name = free_name(workspace, into, folder, stem)
            if ref not in self._own and not self._is_blocked(path_of(ref)):
                break
            workspace.next_numbers[ref_in(into, folder, stem)] += 1
        data = source.data
        if source.header.text("name") and not source.problem:
            data = with_value(source.text, "name", name).encode()
        self._put(ref, file, data)
        workspace.notes.append(f"{taken} holds other text, so the exported one is {ref}.")
        return ref

    def _extend(self, ref: str, source: Document) -> str:
        """A memory with a fixed place gets the entries that it lacks."""
        if source.read_only:
            raise Refused(f"It cannot be added to {ref}: {source.read_only}.")
        known = {comparable(it.text) for it in self._workspace.editable(ref).entries}
        new = [it.text for it in source.entries if comparable(it.text) not in known]
        wanted = [it for it in new if not self._batch.is_declined(it)]
        if not wanted:
            raise Refused(FORGOTTEN if new else f"It is already in {ref}.")
        for entry in wanted:
            adding.append(self._workspace, Append(ref, entry), stated=False)
        self._workspace.notes.append(f"{ref} was here already, and gained only the new entries.")
        return ref

    def _relink(self) -> None:
        """Make links follow the memories that could not keep their refs."""
        moved = {old: new for old, new in self._refs.items() if old != new}
        for ref, source in self._written.items() if moved else ():

            def find(link: WrittenLink, origin: str = source.ref) -> str | None:
                beside = path_meant(folder_of(origin), link)
                return moved.get(ref_of(location_of(origin), beside))

            if (document := self._workspace.document(ref)).read_only:
                continue
            relinked = with_paths(document.text, ref, find)
            if any(it.target in moved for it in typed_links(document.header)):
                with suppress(Refused):  # a broken header is left as it is
                    relinked = with_link_targets(relinked, moved)
            self._workspace.put(ref, relinked)
        if self._batch.target.url:
            typed = {ref: typed_links(it.header) for ref, it in self._written.items()}
            self._batch.add_links({ref: [*map(self._followed, it)] for ref, it in typed.items()})

    def _followed(self, link: WrittenLink) -> WrittenLink:
        return link._replace(target=self._refs.get(link.target, link.target))

    def _add_links(self, links: list[SideLink]) -> None:
        batch, wanted = self._batch, list[SideLink]()
        for source, link in links:
            key = (source, link.type, link.target)
            source, link = self._refs.get(source, source), self._followed(link)
            # One that the person has removed stays away.
            if not batch.is_marked(*key) or source in self._written or link.target in self._written:
                wanted.append((source, link))
                batch.mark(source, *key)
        batch.add_side_links(wanted)


def _hides_characters(document: Document) -> bool:
    lines = document.text.removeprefix("\ufeff").replace("\r", "\n")
    return not document.read_only and bool(hidden_characters(lines))
