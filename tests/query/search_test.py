"""search: whatever people paste finds what it should."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from sessrec.base.paths import DataFolder
from sessrec.service.record import open_record
from sessrec.views.search import search_index
from tests.support.machine import Session

PASTED = {
    "foo-bar": "Rename foo-bar everywhere",
    "a.b()": "Why does a.b() throw?",
    '"exact phrase"': "This exact phrase matters",
    "AND": "Use AND in the filter",
    "src/app/main.py": "Look at src/app/main.py",
    "TypeError: can't add 'int' (line 3)": "I get TypeError: can't add 'int' (line 3)",
    "cafe": "Le café est fermé",
    "re\u0301sume\u0301": "Parse the résumé",
    "登录": "修复用户登录页面",
    "認証": "ユーザー認証を直す",
    "--force-with-lease": "Push with --force-with-lease",
    "migrat*": "Write the migration",
    "authenticati*": "Check the authentication",
    "key*": "Use the keyboard",
    "moving helpers": "I moved the helper",
    "wrap secret": "Call reWrapSecret",
    "rewrapsecret": "Call reWrapSecret",
    "검색": "상품 검색을 고치기",
    "invoices AND totals": "Fix totals of invoices",
}


@pytest.fixture
def repo(machine):
    path = machine.managed(branch="feat/x")
    machine.hold_worker()
    return path


def found(machine, cwd, *words):
    result = machine.run("search", *words, "--json", cwd=cwd, code=None)
    assert result.code == (0 if result.json["hits"] else 1)
    return result.json["hits"]


def test_what_people_paste(machine, repo):
    session = Session(machine, repo)
    for prompt in (*dict.fromkeys(PASTED.values()), "bar foo, a phrase exact, 登山 记录"):
        session.prompt(prompt)
    for typed, prompt in PASTED.items():
        [hit] = found(machine, repo, typed)
        assert (hit["text"], bool(hit["marks"])) == (prompt, True)


@given(typed=st.text(st.sampled_from("\"'*^:(){}+-,\\%_ \0aNEAROT語\udc80"), min_size=1))
def test_nothing_typed_is_query_syntax(machine, typed):
    repo = machine.home / "repo" if (machine.home / "repo").exists() else machine.managed()
    result = machine.run("search", "--json", "--", typed, cwd=repo, code=1)
    assert result.json == {"hits": [], "near": []}


def test_kinds_filters_and_ranking(machine, repo):
    other = machine.managed("other", "feat/x")
    Session(machine, other).prompt("widget elsewhere")
    session = Session(machine, repo).prompt("A widget, among " + "many other words " * 40)
    session.ran("make widget", 2, "widget widget widget").stop("The widget is done.")
    machine.sh(repo, "git checkout -qb feat/y")
    machine.commit(repo, "Draft widget")
    machine.sh(repo, "git commit -q --amend -m 'Add widget'")
    sha = machine.sh(repo, "git rev-parse HEAD").out.strip()

    def kinds(*flags):
        return [hit["kind"] for hit in found(machine, repo, "widget", *flags)]

    assert sorted(kinds()) == ["commit", "prompt"]
    assert (len(kinds("--all")), len(kinds("--limit", "1"))) == (3, 1)
    assert (kinds("--kind", "error"), kinds("--kind", "command")) == (["error"], ["command"])
    assert (kinds("--kind", "reply"), kinds("--feature", "y"), kinds("--agent", "codex")) == (
        ["reply"],
        ["commit"],
        [],
    )
    assert (len(kinds("--since", "1h", "--until", "today")), kinds("--until", "yesterday")) == (
        2,
        [],
    )
    [hit] = found(machine, repo, "add", "widget")
    assert (
        hit.items()
        >= {
            "repo": "repo",
            "feature": "y",
            "text": "Add widget",
            "turn": None,
            "commit": sha,
        }.items()
    )
    [long] = found(machine, repo, "among")
    assert (len(long["text"]) < 170, long["text"][slice(*long["marks"][0])]) == (True, "among")
    for flag, wrong, near in (
        ("--kind", "eror", "error"),
        ("--agent", "clade", "claude"),
        ("--feature", "xx", "x"),
    ):
        assert (
            f"Did you mean '{near}'"
            in machine.run("search", "a", flag, wrong, cwd=repo, code=None).err
        )
    machine.run("search", "a", "--since", "soon", cwd=repo, code=2)


def test_a_question_finds_whole_turns_and_then_near_ones(machine, repo):
    session = Session(machine, repo)
    session.prompt("Tidy up").stop("Why did we do that? I renamed the helper.")
    session.prompt("Rename the helper").edit("src/taxRates.py").stop("Invoices still add up.")
    session.prompt("Why did we do the other helper?").stop()
    session.prompt("Why did we do the rest?").stop()

    result = machine.run("search", "why did we do helper renaming?", "--json", cwd=repo).json
    assert [(hit["turn"], hit["kind"]) for hit in result["hits"]] == [(2, "prompt"), (1, "reply")]
    [near] = result["near"]
    assert (near["turn"], near["text"][slice(*near["marks"][0])]) == (3, "helper")
    [hit] = found(machine, repo, "invoice tax rate")
    assert (hit["kind"], hit["text"]) == ("edit", "src/taxRates.py")
    assert "· near" in machine.run("search", "invoice zebra", cwd=repo, code=1).out


def test_a_questions_words_far_apart_in_a_long_turn_are_only_near(machine, repo):
    session = Session(machine, repo)
    session.prompt("Go on").ran(f"echo cache {'x ' * 80} expired {'x ' * 80} early").stop()
    session.prompt("The cache expires too soon").stop()
    session.prompt("Run it").ran("make", 2, "error: the cache has expired early").stop()

    result = machine.run("search", "why did the cache expire early", "--json", cwd=repo).json
    turns = {key: [hit["turn"] for hit in hits] for key, hits in result.items()}
    assert turns == {"hits": [3], "near": [2, 1]}
    assert len(found(machine, repo, "cache expire early")) == 2
    assert len(found(machine, repo, "the cache expired ear*")) == 1


def test_the_worker_leaves_a_running_turn_to_the_next_search(machine, repo):
    session = Session(machine, repo).prompt("First zebra").stop().prompt("Second zebra")
    for number in range(3):
        session.ran(f"echo {number}")
        machine.run("flush")
        with open_record(DataFolder(machine.data)) as record:
            search_index.index_some(record.db, finished_only=True)
            written = record.db.execute("SELECT id, subject FROM search_docs").fetchall()
        assert written == [(1, 1)]
    assert len(found(machine, repo, "zebra")) == 2


def test_a_project_filter(machine, repo):
    machine.configure(machine.config.read_text() + 'projects = ["apps/*"]')
    machine.run("sync")
    Session(machine, repo).prompt("fix web").edit("apps/web/a").prompt("fix api").edit("apps/api/a")
    assert [hit["text"] for hit in found(machine, repo, "fix", "--project", "web")] == ["fix web"]
