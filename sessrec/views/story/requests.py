"""Telling a prompt that asks for something from a "yes" or a "commit"."""

import re

_ASSENT = frozenset(
    """y yes yeah yep yup ok okay k sure fine good great perfect right correct agreed approved lgtm
    go on ahead for with continue proceed resume next retry try again do it that this them both all
    so please pls plz thanks thank you sounds looks lets let s make apply implement fix the plan
    option first second third one a b c and then now
    oui ja si sí sim da 好 好的 是 继续 はい 네 да""".split()
)
_HOUSEKEEPING = _ASSENT | frozenset(
    """commit push pull merge rebase git changes change your my recent these everything to main
    master pr create open can we update changelog hi hello hey there clear exit
    what whats is until done finished remaining tasks steps work keep going carry""".split()
)
_LONGEST_ASSENT = 7  # In words.
_SLASH_COMMAND = re.compile(r"/[\w:-]+(?:\s+|$)")
_HEADING = re.compile(r"(?m)\A(?:.{0,80}:\s+)?#{1,3} +(?:(?:Implementation )?Plan: )?(.+)$")
_REVERSAL = re.compile(
    r"(?i)\A\W*(?:no|nope|non|nein|wait|stop|actually|hmm+|but|don'?t|do not)\b"
    r"|\b(?:revert|undo|roll ?back|instead|scrap|on second thought|changed my mind|start over"
    r"|i(?:['\u2019]ve| have)? (?:reverted|undid|undone|rolled back)"
    r"|go back to|(?:that'?s|this is) not (?:what|right|it)|not what i|i (?:said|meant|told you)"
    r"|i (?:don'?t|do not|didn'?t) (?:want|like|ask)|you (?:should not|shouldn'?t|must not))\b"
)
_UNDOING = re.compile(
    r"(?i)(?:\b(?:i|we)(?:['\u2019]ve| have)? (?:just )?"
    r"(?:reverted|undid|undone|rolled back|discarded)"
    r"|(?:^|[.,!] |\b(?:please|let'?s|can you) )(?:revert|undo|roll ?back|discard|scrap))"
    r" (?:all (?:of )?)?(?:your|that|it|everything|what you"
    r"|(?:the|this|these|those) (?:last |latest )?(?:change|edit)s?)\b"
)
_COMPLAINT = re.compile(
    r"(?i)\b(?:still|wrong|incorrect|broken?|crash\w*|regression|fail(?:s|ed|ing)|no longer"
    r"|(?:not|\w+n'?t) (?:work|show|appear|display|load|see|seem)\w*|you (?:forgot|missed)"
    r"|(?:an|this|the same) (?:error|bug))\b|\w*error:|traceback"
)
_SENTENCE_END = re.compile(r"(?<=[.!?])\s+|(?<=\uff1f)|\n")
_SUGGESTION = re.compile(r"(?i)\b(?:why not|how about|(?:can|could|would) (?:you|we)|please)\b")
_REPORT = re.compile(
    r"(?i)\A(?:\W*(?:ok|okay|hmm+|so|and|but|now|yes|no)\b)*\W*"
    r"(?:it'?s|it (?:is|was|works|worked)|(?:i'?m |i am )?(?:getting|seeing)|i (?:get|got|see)"
    r"|seems|looks like)\b"
)
_DIRECTION = re.compile(
    r"(?i)\b(?:should\w*|must|needs?|want|prefer|better|please|let'?s|use|keep|leave|make|fix"
    r"|only|never|always|instead|revert\w*|undo|don'?t|do not|not what)\b"
)
_LINKS = re.compile(r"(?:\s*https?://\S+)+\s*")
_OPENING = 240  # Further on, in a plan or a pasted log, such words say nothing of the user's mind.


def _is_made_of(vocabulary: frozenset[str], prompt: str) -> bool:
    words = re.findall(r"[^\W\d_]+", prompt[:200].lower())
    return len(words) <= _LONGEST_ASSENT and vocabulary.issuperset(words)


def request_in(prompt: str) -> str | None:
    """Return what a prompt asks for.

    None for a "yes", a "commit", a `!` line or a bare `/command`.
    """
    text = prompt.strip()
    command = _SLASH_COMMAND.match(text)
    if command:
        text = text[command.end() :]
        if len(text.split()) < 2 and text.isascii():
            return None
    if text.startswith("!") or text == "[image]" or _is_made_of(_HOUSEKEEPING, text):
        return None
    return text


def undoes_changes(prompt: str) -> bool:
    """Tell by its English wording whether a prompt reverts the agent's changes, or reports that."""
    return not _HEADING.match(prompt) and bool(_UNDOING.search(prompt[:_OPENING]))


def is_a_reversal(prompt: str) -> bool:
    """Tell by its English wording whether a prompt takes something back."""
    if undoes_changes(prompt):
        return True
    return not _HEADING.match(prompt) and bool(_REVERSAL.search(prompt[:_OPENING]))


def is_only_a_link(prompt: str) -> bool:
    return bool(_LINKS.fullmatch(prompt))


def _asks_or_reports(sentence: str) -> bool:
    if sentence.endswith(("?", "\uff1f")):
        return not _SUGGESTION.search(sentence)
    is_a_report = _REPORT.match(sentence) or _COMPLAINT.search(sentence)
    return bool(is_a_report) and not _DIRECTION.search(sentence)


def is_chatter(prompt: str) -> bool:
    """Tell whether a prompt holds only questions and reports of what happened."""
    sentences = [each.strip() for each in _SENTENCE_END.split(prompt[:_OPENING])]
    return all(map(_asks_or_reports, filter(None, sentences)))


def is_a_complaint(prompt: str) -> bool:
    return not _HEADING.match(prompt) and bool(_COMPLAINT.search(prompt[:_OPENING]))
