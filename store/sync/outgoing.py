"""What may leave this machine: no secret, no conflict marker, and no deletion by accident."""

from collections.abc import Collection, Mapping

from ..database import Database
from ..documents.reconcile import without_markers
from ..gate.secrets import new_secrets
from ..refs import SIDE_LINKS, spelling
from ..state import OUTSIDE, SYNC_AUTHOR
from .files import LocalFiles, RemoteFiles, ref_at
from .incoming import differing
from .ledger import purge_mark

_LEAST_IN_A_WIPE = 3


def changes_to_send(
    local: LocalFiles, remote: RemoteFiles, held: Collection[str], left_alone: dict[str, str]
) -> dict[str, bytes | None]:
    """A file that is `held` by a conflict waits for the decision. Adds to `left_alone`."""
    waiting = set(map(spelling, held))
    sending: dict[str, bytes | None] = {}
    for path in sorted(differing(local.blobs, remote.blobs) - left_alone.keys()):
        data = local.data.get(path)
        if spelling(path) in waiting:
            continue
        if data and without_markers(data) != data:
            left_alone[path] = "it holds conflict markers"
        elif obstacle := remote.obstacle(path):
            left_alone[path] = obstacle
        else:
            sending[path] = data
    return sending


def secrets_in(sending: Mapping[str, bytes | None], known: Mapping[str, bytes]) -> list[str]:
    """A line for each file that adds a secret to what the remote has at its path."""
    found: list[str] = []
    for path, data in sending.items():
        old, new = (
            "" if it is None else f"{ref_at(path)}\n{it.decode(errors='replace')}"
            for it in (known.get(path), data)
        )
        if secrets := new_secrets(old, new):
            ref = ref_at(path)
            for secret in secrets:
                ref = ref.replace(secret.value, "***")
            kinds = ", ".join(dict.fromkeys(secret.kind for secret in secrets))
            found.append(f"{ref} holds a secret ({kinds}).")
    return found


def wiped(
    state: Database, base: Mapping[str, str], local: LocalFiles, purged: Collection[str]
) -> list[str]:
    """The files that went missing with no word from the person, if most of them did."""
    synced = [path for path in base if path != SIDE_LINKS and path not in local.left_alone]
    held = set(local.blobs.values())  # a file that was moved is not missing
    gone = [it for it in synced if local.twin_of(it) not in local.data and base[it] not in held]
    least = min(len(synced), max(_LEAST_IN_A_WIPE, len(synced) // 2 + 1))
    if not gone or len(gone) < least:
        return []
    # An undo is not such a word: taking back a first sync would empty every machine.
    meant = """SELECT after IS NULL AND actor != ? AND kind != 'undo'
        FROM steps JOIN changes ON id = change WHERE steps.ref = ? ORDER BY change DESC LIMIT 1"""
    # A file is not missing if a conflict has kept it from arriving.
    kept_out = """SELECT p.ref FROM proposals p LEFT JOIN changes c ON c.id = decided_by
        WHERE p.author = ? AND base IS NULL AND (waiting OR kind = 'reject')"""
    refused = set(state.column(kept_out, [SYNC_AUTHOR]))
    lost = [
        path
        for path in gone
        if not state.value(meant, [OUTSIDE, ref_at(path)])
        and ref_at(path) not in refused
        and purge_mark(ref_at(path)) not in purged
    ]
    return lost if len(lost) >= least else []
