import pytest

from memtui.store.changes.kinds import Correct

FACTS = {
    "tooling": "Use pnpm",
    "staging": "The staging database listens on port 5433 and is reset every night",
    "retries": "Payment webhooks are retried with exponential backoff, five times at most",
    "hooks": "Call useCartTotal instead of adding up prices by hand",
    "zh": "部署之前必须先运行数据库迁移",
    "ja": "セッションをリセットする前にログを保存する",
    "ko": "배포 전에 마이그레이션을 실행한다",
    "slow": "The first build of the day is slow, as the cache is empty",
}


@pytest.fixture
def facts(note):
    for ref, fact in FACTS.items():
        note(f"topics/n-{ref}", fact)


def link(to, kind="RELATES_TO"):
    return f"[{{to: {to}, type: {kind}}}]"


@pytest.mark.parametrize(
    ("prompt", "expected"),
    [
        ("should I use pnpm or npm in this repo", "tooling"),
        ("which port is staging on?", "staging"),
        ("why was this webhook retried?", "retries"),
        ("the cart total is wrong", "hooks"),
        ("数据库迁移应该在什么时候运行？", "zh"),
        ("セッションのリセット方法は？", "ja"),
        ("마이그레이션은 언제 실행해?", "ko"),
        ("log line\n" * 5000 + "which port does the staging database listen on?", "staging"),
    ],
    ids=lambda it: it[-12:],
)
@pytest.mark.usefixtures("facts")
def test_a_prompt_recalls_the_memory_that_answers_it(agent, prompt, expected):
    recalled = agent.recall.for_prompt(prompt)
    assert recalled.refs == [f"topics/n-{expected}"]
    assert FACTS[expected] in recalled.text


@pytest.mark.usefixtures("facts")
def test_nothing_is_given_when_nothing_is_relevant(agent):
    prompts = ["", "thanks, go ahead", "why is this slow?", "今天天气怎么样", 'NOT "a* (\0 \ud800']
    prompts.append("write a poem about a night in the mountains, with rivers, owls and stars")
    assert [agent.recall.for_prompt(it).text for it in prompts] == [""] * len(prompts)


def test_a_long_memory_gives_its_matching_entries_under_their_headings(agent, put):
    filler = "".join(f"- Unrelated remark number {number}\n" for number in range(3000))
    put("topics/all", f"# All\n{filler}## Never\n- Rebase shared branches\n## Other\n{filler}")
    text = agent.recall.for_prompt("can I rebase a shared branch?").text
    assert "- Rebase shared branches (under: Never)" in text
    assert "Unrelated" not in text


def test_the_best_entry_is_found_after_thousands_that_share_a_word(agent, put):
    filler = "".join(f"- Branch {number} was closed\n" for number in range(3000))
    put("topics/all", f"{filler}- Rebase no shared branches\n")
    assert "- Rebase no shared" in agent.recall.for_prompt("can I rebase a shared branch?").text


def test_limits_and_types_can_be_set_for_a_project(agent, note, configure):
    configure(
        "[projects.small]\nlimit = 2\nmax_bytes = 900\n[projects.strict]\ntypes = ['decision']"
    )
    for number in range(9):
        note(f"n{number}", f"Zebra stripes {number}", type="Habit" if number else "Decision")
    assert len(agent.recall.for_prompt("zebra stripes").refs) == 6
    small = agent.recall.for_prompt("zebra stripes", "Small")
    assert (len(small.refs), small.budget) == (2, 900)
    assert agent.recall.for_prompt("zebra stripes", "strict").refs == ["n0"]


@pytest.mark.parametrize(
    ("settings", "expected"),
    [
        ("", ["match", "ahead", "behind", "mentioned"]),
        ("limit = 2", ["match", "ahead"]),
        ("types = ['Decision']", ["match", "behind"]),
        ("follow_links = false", ["match"]),
        ("on_prompt = false", []),
    ],
)
def test_linked_neighbours_follow_a_match(agent, note, configure, settings, expected):
    note("match", "Zebra stripes, see [[mentioned]]", links=link("ahead"), type="Decision")
    note("ahead", "One step", links=link("far"))
    note("behind", "Points back", links=link("match", "PART_OF"), type="Decision")
    note("mentioned", "Named in the text")
    note("far", "Two steps")
    configure(f"[recall]\n{settings}")
    assert agent.recall.for_prompt("zebra stripes").refs == expected


