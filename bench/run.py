"""Time memtui as users call it, each figure beside a floor or a peer from the same run."""

import argparse
import sys
import tempfile
from importlib import import_module
from pathlib import Path

from peers import absent
from report import HEADING
from rig import Rig

# The modules of `rows`. Those that leave the home least like a new one come last.
ROWS = [
    "index",
    "search",
    "rival",
    "app",
    "tools",
    "commands",
    "meaning",
    "carrying",
    "locations",
    "long",
    "inbox",
]


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--sizes", nargs="+", type=int, default=[1_000, 10_000, 100_000])
    parser.add_argument("--rows", nargs="+", choices=ROWS, default=ROWS)
    parser.add_argument("--keep", type=Path, help="make the homes here, and use them again")
    wanted = parser.parse_args()
    if sys.platform != "linux":
        parser.error("the benchmark runs on Linux")
    if names := absent():
        print(f"Not compared: {', '.join(names)}. See `make bench-peers`.", file=sys.stderr)
    print(HEADING)
    for size in wanted.sizes:
        with tempfile.TemporaryDirectory() as scratch:
            rig = Rig(Path(wanted.keep or scratch, f"home-{size}").absolute(), size)
            for name in wanted.rows:
                if name != "index":
                    rig.settle()
                import_module(f"rows.{name}").run(rig)


if __name__ == "__main__":
    main()
