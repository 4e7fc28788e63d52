from itertools import pairwise

from memtui.store.link_tree import surroundings


def linked(put, name, body="", **links):
    items = ", ".join(f"{{to: topics/{to}, type: {kind}}}" for to, kind in links.items())
    put(f"topics/{name}", f"---\nlinks: [{items}]\n---\n{body or name}\n")


def tree(store, name):
    branches = surroundings(store, f"topics/{name}").branches
    return [(it.lasts, it.outgoing, it.link.label, it.ref) for it in branches]


def test_the_tree_has_types_directions_and_links_that_lead_nowhere(store, put):
    linked(put, "a", "See [[missing]].", b="PART_OF")
    linked(put, "b", c="LEADS_TO")
    linked(put, "c")
    linked(put, "d", a="REINFORCES")
    assert tree(store, "a") == [
        ((False,), True, "PART_OF", "topics/b"),
        ((False, True), True, "LEADS_TO", "topics/c"),
        ((False,), False, "REINFORCES", "topics/d"),
        ((True,), True, "mentions", None),
    ]


def test_a_ring_shows_each_memory_once(store, put):
    for name, to in ("ab", "bc", "ca"):
        linked(put, name, **{to: "EVOLVED_INTO"})
    assert [row[3] for row in tree(store, "a")] == ["topics/b", "topics/c"]
    assert sorted(surroundings(store, "topics/a").chain) == ["topics/a", "topics/b", "topics/c"]


def test_the_chain_runs_from_the_oldest_to_the_one_that_stands(store, put):
    names = "abcde"
    for name, to in pairwise(names):
        linked(put, name, "Builds run nightly on the runner.", **{to: "INVALIDATED_BY"})
    linked(put, "e", "Builds run nightly on the runner.")
    linked(put, "other", c="RELATES_TO")
    for name in "ace":
        around = surroundings(store, f"topics/{name}")
        assert (around.chain, around.suggestions) == ([f"topics/{it}" for it in names], [])
    assert [len(row[0]) for row in tree(store, "a")] == [1, 2, 3, 3]
    assert surroundings(store, "topics/other").chain == []


def test_suggestions_are_alike_or_named_and_not_yet_linked(store, put):
    fact = "The billing service retries failed invoices through the payment gateway."
    linked(put, "a", fact, known="PART_OF")
    put("topics/known", fact)
    put("daily/2026-01-01", fact)
    put("topics/payment-gateway", "Stripe, with webhooks.\n")
    put("topics/retries", "The billing service retries failed invoices thrice.\n")
    put("topics/lunch", "Soup on Mondays.\n")
    first, second = surroundings(store, "topics/a").suggestions
    assert first == ("topics/payment-gateway", "its name is in the text")
    assert (second.ref, second.why[-7:]) == ("topics/retries", "% alike")
