"""In any order of events, the store agrees with a model of a few dictionaries."""

import itertools
import shutil
import tempfile
from pathlib import Path

from faults.rig import sized
from hypothesis import settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, invariant, precondition, rule

from memtui.store import Store
from memtui.store.changes.kinds import Append, Forget, Patch, Replace

NAMES = st.sampled_from("abc")
CHOICE = st.integers(0, 5)


class Model(RuleBasedStateMachine):
    """Each memory is a list of words, one to an entry, and no word is used twice."""

    def __init__(self):
        super().__init__()
        self.scratch = tempfile.TemporaryDirectory()
        self.home = Path(self.scratch.name)
        self.words = ("".join(it) * 2 for it in itertools.permutations("bdfgklmnprtz", 3))
        self.open()
        # `undoable` holds the earlier values of the first two, back to the last outside edit.
        self.files, self.waiting, self.undoable, self.gone = {}, {}, [], {}
        for name in "abc":
            self.edit_outside(name, keeps=False)

    def open(self):
        self.store, self.agent = Store.open(self.home), Store.open(self.home, agent="pi")

    def close(self):
        self.store.close(), self.agent.close()

    def path(self, name):
        return self.home / "memories" / f"{name}.md"

    def text(self, words):
        return "".join(f"- {word}\n" for word in words)

    def expect(self, outcome, status, name=None, words=None, decided=None):
        assert outcome.status == status, outcome
        self.undoable.append((dict(self.files), dict(self.waiting)))
        self.waiting.pop(decided, None)
        if words:
            self.files[name] = words
        elif name:
            self.gone[name] = self.files.pop(name)

    @rule(name=NAMES)
    def append(self, name):
        if name in self.files:
            word = next(self.words)
            outcome = self.store.write(Append(name, f"- {word}"))
            self.expect(outcome, "stored", name, [*self.files[name], word])

    @rule(name=NAMES, choice=CHOICE)
    def patch(self, name, choice):
        if words := self.files.get(name):
            old, new = words[choice % len(words)], next(self.words)
            outcome = self.store.write(Patch(name, old, new))
            self.expect(outcome, "stored", name, [new if it == old else it for it in words])

    @rule(name=NAMES, overtaken=st.booleans())
    def replace(self, name, overtaken):
        if name in self.files:
            version, words = self.store.read(name).version, [next(self.words)]
            if overtaken:
                self.edit_outside(name, keeps=True)
            outcome = self.store.write(Replace(name, self.text(words), version))
            if overtaken:
                assert outcome.status == "conflict"
            else:
                self.expect(outcome, "stored", name, words)

    @rule(name=NAMES, whole=st.booleans())
    def forget(self, name, whole):
        if words := self.files.get(name):
            rest = [] if whole else words[1:]
            self.expect(self.store.write(Forget(name, 1 if rest else None)), "stored", name, rest)
            if not rest:
                self.waiting = {n: (at, w if at != name else None) for n, (at, w) in self.items()}

    def items(self):
        return sorted(self.waiting.items())

    @rule(name=NAMES)
    def propose(self, name):
        if name in self.files:
            word = next(self.words)
            outcome = self.agent.write(Append(name, f"- {word}"))
            assert outcome.status == "queued", outcome
            for _, waiting in [(None, self.waiting), *self.undoable]:
                waiting[outcome.id] = (name, word)

    @precondition(lambda self: self.waiting)
    @rule(choice=CHOICE, approve=st.booleans())
    def decide(self, choice, approve):
        number, (name, word) = self.items()[choice % len(self.waiting)]
        inbox = self.store.inbox
        if not approve:
            self.expect(inbox.reject([number])[0], "rejected", decided=number)
            return
        (outcome,) = inbox.approve([number], {number: inbox.review(number).shown})
        if word and name in self.files:
            self.expect(outcome, "stored", name, [*self.files[name], word], number)
        else:  # nothing that was forgotten comes back through an older proposal
            assert outcome.failed

    @precondition(lambda self: self.undoable)
    @rule()
    def undo(self):
        assert self.store.undo(mine=True).status == "stored"
        files, waiting = self.undoable.pop()
        self.files, self.waiting = files, waiting

    @rule(name=NAMES, keeps=st.booleans())
    def edit_outside(self, name, keeps):
        self.files[name] = [*self.files.get(name, []) * keeps, next(self.words)]
        self.path(name).write_text(self.text(self.files[name]))
        self.undoable.clear()

    @rule(cache=st.booleans())
    def restart(self, cache):
        self.close()
        if not cache:
            shutil.rmtree(self.home / "cache")
        self.open()

    @invariant()
    def files_search_queue_and_trash_agree(self):
        found = {it.stem: it.read_text() for it in (self.home / "memories").iterdir()}
        assert found == {name: self.text(words) for name, words in self.files.items()}
        for store in (self.store, self.agent):
            assert sorted(store.find("").refs) == sorted(self.files)
            for name, words in self.files.items():
                assert store.find(words[-1]).refs == [name]
        assert sorted(it.id for it in self.store.inbox.waiting()) == sorted(self.waiting)
        trash = {it.ref for it in self.store.history.trash()}
        assert trash == set("abc") - set(self.files)
        for name in trash:
            assert self.store.history.previous(name, None).decode() == self.text(self.gone[name])

    def teardown(self):
        with self.scratch:
            self.close()


TestModel = Model.TestCase
TestModel.settings = settings(max_examples=sized(8, 200), stateful_step_count=sized(25, 40))
