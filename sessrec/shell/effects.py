"""What a command line looks like it does to the files and to git."""

import re
from itertools import pairwise

from sessrec.base.patterns import lazy_pattern
from sessrec.shell.programs import Role, git_arguments, role_of, with_values_apart, without_prefixes
from sessrec.shell.syntax import parse
from sessrec.shell.writes import writes_in

_COMMITTING = ("commit", "cherry-pick", "revert", "merge", "am")
_MESSAGE_OPTION = lazy_pattern(r"-[a-z]*m|--message")
_CREATING_OPTION = lazy_pattern(r"-\w?[bBcC]|--create|--orphan")


def is_look_around(command: str) -> bool:
    """Tell whether every part of the command only reads. In doubt, it doesn't."""
    line = parse(command)
    return line.is_understood and all(role_of(call) is Role.LOOK for call in line.calls)


def _git_calls(command: str, *subcommands: str) -> list[list[str]]:
    """Return the words of each such git call from its subcommand on, with `--a=b` as two."""
    if "git" not in command or not any(each in command for each in subcommands):  # Spares parsing.
        return []
    found = []
    for arguments in map(git_arguments, parse(command).calls):
        if arguments and arguments[0] in subcommands:
            found.append(with_values_apart(arguments))
    return found


def _values_of(option: re.Pattern[str], words: list[str]) -> list[str]:
    return [value for word, value in pairwise(words) if option.fullmatch(word)]


def _operands(words: list[str]) -> list[str]:
    messages = _values_of(_MESSAGE_OPTION, words)
    return [word for word in words[1:] if not word.startswith("-") and word not in messages]


def may_commit(command: str) -> bool:
    return bool(_git_calls(command, *_COMMITTING))


def only_merges(command: str) -> bool:
    return {words[0] for words in _git_calls(command, *_COMMITTING)} == {"merge"}


def spells_out_a_message(command: str) -> bool:
    """Tell whether `git commit` gets a message that is not from a variable or another program."""
    for words in _git_calls(command, "commit"):
        if any(not message.startswith("$") for message in _values_of(_MESSAGE_OPTION, words)):
            return True
    return False


def merged_branches(command: str) -> list[str]:
    return [branch for words in _git_calls(command, "merge") for branch in _operands(words)[:1]]


def creates_branch(command: str, branch: str) -> bool:
    for words in _git_calls(command, "checkout", "switch", "worktree", "branch"):
        if branch in _values_of(_CREATING_OPTION, words):
            return True
        if words[0] == "branch" and [word for word in words[1:] if word != "-q"][:1] == [branch]:
            return True
    return False


def branch_switched_to(command: str) -> str | None:
    """Return the branch that the command leaves checked out, if it clearly names one.

    A plain `git checkout NAME` doesn't count, since the name may be a file's.
    """
    branches = []
    for words in _git_calls(command, "checkout", "switch"):
        created = _values_of(_CREATING_OPTION, words)
        if created or (words[0] == "switch" and "--detach" not in words):
            branches += created or _operands(words)[:1]
    if branches and "$" not in branches[-1]:
        return branches[-1]
    return None


def takes_work_back(command: str) -> bool:
    """Tell whether the command has git throw changes away."""
    for words in _git_calls(command, "revert", "reset", "restore", "checkout"):
        match words[0]:
            case "reset":
                undoes = "--hard" in words
            case "restore":
                undoes = "--staged" not in words
            case "checkout":
                undoes = "--" in words or "." in words
            case _:
                undoes = "--abort" not in words
        if undoes:
            return True
    return False


def stash_moves(command: str) -> list[str]:
    """List the line's uses of `git stash` in order, each as "push" or "pop"."""
    moves = []
    for words in _git_calls(command, "stash"):
        action = next(iter(_operands(words)), "push")
        if action in ("push", "save"):
            moves.append("push")
        elif action in ("pop", "apply"):
            moves.append("pop")
    return moves


def writes_to(command: str, path: str) -> bool:
    """Tell whether the command's line names a file of that name as one that it writes."""
    name = path.rpartition("/")[2]
    return any(write.path.rpartition("/")[2] == name for write in writes_in(command).all)


def opens_a_pull_request(command: str) -> bool:
    return "gh pr create" in command


def pull_request_title(command: str) -> str | None:
    """Return the title that a command line gives to `gh pr create`, if it spells one out."""
    for call in parse(command).calls:
        words = without_prefixes(call)
        if words[:3] != ["gh", "pr", "create"]:
            continue
        for word, following in zip(words, [*words[1:], ""], strict=True):
            if word in ("--title", "-t") or word.startswith("--title="):
                title = word.partition("=")[2] or following
                return None if title.startswith("$") or "$(" in title else title
    return None
