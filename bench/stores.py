"""Generate a home of any size. Word frequencies follow Zipf's law, as in real notes."""

import random
from itertools import accumulate
from pathlib import Path

COMMON = """test build deploy cache config database migration query index token session request
handler worker queue retry timeout schema release branch review logging metric service client
server module package version error failure memory thread socket payload router component""".split()  # noqa: SIM905
FILLER = ["the", "a", "is", "of", "to", "in", "for", "with", "when", "and", "not", "before"]
TYPES = ["Decision", "Pattern", "Preference", "Style", "Habit", "Insight", "Context"]


class Prose:
    def __init__(self, seed):
        letters = random.Random(0)
        syllables = [c + v for c in "bcdfghklmnprstvz" for v in "aeiou"]
        invented = {
            "".join(letters.choices(syllables, k=letters.randint(2, 4))) for _ in range(40_000)
        }
        rare = sorted(invented)
        letters.shuffle(rare)
        self.vocabulary = COMMON + rare
        self._weights = list(accumulate(1 / (rank + 5) for rank in range(len(self.vocabulary))))
        self.random = random.Random(seed)

    def words(self, number):
        return self.random.choices(self.vocabulary, cum_weights=self._weights, k=number)

    def sentence(self):
        words = self.words(self.random.randint(5, 11)) + self.random.choices(FILLER, k=4)
        self.random.shuffle(words)
        return " ".join(words).capitalize() + "."

    def entries(self, size):
        """Bullets that take nearly this many bytes."""
        lines = []
        while (size := size - len(line := f"- [observed] {self.sentence()}\n")) > 0:
            lines.append(line)
        return "".join(lines)

    def query(self):
        return " ".join(self.words(self.random.randint(1, 3)))


def build_home(home: Path, size: int):
    prose, names = Prose(size), []
    for folder in ("topics", "areas", "people"):
        (home / "memories" / folder).mkdir(parents=True)
    for number in range(size):
        name = f"{'-'.join(prose.words(2))}-{number}"
        lines = [f"- [observed] {prose.sentence()}" for _ in range(prose.random.randint(2, 8))]
        if names and number % 4 == 0:
            lines.append(f"- [stated] See [[{prose.random.choice(names)}]].")
        names.append(name)
        header = [
            f"name: {name}",
            f"description: {prose.sentence()}",
            f"type: {prose.random.choice(TYPES)}",
            f"tags: [project:p{number % 20}, {prose.random.choice(COMMON)}]",
        ]
        folder = prose.random.choices(["topics", "areas", "people"], [8, 3, 1])[0]
        text = "\n".join(["---", *header, "---", "", *lines, ""])
        (home / "memories" / folder / f"{name}.md").write_text(text)


def entries_of(path: Path):
    return [line.split("] ", 1)[1] for line in path.read_text().splitlines() if line[:3] == "- ["]
