"""The exported page, in a real browser."""

import re

import pytest

from sessrec.render.export import activity, page
from sessrec.views.story.steps import Step
from sessrec.views.story.story import tell
from tests.support import work
from tests.support.browser import probe
from tests.support.machine import Session

MINUTE = 60 * 10**9
START = 1_750_000_000 * 10**9
HOSTILE = "</pre></script><script>alert(1)</script><img src=x onerror=alert(1)>\"'{{ 7*7 }}"
HELPERS = """
const shown = () => all("article").filter((entry) => !entry.hidden).map((entry) => entry.id);
const set = (selector, value, event) => {
  one(selector).value = value;
  one(selector).dispatchEvent(new Event(event));
  return shown();
};
const press = (key) => document.body.dispatchEvent(
  new KeyboardEvent("keydown", { key, bubbles: true }));
const background = () => getComputedStyle(document.body).backgroundColor;
"""


def turn(number, prompt, agent="claude", error=None):
    at = START + number * 7 * MINUTE
    status, code = ("failed", 1) if error else ("ok", 0)
    steps = [
        Step("prompt", prompt, "", None, "ok", None, None, at),
        Step("command", "pytest -q", error or "", "Bash", status, code, None, at + 1),
        Step("edit", "app.py", "", "Edit", "ok", None, None, at + 2),
        Step("reply", "Done.", "", None, "ok", None, None, at + 3),
    ]
    return work.turn(steps, id=number, agent=agent, started_at=at, ended_at=at + MINUTE)


def commit(number, subject):
    at = START + number * 7 * MINUTE
    return work.commit(subject, at=at)


@pytest.fixture
def small():
    items = [turn(0, "Add Retries", error="Timeout"), turn(1, "Cap retries", "codex")]
    return page.render(tell("repo", "retry", [*items, commit(2, "Tidy up")]))


def test_recorded_markup_stays_text_and_nothing_is_fetched(machine):
    repo = machine.managed(branch="retry")
    session = Session(machine, repo).prompt(f"{HOSTILE}\x1b[2J").ran(HOSTILE, 1, HOSTILE)
    session.edit("<img src=x>.py").stop(HOSTILE)
    machine.commit(repo, HOSTILE)
    text = machine.run("export", "retry", "--format", "html", cwd=repo).out
    assert "\x1b" not in text
    assert re.findall(r'href="(?!#|data:)|url\(|@import', text) == []
    found = probe(
        machine,
        text,
        """return {
          texts: [".prompt", ".commands code", "pre", ".reply", ".subject"].map(
            (selector) => one(selector).textContent),
          scripts: document.scripts.length,
          loaders: all("[src], [onerror]").length,
        };""",
    )
    assert [HOSTILE in one for one in found.pop("texts")] == [True] * 5
    assert found == {"scripts": 2, "loaders": 0}  # The page's script and the probe.


def test_the_policy_would_block_a_request(machine, small):
    with pytest.raises(AssertionError, match="Content Security Policy"):
        probe(machine, small.replace("</main>", '<img src="beside.png"></main>'), "return 1;")


def test_filters_folds_and_keys(machine, small):
    found = probe(
        machine,
        small,
        HELPERS
        + """const seen = { text: set("#text", "RETRIES", "input") };
        seen.both = set("#agent", "codex", "change");
        seen.count = one("#count").textContent;
        seen.none = [set("#text", "timeout", "input"), one("#nothing").hidden];
        seen.folded = set("#agent", "*", "change");
        press("Escape");
        seen.unaided = set("#agent", "", "change");
        one("svg a").dispatchEvent(new MouseEvent("click", { bubbles: true }));
        seen.afterBar = shown().length;
        press("/");
        seen.focus = document.activeElement.id;
        seen.open = [all("main details[open]").length];
        one("#unfold").click();
        seen.open.push(all("details:not([open])").length);
        seen.unreachable = all("a, button, input, select, summary").filter(
          (control) => control.tabIndex < 0).length;
        return seen;""",
    )
    assert found == {
        "text": ["item-0", "item-1"],
        "both": ["item-1"],
        "count": "1 of 3",
        "none": [[], False],
        "folded": ["item-0"],
        "unaided": ["item-2"],
        "afterBar": 3,
        "focus": "text",
        "open": [0, 0],
        "unreachable": 0,
    }


def test_colours_follow_the_system_until_switched(machine, small):
    body = HELPERS + 'const was = background(); one("#theme").click(); return [was, background()];'
    light, dark = probe(machine, small, body)
    assert light != dark
    assert probe(machine, small, body, "--blink-settings=preferredColorScheme=0") == [dark, light]


def test_long_words_fit_a_phone(machine):
    word = "x" * 300
    text = page.render(tell(word, word, [turn(0, word, error=word), commit(1, word)]))
    # A headless window is never as narrow as a phone, so the page itself is narrowed.
    body = """document.documentElement.style.width = "320px";
    one("#unfold").click();
    for (const entry of all("article")) entry.style.contentVisibility = "visible";
    return Math.max(...all("body, article").map((box) => box.scrollWidth));"""
    assert probe(machine, text, body) == 320


def test_two_thousand_turns_can_be_filtered(machine):
    text = page.render(tell("repo", "long", [turn(n, f"Step n{n}.") for n in range(2000)]))
    body = HELPERS + 'return [shown().length, set("#text", "n1999.", "input")];'
    assert probe(machine, text, body) == [2000, ["item-1999"]]


@pytest.mark.parametrize("count", [2, 60, 61, 500])
def test_the_chart_counts_every_step_in_few_bars(count):
    items = [turn(0, "a", error="no"), *(turn(n, "b") for n in range(1, count)), commit(count, "c")]
    bars = activity.chart(tell("repo", "x", items)).bars
    counts = [(bar.edits, bar.commands, bar.failures, bar.commits) for bar in bars]
    assert list(map(sum, zip(*counts, strict=True))) == [count, count - 1, 1, 1]
    assert (bars[0].first_item, bars[0].failures, bars[-1].commits) == (0, 1, 1)
    assert len(bars) <= 60


def test_a_reply_is_rendered_highlighted_and_previewed_by_its_substance(machine):
    reply = (
        "Perfect!\n\n## Summary\n\nUploads now **back off** in `send`.\n\n"
        "| a | b |\n|:-:|--:|\n| 1 | 2 |\n\n![chart](https://example.invalid/c.png)\n\n"
        "[run](javascript:alert(1))\n\n```python\ndef send(): ...\n```\n" + "\nMore.\n" * 9
    )
    text = page.render(tell("repo", "x", [work.turn([Step("reply", reply)])]))
    body = """const colour = (selector) => getComputedStyle(one(selector)).color;
    return [
      one(".reply summary").textContent.slice(0, 29),
      all(".reply td").length,
      colour(".reply .k") !== colour(".reply pre"),
      all(".reply img").length,
      all(".reply a").map((link) => link.href),
    ];"""
    expected = ["Uploads now back off in send.", 2, True, 0, ["https://example.invalid/c.png"]]
    assert probe(machine, text, body) == expected
