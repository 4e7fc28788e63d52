import os
import time

from memtui.store import Store

DAY = 86400


def replaced_by(to, fact):
    return f"---\nlinks: [{{to: topics/{to}, type: INVALIDATED_BY}}]\n---\n{fact}\n"


def test_a_memory_expires_after_its_last_day(put, mend):
    path = put("topics/freeze", "---\nexpires: 2020-03-04\n---\nNo deploys.\n")
    put("topics/today", f"---\nvalid_until: {time.strftime('%Y-%m-%d')}\n---\nThe lift is out.\n")
    put("topics/vague", "---\nexpires: soon\n---\nDana is away.\n")
    assert mend("stale").message == "It expired on 2020-03-04."
    assert not path.exists()


def test_a_superseded_memory_is_forgotten(store, put, mend):
    put("topics/old", replaced_by("new", "Builds run on Jenkins."))
    put("topics/new", "Actions does the building.\n")
    assert mend("stale").message == "It was superseded by topics/new."
    assert store.cleanup.findings() == []


def test_forgetting_the_middle_of_a_chain_revives_nothing(store, put, of_kind):
    put("topics/a", replaced_by("b", "Builds run on Jenkins."))
    put("topics/b", replaced_by("c", "Travis took over."))
    put("topics/c", "Actions does the building.\n")
    store.cleanup.fix([(it, 0) for it in of_kind("stale") if it.refs == ["topics/b"]])
    assert [it.message for it in store.cleanup.findings()] == ["It was superseded by topics/c."]


def test_a_whole_chain_goes_in_one_change(store, put, of_kind, files):
    put("topics/a", replaced_by("b", "Builds run on Jenkins."))
    put("topics/b", replaced_by("c", "Travis took over, and kept it for a good many years."))
    last = put("topics/c", "Actions does the building.\n")
    assert store.cleanup.fix([(it, 0) for it in of_kind("stale")]).reasons == []
    assert list(files()) == [last]


def test_memories_that_supersede_each_other_in_a_ring_all_stay(put, of_kind):
    for name, to in ("ab", "bc", "ca"):
        put(f"topics/{name}", replaced_by(to, f"Fact {name}."))
    assert of_kind("stale") == []


def test_a_memory_stays_if_its_successor_has_gone_since_the_scan(store, put, of_kind):
    old = put("topics/old", replaced_by("new", "Builds run on Jenkins."))
    new = put("topics/new", "Actions does the building.\n")
    (finding,) = of_kind("stale")
    new.unlink()
    assert store.cleanup.fix([(finding, 0)]).status == "blocked"
    assert old.exists()


def test_never_recalled_counts_only_once_recall_has_run_for_a_month(store, home, put, of_kind):
    long_ago = time.time() - 800 * DAY
    texts = {"topics/used": "Use pnpm.", "topics/idle": "Fax it.", "daily/2020-01-01": "Met Dana."}
    for ref, text in texts.items():
        os.utime(put(ref, text), (long_ago, long_ago))
    put("topics/fresh", "Deploy on Fridays.")
    with store.state.transaction() as connection:
        connection.execute("INSERT INTO recalled VALUES ('topics/used', ?)", [time.time()])
    assert of_kind("stale") == []
    with Store.open(home, clock=lambda: time.time() + 31 * DAY) as later:
        found = [(it.refs, it.message) for it in later.cleanup.findings()]
    assert found == [(["topics/idle"], "It is 2y old, and memtui has never recalled it.")]
