"""Work out what the remote's changes do to the files here."""

from collections.abc import Mapping

from ..changes.naming import is_standing
from ..changes.plan import Plan, Step
from ..documents.reconcile import reconcile, reconcile_set, without_markers
from ..locations.folder import MAX_READ_BYTES
from ..phrases import count
from ..refs import SIDE_LINKS, is_daily, name_key, path_of, spelling, stem_of
from ..state import SYNC
from .conflicts import Clash, Conflicts
from .files import TOO_LARGE, LocalFiles, RemoteFiles, ref_at


class Incoming:
    """`local` is left as the files will be once the plan is applied."""

    def __init__(
        self,
        base: Mapping[str, str],
        remote: RemoteFiles,
        local: LocalFiles,
        texts: Mapping[str, bytes],
        conflicts: Conflicts,
    ) -> None:
        self._local, self._conflicts = local, conflicts
        self._before = dict(local.data)
        self.left_alone = local.left_alone | remote.left_alone
        self.clashes: list[Clash] = []
        # The remote's paths that are in conflict no longer, or never were.
        self.agreed: list[str] = []
        changed = differing(base, remote.blobs)
        # Deletions come first, so that a rename which changes only case meets no twin.
        for path in sorted({*changed, *conflicts.waiting}, key=lambda it: (it in remote.blobs, it)):
            blobs = (it.get(path) if path in changed else None for it in (base, remote.blobs))
            old, theirs = (texts[blob] if blob else None for blob in blobs)
            here = local.twin_of(path) if path in remote.blobs else path
            if path not in self.left_alone and (problem := self._take_in(path, here, old, theirs)):
                self.left_alone[path] = problem
        self.behind = {path: base.get(path) for path in changed if path in self.left_alone}
        self.namesakes = self._namesakes(remote)

    def _namesakes(self, remote: RemoteFiles) -> list[str]:
        """What has arrived under a name that a new memory here has, in another folder."""
        files = self._local.data.keys()
        ours = {name_key(stem_of(ref_at(path))) for path in files - remote.blobs.keys()}
        arrived = map(ref_at, sorted(files - self._before.keys()))
        return [ref for ref in arrived if name_key(stem_of(ref)) in ours]

    def _take_in(self, path: str, here: str, old: bytes | None, sent: bytes | None) -> str:
        """Returns why the file must be left alone, if it must."""
        ref, mine = ref_at(here), self._local.data.get(here)
        old, theirs = (it and without_markers(it) for it in (old, sent))
        if sent is not None and sent == mine:
            kept = taken = mine
        elif path == SIDE_LINKS:
            kept = taken = reconcile_set(old, mine, theirs)
        else:
            is_log = is_standing(ref) or is_daily(ref)
            # A merge that someone left unfinished is for the person to finish.
            kept = mine if theirs != sent else reconcile(old, mine, theirs, "mine", is_log=is_log)
            undecided = self._conflicts.their_side(path, mine)
            taken = reconcile(old, undecided, theirs, "theirs", is_log=is_log)
        if max(len(kept or b""), len(taken or b"")) > MAX_READ_BYTES:
            return TOO_LARGE
        if kept != mine:
            if obstacle := self._local.obstacle(here):
                return obstacle
            self._local.put(here, kept)
        if kept == taken:
            self.agreed.append(path)
        else:
            step = Step(ref, kept, taken)
            reason = _reason(step, path, is_new=old is None, is_marked=theirs != sent)
            self.clashes.append(Clash(path, step, reason))
        return ""

    def plan(self) -> Plan | None:
        before, after = self._before, self._local.data
        paths = differing(before, after)
        arriving = {spelling(path) for path in paths if path in after}

        def order(path: str) -> tuple[int, str]:
            """Deletions go last, except one that frees a name where case is ignored."""
            return 1 if path in after else 0 if spelling(path) in arriving else 2, path

        steps = [Step(ref_at(it), before.get(it), after.get(it)) for it in sorted(paths, key=order)]
        if not steps:
            return None
        named = next((it.ref for it in steps if it.ref != SIDE_LINKS), SIDE_LINKS)
        deleted = sum(step.after is None for step in steps)
        detail = f"and {len(steps) - 1:,} more " * (len(steps) > 1)
        detail += f"({count(deleted, 'deletion')})" * bool(deleted)
        return Plan(SYNC, named, steps, detail.strip())


def differing(one: Mapping[str, object], other: Mapping[str, object]) -> set[str]:
    return {path for path in one.keys() | other.keys() if one.get(path) != other.get(path)}


def _reason(step: Step, source: str, *, is_new: bool, is_marked: bool) -> str:
    if is_marked:
        return "git conflict markers were committed to the remote; this is its text without them"
    if source != path_of(step.ref):
        return f"another machine has {source}, whose name differs only in case"
    if step.after is None:
        return "it was changed here, and deleted on another machine"
    if step.before is None:
        return "it was deleted here, and changed on another machine"
    if is_new:
        return "another machine made a different memory of this name"
    return "the same lines were changed here and on another machine"
