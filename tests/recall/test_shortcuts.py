"""Each shortcut of an agent's write gives the answer that the long way gives."""

import yaml
from hypothesis import example, given
from hypothesis import strategies as st

from memtui.store.documents.header_edit import inline
from memtui.store.gate.likeness import most_similar


@given(st.text("aeEnNoOyY019 ./-:#,", min_size=1, max_size=8))
@example("Null")
@example("off")
def test_a_value_written_without_the_emitter_reads_back_the_same(value):
    assert yaml.safe_load(f"key: {inline([value])}") == {"key": [value]}


def test_an_entry_of_a_long_memory_is_found_similar_in_any_script(store, note):
    filler = (f"Unrelated remark {number}" for number in range(200))
    note("long", *filler, "Webhooks are retried with backoff", "部署之前必须先运行数据库迁移")
    store.refresh()
    assert most_similar(store, "Retry webhooks with backoff").text.endswith("backoff")
    assert most_similar(store, "部署之前先运行数据库迁移").text.endswith("迁移")
    assert most_similar(store, "Webhooks need a signature, a timestamp and a nonce") is None
