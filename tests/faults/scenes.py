"""Every kind of change, each on memories of its own, and a check that it is whole or absent."""

import os
import re
import shutil
import subprocess
from collections.abc import Callable
from typing import NamedTuple

from memtui.store import MemtuiError, Store
from memtui.store.changes.kinds import (
    Append,
    Copy,
    Correct,
    Create,
    Forget,
    Link,
    Merge,
    Patch,
    Rename,
    Replace,
    Tag,
    Unlink,
)
from memtui.store.editing.drafts import Drafts
from memtui.store.sync.syncing import Choices

# Joined here, so that no scanner takes this file for a leak.
TOKEN = "gh" + "p_" + "Zq8Lw3Rt7Yx1Vb5Nm9Kc2Hd6Fg4Js0PaEuXi"
_ANYTHING = Choices(allow_secrets=True)


class Scene(NamedTuple):
    """`act` and `prepare` get a store and the refs `a` and `b`, which exist, and `c`."""

    name: str
    act: Callable
    prepare: Callable = lambda *_: None
    # Text that must be nowhere in the home afterwards.
    erases: str = ""

    @property
    def refs(self):
        return [f"topics/{self.name}-{letter}" for letter in "abc"]

    def play(self, store):
        result = self.act(store, *self.refs)
        for outcome in result if isinstance(result, list) else [result]:
            if outcome.failed:
                raise MemtuiError(" ".join(outcome.reasons))


def put(store, ref, text):
    with open(store.locations["home"].full_path(f"{ref}.md"), "w") as file:
        file.write(text)


def beside(store, name):
    return f"{store.home.root}/../{name}"


def as_agent(store, change):
    with Store.open(store.home.root, agent="pi") as agent:
        return agent.write(change)


def propose(store, a, b, c):
    for change in (Patch(a, "first", f"other than {a}"), Forget(b)):
        assert as_agent(store, change).status == "queued"


def proposals(store, *refs):
    return [it.id for it in store.inbox.waiting() if it.ref in refs]


def edit_outside(store, a, b, c):
    put(store, a, f"- {a} from outside\n"), put(store, c, f"- {c} is new\n")


def outside(store, *refs):
    return [it for it in store.outside.waiting() if it.ref in refs]


def undo_rename(store, a, b, c):
    return store.undo(store.history.records(c)[0].id)


def leave_traces(text):
    def prepare(store, a, b, c):
        store.write(Append(a, f"- It uses {text} to push"), allow_secrets=True)
        store.write(Append(a, "- Later"))
        Drafts(store.home).keep(store.editing.begin(a))

    return prepare


def repeat(store, a, b, c):
    text = "- The staging cluster is rebuilt from its manifests every single night\n"
    store.write(Replace(a, text), Create(text, c))


def fix(kind):
    def act(store, a, b, c):
        (finding,) = [it for it in store.cleanup.findings() if it.kind == kind and a in it.refs]
        return store.cleanup.fix([(finding, 0)])

    return act


def export_elsewhere(store, a, b, c):
    os.makedirs(folder := beside(store, "source"))
    for number in range(4):
        with open(f"{folder}/import-{number}.md", "w") as file:
            file.write(f"- Imported fact {number}\n")


def change_elsewhere(store, a, b, c):
    remote = os.path.abspath(beside(store, "remote.git"))
    subprocess.run(["git", "init", "--quiet", "--bare", remote], check=True)
    assert not store.sync.run(remote, _ANYTHING).problems
    with Store.open(beside(store, "other")) as other:
        other.sync.run(remote)
        other.write(Append(a, "- From afar"), Forget(b), Create("Made afar", c))
        assert other.sync.run().sent
    shutil.rmtree(beside(store, "other"))


def sync(store, *_):
    if problems := store.sync.run(None, _ANYTHING).problems:
        raise MemtuiError(*problems)
    return []


