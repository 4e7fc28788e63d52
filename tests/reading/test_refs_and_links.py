import pytest

from memtui.store import NotFound, Refused


def targets(store, ref):
    store.refresh()
    return [link.to for link in store.links.outgoing(store.read(ref))]


def sources(store, ref, limit=-1):
    store.refresh()
    return [link.source for link in store.links.incoming(ref, limit)]


@pytest.fixture
def auth(put):
    header = "name: Sign-in\naliases: [auth project, 'Plan: login']\npermalink: main/entry"
    return put("topics/auth-redesign", f"---\n{header}\n---\n# Café doors\n")


def test_every_address_of_a_memory(store, auth):
    addresses = [
        *["topics/auth-redesign", "home:topics/auth-redesign.md", " Topics/Auth-Redesign "],
        *["Auth Redesign", "sign_in", "auth project", "Plan: login", "cafe\u0301 doors", str(auth)],
    ]
    assert {store.resolve(address) for address in addresses} == {"topics/auth-redesign"}


@pytest.mark.parametrize("address", ["login", "entry", "areas/auth-redesign", "", "x" * 300, "a\0"])
def test_part_of_a_name_is_no_address(store, auth, address):
    with pytest.raises(NotFound):
        store.resolve(address)


def test_a_near_miss_gets_a_hint(store, auth):
    with pytest.raises(NotFound, match="Did you mean topics/auth-redesign"):
        store.resolve("auth-redesing")


def test_a_shared_name_is_never_guessed(store, put, tmp_path):
    put("topics/plan", "x")
    (tmp_path / "work").mkdir()
    (tmp_path / "work/plan.md").write_text("y")
    store.settings.attach(str(tmp_path / "work"), "work")
    with pytest.raises(Refused, match=r"topics/plan.*work:plan"):
        store.resolve("plan")
    assert store.resolve("home:plan") == "topics/plan"


def test_a_name_outranks_an_alias(store, put):
    put("topics/plan", "x")
    put("other", "---\naliases: [plan]\n---\n")
    assert store.resolve("plan") == "topics/plan"


@pytest.mark.parametrize(
    "text",
    [
        "[[auth-redesign]]",
        "[[Sign in|the plan]]",
        "| [[sign-in\\|plan]] |",
        "[[Café doors#Why]]",
        "[[Plan: login]]",
        "[[main/entry]]",
        "[[topics/auth-redesign.md]]",
        "[x](../topics/auth-redesign.md#why)",
        '[x](/topics/auth%2Dredesign.md "title")',
        "---\nlinks: [{To: topics/auth-redesign, type: part of}]\n---\n",
        "---\nlinks: [auth project]\n---\n",
        "---\nlinks: topics/auth-redesign\n---\n",
    ],
)
def test_links_and_their_backlinks(store, put, auth, text):
    put("areas/source", text)
    assert targets(store, "areas/source") == ["topics/auth-redesign"]
    assert sources(store, "topics/auth-redesign") == ["areas/source"]


@pytest.mark.parametrize(
    "text",
    [
        "`[[sign-in]]` and ``[[sign-in]]``",
        "```\n[[sign-in]]\n```",
        "~~~\n[[sign-in]]\n~~~",
        "[x](https://example.com/auth-redesign.md)",
        "[[login]] [[work:sign-in]] [[Other: auth redesign]]",
    ],
)
def test_what_is_not_a_link_to_it(store, put, auth, text):
    put("source", text)
    assert not any(targets(store, "source"))
    assert sources(store, "topics/auth-redesign") == []


def test_a_link_means_the_nearest_memory_of_that_name(store, put):
    for ref in ("a/plan", "b/plan"):
        put(ref, "x")
    put("a/source", "[[plan]]")
    put("b/deep/source", "[[plan]]")
    assert sources(store, "a/plan") == ["a/source"]
    assert sources(store, "b/plan", limit=1) == ["b/deep/source"]


def test_a_typed_link_keeps_its_type_strength_and_suffix(store, put, home):
    put("source", "---\nlinks: [{to: a/long.markdown, type: leads-to, strength: 0.8}]\n---\n")
    put("a/long", "x")
    (home / "memories/a/long.markdown").write_text("y")
    store.refresh()
    (link,) = store.links.outgoing(store.read("source"))
    assert (link.to, link.label, link.written.strength) == ("a/long.markdown", "LEADS_TO", 0.8)


def test_bad_lines_among_the_side_links_hide_no_good_one(store, put, home):
    put("a", "x")
    put("b", "y")
    lines = ["[1]", "{", '{"from": "a", "to": "\\ud800"}', '{"from": "a", "to": "b"}']
    (home / "memories/.links.jsonl").write_text("\n".join(lines))
    assert (targets(store, "a"), sources(store, "b")) == (["b"], ["a"])
