"""Drive the real app on the sample home and save each screen: `make screenshots`."""

import asyncio
import os
import re
import sys
import tempfile
from functools import partial
from pathlib import Path

from memtui.agents.hosts import plan_setup
from memtui.cli.demo import build_demo
from memtui.cli.hosts import host_states
from memtui.store import Store
from memtui.tui.app import MemtuiApp

WIDE, NARROW = (132, 34), (80, 24)


def edit_beneath(store):
    path = Path(store.read("auth-redesign").path)
    changed = path.read_text().replace("SMS codes are dropped", "SMS codes stay until June")
    path.write_text(changed)


# Name, size, words that prove the right screen was reached, then keys to press and things to do.
SHOTS = [
    ("inbox", (112, 26), "codex wants to change", []),
    ("inbox-similar", (112, 26), "replace that text", [*"jjj"]),
    ("inbox-narrow", NARROW, "a phone number", ["j"]),
    ("memories", WIDE, "DERIVED_FROM", ["2", "j", "enter", "j"]),
    ("memories-light", WIDE, "best match", ["ctrl+t", "/", *"webhok retr"]),
    ("memories-narrow", NARROW, "best match", ["/", *"passk"]),
    ("link", WIDE, "Link auth-redesign to", ["2", "j", "l", *"check"]),
    (
        "conflict",
        WIDE,
        "both changes fit",
        ["2", "j", "e", *"- [stated] Recovery codes are shown once.", edit_beneath, "ctrl+s"],
    ),
    ("history", WIDE, "approved by you", ["a", "4"]),
    (
        "agents",
        WIDE,
        "With this prompt",
        ["5", "P", *"shop", "enter", "p", *"why do the payment webhooks repeat?"],
    ),
    ("outside", WIDE, "Entry by entry", ["G", "enter", "j", "space"]),
    ("locations", WIDE, "Loaded into every session", ["5", "P", *"shop", "enter", "G"]),
    ("cleanup", WIDE, "These contradict", ["3"]),
    ("links", WIDE, "centre on it", ["2", *"/auth-red", "enter", "L", "j"]),
    ("help", WIDE, "Everywhere", ["2", "?"]),
]


async def settle(app, pilot):
    await app.keys.drained()
    await pilot.pause()
    while not app.idle:
        await pilot.pause(0.01)
    await pilot.pause()


async def shoot(folder, name, size, proof, steps):
    with tempfile.TemporaryDirectory() as scratch, Store.open(build_demo(scratch)) as store:
        # The hosts' settings are those of a scratch user, never of whoever runs this.
        os.environ.clear()
        os.environ.update(HOME=scratch)
        for host in ("pi", "claude"):
            for edit in plan_setup(host, store.home.root):
                edit.apply()
        app = MemtuiApp(store, partial(host_states, store.home.root))
        async with app.run_test(size=size) as pilot:
            await settle(app, pilot)
            for step in steps:
                step(store) if callable(step) else await pilot.press(step)
                await settle(app, pilot)
            picture = app.export_screenshot(title="memtui", simplify=True)
    if proof not in picture.replace("&#160;", " "):
        sys.exit(f"{name} does not show {proof!r}, so its keys no longer lead there.")
    # The picture must not fetch a font from the network.
    picture = re.sub(r"\s*@font-face \{.*?\}", "", picture, flags=re.DOTALL)
    (folder / f"{name}.svg").write_text(picture, encoding="utf-8")


if __name__ == "__main__":
    for shot in SHOTS:
        if shot[0] in sys.argv[1:] or not sys.argv[1:]:
            asyncio.run(shoot(Path(__file__).parent, *shot))
