import os
import subprocess
import sys
import time

import pytest
from hypothesis import given
from hypothesis import strategies as st

from memtui.store.search.highlight import match_spans
from memtui.store.search.query import Filter, toggled

QUERY_PIECES = [
    *"\"'*^:-+#(){}\\% \0\ud800\u0301用é9",
    *["NOT", "NEAR", "pnpm", "fooBar", "tag:", "in:", "before:", "is:", "by:", "9999y", "2026"],
]


def refs(store, query, **options):
    return [hit.ref for hit in store.search(query, **options)]


@pytest.mark.parametrize(
    ("text", "queries"),
    [
        ("验证用户身份后重跑gen-itgc", ["用户", "用户身份", "itgc", "如何验证用户"]),
        ("東京でデプロイを実行する", ["デプロイ", "東京", "ﾃﾞﾌﾟﾛｲ"]),
        ("배포는 금요일에 합니다", ["배포", "금요일"]),
        ("See sdd/kit/spec", ["sdd/kit/spec", "kit/spec", "sdd/k"]),
        ("Written in C++17", ["C++"]),
        ("Open it in Notepad++", ["notepad ", "notepad++"]),
        ("Ubuntu 20.04", ["20.04"]),
        ('odd a"b quoting', ['a"b']),
        ("Do NOT merge", ["NOT"]),
        ("x => y 🚀", ["=>", "🚀"]),
        ("Use pnpm", ["should I use pnpm or npm in this repo"]),
        ("Deploying libraries", ["deployed ", "library "]),
        ("The scheduler has a queue", ["scheduler's", "what is the scheduler’s queue?"]),
        ("Kubernetes cluster", ["kuberentes", "clustr ", "kubernetis cluster"]),
        ("Café in Łódź, Straße", ["cafe ", "CAFE\u0301", "lodz ", "strasse "]),
        ("Call self._getUserName()", ["getUserName", "user ", "userName", "user_name"]),
        ("Call get_user_name()", ["getUserName", "get_user_name"]),
        ("---\ndescription: Tracking PR #762\nzip: 01234\n---\n", ["#762", "01234"]),
        ("---\ntags: [unclosed\n---\n", ["unclosed"]),
    ],
)
def test_text_is_found(store, put, text, queries):
    put("wanted", text)
    put("other", "Plain C, version 20 or 04")
    assert [query for query in queries if refs(store, query)[:1] != ["wanted"]] == []


def test_every_prefix_of_a_word_finds_it(store, put):
    stored = ["configuration", "dying", "skies", "happiness", "theme", "x509validations", "élégant"]
    for number, word in enumerate(stored):
        put(f"{number}", word)
    store.rescan()
    missed = [
        word[:length]
        for number, word in enumerate(stored)
        for length in range(1, len(word) + 1)
        if f"{number}" not in refs(store, word[:length])
    ]
    assert missed == []


def test_a_whole_word_comes_before_a_rare_one_that_it_begins(store, put):
    for number in range(12):
        put(f"other-{number}", "Runs the hook" if number < 3 else "Nothing of the kind")
    put("hooks", "How the hooks are installed")
    put("state", "A hook sets hookState, and the list reads hookState")
    put("only-longer", "See hookStatus")
    found = refs(store, "hooks")
    assert (found[0], found[-1], len(found)) == ("hooks", "only-longer", 6)


def test_names_and_whole_matches_come_first(store, put):
    put("billing", "Invoices go out monthly")
    put("notes", "Ask about billing retries")
    put("queue", "Retries retries retries")
    assert refs(store, "billing") == ["billing", "notes"]
    assert refs(store, "billing retries")[0] == "notes"
    assert store.find("billing retries", narrow=True).refs == ["notes"]
    assert refs(store, '"retries billing"') == []
    assert refs(store, "billing", limit=0) == []


