"""How `format-1.zip` was made: by running this file with memtui 0.1.0. Never make it again.

It holds a home, and in `facts.json` what that version found in it and did with it.
"""

import json
import shutil
import sys
import tempfile
from pathlib import Path

from memtui.store import Store
from memtui.store.changes import kinds
from memtui.store.editing.drafts import Draft, Drafts

FORGOTTEN = "The old queue ran on a single machine"
REJECTED = "Deploy on Fridays whenever the build is green"


def opened(home, agent=None):
    """The clock stands still, so that no history grows too old to keep."""
    return Store.open(home, agent=agent, clock=lambda: 1_790_000_000)


def files_of(home):
    paths = sorted((home / "memories").rglob("*.md"))
    return {it.relative_to(home).as_posix(): it.read_bytes().decode("latin-1") for it in paths}


def fill(home):
    topics = home / "memories" / "topics"
    topics.mkdir(parents=True)
    (home / "config.toml").write_text('[gate]\nmode = "propose"\n')
    for name in ("edited", "deleted", "moved", "kept", "reverted"):
        (topics / f"{name}.md").write_text(f"- Another program wrote the {name} sample\n")
    (topics / "windows.md").write_bytes("\ufeff- Café au lait\r\n- 記憶メモ\r\n".encode())
    (topics / "latin.md").write_bytes(b"caf\xe9\n")
    with opened(home) as store, opened(home, "pi") as agent:
        store.refresh()
        for change in [
            kinds.Create("- Sign in with a passkey", "auth", type="Decision", tags=["shop"]),
            kinds.Create("- Invoices go out monthly\n- See [[auth]]", "billing"),
            kinds.Create("- Refunds take a week", "refunds"),
            kinds.Create("- The tests run with nose", "testing"),
            kinds.Create("- Logs are kept for a month", "logs"),
            kinds.Create(FORGOTTEN, "queue"),
            kinds.Append("profile", "- Works on a sample shop"),
            kinds.Patch("windows", "lait", "miel"),
            kinds.Link("billing", "PART_OF", "auth", 0.5),
            kinds.Rename("auth", "sign-in"),
            kinds.Merge("billing", ["refunds"]),
            kinds.Correct("testing", "- The tests run with pytest", "pytest"),
            kinds.Forget("queue"),
            kinds.Forget("latin"),
            kinds.Tag("billing", ["mistake"]),
        ]:
            assert store.write(change).status == "stored"
        assert store.undo().status == "stored"
        assert not store.inbox.reject([agent.write(kinds.Create(REJECTED)).id], "never")[0].failed
        assert not store.inbox.approve([agent.write(kinds.Append("logs", "- As JSON")).id])[
            0
        ].failed
        for name, decide in (("kept", store.outside.keep), ("reverted", store.outside.revert)):
            (topics / f"{name}.md").write_text(f"- This change was {name}\n")
            store.refresh()
            assert not decide(store.outside.waiting())[0].failed
        for change in [
            kinds.Create("Images are served from a bucket", "images", category="bug-fix"),
            kinds.Append("profile", "- Prefers short answers"),
            kinds.Patch("sign-in", "passkey", "hardware key", agent.read("sign-in").version),
            kinds.Replace("kept", "- Rewritten by an agent\n", agent.read("kept").version),
            kinds.Forget("windows", 2),
            kinds.Link("pytest", "RELATES_TO", "billing"),
            kinds.Correct("logs", "- Logs are kept for a year", "yearly-logs"),
        ]:
            assert (outcome := agent.write(change)).status == "queued", outcome
        (topics / "edited.md").write_text("- Changed by hand, and not yet reviewed\n")
        (topics / "created.md").write_text("- Made in an editor\n")
        (topics / "moved.md").rename(topics / "elsewhere.md")
        (topics / "deleted.md").unlink()
        store.refresh()
        Drafts(store.home).keep(Draft("edit", "topics/logs", store.read("logs").text, "Unsaved"))
    shutil.rmtree(home / "cache")


def facts_of(home):
    """All that the home holds, and its files after each decision. It is changed on the way."""
    with opened(home) as store, opened(home, "pi") as agent:
        store.refresh()
        history, inbox = store.history, store.inbox
        facts = {
            "memories": sorted(store.find("").refs),
            "history": [
                [it.id, it.time, it.author, it.actor, it.kind, it.ref, it.undoes, it.undone]
                + [[step.ref, repr(step.before), repr(step.after)] for step in history.steps(it.id)]
                for it in history.records()
            ],
            "trash": [it.ref for it in history.trash()],
            "proposals": [
                [it.id, it.author, it.ref, it.text, it.reasons] for it in inbox.waiting()
            ],
            "outside": sorted([it.ref, it.kind, it.origin] for it in store.outside.waiting()),
            "drafts": [[it.ref, it.base, it.text] for it in Drafts(store.home).all()],
            "refused": [agent.write(kinds.Create(it)).status for it in (FORGOTTEN, REJECTED)],
        }

        def note(what, outcomes):
            assert not any(it.failed for it in outcomes), outcomes
            facts[what] = files_of(home)

        note("approved", [inbox.approve([it.id])[0] for it in inbox.waiting()])
        note("reverted", store.outside.revert(store.outside.waiting()))
        note("restored", [store.restore(ref) for ref in facts["trash"]])
        standing = [it for it in history.records() if not it.undone and it.kind != "undo"]
        note("undone", [store.undo(it.id) for it in standing])
    return facts


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        packed = Path(scratch, "packed")
        fill(packed / "home")
        facts = facts_of(shutil.copytree(packed / "home", Path(scratch, "copy")))
        (packed / "facts.json").write_text(json.dumps(facts, indent=1))
        shutil.make_archive(sys.argv[1], "zip", packed)
