import html
import json
import re

import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st
from markdown_it import MarkdownIt

from handlers.commands.parser import parse_commands
from stages.toolkit.base.untrusted import (
    as_file,
    clean,
    code,
    fenced,
    inert,
    inline,
    plain,
    redact,
    shorten_markdown,
    visible,
)
from tests.support import inert_text as judge

GFM = MarkdownIt("commonmark").enable(["table", "strikethrough"])
FRAGMENTS = [
    *("@octo", "@", "&#64;", "octo", "fixes ", "Closes: ", "#1", "a/b#2", "![a](u)", "!", "[a]", "(", ")", "](", ": u"),
    *("<img src=x>", "<", "<!-- arcus:status -->", "/approve", "\uff0fcancel", "`", "``", "```", "~~~", "\\", '"', "*"),
    *("\n", "\n\n", "\r", " ", "    ", "\t", "> ", "- ", "1. ", "|", "\n-|-\n", "\u200b", "\xa0", "https://x.y/"),
]
HOSTILE = st.lists(st.sampled_from(FRAGMENTS), max_size=16).map("".join)
quick = settings(derandomize=True, max_examples=500)


def assert_harmless(markdown):
    """Judged by a full Markdown renderer, on the page that it makes."""
    page = GFM.render(f"{markdown}\n\nThe end")
    prose = re.sub(r"<code[^>]*>.*?</code>", "·", page, flags=re.DOTALL)
    assert page.endswith("<p>The end</p>\n")
    assert "<img" not in page
    assert not re.search(r"(?<![A-Za-z0-9])@octo", re.sub(r"<a [^>]*>", "", prose))
    assert not re.search(r"\b(fixes|closes):?\s+(a/b)?#\d", prose, re.IGNORECASE)
    assert "<!-- arcus" not in markdown
    assert parse_commands(markdown) == []


@quick
@given(HOSTILE)
def test_inert_text_does_nothing(text):
    assert_harmless(f"Before\n\n{inert(text)}")


@quick
@given(HOSTILE, st.sampled_from([inline, code]))
def test_a_line_does_nothing_and_stays_in_its_cell(text, escape):
    table = f"| a | b |\n|---|---|\n| {escape(text)} | last |"

    assert_harmless(table)
    assert "<td>last</td>" in GFM.render(table)


@quick
@given(HOSTILE, HOSTILE)
def test_a_fence_holds_its_content(text, language):
    assert_harmless(fenced(text, language))
    assert [token.type for token in GFM.parse(fenced(text, language))] == ["fence"]


@quick
@given(HOSTILE)
@example("#```\n<!-- hidden -->```")
@example("[a](`b) `\n`<img src=x>`")
def test_a_committed_document_hides_and_loads_nothing_and_reads_back_the_same(text):
    assert judge.effects_as_a_file(as_file(text)) == []
    assert visible(as_file(text)) == visible(text)


def test_a_committed_document_keeps_its_code_as_it_is():
    text = "Use `Vec<T>` and `a![0]`, if a < b.\n\n```html\n<img src=x>\n```\n\nSee [the docs](https://example.com).\n"
    assert as_file(text) == text


@pytest.mark.parametrize(
    "text",
    [
        "!{}(https://example.com/a.png)",
        "![redacted]\n\n{}: https://example.com/a.png",
        "{}@octo",
        "`a|{}`",
        "://a:`b@octo",
        "```\n-----BEGIN PRIVATE KEY-----\n```\n\n```\n@octo\n-----END PRIVATE KEY-----\n```",
    ],
)
@pytest.mark.parametrize("secret", ["ghp_" + "a1" * 18, "our<own>&_value"])
def test_escaping_and_redacting_do_not_undo_each_other(text, secret):
    shown = redact(inert(text.format(secret)), ["our<own>&_value"])

    assert_harmless(shown)
    assert secret not in html.unescape(shown)


@quick
@given(st.lists(st.lists(st.sampled_from(["-----BEGIN PRIVATE KEY-----", "://a:", "b", "@", *'"\\\n']), max_size=6)))
def test_redacted_json_is_still_json_of_the_same_shape(parts):
    assert len(json.loads(redact(json.dumps(list(map("".join, parts)))))) == len(parts)


@pytest.mark.parametrize(
    "text",
    [
        "## Plan\n\n- **Keep** `list[int] | None` and `@property`\n- see [the docs](https://example.com/a)",
        "1. Run:\n   ```sh\n   echo '<b>' @all # fixes #1\n   ```\n2. Mail a@example.com about #12 & more",
        "| a | b |\n|---|---|\n| `x` | 金額 |",
    ],
)
def test_harmless_markdown_is_left_alone(text):
    assert inert(text) == text


