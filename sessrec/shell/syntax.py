"""Parsing a command line into the programs that it calls. Only this module knows shell syntax."""

import re
from dataclasses import dataclass, field
from functools import cache, lru_cache
from typing import TYPE_CHECKING, NamedTuple

from sessrec.base.patterns import lazy_pattern

if TYPE_CHECKING:
    from tree_sitter import Node, Parser

_SHELLS = ("sh", "bash", "zsh", "dash")
_OPERATORS = {"&&": "&&", "||": "||", "|": "|", "|&": "|", ";": ";", "&": "&"}
# The grammar binds `a && b 2>&1 | c` otherwise than the shell does, so these are taken apart, and
# only the order of their operators counts.
_CHAINS = ("list", "pipeline", "redirected_statement", "heredoc_redirect")
_GROUPS = ("subshell", "compound_statement")
_WORDS = ("command_name", "concatenation", "string")
_LONGEST_LINE = 50_000
_LONGEST_WITH_A_HEREDOC = 1 << 20
_DEEPEST = 100
UNKNOWN = "\0"  # Stands in a text for what a variable or another program puts there.
_EXPANSIONS = ("simple_expansion", "expansion", "command_substitution", "arithmetic_expansion")
_EXPANDED_IN_A_HEREDOC = lazy_pattern(
    r"\\([$`\\\n])|\$\((?:[^()]|\([^()]*\))*\)|\$\{[^}]*\}|\$[\w@*#?$!]\w*|`[^`]*`"
)
_ESCAPES = {"n": "\n", "t": "\t", "r": "\r", "\\": "\\", "'": "'", '"': '"'}


def unescaped(text: str) -> str:
    """Replace escapes such as `\\n` with their characters, as printf does."""
    return re.sub(r"\\(.)", lambda match: _ESCAPES.get(match[1], match[0]), text)


@dataclass
class Call:
    """One program with its arguments. Variables in them are left as they were written."""

    words: list[str]
    writes: list[str] = field(default_factory=list)  # The files that it is redirected to.
    is_heard: bool = True  # The line exits 0 only if this call ran and succeeded.
    is_piped_into: bool = False
    # The calls just before its `&&`. It runs only if they succeed.
    requires: list["Call"] = field(default_factory=list, compare=False, repr=False)
    # The calls before its `||`. It runs only if they fail.
    stands_in_for: list["Call"] = field(default_factory=list, compare=False, repr=False)
    input: str | None = None  # The text of its heredoc.
    piped_from: "Call | None" = field(default=None, compare=False, repr=False)
    output: str | None = None  # The file that gets its standard output.
    appends: bool = False
    is_captured: bool = False  # Its output goes into a pipe or a word.
    subshells: tuple[int, ...] = ()  # Where those that it runs in begin, the outermost first.
    expanded: dict[str, str] = field(default_factory=dict)  # The words that the shell changes.

    def as_expanded(self, word: str) -> str:
        """Return one of its words as the program gets it, with `UNKNOWN` for each variable."""
        return self.expanded.get(word, word)

    @property
    def program(self) -> str:
        return self.words[0].rpartition("/")[2]


class CommandLine(NamedTuple):
    calls: list[Call]
    is_understood: bool  # If not, `calls` are those that could be made out.


@dataclass
class _Link:
    """A call or a group of calls in a chain, and the operator that follows it."""

    calls: list[Call]
    operator: str = ";"


@cache
def _parser() -> "Parser":
    # Late, since most commands of sessrec's own parse nothing.
    import tree_sitter_bash
    from tree_sitter import Language, Parser

    return Parser(Language(tree_sitter_bash.language()))


def _tree_of(line: str) -> "Node":
    # One byte for each character, so that the tree's offsets are those of the text.
    return _parser().parse(line.encode("ascii", "replace")).root_node


def _unheard(calls: list[Call]) -> list[Call]:
    for call in calls:
        call.is_heard = False
    return calls


def _statements(links: list[_Link]) -> list[list[list[_Link]]]:
    """Group links into pipelines, and those into statements."""
    statements: list[list[list[_Link]]] = []
    previous = ";"
    for link in links:
        if previous in (";", "&"):
            statements.append([])
        if previous != "|":
            statements[-1].append([])
        else:
            for call in link.calls:
                call.is_piped_into = True
            for feeder in statements[-1][-1][-1].calls[-1:]:
                feeder.is_captured = True
                for call in link.calls[-1:]:
                    call.piped_from = feeder
        statements[-1][-1].append(link)
        previous = link.operator
    return statements


def _heard_pipelines(statement: list[list[_Link]]) -> list[list[_Link]]:
    """Return the pipelines that must all have succeeded if the statement did."""
    if statement[-1][-1].operator == "&":
        return []
    first = 0
    for position, pipeline in enumerate(statement):
        if pipeline[-1].operator == "||":
            first = position + 2  # What follows it may never have run.
    return statement[first:]