@pytest.mark.parametrize(
    ("query", "expected"),
    [
        ("", "daily/2020-03-04 old topics/auth"),
        ("type:decision", "topics/auth"),
        ("type:decision type:habit", "old topics/auth"),
        ("-type:decision fact", "daily/2020-03-04 old"),
        ('tag:#AUTH tag:école tag:"two words"', "topics/auth"),
        ("project:shop", "topics/auth"),
        ("project:blog", "topics/auth"),
        ("in:topics/", "topics/auth"),
        ("in:top", ""),
        ("in:home", "daily/2020-03-04 old topics/auth"),
        ("by:Pi", "topics/auth"),
        ("by:me", "daily/2020-03-04 old"),
        ("before:2020-03-04", "old"),
        ("after:2020-03-04 before:2021", "daily/2020-03-04"),
        ("after:7d", "topics/auth"),
        ("is:daily", "daily/2020-03-04"),
        ("is:broken", "old"),
        ("is:superseded", "old"),
        ("is:untagged", "daily/2020-03-04 old"),
        ("passkey tag:", "topics/auth"),
    ],
)
def test_filters(store, put, query, expected):
    tags = "[project:shop, project:blog, auth, two words, École]"
    put("topics/auth", f"---\ntype: Decision\ntags: {tags}\nsources: [pi]\n---\npasskey fact")
    put("daily/2020-03-04", "fact")
    old = put(
        "old", "---\ntype: habit\nlinks: [{to: topics/auth, type: EVOLVED_INTO}]\n?\n---\nfact"
    )
    os.utime(old, (time.mktime((2019, 1, 1, 0, 0, 0, 0, 0, -1)),) * 2)
    assert refs(store, query, sort="name") == expected.split()


def test_toggling_a_filter():
    chosen = Filter("tag", "two words")
    assert toggled("in:home auth", chosen) == 'in:home tag:"two words" auth '
    assert toggled('TAG:"two words" auth', chosen) == "auth "


def test_no_query_is_an_error(store, put):
    put("only", "Use pnpm, 用户")
    store.rescan()

    @given(st.lists(st.sampled_from(QUERY_PIECES), max_size=10).map("".join) | st.text())
    def search(query):
        assert refs(store, query) in ([], ["only"])

    search()
    assert refs(store, "pnpm " + " ".join(f"w{number}/x" for number in range(5000))) == ["only"]


@pytest.mark.parametrize(
    ("query", "marked"),
    [("deploy ", ["Deployed"]), ("kube", ["Kube"]), ("resume ", ["re\u0301sume\u0301"])],
)
def test_highlights(store, put, query, marked):
    text = "Deployed the re\u0301sume\u0301 to Kubernetes"
    put("note", text)
    assert [text[start:end] for start, end in match_spans(text, store.find(query))] == marked


@pytest.mark.parametrize("line_end", ["\n", "\r\n", "\r"])
def test_the_snippet_is_the_line_that_holds_most_of_the_query(store, put, line_end):
    text = "---\ntags: [redis, cache]\n---\n- redis is up\n- redis holds the cache\n- end\n"
    put("note", text.replace("\n", line_end))
    assert store.search("redis cache")[0].snippet == "redis holds the cache"


def test_searching_a_current_index_imports_nothing_heavy(store, put, home):
    put("note", "Use pnpm")
    while store.index.db.value("SELECT min(stamp) FROM memories") in (None, 0):
        store.rescan()  # a file is read again until its clock tick has passed
    script = """
import sys
before = set(sys.modules)
from memtui.store import Store
print(Store.open().search("pnpm")[0].ref)
print(*{"dataclasses", "pathlib", "yaml", "rapidfuzz", "hashlib"} & set(sys.modules) - before)
"""
    result = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True)
    assert result.stdout.split() == ["note"]


@pytest.mark.parametrize(
    ("text", "query"),
    [("We bought a licence", "buy"), ("Who wrote it", "written"), ("It runs", "ran")],
)
def test_irregular_forms_find_each_other(store, put, text, query):
    put("topics/said", text)
    assert refs(store, query) == ["topics/said"]


def test_a_question_prefers_its_words_together(store, put):
    filler = "\n".join(f"- Remark {n} about something else entirely" for n in range(12))
    put("topics/apart", f"- cache cache\n{filler}\n- nightly nightly\n{filler}\n- purge purge\n")
    put("topics/together", f"{filler}\n- The nightly job will purge the cache\n{filler}\n")
    assert refs(store, "does the nightly purge the cache?") == ["topics/together", "topics/apart"]


def test_a_sentence_is_corrected_only_where_a_slip_is_likely(store, put):
    put("topics/talk", "A talk")
    put("topics/tournament", "A tournament")
    assert refs(store, "walk the torunament dog?") == ["topics/tournament"]
    assert refs(store, "walk") == ["topics/talk"]


def test_among_very_many_matches_names_come_first_and_none_is_lost(store, put, monkeypatch):
    monkeypatch.setattr("memtui.store.search.find._CROWD", 4)
    for number in range(4):
        put(f"topics/note-{number}", "- Redis, Redis and Redis.\n")
    put("topics/redis", "- It holds sessions. " + "It is restarted at night. " * 50)
    assert refs(store, "redis", limit=1) == ["topics/redis"]
    assert len(refs(store, "redis", limit=5)) == 5
