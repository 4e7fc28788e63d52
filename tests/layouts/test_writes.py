"""Every kind of write gives what the folder's owner can read, or a refusal that names the rule."""

import re

import pytest

from memtui.store import Store
from memtui.store.changes.kinds import (
    Append,
    Correct,
    Create,
    Forget,
    Link,
    Merge,
    Patch,
    Rename,
    Replace,
    Tag,
)
from memtui.store.documents.entries import fact_of


def refusal(store, change):
    outcome = store.write(change)
    assert outcome.status == "blocked"
    return outcome.reasons[0]


def test_add_append_edit_and_forget(opened, places, owner):
    place = places[owner]
    first = fact_of(opened.read(place.ref).entries[0].text)
    for change in [
        Create('Say "no": always\n\n- one\n  - two', f"{owner}:", type="Decision", tags=["x"]),
        Create("用户 likes 茶", f"{owner}:茶"),
        Append(place.ref, "Added later"),
        Patch(place.ref, "Added later", "Added now"),
        Forget(place.ref, 1),
    ]:
        assert opened.write(change).status == "stored"
    text = place.text()
    assert all(it in text for it in ('Say "no": always', "two", "likes 茶", "Added now"))
    assert first not in text


def test_tag(opened, places, owner):
    place = places[owner]
    if owner in ("claude-shop", "basic-memory"):
        assert opened.write(Tag(place.ref, ["blue"])).status == "stored"
        assert "tags: [blue]" in place.text()
    else:
        assert "no place for tags" in refusal(opened, Tag(place.ref, ["blue"]))


def test_rename(opened, places, owner):
    place = places[owner]
    if owner in ("pi", "hermes"):
        assert "looks for MEMORY.md by that name" in refusal(opened, Rename(place.ref, "New Name"))
    else:
        fact = fact_of(opened.read(place.ref).entries[0].text)
        assert opened.write(Rename(place.ref, "New Name")).ref.endswith("new-name")
        assert fact in place.text()


def test_merge(opened, places, owner):
    place = places[owner]
    fact = fact_of(opened.read(place.other).entries[0].text)
    assert opened.write(Merge(place.ref, [place.other, "bikes"])).status == "stored"
    assert place.text().count(fact) == place.text().count("Pump tyres") == 1


def test_links_and_corrections_leave_the_folder_alone(opened, places, owner):
    place, before = places[owner], places[owner].text()
    opened.settings.set(f"locations.{owner}.project", "shop")
    assert opened.write(Link(place.ref, "LEADS_TO", place.other)).status == "stored"
    corrected = opened.write(Correct(place.ref, "Quite the opposite"))
    assert f"still reads {place.ref}" in corrected.reasons[0]
    assert opened.read(corrected.ref).project == "shop"
    assert [link.source for link in opened.links.incoming(corrected.ref)] == [place.ref]
    assert place.text() == before


def test_approved_proposals(opened, places, home, owner):
    place = places[owner]
    opened.settings.set(f"locations.{owner}.share", "true")
    with Store.open(home, agent="codex") as agent:
        queued = [
            agent.write(Create("Owls hunt at dusk", f"{owner}:owls")),
            agent.write(Append(place.ref, "Rivers freeze in winter")),
        ]
    assert "Owls" not in place.text()
    later = opened.clock() + 60
    opened.clock = lambda: later
    for outcome in reversed(queued):
        assert opened.inbox.approve([outcome.id])[0].status == "stored"
    mark = "[observed] " if owner == "mythic" else ""
    assert f"{mark}Owls hunt" in place.text()
    assert f"{mark}Rivers freeze" in place.text()


@pytest.mark.parametrize(
    ("change", "rule"),
    [
        (Patch("mythic:tea", "[stated] No", "No"), "must begin with [stated]"),
        (Patch("mythic:tea", "sources:", "type: x\nsources:"), "takes only name"),
        (Patch("mythic:tea", "name: tea", "name: chai"), "that of the file"),
        (Patch("mythic:tea", "[pi]", "[me]"), "no source may be removed"),
        (Patch("mythic:tea", "[pi]", "[pi]\naliases: [a]"), "only areas and people"),
        (Patch("mythic:garden", "[pi]", "[pi]\naliases: [a, A]"), "aliases must differ"),
        (Patch("mythic:tea", "short", "x" * 300), "300 characters"),
        (Replace("mythic:tea", "No header"), "begin with a header"),
        (Append("mythic:tea", "a\u200db"), "invisible"),
        (Append("mythic:tea", "```\n- run: x\n```"), "in code too"),
        (Rename("mythic:tea", "garden"), "taken by mythic:areas/garden"),
        (Rename("mythic:tea", "thé"), "would allow the"),
        (Create("x", "mythic:deep/er/x"), "no place for"),
        (Append("hermes:MEMORY", "a\n§\nb"), "separates entries"),
        (Append("hermes:MEMORY", "```\n§\n```"), "separates entries"),
        (Append("hermes:USER", "x" * 1363), "1,376 characters, and the cap is 1,375"),
        (Rename("openclaw:MEMORY", "memory/x"), "by that name"),
        (Rename("claude-shop:MEMORY", "x"), "by that name"),
        (Tag("claude-shop:MEMORY", ["x"]), "no place for tags"),
        (Merge("claude-shop:testing", ["claude-shop:MEMORY"]), "must stay"),
    ],
)
def test_refusals_name_the_rule(opened, snapshot, change, rule):
    before = snapshot()
    assert rule in refusal(opened, change)
    assert snapshot() == before


