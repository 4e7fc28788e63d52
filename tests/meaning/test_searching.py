import shutil

import pytest

from memtui.store.changes.kinds import Forget, Rename

pytestmark = pytest.mark.usefixtures("facts")


def refs(store, query, **options):
    return [hit.ref for hit in store.search(query, **options)]


def computed(meaning):
    return meaning.load().encoder.read.cache_info().misses


def test_without_a_model_only_words_are_compared(store):
    assert refs(store, "vehicle maintenance") == []
    assert store.meaning.kind().kind == "words"


def test_a_memory_is_found_in_other_words_with_its_entry(store, meaning, put):
    put("topics/mixed", "- Lunch is at noon\n- Puppies are welcome in the office\n- We use tabs\n")
    assert refs(store, "vehicle maintenance")[0] == "topics/n-car"
    hit = store.search("may I bring my dog to work")[0]
    assert (hit.ref, hit.snippet) == ("topics/mixed", "Puppies are welcome in the office")


def test_memories_with_every_word_stay_first(store, meaning, put):
    put("topics/list", "- Agenda: vehicle\n- Budget\n- Printer maintenance\n")
    assert refs(store, "vehicle maintenance")[:2] == ["topics/list", "topics/n-car"]


@pytest.mark.parametrize(
    "query",
    ["zzzqqq", "photosynthesis", '"vehicle maintenance"', "vehicle type:decision", "東京の天気"],
)
def test_meaning_adds_nothing_unrelated_quoted_or_filtered_out(store, meaning, query):
    assert refs(store, query) == []


def test_words_still_decide_in_a_script_that_the_model_cannot_read(store, meaning):
    assert refs(store, "数据库迁移") == ["topics/n-zh"]


def test_results_follow_the_files(store, agent, meaning, put):
    assert refs(agent, "vehicle maintenance", limit=1) == ["topics/n-car"]
    store.write(Forget("topics/n-car"))
    assert "topics/n-car" not in refs(agent, "vehicle maintenance")
    put("topics/n-fonts", "- The truck gets an oil change twice a year\n")
    assert refs(agent, "vehicle maintenance") == ["topics/n-fonts"]


def test_an_agent_gets_nothing_from_a_hidden_location(store, agent, meaning, tmp_path):
    (tmp_path / "notes").mkdir()
    (tmp_path / "notes" / "pets.md").write_text("- Puppies are welcome in the office\n")
    store.settings.attach(str(tmp_path / "notes"), "notes")
    question = "may I bring my dog to work"
    assert refs(store, question)[0] == "notes:pets"
    assert "notes:pets" not in refs(agent, question)
    assert store.recall.for_prompt("are dogs allowed at the workplace").refs == []


def test_only_new_text_is_computed(store, meaning, put):
    meaning.build()
    meaning.load().encoder.read.cache_clear()
    store.write(Rename("topics/n-car", "vehicle"))
    put("topics/n-db", "- Headings are set in a serif typeface\n- Backups go to cold storage\n")
    progress = []
    meaning.build(lambda done, total: progress.append((done, total)))
    assert computed(meaning) == 1
    assert progress[-1] == (2, 2)
    assert meaning.kind().waiting == 0


def test_a_build_that_is_cut_short_keeps_its_work(store, meaning, put):
    meaning.build()
    put("topics/long", "".join(f"- Rule number {n} concerns the kitchen\n" for n in range(40)))
    store.refresh()
    next(meaning.steps())
    assert meaning.kind().waiting == 1
    meaning.load().encoder.read.cache_clear()
    meaning.build()
    assert 0 < computed(meaning) < 40


def test_a_deleted_cache_rebuilds_itself(store, meaning, home):
    meaning.build()
    shutil.rmtree(home / "cache")
    assert refs(store, "vehicle maintenance")[0] == "topics/n-car"


def test_a_purge_leaves_no_passage_or_vector(store, meaning, home):
    meaning.build()
    sql = "SELECT vector FROM passages WHERE text LIKE '%automobile%'"
    (vector,) = store.index.db.column(sql)
    store.purge("topics/n-car")
    held = b"".join(path.read_bytes() for path in (home / "cache").rglob("*") if path.is_file())
    assert b"automobile" not in held
    assert vector not in held


def test_recall_gives_what_is_meant_and_otherwise_nothing(store, meaning, put):
    put("topics/other", "---\ntags: [project:other]\n---\n- The van is repaired at the garage\n")
    meaning.build()
    recalled = store.recall.for_prompt("when does the car go in for maintenance")
    assert recalled.refs == ["topics/n-car"]
    for prompt in ("ok go ahead", "write a haiku about the ocean", "今天天气怎么样"):
        assert store.recall.for_prompt(prompt).refs == []
