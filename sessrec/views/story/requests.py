"""Classifying a prompt by its English wording: a request, a reversal, a complaint or chatter."""

import re

from sessrec.base.patterns import lazy_pattern
from sessrec.views.story import wording

# The words of a "yes", a greeting or a chore.
_ROUTINE = frozenset(
    """y yes yeah yep yup ok okay k sure fine good great perfect right correct agreed approved lgtm
    go on ahead for with continue proceed resume next retry try again do it that this them both all
    so please pls plz thanks thank you sounds looks lets let s make apply implement fix the plan
    option first second third one a b c and then now
    oui ja si sí sim da 好 好的 是 继续 はい 네 да
    commit push pull merge rebase git changes change your my recent these everything to main
    master pr create open can we update changelog hi hello hey there clear exit
    what whats is until done finished remaining tasks steps work keep going carry""".split()
)
_LONGEST_ROUTINE = 7  # In words.
_REVERSAL = lazy_pattern(
    r"(?i)\A\W*(?:no|nope|non|nein|wait|stop|actually|hmm+|but|don'?t|do not)\b"
    r"|\b(?:revert|undo|roll ?back|instead|scrap|on second thought|changed my mind|start over"
    r"|i(?:['\u2019]ve| have)? (?:reverted|undid|undone|rolled back)"
    r"|go back to|(?:that'?s|this is) not (?:what|right|it)|not what i|i (?:said|meant|told you)"
    r"|i (?:don'?t|do not|didn'?t) (?:want|like|ask)|you (?:should not|shouldn'?t|must not))\b"
)
_UNDOING = lazy_pattern(
    r"(?i)(?:\b(?:i|we)(?:['\u2019]ve| have)? (?:just )?"
    r"(?:reverted|undid|undone|rolled back|discarded)"
    r"|(?:^|[.,!] |\b(?:please|let'?s|can you) )(?:revert|undo|roll ?back|discard|scrap))"
    r" (?:all (?:of )?)?(?:your|that|it|everything|what you"
    r"|(?:the|this|these|those) (?:last |latest )?(?:change|edit)s?)\b"
)
_COMPLAINT = lazy_pattern(
    r"(?i)\b(?:still|wrong|incorrect|broken?|crash\w*|regression|fail(?:s|ed|ing)|no longer"
    r"|(?:not|\w+n'?t) (?:work|show|appear|display|load|see|seem)\w*|you (?:forgot|missed)"
    r"|(?:an|this|the same) (?:error|bug))\b|\w*error:|traceback"
)
_SENTENCE_END = lazy_pattern(r"(?<=[.!?])\s+|(?<=\uff1f)|\n")
_SUGGESTION = lazy_pattern(r"(?i)\b(?:why not|how about|(?:can|could|would) (?:you|we)|please)\b")
_REPORT = lazy_pattern(
    r"(?i)\A(?:\W*(?:ok|okay|hmm+|so|and|but|now|yes|no)\b)*\W*"
    r"(?:it'?s|it (?:is|was|works|worked)|(?:i'?m |i am )?(?:getting|seeing)|i (?:get|got|see)"
    r"|seems|looks like)\b"
)
_DIRECTION = lazy_pattern(
    r"(?i)\b(?:should\w*|must|needs?|want|prefer|better|please|let'?s|use|keep|leave|make|fix"
    r"|only|never|always|instead|revert\w*|undo|don'?t|do not|not what)\b"
)
_LINKS = lazy_pattern(r"(?:\s*https?://\S+)+\s*")
_OPENING = 240  # Further on, in a plan or a pasted log, such words say nothing of the user's mind.


def asks_for_something(prompt: str) -> bool:
    """Tell whether a prompt is more than a "yes", a "commit", a `!` line or a bare `/command`."""
    text = wording.typed_words(prompt)
    if wording.is_a_command(prompt) and len(text.split()) < 2 and text.isascii():
        return False
    words = re.findall(r"[^\W\d_]+", text[:200].lower())
    is_routine = len(words) <= _LONGEST_ROUTINE and _ROUTINE.issuperset(words)
    return not is_routine and text != "[image]"


def _opens_with(pattern: re.Pattern[str], prompt: str) -> bool:
    """Search the start of a prompt, unless it is a pasted plan."""
    return not wording.has_a_heading(prompt) and bool(pattern.search(prompt[:_OPENING]))


def undoes_changes(prompt: str) -> bool:
    """Tell whether a prompt reverts the agent's changes, or reports that."""
    return _opens_with(_UNDOING, prompt)


def is_a_reversal(prompt: str) -> bool:
    """Tell whether a prompt takes something back."""
    return undoes_changes(prompt) or _opens_with(_REVERSAL, prompt)


def is_a_complaint(prompt: str) -> bool:
    return _opens_with(_COMPLAINT, prompt)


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