def test_mythic_names_are_unique_and_plain(opened, places):
    assert opened.write(Create("* Weeds", "mythic:garden")).ref == "mythic:topics/garden-2"
    assert opened.write(Create("Corner", "mythic:Café")).ref == "mythic:topics/cafe"
    assert "- [stated] Weeds\n" in places["mythic"].text()


def test_pi_memory_stamps_in_utc(places, home):
    with Store.open(home, clock=lambda: 86400.0) as store:
        store.write(Create("Sows early", "pi:user"))
    expected = "- **Role**: Gardener\n\n<!-- 1970-01-02 00:00:00 -->\nSows early\n"
    assert (places["pi"].root / "USER.md").read_text() == expected


@pytest.mark.parametrize(
    ("before", "change", "after"),
    [
        ("", Append("hermes:MEMORY", "a"), "a"),
        ("a\n\n- b", Append("hermes:MEMORY", "c"), "a\n\n- b\n§\nc"),
        ("a\n§\n", Append("hermes:MEMORY", "b"), "a\n§\nb\n"),
        ("a\r\n", Append("hermes:MEMORY", "b\nc"), "a\r\n§\r\nb\r\nc\r\n"),
        ("a\n\n- b", Forget("hermes:MEMORY", 1), ""),
        ("a\r\n§\r\nb\r\n§\r\nc", Forget("hermes:MEMORY", 2), "a\r\n§\r\nc"),
        ("a\r\n" * 1098 + "a", Append("hermes:MEMORY", "b"), None),
        ("a\r\n" * 1097 + "a", Append("hermes:MEMORY", "bb"), "a\r\n" * 1098 + "§\r\nbb"),
        ("a" * 2300 + "\n§\nb", Forget("hermes:MEMORY", 2), "a" * 2300),
    ],
    ids=range(9),
)
def test_hermes_files(opened, places, before, change, after):
    path = places["hermes"].root / "MEMORY.md"
    path.write_bytes(before.encode())
    assert opened.write(change).status == ("blocked" if after is None else "stored")
    assert path.read_bytes().decode() == (before if after is None else after)


@pytest.mark.parametrize(
    ("settings", "cap"), [("memory:\n  user_char_limit: 20", "20"), ("user_char_limit: [", "1,375")]
)
def test_hermes_caps_come_from_its_settings(opened, user, settings, cap):
    (user / ".hermes/config.yaml").write_text(settings)
    assert refusal(opened, Append("hermes:USER", "x" * 1400)).endswith(f"the cap is {cap}.")


def test_going_back_to_a_hermes_file_minds_its_cap(opened, user):
    path = user / ".hermes/memories/USER.md"
    opened.write(Append("hermes:USER", "x" * 600))
    long = path.read_text()
    shortening = opened.write(Replace("hermes:USER", "Short."))
    (user / ".hermes/config.yaml").write_text("memory: {user_char_limit: 500}")
    outcome = opened.restore("hermes:USER")
    assert outcome.status == "blocked" and outcome.reasons[0].endswith("the cap is 500.")
    assert path.read_text().strip() == "Short."
    outcome = opened.undo(shortening.change)
    assert path.read_text() == long and outcome.reasons[0].endswith("the cap is 500.")


SHIPPING = "- [Shipping](deploys.md) — days\n"
INDEX = f"- [testing](testing.md) — checks\n{SHIPPING}"


@pytest.mark.parametrize(
    ("change", "index"),
    [
        (
            Create("See [x](deploys.md) <!-- y", "claude-shop:memory"),
            f"{INDEX}- [note](note.md) — See x y\n",
        ),
        (Rename("claude-shop:testing", "qa"), f"- [qa](qa.md) — checks\n{SHIPPING}"),
        (Rename("claude-shop:deploys", "go"), INDEX.replace("deploys", "go")),
        (Forget("claude-shop:testing"), SHIPPING),
        (Merge("claude-shop:deploys", ["claude-shop:testing"]), SHIPPING),
    ],
)
def test_the_index_follows_in_one_change(opened, places, snapshot, change, index):
    before = snapshot()
    assert opened.write(change).status == "stored"
    assert (places["claude-shop"].root / "MEMORY.md").read_text() == index
    assert opened.undo().status == "stored"
    assert snapshot() == before


def test_the_index_follows_restore_and_purge(opened, places):
    index = places["claude-shop"].root / "MEMORY.md"
    opened.write(Forget("claude-shop:testing"))
    opened.restore("claude-shop:testing")
    assert index.read_text() == f"{SHIPPING}- [testing](testing.md) — How we check\n"
    assert opened.purge("claude-shop:testing").status == "purged"
    assert index.read_text() == SHIPPING


def test_no_link_to_a_forgotten_memory_stays_in_the_index(opened, places):
    index = places["claude-shop"].root / "MEMORY.md"
    index.write_bytes(b"| [t](./testing.md) | x |\r\n- [d](deploys.md), after [t](testing.md)\r\n")
    opened.write(Forget("claude-shop:testing"))
    assert index.read_bytes() == b"- [d](deploys.md), after t\r\n"


def test_basic_memory_titles_and_relations(opened):
    body = "- needs [[The Kettle]] (hot)\n- [[Coffee]]\n"
    ref = opened.write(Create(body, "basic-memory:Morning Brew")).ref
    assert re.match("---\ntitle: Morning Brew\n", opened.read(ref).text)
    for target, kind in {"kettle": "NEEDS", "coffee": "RELATES_TO"}.items():
        (link,) = opened.links.incoming(f"basic-memory:{target}")
        assert (link.source, link.written.type) == (ref, kind)
