import random
import re

import pytest

FACT = "The staging database is restored from backup every night"


@pytest.fixture
def attach(store, tmp_path):
    def attached(name, files, layout="markdown", *, share=False):
        folder = tmp_path / name
        folder.mkdir()
        for path, text in files.items():
            (folder / path).write_bytes(text.encode())
        store.settings.attach(str(folder), name, layout, share=share)
        return folder

    return attached


def duplicates(store):
    return [it for it in store.cleanup.findings() if it.kind == "duplicate"]


def fix_all(store):
    outcome = store.cleanup.fix([(it, 0) for it in duplicates(store)])
    assert (outcome.status, outcome.reasons) == ("stored", [])


def files(folder):
    paths = sorted(folder.rglob("*.md"))
    return {it.relative_to(folder).as_posix(): it.read_bytes().decode() for it in paths}


def facts(folder):
    return [fact for text in files(folder).values() for fact in re.findall(r"(?m)^- (.*)", text)]


@pytest.mark.parametrize(
    ("first", "second"),
    [
        (f"{FACT}.", f"- [stated] {FACT.lower()}"),
        ("Use tabs", "* use tabs!"),
        ("用户喜欢用中文写提交信息。", "- 用户喜欢用中文写提交信息"),
        ("Сервер перезапускается каждую ночь.", "- сервер перезапускается каждую ночь"),
        ("يفضل المستخدم الوضع الداكن", "- يفضل المستخدم الوضع الداكن."),
        ("Run `make test` before a push", "Run make test before a push"),
    ],
)
def test_one_fact_in_two_memories_is_kept_once(store, put, home, first, second):
    put("topics/a", first)
    put("topics/b", second)
    assert [sorted(it.refs) for it in duplicates(store)] == [["topics/a", "topics/b"]]
    fix_all(store)
    assert len(files(home / "memories")) == 1


@pytest.mark.parametrize(
    ("first", "second"),
    [
        ("Run the nightly export script with `-v`", "Run the nightly export script with `-V`"),
        ("Run the nightly export script with -v", "Run the nightly export script with -V"),
        ("The clock offset of the build host is -5", "The clock offset of the build host is 5"),
        ("Settings for the local server are in .env", "Settings for the local server are in env"),
        ("The parser is written in C++", "The parser is written in C"),
        ("Retry the upload while `count > limit`", "Retry the upload while `count < limit`"),
        ("Prefer tabs over spaces in build scripts", "Prefer spaces over tabs in build scripts"),
        ("The release follows plan A", "The release follows plan"),
        ("# Billing\n\n- Runs on the shared cluster", "# Search\n\n- Runs on the shared cluster"),
        ("1. Stop the server\n2. Copy the files", "1. Copy the files\n2. Stop the server"),
        ("```\nif a:\n    b()\n    c()\n```", "```\nif a:\n    b()\nc()\n```"),
        (
            "Nightly export jobs copy customer invoices, orders, refunds and receipts to staging",
            "Nightly export jobs copy customer invoices, orders, refunds and receipts to archive",
        ),
    ],
)
def test_facts_that_only_look_alike_are_no_duplicates(store, put, first, second):
    put("topics/a", first)
    put("topics/b", second)
    assert duplicates(store) == []


def test_two_people_may_have_the_same_taste(store, put):
    put("people/ana", "- Prefers short meetings in the morning\n")
    put("people/bo", "- Prefers short meetings in the morning\n")
    assert duplicates(store) == []


def test_a_bullet_repeated_in_an_index_is_kept_once(store, attach):
    folder = attach("claude", {"MEMORY.md": f"# Notes\n- {FACT}\n- Use tabs\n- {FACT}\n"}, "claude")
    fix_all(store)
    assert files(folder) == {"MEMORY.md": f"# Notes\n- {FACT}\n- Use tabs\n"}


