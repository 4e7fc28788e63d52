"""On real memory files, every duplicate and contradiction is one that a person would act on."""

LAYOUTS = {
    "claude": "claude",
    "hermes": "hermes",
    "openclaw": "openclaw",
    "basicmemory": "basic-memory",
    "pi-1": "pi-memory",
}


def test_the_corpus_has_three_rewritten_notes_and_one_pasted_list(store, corpus):
    for folder in sorted(corpus.iterdir()):
        layout = next((it for start, it in LAYOUTS.items() if folder.name.startswith(start)), None)
        store.settings.attach(str(folder), folder.name, layout or "markdown", share=True)
    found = [it for it in store.cleanup.findings() if it.kind in ("duplicate", "contradiction")]
    assert {it.kind for it in found} == {"duplicate"}
    names = [[ref.removeprefix("serena-1:implementation-") for ref in it.refs] for it in found]
    assert sorted(map(sorted, names)) == [
        ["003-proactive-linting-during-file-creation-92", "proactive-linting"],
        ["004-clarification-timing-optimization-97", "clarification"],
        ["005-additive-feature-implementation-92", "additive-approach"],
        ["openclaw-1:MEMORY"],
    ]
    assert store.cleanup.fix([(it, 0) for it in found]).status == "stored"
    assert [it for it in store.cleanup.findings() if it.kind == "duplicate"] == []
