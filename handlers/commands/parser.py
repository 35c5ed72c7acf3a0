"""Parses a comment into typed commands. Nothing after this reads a command's arguments as text."""

import re
import unicodedata
from collections.abc import Callable, Mapping
from typing import get_args

from handlers.commands.scanner import CommandLine, find_command_lines
from handlers.commands.types import (
    AnswerCommand,
    ApproveCommand,
    AskCommand,
    BudgetCommand,
    CancelCommand,
    Command,
    ContextCommand,
    DismissCommand,
    FixCommand,
    HelpCommand,
    InvalidBudgetCommand,
    InvalidContextCommand,
    InvalidStartCommand,
    PauseCommand,
    ResumeCommand,
    ReviewCommand,
    ReviseCommand,
    StartCommand,
    StatusCommand,
    WaiveCommand,
)
from stages.toolkit.base.untrusted import clean
from stages.toolkit.config.choices import Landing, Mode, Rigor

START_CHOICES: Mapping[str, tuple[str, ...]] = {
    "mode": get_args(Mode),
    "rigor": get_args(Rigor),
    "landing": get_args(Landing),
}
START_SWITCHES = ("north_star_critical",)

_START_FILLERS = ("please", "now", "again")
_FIX_FILLERS = ("", "all", "please", "them", "it")
# Anything with a digit counts, so that a mistyped id is refused and never approves whatever is waiting.
_WAIT_ID = re.compile(r"(?=.*\d)[0-9a-z]{4,64}|[a-f]{6}")
_DOLLARS = re.compile(r"(?i)(?:to\s+)?(?:\$|usd\s*)?\s*(\d{1,7}(?:[.,]\d{1,2})?)\s*(?:\$|usd|dollars?)?[.!]?")
_FINDING_ID = r"#?F\s?\d+|`F\d+`|(?<![\w.])\d+(?=[\s,]|$)"
_FINDING_IDS = re.compile(rf"(?i)(?:(?:{_FINDING_ID})[\s,:;&–—-]*(?:and\s+)?)+")


def parse_commands(body: str, require_prefix: bool = False) -> list[Command]:
    """The commands in a comment, in order. A line that is repeated counts once."""
    lines = dict.fromkeys(find_command_lines(body, require_prefix))
    return [_PARSERS[line.name](line) for line in lines]


def _parse_start(line: CommandLine) -> StartCommand | InvalidStartCommand:
    campaign = False
    options: dict[str, str] = {}
    for word in re.sub(r"\s*[=:]\s*", "=", line.text.lower()).replace(",", " ").split():
        key, _, value = word.strip("`-.!").rpartition("=")
        value = value.strip("\"'")
        if not key and value == "campaign":
            campaign = True
        elif key or value not in _START_FILLERS:
            option = _start_option(key, value)
            if option is None:
                return InvalidStartCommand(word)
            key, value = option
            if options.setdefault(key, value) != value:
                return InvalidStartCommand(word)
    return StartCommand(campaign, options)


def _start_option(key: str, value: str) -> tuple[str, str] | None:
    """Read `mode=afk`, a bare `afk`, or the bare name of a switch."""
    if not key and value in START_SWITCHES:
        return value, "true"
    if key in START_SWITCHES and value in ("true", "false"):
        return key, value
    for name, values in START_CHOICES.items():
        if key in ("", name) and value in values:
            return name, value
    return None


def _parse_approve(line: CommandLine) -> ApproveCommand:
    first_word = line.text.lower().partition(" ")[0].strip("`.,!#")
    return ApproveCommand(first_word if _WAIT_ID.fullmatch(first_word) else None)


def _parse_fix(line: CommandLine) -> FixCommand:
    finding_ids, rest = _split_finding_ids(line.text)
    if finding_ids or rest.lower().strip(".!") in _FIX_FILLERS:
        return FixCommand(finding_ids)
    return FixCommand(unknown_word=rest.split()[0])


def _split_finding_ids(text: str) -> tuple[tuple[str, ...], str]:
    """Split "f1, 2 and #F3: too strict" into ("F1", "F2", "F3") and "too strict"."""
    plain = unicodedata.normalize("NFKC", text).strip()
    leading = _FINDING_IDS.match(plain)
    if leading is None:
        return (), text
    finding_ids = tuple(f"F{int(number)}" for number in re.findall(r"\d{1,9}", leading[0]))
    return finding_ids, clean(plain[leading.end() :]).strip()


def _parse_context(line: CommandLine) -> ContextCommand | InvalidContextCommand:
    word = line.text.lower().strip(".!")
    if word not in ("", "sync"):
        return InvalidContextCommand()
    return ContextCommand(sync=word == "sync")


def _parse_budget(line: CommandLine) -> BudgetCommand | InvalidBudgetCommand:
    amount = _DOLLARS.fullmatch(line.text)
    usd = float(amount[1].replace(",", ".")) if amount else 0
    return BudgetCommand(usd) if usd > 0 else InvalidBudgetCommand(line.text)


_PARSERS: dict[str, Callable[[CommandLine], Command]] = {
    "start": _parse_start,
    "approve": _parse_approve,
    "answer": lambda line: AnswerCommand(line.text),
    "revise": lambda line: ReviseCommand(line.text),
    "fix": _parse_fix,
    "dismiss": lambda line: DismissCommand(*_split_finding_ids(line.text)),
    "waive": lambda line: WaiveCommand(line.text),
    "ask": lambda line: AskCommand(line.text),
    "pause": lambda _: PauseCommand(),
    "resume": lambda _: ResumeCommand(),
    "cancel": lambda _: CancelCommand(),
    "review": lambda _: ReviewCommand(),
    "context": _parse_context,
    "budget": _parse_budget,
    "status": lambda _: StatusCommand(),
    "help": lambda line: HelpCommand(line.unknown_word),
}
