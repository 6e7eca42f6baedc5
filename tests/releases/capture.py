"""python -m tests.releases.capture: keeps a home folder as this version writes it."""

import json
import shutil
import sys
from pathlib import Path

from sessrec import __version__
from tests.releases import guards
from tests.releases.place import answers, pack, release_machine, sessrec
from tests.support import tools
from tests.support.machine import SETTINGS, Session, write
from tests.support.transcripts import Transcript

CONFIG = """\
# A comment of the user's.
[defaults]
trunks = ["main"]

[[repos]]
path = "~/shop"
profile = "team"
projects = ["apps/*"]

[[repos]]
path = "~/blog"
profile = "classic"
notes_dir = "journal"

[profiles.team]
extends = "all-agents"
layers = ["memory"]
scripts = [{ from = "lint.sh", to = "bin/lint.sh" }]

[[profiles.team.hooks]]
id = "lint"
source = "git"
event = "pre-commit"
command = "bin/lint.sh"

[global]
layers = ["cursor", "mcp"]

[memory]
backend = "digest"

[redact]
patterns = ['ACME-[0-9]+']
"""
PINNED_PROFILE = """\
scripts = [{ from = "spelling.sh", to = "tools/spelling.sh" }]

[[hooks]]
id = "spelling"
source = "git"
event = "pre-commit"
command = "tools/spelling.sh"
"""
# What was there before sessrec, and must be there again after it.
USERS_FILES = {
    f"shop/{SETTINGS}": '{\n\t"permissions": {"allow": ["Bash(make)"]}\n}',
    "shop/.git/hooks/post-commit": "#!/bin/sh\necho mine >/dev/null\n",
}


def _pin_a_profile(machine):
    """The remote is gone afterwards, so a later release has only what was fetched."""
    remote = machine.repo("team-hooks")
    write(remote / "profile.toml", PINNED_PROFILE)
    write(remote / "spelling.sh", "#!/bin/sh\necho Spelling checked.\n", executable=True)
    machine.sh(remote, "git add .; git commit -qm 'Check the spelling'; git tag v1")
    sessrec(machine, f"profile import {remote.as_uri()} --name shared --rev v1")
    sessrec(machine, "add ~/blog --profile classic --profile shared")
    shutil.rmtree(remote)


def _set_up(machine):
    machine.sh(machine.home, "git config --global init.templateDir ''")  # No sample hooks.
    shop, blog = machine.repo("shop"), machine.repo("blog")
    for name, text in USERS_FILES.items():
        write(machine.home / name, text, executable=text.startswith("#!"))
    write(machine.config.parent / "lint.sh", "#!/bin/sh\n", executable=True)
    machine.configure(CONFIG)
    sessrec(machine, "sync")
    _pin_a_profile(machine)
    # One repo gets hook files, and the other hooks in git's config.
    machine.install("git")
    sessrec(machine, "sync blog")
    (machine.bin / "git").unlink()
    (machine.bin / "git").symlink_to(tools.SYSTEM_GIT)
    return shop, blog


def _build_a_feature(machine, shop):
    machine.sh(shop, "git checkout -qb fix/rounding")
    session = Session(machine, shop).prompt("Round the totals for ACME-42, s'il vous plaît")
    session.ran("make check", 2, "expected 0.3").edit("apps/store/prices.py", "cents = 1\n")
    session.ran("make check").bash("git add apps; git commit -qm 'Round totals'").stop("Rounded.")
    machine.sh(shop, "git commit -q --amend -m 'Round totals to cents' -m 'Float sums drift.'")
    sessrec(machine, "move rounding cents --repo shop")
    sessrec(machine, "title cents 'Totals in whole cents' --repo shop")
    notes = shop / "docs/notes/cents/raw.md"
    write(notes, notes.read_text().replace("Rounded.", "An edit inside.") + "\nMy own note.\n")
    write(shop / ".claude/memory/mine.md", "Prices are whole cents.\n")
    sessrec(machine, "memory run --repo shop")


def _import_and_forget(machine, shop):
    Transcript(shop, "feat/imported").prompt("Earlier work").edit("old.py").say("Done.").save(
        machine
    )
    asking = Transcript(shop, "feat/imported").prompt("Plan it")
    asking.call("ExitPlanMode", {"plan": "Round at the end"})
    asking.call("Bash", {"command": "pytest | tail"}, "=== 1 failed in 0.1s ===")
    asking.say("One fails.").prompt("A slip of the tongue").say("Noted.")
    asking.prompt("[private] Between us").say("Noted.").save(machine)
    regret = Transcript(shop, "feat/regret").prompt("Never again").edit("oops.py")
    regret.save(machine)
    sessrec(machine, "import")
    sessrec(machine, f"forget --session {regret.session} --yes")
    [slip] = sessrec(machine, "search slip --repo shop --json").json["hits"]
    sessrec(machine, f"forget --turn {slip['turn']} --yes")
    sessrec(machine, "backup ~/laptop.sessrec")


def main():
    folder = Path(__file__).with_name(__version__)
    folder.mkdir()  # Fails for a release that has been captured already.
    with release_machine() as machine:
        shop, blog = _set_up(machine)
        _build_a_feature(machine, shop)
        _import_and_forget(machine, shop)
        sessrec(machine, "start launch --repo blog")
        machine.wait_until_idle()
        # A turn under way has started no worker, so its events are still in the spool.
        Session(machine, blog).prompt("Still in the spool").edit("post.md")
        # Likewise the notes of a ported hook's run.
        machine.sh(shop, ".git/hooks/pre-commit")
        pack(machine, folder / "home.tar.gz")
        kept = {"answers": answers(machine), "users_files": USERS_FILES}
        write(folder / "expected.json", json.dumps(kept, indent=1) + "\n")
    guards.capture(sys.prefix)


if __name__ == "__main__":
    main()
