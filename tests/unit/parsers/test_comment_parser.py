import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from handlers.commands.scanner import CommandLine, find_command_lines
from handlers.commands.table import COMMANDS, help_table


def commands(body, **options):
    return [(command.name, command.text) for command in find_command_lines(body, **options)]


@pytest.mark.parametrize(
    "body",
    [
        "/approve\r\n",
        "/APPROVE.",
        "/approve!!",
        "\ufeff/approve",
        "\u200b/app\u200drove\u200e",
        "\xa0/approve\xa0",
        "\u3000\uff0fapprove\u3002",
        "\uff0f\uff41\uff50\uff50\uff52\uff4f\uff56\uff45",
        "/arcus: approve",
        "/Arcus\xa0/Approve",
        "/arcus\u3000approve",
        "/approve <!-- from a saved reply -->",
        "Good plan\r/approve",
        "/approve\n---\nand thanks",
        "- one point\n/approve",
        "> the plan\n>\n/approve",
        "```\ncode\n```\n/approve",
        "a stray ` tick\n\n/approve\n\nanother `",
        '<img src="shot.png">\n/approve',
        "<details><summary>Log</summary>\n\ntext\n\n</details>\n\n/approve",
        "the `<code>` tag\n\n/approve",
        "On Tue, 5 Jan 2027, Arcus wrote:\n> Reply with\n> /cancel\n\n/approve",
        "/approve\n\n-- \nmaintainer\n/cancel",
        "/approve\n\n-----Original Message-----\n/cancel",
        "/approve\n\n________________________________\nFrom: Arcus\nSent: Tuesday\n\n/cancel",
        "/approve\n\nOn Tue, 5 Jan 2027, Arcus <\nbot@example.com> wrote:\n\n/cancel",
    ],
)
def test_approval_as_people_type_it(body):
    assert commands(body) == [("approve", "")]


@pytest.mark.parametrize(
    "body",
    [
        "",
        "please /approve",
        "/approve?",
        "/approves",
        "/approve-all",
        "/review/latest",
        "/start.sh fails",
        "/arcus-next approve",
        "/hold",
        "- /approve",
        "> /approve",
        "> carried on lazily\n/approve",
        "> `code`\n/approve",
        "- > in a list\n  /approve",
        "    /approve",
        "\t/approve",
        "Type:\n    /approve",
        "~~~\n/approve\n~~~",
        "```\n/approve",
        "````\n```\n/approve\n```\n````",
        "1. run\n   ```\n   /approve\n   ```",
        "`a span over\n/approve\nthree lines`",
        "text <!--\n/approve\n--> text",
        "<!-- never closed\n\n/approve",
        "<pre>\n\n/approve\n</pre>",
        "see <code>\n/approve\n</code>",
        "<BLOCKQUOTE>\n\n/approve\n\n</BLOCKQUOTE>",
        "<details>\n<details>\n</details>\n\n/approve\n\n</details>",
        '<img alt="\n/approve\n">',
    ],
)
def test_no_command(body):
    assert commands(body) == []


@pytest.mark.parametrize(
    ("body", "expected"),
    [
        ("/approve `3fa9c1`.\nThanks", [("approve", "3fa9c1")]),
        ("/budget\u3000\uff13\uff10\n/resume", [("budget", "30"), ("resume", "")]),
        ("/start  campaign mode=afk", [("start", "campaign mode=afk")]),
        ("/revise: keep `x`\r\n\r\nand y\n/status", [("revise", "keep `x`\n\nand y"), ("status", "")]),
        ("/revise\n```\n/cancel\n```", [("revise", "```\n/cancel\n```")]),
        ("/ask /start.sh?\n/other bot", [("ask", "/start.sh?\n/other bot")]),
        ("/revise整数で", [("revise", "整数で")]),
        ("/answer a <!-- or b -->", [("answer", "a")]),
        ("/answer b\n\nSent from my phone", [("answer", "b")]),
        ("/answer b\n\nOn 5 Jan 2027, Arcus wrote:\n> Which?", [("answer", "b")]),
    ],
)
def test_a_commands_text(body, expected):
    assert commands(body) == expected


def test_the_prefix_alone_or_with_an_unknown_word_gets_help():
    assert find_command_lines("/arcus") == [CommandLine("help", prefixed=True)]
    assert find_command_lines("/arcus aproove now") == [CommandLine("help", prefixed=True, unknown_word="aproove")]


def test_the_prefix_can_be_required():
    assert commands("/cancel\n/arcus revise this\n/review", require_prefix=True) == [("revise", "this\n/review")]


@pytest.mark.parametrize("spec", COMMANDS, ids=lambda spec: spec.name)
def test_each_command_is_understood_and_in_the_help(spec):
    assert [command.name for command in find_command_lines(spec.usage)] == [spec.name]
    assert spec.usage in help_table()


FRAGMENTS = [
    "/approve",
    "/arcus ",
    "/revise ",
    "\n",
    "\n\n",
    "`",
    "```",
    "> ",
    "    ",
    "<!--",
    "-->",
    "<pre>",
    "- ",
    "é",
]
BODIES = st.lists(st.sampled_from(FRAGMENTS) | st.text(max_size=2), max_size=14).map("".join)


@settings(derandomize=True, max_examples=300)
@given(BODIES.filter(lambda body: "\r" not in body))
def test_line_ends_do_not_matter_and_quoting_silences_everything(body):
    assert find_command_lines("\ufeff" + body.replace("\n", "\r\n")) == find_command_lines(body)
    assert find_command_lines("> " + body.replace("\n", "\n> ")) == []
    assert find_command_lines(f"~~~~~~~~\n{body}\n~~~~~~~~") == []
    assert commands(f"/cancel\n\n{body}")[0] == ("cancel", "")
