"""In any order of events, the items are the files that differ from what was last seen."""

import tempfile
from pathlib import Path

from hypothesis import settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, invariant, precondition, rule

from memtui.store import Store
from memtui.store.changes.kinds import Append, Forget

NAMES = st.sampled_from("abc")
TEXTS = st.sampled_from([b"- one\n", b"- two\n", b"- one\n- two\n"])


def put(files, name, data):
    files.pop(name, None) if data is None else files.update({name: data})


class Folder(RuleBasedStateMachine):
    def __init__(self):
        super().__init__()
        self.scratch = tempfile.TemporaryDirectory()
        self.store, self.root = Store.open(self.scratch.name), Path(self.scratch.name, "memories")
        self.files, self.seen, self.past, self.appends = {}, {}, [], 0
        self.write("a", b"- one\n"), self.write("b", b"- two\n")
        self.store.refresh()
        self.seen = dict(self.files)

    def on_disk(self):
        return {path.stem: path.read_bytes() for path in self.root.glob("*.md")}

    def remember(self):
        self.past.append((dict(self.files), dict(self.seen)))

    @rule(name=NAMES, data=st.none() | TEXTS)
    def write(self, name, data):
        path = self.root / f"{name}.md"
        path.unlink(missing_ok=True) if data is None else path.write_bytes(data)
        put(self.files, name, data)
        self.past.clear()

    @rule(old=NAMES, new=NAMES)
    def rename(self, old, new):
        if old in self.files:
            (self.root / f"{old}.md").replace(self.root / f"{new}.md")
            self.files[new] = self.files.pop(old)
            self.past.clear()

    @rule(name=NAMES)
    def append(self, name):
        if name in self.files:
            self.remember()
            self.appends += 1
            line = f"- appended {self.appends}\n"
            assert self.store.write(Append(name, line)).status == "stored"
            for side in (self.files, self.seen):
                if name in side:
                    side[name] += line.encode()

    @rule(name=NAMES)
    def forget(self, name):
        if name in self.files:
            self.remember()
            assert self.store.write(Forget(name)).status == "stored"
            self.seen.pop(name, None), self.files.pop(name)

    @rule(choice=st.integers(0, 2), keep=st.booleans())
    def decide(self, choice, keep):
        outside = self.store.outside
        if items := outside.waiting():
            self.remember()
            item = items[choice % len(items)]
            assert not (outside.keep if keep else outside.revert)([item])[0].failed
            source, target = (self.files, self.seen) if keep else (self.seen, self.files)
            for name in filter(None, (item.ref, item.origin)):
                put(target, name, source.get(name))

    @precondition(lambda self: self.past)
    @rule()
    def undo(self):
        assert self.store.undo().status == "stored"
        self.files, self.seen = self.past.pop()

    @rule(cache=st.booleans())
    def restart(self, cache):
        self.store.close()
        if not cache:
            self.store.index.discard()
        self.store = Store.open(self.scratch.name)

    @invariant()
    def the_items_are_the_files_that_differ(self):
        listed = [name for it in self.store.outside.waiting() for name in (it.ref, it.origin)]
        differing = {name for name, _ in self.files.items() ^ self.seen.items()}
        assert (sorted(filter(None, listed)), self.on_disk()) == (sorted(differing), self.files)

    def teardown(self):
        with self.scratch, self.store:
            self.store.outside.revert(self.store.outside.waiting())
            assert (self.on_disk(), self.store.outside.waiting()) == (self.seen, [])


TestFolder = Folder.TestCase
TestFolder.settings = settings(max_examples=25, stateful_step_count=25)