@pytest.mark.parametrize("target", ["topics/second", "second"])
def test_a_superseded_memory_gives_way_to_its_last_successor(agent, note, target):
    note("topics/first", "Deploy with Capistrano", links=link(target, "EVOLVED_INTO"))
    note("topics/second", "Ansible now", links=link("topics/third", "INVALIDATED_BY"))
    note("topics/third", "Containers now")
    recalled = agent.recall.for_prompt("deploy with capistrano")
    assert recalled.refs == ["topics/third"]
    assert "Containers now" in recalled.text
    assert "Capistrano" not in recalled.text + agent.recall.at_start().text


def test_a_correction_replaces_the_old_text_until_it_is_undone(agent, store, note):
    note("topics/port", "Staging listens on port 5433")
    store.write(Correct("topics/port", "Staging listens on port 6000"))
    text = agent.recall.for_prompt("staging port").text
    assert ("6000" in text, "on port 5433" in text) == (True, False)
    store.undo()
    assert agent.recall.for_prompt("staging port").refs == ["topics/port"]


def test_a_cycle_of_successors_ends(agent, note):
    note("topics/a", "Zebra stripes", links=link("topics/b", "EVOLVED_INTO"))
    note("topics/b", "Something else", links=link("topics/a", "EVOLVED_INTO"))
    assert agent.recall.for_prompt("zebra stripes").refs == ["topics/b"]


def test_one_shared_word_proves_less_in_a_large_store(agent, note):
    note("tooling", "Use pnpm")
    note("assets", "Logos, banners, icons and parquet textures live together")
    assert agent.recall.for_prompt("export parquet").refs == ["assets"]
    for number in range(600):
        note(f"topics/n{number}", f"Remark {number}")
    assert agent.recall.for_prompt("export parquet").refs == []
    assert agent.recall.for_prompt("should I use pnpm or npm in this repo").refs == ["tooling"]


@pytest.mark.parametrize("shape", ["{question}\n{paste}", "{paste}\n\n{question}\n"])
@pytest.mark.usefixtures("facts")
def test_a_question_beside_pasted_code_is_not_drowned_by_it(agent, shape):
    paste = "\n".join(f"    measurement{n} = calibration{n}(self.port)" for n in range(100))
    asked = shape.format(question="why was this webhook retried?", paste=paste)
    assert agent.recall.for_prompt(asked).refs == ["topics/n-retries"]
    assert agent.recall.for_prompt(shape.format(question="Explain", paste=paste)).refs == []


def test_what_a_memory_is_about_proves_more_than_what_it_mentions(agent, note):
    remarks = "; ".join(f"remark {number} on the weather" for number in range(100))
    note("topics/journal", f"{remarks}; a heap of leaves on a stack of wood")
    note("topics/heap-and-stack", remarks)
    for number in range(200):
        note(f"topics/n{number}", f"Remark {number}")
    prompt = "what is the difference between the stack and the heap?"
    assert agent.recall.for_prompt(prompt).refs == ["topics/heap-and-stack"]


def test_a_short_prompt_with_a_slip_still_recalls(store, facts):
    assert store.recall.for_prompt("staging databse").refs == ["topics/n-staging"]


@pytest.mark.parametrize("prompt", ["sounds good", "perfect, thanks", "hold on", "not quite"])
def test_an_acknowledgement_recalls_nothing(store, note, prompt):
    for word in ("sound", "perfect", "hold", "quite"):
        note(f"topics/{word}", f"The {word} setting")
    assert store.recall.for_prompt(prompt).refs == []


def test_hidden_folders_do_not_raise_the_bar_for_what_is_shared(agent, attach, note):
    note("topics/deploys-go-out-on-tuesdays", "Deploys go out on Tuesdays.")
    folder = attach(share=False)
    for number in range(300):
        (folder / f"{number}.md").write_text("Deploy it" if number < 40 else "Something else")
    recalled = agent.recall.for_prompt("when do we deploy?")
    assert recalled.refs == ["topics/deploys-go-out-on-tuesdays"]
