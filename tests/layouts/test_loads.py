import json

import pytest

from memtui.store.changes.kinds import Create
from memtui.store.loads import cut_in, meters


def lines(count, width=0):
    return "".join(f"- fact {n}".ljust(width, ".") + "\n" for n in range(1, count + 1))


@pytest.fixture
def index(opened, places):
    def measure(text):
        (places["claude-shop"].root / "MEMORY.md").write_text(text)
        return meters(opened, opened.locations["claude-shop"])

    return measure


def test_221_lines(opened, index, memtui):
    in_lines, _ = index(lines(221))
    assert str(in_lines.load) == "221 of 200 lines"
    assert in_lines.unloaded == [f"- fact {n}" for n in range(201, 222)]
    assert cut_in(opened, "claude-shop:MEMORY") == (200, "Claude Code")
    shown = memtui("locations").stdout
    assert [n for n in range(1, 222) if f"not loaded: - fact {n}\n" in shown] == [*range(201, 222)]
    assert "will not see it" in opened.write(Create("More", "claude-shop:more")).reasons[0]


def test_26_kilobytes(index):
    _, in_bytes = index(lines(26, 999))
    assert str(in_bytes.load) == "26,000 of 25,000 bytes"
    assert [line.rstrip(".") for line in in_bytes.unloaded] == ["- fact 26"]


def test_headers_and_comments_do_not_count(opened, index):
    hidden = f"---\na: b\n---\n\n<!--\n{lines(30, 999)}-->\n<!-- x -->\n"
    assert [it.load.over for it in index(hidden + lines(200))] == [False, False]
    assert index(hidden + lines(201))[0].unloaded == ["- fact 201"]
    assert cut_in(opened, "claude-shop:MEMORY") == (hidden.count("\n") + 200, "Claude Code")


def test_a_comment_that_never_closes_counts(index):
    assert index(f"Avoid `<!--`\n{lines(200)}")[0].unloaded == ["- fact 200"]


def test_the_other_layouts(places, memtui):
    (places["mythic"].root / "profile.md").write_text("é")
    listed = json.loads(memtui("locations", "--json").stdout)
    loads = {it["ref"]: (it["used"], it["limit"]) for place in listed for it in place["loads"]}
    assert loads["hermes:MEMORY"] == (45, 2200)
    assert loads["hermes:USER"] == (10, 1375)
    assert loads["mythic:profile"] == (2, None)
    assert loads["pi:USER"] == loads["openclaw:MEMORY"] == (21, None)
    assert not {"mythic:topics/tea", "openclaw:memory/boats"} & loads.keys()