def test_the_copy_that_every_agent_sees_is_the_only_one_offered(store, attach):
    hidden = attach("hidden", {"a.md": f"- {FACT}\n- Lunch is at noon\n"})
    shared = attach("shared", {"b.md": f"- {FACT}\n"}, share=True)
    [finding] = duplicates(store)
    assert [it.label for it in finding.fixes] == ["keep it only in shared:b"]
    fix_all(store)
    assert (facts(hidden), facts(shared)) == (["Lunch is at noon"], [FACT])


def test_each_agent_keeps_its_only_copy(store, attach):
    ours = attach("ours", {"a.md": f"- {FACT}\n", "b.md": f"- {FACT}\n"})
    theirs = attach("theirs", {"c.md": f"- {FACT}\n"})
    fix_all(store)
    assert (facts(ours), facts(theirs)) == ([FACT], [FACT])
    [finding] = duplicates(store)
    assert (finding.refs, list(finding.fixes)) == (["ours:a", "theirs:c"], [])


def test_two_projects_keep_their_copies_until_one_holds_for_all(store, put, home):
    put("topics/a", f"---\ntags: [project:a]\n---\n- {FACT}\n")
    put("topics/b", f"---\ntags: [project:b]\n---\n- {FACT}\n")
    assert duplicates(store) == []
    put("topics/c", f"- {FACT}\n")
    fix_all(store)
    assert files(home / "memories") == {"topics/c.md": f"- {FACT}\n"}


SHARED = f"- {FACT}\n- Releases are tagged from the main branch\n- Logs are kept for thirty days\n"


def test_a_merge_unites_labels_and_repoints_links(store, put, home):
    put("topics/a", f"---\ntags: [db]\nsources: [pi]\n---\n{SHARED}- Backups go to cold storage\n")
    put("topics/b", f"---\ntags: [ops]\nsources: [codex]\naliases: [nightly]\n---\n{SHARED}- Hi\n")
    put("topics/c", "More in [[b]].\n")
    fix_all(store)
    merged = files(home / "memories")["topics/a.md"]
    assert merged == (
        "---\ntags: [db, ops]\nsources: [pi, codex]\naliases: [b, nightly]\n---\n"
        f"{SHARED}- Backups go to cold storage\n- Hi\n"
    )
    assert files(home / "memories") == {"topics/a.md": merged, "topics/c.md": "More in [[a]].\n"}


def test_a_merge_keeps_code_that_differs_in_case(store, put, home):
    put("topics/a", f"{SHARED}- Pass `-v`\n")
    put("topics/b", f"{SHARED}- Pass `-V`\n")
    fix_all(store)
    assert facts(home / "memories")[3:] == ["Pass `-v`", "Pass `-V`"]


def test_the_index_lists_the_copy_that_is_kept(store, attach):
    note = f"---\nname: {{}}\ndescription: Backups\n---\n{FACT}\n"
    index = "- [b](b.md) — Backups\n"
    texts = {"a.md": note.format("a"), "b.md": note.format("b"), "MEMORY.md": index}
    folder = attach("claude", texts, "claude")
    fix_all(store)
    assert files(folder) == {"MEMORY.md": "- [a](a.md) — Backups\n", "a.md": note.format("a")}


def sentence(chance):
    words = ("".join(chance.choices("bcdfghklmnaeiou", k=5)) + "o" for _ in range(7))
    return " ".join(words).capitalize()


def test_a_rotten_store_is_mended_by_one_change_that_one_undo_reverses(store, put, home):
    chance = random.Random(1)
    for group, copies in enumerate([668, *(chance.randint(2, 4) for _ in range(200)), *[1] * 100]):
        fact = sentence(chance)
        for copy in range(copies):
            put(f"topics/n{group}-{copy}", f"---\ntags: [t{copy % 5}]\n---\n- {fact}\n")
    before, distinct = files(home / "memories"), set(facts(home / "memories"))
    found = duplicates(store)
    assert (len(found), len(found[0].refs)) == (201, 668)
    fix_all(store)
    assert sorted(facts(home / "memories")) == sorted(distinct)
    assert duplicates(store) == []
    store.undo()
    assert files(home / "memories") == before


