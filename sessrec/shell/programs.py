"""Telling apart the calls that only read, those that do chores, and those that run something."""

from enum import Enum, auto
from itertools import takewhile

from sessrec.base.patterns import lazy_pattern
from sessrec.shell.syntax import Call

# Each runs the program that follows its own options.
_PREFIXES = frozenset("env time timeout gtimeout sudo nice nohup exec stdbuf xargs rtk".split())
_PREFIX_OPTION = lazy_pattern(r"-.*|[\d.]+[smh]?|\w+=.*|\{\}")
_LOOKS = frozenset(
    """ls ll cat bat head tail wc pwd cd pushd popd grep egrep rg ag find fd tree stat file which
    type echo printf less more sort uniq cut tr nl du df date whoami basename dirname realpath
    readlink true : sed jq diff cmp column ps pgrep lsof xxd od hexdump""".split()
)
_WRITING_OPTIONS = {
    "find": lazy_pattern(r"-(?:delete|exec|execdir|ok|okdir|fprint\w*|fls)"),
    "fd": lazy_pattern(r"-[xX]|--exec.*"),
    "sed": lazy_pattern(r"-\w*i.*|--in-place.*"),
    "sort": lazy_pattern(r"-\w*o.*|--output.*"),
    "xxd": lazy_pattern(r"-r"),
    "tree": lazy_pattern(r"-o"),
}
_GIT_LOOKS = frozenset("status diff log show blame grep ls-files rev-parse shortlog".split())
_GIT_OPTIONS_WITH_A_VALUE = ("-c", "-C", "--git-dir", "--work-tree")
_CHORES = _LOOKS | frozenset(
    """git gh glab mkdir rmdir rm mv cp ln touch chmod chown tee awk source . set eval command sleep
    wait exit false test read kill pkill killall open man tar unzip zcat curl wget journalctl apt
    apt-get brew pip pip3 sessrec recording-state""".split()
)
_PACKAGE_MANAGERS = frozenset(
    "uv npm pnpm yarn bun poetry pipx cargo go bundle gem composer mise docker kubectl".split()
)
_CHORE_VERBS = frozenset(
    """install uninstall add remove rm update upgrade sync lock get ci i pip ls list view info why
    show use logs""".split()
)
# Questions to programs that can also do other things.
_QUESTIONS = lazy_pattern(
    r"(?:command -[vV]|test [-!]\S*|hash|whereis|printenv|awk"
    r"|git (?:check-ignore|cat-file|ls-tree|ls-remote|merge-base|show-ref|rev-list|describe"
    r"|config --get\S*|remote (?:-v|get-url)|\S+ (?:list|--list|--show-current))"
    r"|gh \S+ (?:view|list|status|checks|diff)|docker(?: compose)? (?:ps|info|images|inspect|logs)"
    r"|(?:npm|pnpm|yarn|pip3?|uv pip|brew|gem) (?:ls|list|show|view|info|why))(?: |$)"
    r"|(?:\S+ ){1,4}(?:--version|--help)$|\S+ version$"
)


class Role(Enum):
    LOOK = auto()  # It changes nothing.
    CHORE = auto()  # It handles files, git or packages. What it prints is no verdict of its own.
    RUN = auto()


def without_prefixes(call: Call) -> list[str]:
    """Return a call's words without wrappers: `timeout 60 ./bin/x -y` gives `./bin/x -y`."""
    words = call.words
    start = 0
    while words[start].rpartition("/")[2] in _PREFIXES:
        following = start + 1
        while following < len(words) and _PREFIX_OPTION.fullmatch(words[following]):
            following += 1
        if following == len(words):
            break
        start = following
    return words[start:]


def program_and_arguments(call: Call) -> tuple[str, list[str]]:
    """Return the name of the program behind any wrappers, without its folder, and its arguments."""
    path, *arguments = without_prefixes(call)
    return path.rpartition("/")[2], arguments


def with_values_apart(arguments: list[str]) -> list[str]:
    """Return the arguments with each `--name=value` as two words."""
    words = []
    for argument in arguments:
        words += argument.split("=", 1) if argument.startswith("--") else [argument]
    return words


def git_arguments(call: Call) -> list[str]:
    """Return git's arguments from the subcommand on. Empty if the call doesn't run git."""
    names = [word.rpartition("/")[2] for word in call.words]
    if "git" not in names or (call.program in _LOOKS and call.program != "find"):
        return []
    arguments = call.words[names.index("git") + 1 :]
    while arguments and arguments[0].startswith("-"):
        takes_a_value = arguments[0] in _GIT_OPTIONS_WITH_A_VALUE
        arguments = arguments[2:] if takes_a_value else arguments[1:]
    return arguments


def _only_reads(call: Call, program: str) -> bool:
    if any(file != "/dev/null" for file in call.writes):
        return False
    if program == "git":
        return not _GIT_LOOKS.isdisjoint(git_arguments(call)[:1])
    writing_option = _WRITING_OPTIONS.get(program)
    if writing_option and any(map(writing_option.fullmatch, call.words)):
        return False
    return program in _LOOKS


def _is_a_chore(program: str, arguments: list[str]) -> bool:
    if program == "test":  # `rtk test COMMAND` runs the command.
        return any(argument.startswith("-") for argument in arguments[:2])
    if program.startswith("python"):
        return arguments[:2] == ["-m", "pip"]
    if program in _PACKAGE_MANAGERS:
        own_words = takewhile(lambda word: word not in ("run", "test", "exec", "x"), arguments)
        return not _CHORE_VERBS.isdisjoint(own_words)
    return program in _CHORES


def role_of(call: Call) -> Role:
    path, *arguments = without_prefixes(call)
    # `./bin/find` is the project's own, whatever its name.
    program = path.rpartition("/")[2] if path.startswith("/") else path
    if _only_reads(call, program):
        return Role.LOOK
    if _is_a_chore(program, arguments):
        return Role.CHORE
    return Role.RUN


def is_probe(call: Call) -> bool:
    """Tell whether the call only asks something, so that its failure just means "no"."""
    if role_of(call) is Role.LOOK:
        return True
    if any(file != "/dev/null" for file in call.writes):
        return False
    program, arguments = program_and_arguments(call)
    if program == "git":
        arguments = git_arguments(call)
    return bool(_QUESTIONS.match(" ".join([program, *arguments])))
