"""Change a home at random until standard input closes. Run as a child: HOME SEED PAUSE.

A line of input is obeyed at once: `remove` a memory or a proposal, or `rewrite` a memory.
"""

import random
import select
import sys
import time
from contextlib import suppress
from pathlib import Path

from memtui.store import MemtuiError, Store
from memtui.store.changes.kinds import Append, Create, Forget, Link, Rename

WORDS = ["kiln", "glaze", "invoice", "deploy", "cache", "never", "[b]", "[/x]", "記憶", "[[gone]]"]


def meddle(dice, person, agent):
    text = " ".join(dice.choices(WORDS, k=6))
    hits = person.search("", None) or [None]
    hit, other, waiting = dice.choice(hits), dice.choice(hits), person.queue.waiting()[:1]
    fresh = Path(person.home.memories, f"note-{dice.randrange(30)}.md")
    deeds = [
        lambda: agent.write(Create(text)),
        lambda: agent.write(Create(text, category="bug-fix")),
        lambda: fresh.write_text(f"- {text}\n- {text}\n", encoding="utf-8"),
        lambda: person.inbox.approve([it.id for it in waiting]),
        lambda: person.undo(),
    ] * 2
    if hit:
        path = Path(hit.path)
        deeds += [
            lambda: agent.write(Append(hit.ref, f"- {text}")),
            lambda: agent.write(Forget(hit.ref)),
            lambda: person.write(Link(hit.ref, "RELATES_TO", other.ref)),
            lambda: person.write(Rename(hit.ref, f"name-{dice.randrange(99)}")),
            lambda: path.write_bytes(f"- {text}\n".encode() + path.read_bytes()),
            lambda: path.unlink(),
        ]
    dice.choice(deeds)()


def obey(person, verb, name):
    if verb == "rewrite":
        person.write(Append(name, f"- {time.time()}"))
    elif name.isdecimal():
        person.inbox.reject([int(name)], "")
    else:
        person.write(Forget(name))


if __name__ == "__main__":
    home, dice, pause = sys.argv[1], random.Random(sys.argv[2]), float(sys.argv[3])
    orders = open(0, "rb", buffering=0)  # noqa: SIM115
    with Store.open(home) as person, Store.open(home, agent="pi") as agent:
        while True:
            with suppress(MemtuiError, FileNotFoundError):
                if not select.select([orders], [], [], dice.uniform(0, 2 * pause))[0]:
                    meddle(dice, person, agent)
                elif order := orders.readline().decode().rstrip("\n"):
                    obey(person, *order.split(" ", 1))
                else:
                    break
                print(flush=True)