class _Reader:
    def __init__(self, line: str, depth: int = 0) -> None:
        self._line = line
        self._depth = depth
        self._exits_on_error = False
        self._pipes_fail = False
        self._is_understood = True

    def read(self) -> CommandLine:
        longest = _LONGEST_WITH_A_HEREDOC if "<<" in self._line else _LONGEST_LINE
        root = _tree_of(self._line[:longest])
        calls = self._sequence(root)
        is_whole = len(self._line) <= longest and not root.has_error
        return CommandLine(calls, self._is_understood and is_whole)

    def words(self) -> list["Word"]:
        found = []
        waiting = [_tree_of(self._line)]
        while waiting:
            node = waiting.pop()
            waiting += node.children[::-1]
            if node.type == "command":
                parts = [node.child_by_field_name("name"), *node.children_by_field_name("argument")]
            elif node.type == "variable_assignment":
                parts = [node.child_by_field_name("value")]
            elif node.type == "unary_expression":
                parts = [node.children[-1]]
            else:
                continue
            before: tuple[str, ...] = ()
            for part in filter(None, parts):
                text = self._word(part)
                found.append(Word(part.start_byte, part.end_byte, text, before))
                before += (text,)
        return sorted(found)

    def _text(self, node: "Node") -> str:
        return self._line[node.start_byte : node.end_byte]

    def _word(self, node: "Node") -> str:
        """Return a word without its quoting."""
        text = self._text(node)
        if node.type == "raw_string":
            return text[1:-1]
        if node.type == "string":
            return re.sub(r'\\(["$`\\])', r"\1", text[1:-1])
        if node.type in _WORDS:
            return "".join(map(self._word, node.children))
        if node.type == "word" and "\\" in text:
            return re.sub(r"\\(.)", r"\1", text)
        return text

    def _expanded(self, node: "Node") -> str:
        """Return a word without its quoting, and with `UNKNOWN` for each expansion."""
        if node.type in _EXPANSIONS:
            return UNKNOWN
        if node.type == "ansi_c_string":
            return unescaped(self._text(node)[2:-1])
        if node.type == "concatenation":
            return "".join(map(self._expanded, node.children))
        if node.type != "string":
            return self._word(node)
        text = ""
        position = node.start_byte + 1
        for child in node.children:
            if child.type in _EXPANSIONS:
                start = child.end_byte - len(self._text(child).lstrip())
                text += self._line[position:start] + UNKNOWN
                position = child.end_byte
        text += self._line[position : node.end_byte - 1]
        return re.sub(r'\\(["$`\\])', r"\1", text)

    def _heredoc(self, node: "Node") -> str:
        """Return the text that a heredoc gives its program."""
        parts = {child.type: child for child in node.children}
        if not {"heredoc_start", "heredoc_end"} <= parts.keys():
            return UNKNOWN
        start = parts["heredoc_start"]
        text = self._line[start.end_byte : parts["heredoc_end"].start_byte].partition("\n")[2]
        if "<<-" in parts:
            text = re.sub(r"(?m)^\t+", "", text)
        if re.search(r"['\"\\]", self._text(start)):
            return text
        return _EXPANDED_IN_A_HEREDOC.sub(lambda match: (match[1] or UNKNOWN).strip("\n"), text)

    def _sequence(self, parent: "Node") -> list[Call]:
        links: list[_Link] = []
        self._add_links(parent, links)
        statements = _statements(links)
        for statement in statements:
            self._chain(statement)
            stops_the_line = self._exits_on_error and len(statement) == 1
            is_decisive = statement is statements[-1] or stops_the_line
            self._silence(statement, _heard_pipelines(statement) if is_decisive else [])
        return [call for link in links for call in link.calls]

    def _chain(self, statement: list[list[_Link]]) -> None:
        """Note which calls must succeed for each later one to run."""
        required: list[Call] = []
        earlier: list[Call] = []
        is_a_fallback = False
        for pipeline in statement:
            calls = [call for link in pipeline for call in link.calls]
            for call in calls:
                call.requires += required
                call.stands_in_for += earlier if is_a_fallback else []
            earlier += calls
            deciding = pipeline if self._pipes_fail else pipeline[-1:]
            required = [call for link in deciding for call in link.calls if call.is_heard]
            has_a_fallback = pipeline[-1].operator == "||"
            if is_a_fallback or has_a_fallback:
                required = []
            is_a_fallback = has_a_fallback

    def _silence(self, statement: list[list[_Link]], heard: list[list[_Link]]) -> None:
        """Mark the calls that have no say in the exit code. `heard` is the end of the statement."""
        for pipeline in statement[: len(statement) - len(heard)]:
            for link in pipeline:
                _unheard(link.calls)
        if not self._pipes_fail:
            for pipeline in heard:
                for link in pipeline[:-1]:
                    _unheard(link.calls)

    def _add_links(self, parent: "Node", links: list[_Link]) -> None:
        waiting = parent.children[::-1]
        while waiting:
            node = waiting.pop()
            if node.type in _OPERATORS and links:
                links[-1].operator = _OPERATORS[node.type]
            elif node.type in _CHAINS:
                if node.type == "heredoc_redirect" and links and links[-1].calls:
                    links[-1].calls[-1].input = self._heredoc(node)
                waiting += node.children[::-1]
            elif node.type == "file_redirect" and links:
                self._redirect(node, links[-1].calls)
            elif node.type in ("heredoc_body", "herestring_redirect") and links:
                links[-1].calls[:0] = self._calls_within(node)
            elif node.is_named and node.type not in ("comment", "heredoc_start", "heredoc_end"):
                links.append(_Link(self._calls_of(node)))

    def _calls_of(self, node: "Node") -> list[Call]:
        if self._depth > _DEEPEST:
            self._is_understood = False
            return []
        self._depth += 1
        if node.type == "command":
            calls = self._command(node)
        elif node.type in _GROUPS:
            calls = self._sequence(node)
        else:
            # A loop, a condition, a negation or a substitution: its status is not its calls'.
            calls = _unheard(self._sequence(node))
        if node.type in ("subshell", "command_substitution"):
            for call in calls:
                call.subshells = (node.start_byte, *call.subshells)
        self._depth -= 1
        return calls

    def _calls_within(self, node: "Node") -> list[Call]:
        """Return the calls that are substituted into a word."""
        if not node.child_count or not re.search(r"[(`]", self._text(node)):
            return []
        calls = self._calls_of(node)
        for call in calls:
            call.is_captured = True
        return calls

    def _redirect(self, node: "Node", calls: list[Call]) -> None:
        targets = node.children_by_field_name("destination")
        operator = next((child.type for child in node.children if not child.is_named), "")
        if not targets or not calls:
            return
        descriptor = node.child_by_field_name("descriptor")
        target = self._word(targets[0])
        is_stderr_dropped = descriptor is not None and target == "/dev/null"
        if ">" in operator and not target.isdigit() and not is_stderr_dropped:
            calls[-1].writes.append(target)
            if descriptor is None or self._text(descriptor) == "1":
                printers = [call for call in calls if not call.is_captured and not call.output]
                for position, call in enumerate(printers):
                    call.output = target
                    call.appends = position > 0 or ">>" in operator
        # The grammar takes the arguments that follow a redirection for more targets.
        calls[-1].words += map(self._word, targets[1:])
        calls[:0] = self._calls_within(targets[0])

    def _command(self, node: "Node") -> list[Call]:
        call = Call([])
        calls = [call]
        for child in node.named_children:
            if child.type == "file_redirect":
                self._redirect(child, calls)
                continue
            calls[:0] = self._calls_within(child)
            if child.type not in ("variable_assignment", "herestring_redirect"):
                call.words.append(self._word(child))
                if "$" in call.words[-1] or "`" in call.words[-1]:
                    call.expanded[call.words[-1]] = self._expanded(child)
            elif child.type == "herestring_redirect":
                call.input = self._expanded(child.children[-1]) + "\n"
        if not call.words:
            return calls[:-1]
        if call.program == "set":
            self._set_options(call.words[1:])
        return calls[:-1] + self._unfolded(call)

    def _set_options(self, options: list[str]) -> None:
        self._pipes_fail |= "pipefail" in options and "+o" not in options
        self._exits_on_error |= any(re.fullmatch(r"-[a-z]*e[a-z]*", each) for each in options)

    def _unfolded(self, call: Call) -> list[Call]:
        """Return the script's calls for `sh -c SCRIPT`, and else the call itself."""
        if call.program not in _SHELLS or len(call.words) < 3:
            return [call]
        if not re.fullmatch(r"-[a-z]*c", call.words[1]):
            return [call]
        script = _Reader(call.words[2], self._depth).read()
        self._is_understood &= script.is_understood
        return script.calls


@lru_cache(maxsize=4096)  # Agents repeat their commands, and each is asked about several times.
def parse(line: str) -> CommandLine:
    return _Reader(line).read()


class Word(NamedTuple):
    start: int
    end: int
    text: str  # Without its quoting.
    before: tuple[str, ...]  # The earlier words of its command.


def words(line: str) -> list[Word]:
    """Return the words of a line's commands, assignments and file tests, in order."""
    return _Reader(line).words()


class Expansion(NamedTuple):
    start: int
    end: int
    is_quoted: bool


def expansions(line: str, variable: re.Pattern[str]) -> list[Expansion]:
    """Find where the shell would put in the value of such a variable, the last place first."""
    found = []
    waiting = [_tree_of(line)]
    while waiting:
        node = waiting.pop()
        is_variable = node.type in ("simple_expansion", "expansion")
        text = line[node.start_byte : node.end_byte]
        if is_variable and variable.fullmatch(text.strip().strip("${}")):
            is_quoted = node.parent is not None and node.parent.type in ("string", "heredoc_body")
            found.append(Expansion(node.start_byte + text.index("$"), node.end_byte, is_quoted))
        else:
            waiting += node.children
    return found