SCENES = {
    scene.name: scene
    for scene in [
        Scene("create", lambda s, a, b, c: s.write(Create("A new fact", c))),
        Scene("append", lambda s, a, b, c: s.write(Append(a, "- More"))),
        Scene("replace", lambda s, a, b, c: s.write(Replace(a, "- Anew\n" * 3000))),
        Scene("patch", lambda s, a, b, c: s.write(Patch(a, "first", "second"))),
        Scene("forget", lambda s, a, b, c: s.write(Forget(a))),
        Scene("link", lambda s, a, b, c: s.write(Link(a, "PART_OF", b))),
        Scene(
            "unlink",
            lambda s, a, b, c: s.write(Unlink(a, None, b)),
            lambda s, a, b, c: s.write(Link(a, "PART_OF", b)),
        ),
        Scene("correct", lambda s, a, b, c: s.write(Correct(a, "What is true now", c))),
        Scene("rename", lambda s, a, b, c: s.write(Rename(a, c))),
        Scene("merge", lambda s, a, b, c: s.write(Merge(b, [a]))),
        Scene("tag", lambda s, a, b, c: s.write(Tag(a, ["new"]), Tag(b, ["new"]))),
        Scene("move", lambda s, a, b, c: s.write(Copy(a, "notes", move=True))),
        Scene("save", lambda s, a, b, c: as_agent(s, Create("Pin lxml", c, category="bug-fix"))),
        Scene("propose", lambda s, a, b, c: as_agent(s, Forget(a))),
        Scene("approve", lambda s, *refs: s.inbox.approve(proposals(s, *refs)), propose),
        Scene("reject", lambda s, *refs: s.inbox.reject(proposals(s, *refs), "no"), propose),
        Scene("undo", undo_rename, lambda s, a, b, c: s.write(Rename(a, c))),
        Scene("restore", lambda s, a, b, c: s.restore(a), lambda s, a, b, c: s.write(Forget(a))),
        Scene("purge", lambda s, a, b, c: s.purge(a), leave_traces("quokkaberry"), "quokkaberry"),
        Scene("redact", fix("secret"), leave_traces(TOKEN), TOKEN[4:]),
        Scene("dedupe", fix("duplicate"), repeat),
        Scene("keep", lambda s, *refs: s.outside.keep(outside(s, *refs)), edit_outside),
        Scene("revert", lambda s, *refs: s.outside.revert(outside(s, *refs)), edit_outside),
        Scene(
            "import",
            lambda s, *_: s.importer(beside(s, "source")).run().outcome,
            export_elsewhere,
        ),
        Scene("sync", sync, change_elsewhere),
    ]
}


class Stage:
    """A home that is ready for these scenes, and can be put back as it was."""

    def __init__(self, folder, scenes):
        self.live, self._saved, self.scenes = folder / "live", folder / "saved", scenes
        self.home = self.live / "home"
        (self.home / "memories" / "topics").mkdir(parents=True)
        (self.live / "notes").mkdir()
        with Store.open(self.home) as store:
            store.settings.attach(str(self.live / "notes"), "notes")
            put(store, "log", "- start\n")
            for scene in scenes:
                a, b, _ = scene.refs
                put(store, a, f"- The first of {scene.name}\n")
                put(store, b, f"- See [[{scene.name}-a]]\n")
            store.refresh()
            for scene in scenes:
                scene.prepare(store, *scene.refs)
            store.refresh()
        shutil.copytree(self.live, self._saved)
        self.absent = self.observe(scenes)
        self.play(scenes)
        with Store.open(self.home) as store:
            store.check()  # nothing that memtui writes may pass for damage
        self.whole = self.observe(scenes)
        for scene in scenes:
            assert self.whole[scene.name] != self.absent[scene.name]
            assert not self.whole[scene.name]["traces"]

    def reset(self):
        for folder in self.live.iterdir():
            shutil.rmtree(folder)
        shutil.copytree(self._saved, self.live, dirs_exist_ok=True)

    def play(self, scenes):
        with Store.open(self.home) as store:
            for scene in scenes:
                scene.play(store)

    def observe(self, scenes):
        """For each scene, all that a person could find of it. Opening the home recovers it."""
        with Store.open(self.home) as store:
            assert store.history.unfinished() == []
            facts = {
                "history": [(it.ref, it.kind, it.undone) for it in store.history.records()],
                "trash": [(it.ref,) for it in store.history.trash()],
                "waiting": [(it.ref,) for it in store.inbox.waiting()],
                "outside": sorted((it.ref, it.kind) for it in store.outside.waiting()),
                "found": sorted((it.ref, it.description) for it in store.search("", None)),
                "drafts": [(it.ref, it.text) for it in Drafts(store.home).all()],
            }
            assert store.health().problems == []
        folders = (self.home / "memories", self.live / "notes")
        memories = [it for folder in folders for it in folder.rglob("*") if it.is_file()]
        assert [it for it in memories if it.suffix != ".md"] == []
        facts["files"] = sorted((f"/{it.name}", it.read_bytes()) for it in memories)
        return {
            scene.name: {
                name: [row for row in rows if re.search(rf"[/:]{scene.name}-", row[0])]
                for name, rows in facts.items()
            }
            | {"traces": bool(scene.erases) and self._holds(scene.erases)}
            for scene in scenes
        }

    def _holds(self, text):
        files = (it for it in self.home.rglob("*") if it.is_file())
        return any(text.lower().encode() in it.read_bytes().lower() for it in files)

    def check(self, played, acknowledged):
        """Returns the scenes that are whole. The others are absent, and can be played again."""
        seen, whole = self.observe(self.scenes), []
        for scene in self.scenes:
            name = scene.name
            if scene in acknowledged or (scene in played and seen[name] != self.absent[name]):
                assert seen[name] == self.whole[name], f"{name} is lost or half applied"
                whole.append(scene)
            else:
                assert seen[name] == self.absent[name], f"{name} was changed by another scene"
        if again := [scene for scene in played if scene not in whole]:
            self.play(again)
            assert self.observe(again) == {it.name: self.whole[it.name] for it in again}
        return whole
