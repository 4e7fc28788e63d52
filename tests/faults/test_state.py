"""Damaged state is set aside and reported, and a home of format 1 keeps opening whole."""

from memtui.store import Store
from memtui.store.changes.kinds import Create


def test_state_that_is_no_database_is_set_aside(store, home):
    (home / "state" / "state.db").write_bytes(damaged := b"not a database" * 100)
    assert store.write(Create("A fact")).status == "stored"
    (aside,) = home.glob("state/damaged-*")
    assert (aside / "state.db").read_bytes() == damaged
    with Store.open(home) as later:
        assert str(aside) in later.health().problems[0]
