"""An agent's Markdown is rendered, and acts on nothing around it."""

import re
from html import escape

from hypothesis import given, settings
from hypothesis import strategies as st
from markdown_it import MarkdownIt

from sessrec.render import prose

PARSER = MarkdownIt("commonmark").enable(["table", "strikethrough"])
PIECES = [
    *"` ``` ~~~ # === --- <script> </details> <!-- <b * _ \\ &lt; &#10; > - 1. | [ ] ( ! a".split(),
    *("\n", "\n\n", "\r", "    ", "\t", " ", "\n# h", "\n|a|\n|-|\n", "\x1b[2J"),
    *("![a](https://x.invalid/i.png)", "[a](javascript:b)", "\n[a]: https://x.invalid\n", "![a]"),
]
MARKDOWN = st.lists(st.sampled_from(PIECES), max_size=12).map("".join)


def test_emphasis_lists_tables_and_code_stay():
    reply = "## Plan\n\n- **one** `a<b>`\n\n| a |\n|---|\n| 1 |\n\n```py\nx = 1\n```"
    html = PARSER.render(prose.quoted(reply))
    kept = ("<strong>Plan", "<li><strong>one", "<code>a&lt;b&gt;", "<td>1", 'class="language-py"')
    assert [part for part in kept if part not in html] == []


@settings(max_examples=1500)
@given(MARKDOWN)
def test_nothing_acts_outside_the_quote(text):
    html = PARSER.render(f"{prose.quoted(text)}\n\n# After [a] {prose.line(text)}\n")
    inside, _, after = html.rpartition("</blockquote>\n")
    assert re.fullmatch(r"<h1>After \[a\](?:[^<]|</?code>)*</h1>\n", after)
    assert not re.search(r'<(?:h\d|img|script|/?details|!--|b\b)|href="(?!https:)|\x1b', inside)


def test_what_only_looks_like_markup_keeps_its_characters():
    line = "HEAD~1..HEAD~2, ~/a and b~ c, <T>, <a@b.invalid> and a[1]: b"
    html = PARSER.render(prose.quoted(f"# Heading\n\n{line}\n\n[a]: b"))
    assert f"<p>{escape(line)}</p>\n<p>[a]: b</p>" in html


def test_text_that_nests_without_end_is_set_as_code():
    text = "> " * 500 + "# a"
    assert prose.safe(text) == f"```\n{text}\n```"


def test_a_name_between_underscores_can_still_be_searched_for():
    line = "é/__init__.py, _a_, *b*, ~~c~~"
    assert prose.safe(f"# Files\n\n{line}") == f"**Files**\n\n{line}"
