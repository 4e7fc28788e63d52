"""Print each figure beside its floor or peer, and say whether it meets its target."""

import statistics
from typing import NamedTuple

HEADING = """\
| Memories | Work | memtui | Compared with | Ratio | Target |
|---|---|---|---|---|---|"""


class Target(NamedTuple):
    """The most that is allowed. By default it is a multiple of the floor or peer."""

    most: float
    unit: str = "×"

    def judge(self, ours, theirs):
        met = (ours / theirs if self.unit == "×" else ours) <= self.most
        return f"{self.most:.3g}{' ' * (self.unit != '×')}{self.unit} {'met' if met else 'MISSED'}"


def print_row(size, work, ours, other, theirs, unit, target):
    def shown(figure):
        return f"{figure:,.{int(figure < 20)}f} {unit}"

    ratio = f"{ours / theirs:.{1 + (ours < theirs)}f}×" if theirs else ""
    verdict = target.judge(ours, theirs) if target else ""
    cells = [f"{size:,}", work, shown(ours), f"{other} {shown(theirs)}", ratio, verdict]
    print(f"| {' | '.join(cells)} |", flush=True)


def p95(samples):
    """A key that paints nothing gives None, and does not count."""
    return statistics.quantiles(filter(None, samples), n=20, method="inclusive")[-1]
