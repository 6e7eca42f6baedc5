import pytest

from sessrec.config.projects import of_paths
from tests.support.claude import bash, create
from tests.support.machine import write
from tests.support.mock_api import say


@pytest.mark.parametrize(
    ("path", "globs", "expected"),
    [
        ("apps/web/src/a.ts", ["apps/*"], ["apps/web"]),
        ("apps/README.md", ["apps/*"], []),
        ("other/apps/web/a", ["apps/*"], []),
        ("libs/a/pkg-x/f", ["**/pkg-*"], ["libs/a/pkg-x"]),
        ("apps/web/plugins/p/f", ["apps/*", "apps/web/plugins/*"], ["apps/web/plugins/p"]),
        ("api/f", ["api"], ["api"]),
    ],
)
def test_a_path_is_tagged_with_its_innermost_project(path, globs, expected):
    assert of_paths([path], globs) == expected


def test_work_is_tagged_and_filtered_by_project(machine, claude):
    repo = machine.repo()
    for project in ("apps/web", "packages/ui"):
        write(repo / project / "keep", "")
    machine.commit(repo, "projects")
    machine.configure(f'[[repos]]\npath = "{repo}"\nprojects = ["apps/*", "packages/*"]')
    machine.run("sync")
    machine.sh(repo, "git checkout -qb feat/x")
    steps = create(repo / "apps/web/a.ts"), bash("git add -A; git commit -qm web"), say("ok")
    claude.turn(repo / "apps/web", "work on the web app", *steps)
    machine.commit(repo, "ui", "packages/ui/b.ts")
    machine.sh(repo, "git checkout -qb feat/y")
    machine.commit(repo, "root")

    notes = machine.notes(repo, "x")
    assert (notes.count("projects: `apps/web`"), notes.count("projects: `packages/ui`")) == (2, 1)
    assert not (repo / "apps/web/docs").exists()
    web = machine.run("show", "x", "--project", "apps/web/", "--json", cwd=repo).json
    assert [turn["projects"] for turn in web["turns"]] == [["apps/web"]]
    assert [commit["subject"] for commit in web["commits"]] == ["web"]
    [ui] = machine.run("log", "--project", "ui", "--json", cwd=repo).json["features"]
    assert (ui["feature"], ui["turns"], ui["commits"]) == ("x", 0, 1)
    assert "'apps/web'" in machine.run("log", "--project", "app/web", cwd=repo, code=1).err

    machine.configure(f'[[repos]]\npath = "{repo}"')
    machine.run("sync")
    assert "projects:" not in machine.notes(repo, "x")