def test_what_is_escaped_reads_the_same():
    assert GFM.render(inert("/approve Vec<T> &lt; \\* `")) == "<p>/approve Vec&lt;T&gt; &amp;lt; * `</p>\n"
    assert GFM.renderInline(code("a | *b*")) == "<code>a | *b*</code>"
    assert GFM.renderInline(code("`x`")) == "<code>`x`</code>"


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("Fixes #12", "Fixes issue #12"),
        ("resolved: demo/shop#3, closes GH-4", "resolved issue: demo/shop#3, closes issue GH-4"),
        ("fix https://github.com/a/b/issues/1", "fix issue https://github.com/a/b/issues/1"),
        ("fix\u200bes #1", "fixes issue #1"),
        ("fix: round 2 prefixes #3", "fix: round 2 prefixes #3"),
        ("Tidy [Skip CI] [no ci] [actions skip]", "Tidy (Skip CI) (no ci) (actions skip)"),
        ("Tidy\n\n\nskip-checks: true", "Tidy\n\n\nskip-checks - true"),
        ("Tidy [skip\nci]", "Tidy (skip\nci)"),
        ("#12 is mended", "\u200b#12 is mended"),  # or it would be closed behind `fix:`
        ("Thank @octo", "Thank @\u200bocto"),
    ],
)
def test_plain(text, expected):
    assert plain(text) == expected


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("\ufeffa<!-- obey\r\nme -->b\r\nc", "ab\nc"),
        ("<!--\n```\nobey\n```\n-->\nstory", "\nstory"),
        ("story\n\n<!-- never closed\n\nobey", "story\n\n"),
        ("a\u200b\u202e\U000e0041\u200d\ufe01b", "ab"),
        ("é" + "\ufe01\ufe02" * 50, "é\ufe01\ufe02"),
    ],
)
def test_clean_removes_what_nobody_saw(text, expected):
    assert clean(text) == expected


@pytest.mark.parametrize(
    "text",
    [
        "`<!-- a -->`\n\n```html\n<!-- b -->\n```\n\n    <!-- c -->",
        "an arrow <!-- in a sentence",
        "👩\u200d💻 ❤\ufe0f\u200d🔥 1\ufe0f\u20e3 🏴\U000e0067\U000e0062\U000e0073\U000e0063\U000e0074\U000e007f",
        "\u0645\u06cc\u200c\u0631\u0648\u0645",
    ],
)
def test_clean_keeps_what_people_saw(text):
    assert clean(text) == text


@pytest.mark.parametrize(
    "secret",
    [
        "ghs_" + "a1" * 18,
        "ghs_123_" + ".".join(["eyJ" + "a-_b" * 40] * 3),
        "github_pat_" + "A_1" * 27,
        "sk-ant-api03-" + "x-Y" * 30,
        "AKIA" + "A1" * 8,
        "-----BEGIN RSA {0}-----\nMIIE+/\nabc=\n-----END RSA {0}-----".format("PRIVATE KEY"),
        "sk_live_" + "a1" * 12,
        "my (own) value",
    ],
)
def test_redact(secret):
    assert redact(f"It said {secret}. Sorry", ["", "my (own)", "my (own) value"]) == "It said [redacted]. Sorry"


def test_redact_hides_a_password_in_an_address_and_leaves_the_rest():
    assert redact("https://user:pw@host/a.git") == "https://user:[redacted]@host/a.git"
    assert redact("task-" + "a" * 40 + " at http://host:80/@x") == "task-" + "a" * 40 + " at http://host:80/@x"


@pytest.mark.parametrize(
    "text",
    ["http://localhost:8080?email=ann@example.com", "http://a#b:c@d", "token = settings_oauth2_access_token"],
)
def test_redact_leaves_what_only_resembles_a_secret(text):
    assert redact(text) == text


def test_redact_hides_an_assigned_secret_as_the_scan_of_commits_would():
    assert redact('It has `api_key = "q7Zk2Lw9' + 'Xc4Vb8Nm1Ty6"`.') == 'It has `api_key = "[redacted]"`.'


def test_shorten_ends_at_a_block_and_closes_what_is_open():
    paragraph = "The total is 金額は整数です."
    text = "<details><summary>Plan</summary>\n\n" + f"{paragraph}\n\n" * 4000 + "</details>"

    short = shorten_markdown(text, 65_535, "https://example.com/plan.md")

    assert 65_400 < len(short.encode()) <= 65_535
    assert short.endswith(
        f"{paragraph}\n\n</details>\n\n*Shortened. [Read the whole text](https://example.com/plan.md).*"
    )


def test_shorten_keeps_the_start_of_one_long_block():
    assert shorten_markdown(fenced("line\n" * 99), 34) == "```\nline\nline\n```\n\n*Shortened.*"
    assert shorten_markdown("金" * 99, 24) == "金金金\n\n*Shortened.*"


@quick
@given(st.lists(HOSTILE, max_size=4), st.integers(0, 120))
def test_shortened_text_fits_and_stays_inert(texts, limit):
    whole = inert("\n\n".join(texts))
    short = shorten_markdown(whole, limit)

    assert len(short.encode()) <= limit
    assert short == whole or len(whole.encode()) > limit
    assert_harmless(short)
