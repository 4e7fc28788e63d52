"""In any order of events, the store agrees with a model of a few dictionaries."""

import itertools
import shutil
import tempfile
from collections import Counter
from pathlib import Path
from typing import NamedTuple

from faults.rig import sized
from hypothesis import settings
from hypothesis import strategies as st
from hypothesis.stateful import (
    RuleBasedStateMachine,
    invariant,
    precondition,
    rule,
    run_state_machine_as_test,
)

from memtui.store import Store
from memtui.store.changes.kinds import Append, Forget, Patch, Replace

NAMES = "abc"
CHOICE = st.integers(0, 5)
with_files = precondition(lambda self: self.files)


class Wish(NamedTuple):
    """An agent's `new` word, added or in place of `old`. Forgetting its memory voids it."""

    name: str
    new: str
    old: str = ""
    void: bool = False


def pick(among, choice):
    return sorted(among)[choice % len(among)]


def text_of(words):
    return "".join(f"- {word}\n" for word in words)


def swapped(words, old, new):
    return [new if it == old else it for it in words]


class Model(RuleBasedStateMachine):
    """Each memory is a list of words, one to an entry, and no word is used twice."""

    def __init__(self, tally):
        super().__init__()
        self.tally, self.scratch = tally, tempfile.TemporaryDirectory()
        self.home = Path(self.scratch.name)
        self.words = ("".join(it) * 2 for it in itertools.permutations("bdfgklmnprtz", 3))
        self.open()
        self.files, self.waiting, self.trash = {}, {}, {}
        # The earlier values of those three, back to the last outside edit.
        self.undoable = []
        # The memories that may be listed as changed outside, and each text that memtui stored.
        self.unreviewed, self.stored = set(), set()
        for name in NAMES:
            self.write_outside(name, [])
        self.unreviewed.clear()  # the first sight is the baseline
        self.propose(0, None), self.propose(1, 0)

    def open(self):
        self.store, self.agent = Store.open(self.home), Store.open(self.home, agent="pi")

    def close(self):
        self.store.close(), self.agent.close()

    def listed(self):
        return {it.ref: it for it in self.store.outside.waiting()}

    def write_outside(self, name, kept):
        self.files[name] = [next(self.words), *kept]
        (self.home / "memories" / f"{name}.md").write_text(text_of(self.files[name]))
        self.trash.pop(name, None), self.unreviewed.add(name), self.undoable.clear()

    def expect(self, outcome, name=None, words=None, decided=None):
        assert outcome.status == ("stored" if name else "rejected"), outcome
        self.undoable.append((dict(self.files), dict(self.waiting), dict(self.trash)))
        self.waiting.pop(decided, None)
        if words:
            self.files[name] = words
            self.stored.add((name, outcome.version, text_of(words)))
        elif name:
            self.trash[name] = self.files.pop(name)
            self.set_void(name, True)

    def set_void(self, name, void):
        for number, wish in self.waiting.items():
            if wish.name == name:
                self.waiting[number] = wish._replace(void=void)

    @with_files
    @rule(which=CHOICE, overtaken=st.booleans())
    def append(self, which, overtaken):
        name, word = pick(self.files, which), next(self.words)
        if overtaken:
            self.write_outside(name, self.files[name])
        self.expect(self.store.write(Append(name, f"- {word}")), name, [*self.files[name], word])
        assert name in self.listed() or not overtaken

    @with_files
    @rule(which=CHOICE, entry=CHOICE)
    def patch(self, which, entry):
        words = self.files[name := pick(self.files, which)]
        old, new = pick(words, entry), next(self.words)
        self.expect(self.store.write(Patch(name, old, new)), name, swapped(words, old, new))

    @with_files
    @rule(which=CHOICE, overtaken=st.booleans())
    def replace(self, which, overtaken):
        name, words = pick(self.files, which), [next(self.words)]
        change = Replace(name, text_of(words), self.store.read(name).version)
        if overtaken:
            self.write_outside(name, self.files[name])
            assert self.store.write(change).status == "conflict"
        else:
            self.expect(self.store.write(change), name, words)

    @with_files
    @rule(which=CHOICE, whole=st.booleans())
    def forget(self, which, whole):
        name = pick(self.files, which)
        rest = [] if whole else self.files[name][1:]
        self.expect(self.store.write(Forget(name, 1 if rest else None)), name, rest)

    @precondition(lambda self: self.trash)
    @rule(which=CHOICE)
    def restore(self, which):
        name = pick(self.trash, which)
        self.expect(self.store.restore(name), name, self.trash[name])
        del self.trash[name]
        self.set_void(name, False)

    @with_files
    @rule(which=CHOICE, entry=st.none() | CHOICE)
    def propose(self, which, entry):
        name, new = pick(self.files, which), next(self.words)
        old = "" if entry is None else pick(self.files[name], entry)
        version = self.agent.read(name).version
        outcome = self.agent.write(
            Patch(name, old, new, version) if old else Append(name, f"- {new}")
        )
        assert outcome.status == "queued", outcome
        self.waiting[outcome.id] = Wish(name, new, old)
        for _, waiting, _ in self.undoable:
            waiting[outcome.id] = Wish(name, new, old)

    @precondition(lambda self: self.waiting)
    @rule(which=CHOICE)
    def approve(self, which):
        wish, inbox = self.waiting[number := pick(self.waiting, which)], self.store.inbox
        (outcome,) = inbox.approve([number], {number: inbox.review(number).shown})
        words = self.files.get(wish.name)
        if wish.void or not words or (wish.old and wish.old not in words):
            assert outcome.failed
            self.tally["approvals refused"] += 1
        else:
            words = swapped(words, wish.old, wish.new) if wish.old else [*words, wish.new]
            self.expect(outcome, wish.name, words, number)
            assert inbox.approve([number])[0].failed
            self.tally["approvals"] += 1

    @precondition(lambda self: self.waiting)
    @rule(which=CHOICE, regretted=st.booleans())
    def reject(self, which, regretted):
        number = pick(self.waiting, which)
        self.expect(self.store.inbox.reject([number])[0], decided=number)
        if regretted:
            self.undo()

    @precondition(lambda self: self.undoable)
    @rule()
    def undo(self):
        assert self.store.undo(mine=True).status == "stored"
        self.files, self.waiting, self.trash = self.undoable.pop()
        self.tally["undos"] += 1

    @rule(name=st.sampled_from(NAMES), keeps=st.booleans(), reverted=st.booleans())
    def edit_outside(self, name, keeps, reverted):
        seen = name not in self.unreviewed and self.files.get(name)
        self.write_outside(name, self.files.get(name, []) * keeps)
        change = self.listed()[name]
        if seen and reverted:
            assert self.store.outside.revert([change])[0].status == "reverted"
            self.files[name] = seen
            self.unreviewed.remove(name)

    @precondition(lambda self: self.unreviewed)
    @rule()
    def keep(self):
        if changes := list(self.listed().values()):
            assert {it.status for it in self.store.outside.keep(changes)} == {"kept"}
        self.unreviewed &= self.trash.keys()  # a restore brings unreviewed text back as such
        self.undoable.clear()

    @rule(cache=st.booleans())
    def restart(self, cache):
        listed = self.listed()
        self.close()
        if not cache:
            shutil.rmtree(self.home / "cache")
        self.open()
        assert self.listed() == listed

    @invariant()
    def files_search_inbox_and_trash_agree(self):
        self.tally["steps"] += 1
        found = {it.stem: it.read_text() for it in (self.home / "memories").iterdir()}
        assert found == {name: text_of(words) for name, words in self.files.items()}
        for store in (self.store, self.agent):
            assert sorted(store.find("").refs) == sorted(self.files)
            for name, words in self.files.items():
                assert store.find(words[-1]).refs == [name]
        assert sorted(it.id for it in self.store.inbox.waiting()) == sorted(self.waiting)
        assert self.listed().keys() <= self.unreviewed
        history = self.store.history
        assert {it.ref for it in history.trash()} == self.trash.keys()
        for name, words in self.trash.items():
            assert history.previous(name, None).decode() == text_of(words)
        for name, version, text in self.stored:
            assert history.content(name, version).decode() == text

    def teardown(self):
        with self.scratch:
            self.close()


def test_the_store_agrees_with_the_model(report):
    tally = Counter()
    size = settings(max_examples=sized(6, 150), stateful_step_count=sized(25, 40))
    run_state_machine_as_test(lambda: Model(tally), settings=size)
    report(f"model: {size.max_examples} runs, {dict(tally)}")