@pytest.mark.parametrize("seed", range(12))
def test_fixing_every_duplicate_takes_no_fact_from_any_agent(store, put, home, attach, seed):
    chance = random.Random(seed)
    pool = [sentence(chance) for _ in range(4)]
    pool += [f"{pool[0]} {end}" for end in ("`-v`", "`-V`", "-5", "5", "again")]

    def notes(number):
        picks = (chance.choices(pool, k=chance.choice([1, 1, 2, 4, 6])) for _ in range(number))
        return {f"n{at}.md": "".join(f"- {it}\n" for it in pick) for at, pick in enumerate(picks)}

    for path, text in notes(seed % 6).items():
        put(f"topics/h{path[:-3]}", text)
    everyone = [home / "memories", attach("shared", notes(seed % 4), share=True)]
    own = [attach("ours", notes(6)), attach("theirs", notes(6))]

    def seen():
        views = (everyone, *([*everyone, it] for it in own))
        return [{fact for folder in view for fact in facts(folder)} for view in views]

    before = seen()
    choices = [(it, 0) for it in duplicates(store) if it.fixes]
    chance.shuffle(choices)
    assert store.cleanup.fix(choices).status == "stored"
    assert seen() == before


def test_an_entry_between_separators_is_a_copy_of_a_bullet_at_home(store, put, attach):
    put("preferences", "## Style\n\n- Prefers short answers\n")
    folder = attach("hermes", {"USER.md": "Prefers short answers.\n§\nLives by the sea"}, "hermes")
    fix_all(store)
    assert files(folder) == {"USER.md": "Lives by the sea"}


def test_a_copy_with_a_word_more_is_merged_along_with_the_exact_copies(store, put, home):
    fact = "Nightly export jobs copy customer invoices, orders, refunds and receipts to staging"
    for name in "abc":
        put(f"topics/{name}", f"- {fact}\n")
    put("topics/d", f"- {fact} first\n")
    [finding] = duplicates(store)
    assert (len(finding.refs), finding.fixes[0].label) == (4, "merge into topics/a")
    fix_all(store)
    assert facts(home / "memories") == [fact, f"{fact} first"]


@pytest.mark.parametrize("order", [1, -1])
def test_a_link_carried_by_one_fix_follows_another_in_the_same_change(store, put, order):
    other = "Invoices are sent to customers on the first of the month"
    put("topics/a", FACT)
    put("topics/b", f"---\nlinks: [{{to: topics/d, type: RELATES_TO}}]\n---\n{FACT}")
    put("topics/c", other)
    put("topics/d", other)
    keepers = ("keep only topics/a", "keep only topics/c")
    choices = [
        (it, n)
        for it in duplicates(store)
        for n, fix in enumerate(it.fixes)
        if fix.label in keepers
    ]
    assert store.cleanup.fix(choices[::order]).reasons == []
    assert [link.to for link in store.links.outgoing(store.read("topics/a"))] == ["topics/c"]


def test_a_copy_that_expires_never_replaces_a_lasting_one(store, put):
    put("topics/a", f"---\nexpires: 2999-01-01\n---\n{FACT}")
    put("topics/b", FACT)
    assert duplicates(store) == []


@pytest.mark.parametrize(("own", "kept"), [("", "Backups"), ("description: Mine\n", "Mine")])
def test_the_kept_copy_takes_a_description_if_it_has_none(store, put, of_kind, own, kept):
    put("topics/a", f"---\nname: a\n{own}---\n{FACT}\n")
    put("topics/b", f"---\ndescription: Backups\n---\n{FACT}\n")
    (finding,) = of_kind("duplicate")
    number = [fix.label for fix in finding.fixes].index("keep only topics/a")
    store.cleanup.fix([(finding, number)])
    assert store.read("topics/a").header.text("description") == kept
