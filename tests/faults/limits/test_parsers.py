"""Noise never crashes a parser, and long repeated input never takes it more than linear time."""

import json
from contextlib import suppress

import pytest
from faults.limits import repeats
from faults.rig import STRESS, sized
from hypothesis import given, settings
from hypothesis import strategies as st

from memtui.agents.hooks import answer, read_event
from memtui.store import MemtuiError
from memtui.store.config import Config, ConfigError
from memtui.store.config.parsing import parse_config

EXAMPLES = sized(30, 2000)
_PIECES = [*repeats.UNITS, *repeats.LEADS, "]]", "]", "}", ")", "-->", "\r", "\0", "\ufeff", "&a "]
_PIECES += ["*a", "!!", "? ", "|", ">", "to: ", "name: ", "tag:", "before:", "9" * 5000, ".md", "%"]
NOISE = st.lists(st.sampled_from(_PIECES) | st.text(max_size=2), max_size=25).map("".join)
VALUES = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | NOISE | st.just("\ud800"),
    lambda inner: st.lists(inner, max_size=2) | st.dictionaries(NOISE, inner, max_size=2),
    max_leaves=3,
)


@pytest.mark.parametrize("reader", repeats.READERS)
def test_long_repeats(capped, report, reader):
    if reader == "whole" and not STRESS:
        pytest.skip("only in the long form")
    # A linear case takes a tenth of its cap or less, and a quadratic one far more than all of it.
    size, each = sized((30_000, 2), (100_000, 8))
    code, cases = capped(repeats.__file__, reader, size, each, seconds=30 * each)
    assert code == 0
    report(f"long repeats, {reader}: {len(cases.splitlines())} of {size:,} characters")


@settings(max_examples=EXAMPLES)
@given(NOISE)
def test_noise_is_read_or_refused(text):
    for name, reader in repeats.READERS.items():
        if name != "whole":
            with suppress(MemtuiError):
                reader(text)


@settings(max_examples=EXAMPLES // 4)
@given(NOISE)
def test_noise_is_indexed_found_and_looked_over(text):
    repeats.whole(text)


_SETTINGS = [
    f"{table}.{key}"
    for table, default in Config()._asdict().items()
    for key in getattr(default, "_fields", ["a.path", "a.layout", "a.folders", "a.project"])
]
_TOML = ["nan", "-inf", "1979-05-27", "07:32:00", "0x" + "f" * 5000, "{}", "[[]]", '"\\u0000"']
_TOML += ['"~nobody/a"', '"http://[::"', '"http://a:b"', '"automem"', '"/a"', "true", "1"]


@settings(max_examples=EXAMPLES * 3)
@given(st.dictionaries(st.sampled_from(_SETTINGS), st.sampled_from(_TOML), min_size=1, max_size=2))
def test_any_value_of_a_setting_is_taken_or_named(values):
    try:
        parse_config("".join(f"{key} = {value}\n" for key, value in values.items()))
    except ConfigError as error:
        assert any(key.partition(".")[0] in str(error) for key in values)


_FIELDS = ["cwd", "workspace_roots", "session_id", "source", "prompt", "text"]


@settings(max_examples=EXAMPLES)
@given(
    st.sampled_from(["pi", "claude", "cursor"]),
    st.sampled_from(["SessionStart", "UserPromptSubmit", "Stop", None, 7]),
    st.dictionaries(st.sampled_from(_FIELDS), VALUES, max_size=4),
)
def test_any_event_of_a_host_is_answered(agent, put, host, name, fields):
    put("profile", "- Likes tea\n")
    json.dumps(answer(agent, host, read_event({"hook_event_name": name, **fields})))
