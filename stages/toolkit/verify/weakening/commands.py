"""Test, type and lint commands that were dropped, narrowed or told never to fail, wherever they are written."""

import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

from stages.toolkit.project.languages.registry import any_sign
from stages.toolkit.verify.change import Change, FileVersion
from stages.toolkit.verify.result import Problem
from stages.toolkit.verify.weakening.replaced_tools import successor_of
from stages.toolkit.verify.weakening.settings_formats import UnreadableSettings, parse_settings

# The names of flags and settings that hold a lower or an upper bound.
MINIMUM = re.compile(r"fail[-_]under\w*|^-*(lines|branches|functions|statements|target|min\w*[-_]coverage)$")
MAXIMUM = re.compile(r"^-*max[-_](?!workers|concurrency)|line[-_]length|min[-_]complexity")
_CHECK_COMMANDS = any_sign(lambda signs: signs.check_commands)
_CHECK = re.compile(
    rf"(?:^|[\s/\"'(])({_CHECK_COMMANDS}|(?:make|just)(?: run)? (?:test|check|lint)|arcus verify)(?=$|[\s\"')])"
)
_NOT_A_RUN = re.compile(r"^[@-]*(echo|printf|#|true\b|:\s)|\b(install|add|pip|import)\b")
_IGNORES_FAILURE = re.compile(r"^(commands\s*=\s*)?@?-|\|\|(?!\s*(exit [1-9$]|\{))|;\s*(true|exit 0|echo)")
_NARROWS = re.compile(
    r"-[kmtx]$|-[km]\W|-run$|-skip$|-short$|-A$|--(deselect|ignore\w*|ignore-\w+|exclude\w*|skip|grep|lf|last-failed|co"
    r"|collect-only|no-run|no-cov|exit-zero|pass-?with-?no-?tests|test-?name-?pattern|test-(skip-pattern|only)|disable\S*"
    r"|test-?path-?\w*|only-?changed|changed|update\S*|snapshot-update|lib|no-strict\S*|extend-ignore|noCheck|advise)$|-u$",
    re.IGNORECASE,
)
_PRELOADS = re.compile(r"-p (?!no:)|(--import|--require|-r) \.")
_TIGHTENS = re.compile(r"--(strict\S*|doctest-modules|check\S*|all\S*|workspace|deny)$|-(race|D|W\w*)$")
_TAKES_A_VALUE = re.compile(
    r"-[cnpoPrWD]$|--?\S*(report\w*|config|cov|coverprofile|junit-?xml|dir|import|require|loader|timeout|output\S*|tb"
    r"|destination|project|format|basetemp|workers|durations|env|features|color|maxfail|count|tags)$"
)
_EVERYTHING = re.compile(r"\.?/?(\.\.\.|tests?|src)?/?|run|check|discover|\W*[$%{].*|\d+|\d?>.*")
_COMMAND_FILES = any_sign(lambda signs: signs.command_files)
_SCRIPT = re.compile(
    rf"(?i)(^|/)((gnu)?makefile|justfile|\.gitlab-ci\.yml|[^/]+\.(sh|mk)|{_COMMAND_FILES})$"
    r"|^\.github/workflows/|^(scripts?|bin|ci|\.ci)/[^./]+$"
)


@dataclass(frozen=True)
class CheckCommand:
    """One call of a test runner, linter or type checker in a script."""

    program: str
    arguments: tuple[str, ...]
    cannot_fail: bool  # Its exit status is ignored, as after `|| true`.
    line: str

    def is_as_strict_as(self, old: "CheckCommand") -> bool:
        if self.cannot_fail and not old.cannot_fail:
            return False
        return not weakened_arguments(old.arguments, self.arguments)


def number(text: str) -> float | None:
    """The value of `90`, `1.5` or `90%`, or None for any other text."""
    return float(match[1]) if (match := re.fullmatch(r"(-?\d+(?:\.\d+)?)%?", text)) else None


def weakened_commands(change: Change) -> Iterator[Problem]:
    after = {version.path: _entry_points(version) for version in change.new if _SCRIPT.search(version.path)}
    anywhere = [check for entries in after.values() for checks in entries.values() for check in checks]
    for old in (version for version in change.old if _SCRIPT.search(version.path)):
        path = change.moves.get(old.path, old.path)
        lost: dict[CheckCommand, list[CheckCommand]] = {}
        for name, checks in _entry_points(old).items():
            present = after.get(path, {}).get(name, anywhere) if name else anywhere
            lost |= {check: present for check in checks if not _is_kept(check, checks, present)}
        for check, present in lost.items():
            yield Problem(
                message=f"the command that runs {check.program} was dropped, narrowed or kept from failing",
                path=path,
                before=check.line,
                after=next((new.line for new in present if new.program == check.program), None),
                needs_consent=True,
            )


def _is_kept(check: CheckCommand, before: list[CheckCommand], after: list[CheckCommand]) -> bool:
    """Whether a command in `after` does all that `check` did, with the same tool or with one that replaces it."""
    successor = successor_of(check.program, (old.program for old in before), (new.program for new in after))
    return any(new.program in (check.program, successor) and new.is_as_strict_as(check) for new in after)


def weakened_arguments(old: Sequence[str], new: Sequence[str]) -> bool:
    """Whether a command's new arguments select less, preload code, or loosen a threshold."""
    (old_flags, old_targets), (new_flags, new_targets) = _parsed(old), _parsed(new)
    if any(_NARROWS.match(flag) and flag != "-x" for flag, _ in new_flags - old_flags):
        return True
    if any(_PRELOADS.match(f"{flag} {value}") for flag, value in new_flags - old_flags):
        return True
    values = dict(new_flags)
    for flag, value in old_flags - new_flags:
        before, after = number(value), number(values.get(flag, ""))
        if before is not None and MINIMUM.search(flag):
            is_weaker = after is None or after < before
        elif before is not None and MAXIMUM.search(flag):
            is_weaker = after is None or after > before
        else:
            is_weaker = bool(_TIGHTENS.match(flag))
        if is_weaker:
            return True
    if not new_targets:  # No target means everything.
        return False
    return not old_targets or not all(any(_includes(new, old) for new in new_targets) for old in old_targets)


def _includes(target: str, other: str) -> bool:
    """Whether a file, folder or glob takes in all that another does."""
    return other in (target, target.replace("**/", "")) or other.startswith(f"{target}/")


def _parsed(arguments: Sequence[str]) -> tuple[set[tuple[str, str]], set[str]]:
    """A command's flags with their values, and the files or folders to which it is limited."""
    flags, targets = set(), set()
    words = [word.strip("\"',()") for word in arguments]
    while words:
        word = words.pop(0)
        flag, equals, value = word.partition("=")
        if not word.startswith("-"):
            targets.add(word.removeprefix("./").rstrip("/"))
            continue
        has_value = any(kind.search(flag) for kind in (_TAKES_A_VALUE, MINIMUM, MAXIMUM)) or _NARROWS.match(flag)
        if has_value and not equals and words and not words[0].startswith("-"):
            value = words.pop(0)
        flags.add((flag, value))
    return flags, {target for target in targets if not _EVERYTHING.fullmatch(target)}


def _entry_points(version: FileVersion) -> dict[str, list[CheckCommand]]:
    """The checks behind each script or target that has a name, and under "" those of a file that has none."""
    if re.search(r"(?i)(make|just)file$|\.mk$", version.name):
        return _checks_by_script(_make_recipes(version.text), r"(?:^needs|\bmake|\(MAKE\)|\bjust) ([\w .-]+)")
    if version.suffix not in (".json", ".toml", ".yml", ".yaml"):
        return {"": _checks(re.sub(r"(?m)^(deps|allowlist_externals)\s*=.*(\n[ \t]+.*)*", "", version.text))}
    content: Any = None
    with suppress(UnreadableSettings):
        content = parse_settings(version)
    if version.name == "package.json":
        scripts = content.get("scripts") if isinstance(content, dict) else None
        named = {name: str(text) for name, text in scripts.items()} if isinstance(scripts, dict) else {}
        return _checks_by_script(named, r"\b(?:npm|pnpm|yarn|run-[sp]|npm-run-all)(?: run)? ([\w :.-]+)")
    return {"": list(_checks_in_steps(content, is_command=False, cannot_fail=False))}


def _make_recipes(text: str) -> dict[str, str]:
    """Each target's commands with variables filled in, after a line `needs ...` that lists its prerequisites."""
    variables = dict(re.findall(r"(?m)^(\w+)\s*[:?]?=\s*(.*)$", text))
    text = re.sub(r"\$[({](\w+)[)}]", lambda match: variables.get(match[1], match[0]), text)
    ignores_errors = " || true" if re.search(r"(?m)^\.IGNORE", text) else ""
    rules = re.findall(r"(?m)^(\w[\w.-]*)[^:=\n]*:(?!=)(.*)((?:\n[ \t].*|\n(?=\n*[ \t]))*)", text.replace("\\\n", " "))
    return {
        name: f"needs {needs}" + f"{recipe}\n".replace("\n", f"{ignores_errors}\n") for name, needs, recipe in rules
    }


def _checks_by_script(scripts: dict[str, str], reference: str) -> dict[str, list[CheckCommand]]:
    """The checks that each script runs, itself or through the others. `reference` matches a call of another."""

    def reached(name: str) -> list[str]:
        names = [name]
        for current in names:  # grows as it goes
            words = " ".join(re.findall(reference, scripts[current], re.MULTILINE)).split()
            names.extend(word for word in dict.fromkeys(words) if word in scripts and word not in names)
        return names

    return {name: [check for other in reached(name) for check in _checks(scripts[other])] for name in scripts}


def _checks_in_steps(value: Any, is_command: bool, cannot_fail: bool) -> Iterator[CheckCommand]:
    """The checks under keys such as `run` and `commands`, anywhere in a workflow or a TOML file."""
    if isinstance(value, dict):
        never = str(value.get("if")).strip("${} ") == "false"
        cannot_fail = cannot_fail or never or "true" in (value.get("continue-on-error"), value.get("allow_failure"))
        for key, inner in value.items():
            yield from _checks_in_steps(
                inner, is_command or key in ("run", "script", "scripts", "tasks", "commands"), cannot_fail
            )
    elif isinstance(value, list):
        for inner in value:
            is_argv = is_command and isinstance(inner, list)  # as tox writes a command in TOML
            step = " ".join(word for word in inner if isinstance(word, str)) if is_argv else inner
            yield from _checks_in_steps(step, is_command, cannot_fail)
    elif is_command:
        yield from _checks(str(value), cannot_fail)


def _checks(script: str, cannot_fail: bool = False) -> list[CheckCommand]:
    """The checks in a shell script."""
    checks = []
    for line in (line.strip()[:2000] for line in script.replace("\\\n", " ").split("\n")):
        cannot_fail = cannot_fail or bool(re.match(r"@?exit 0\b|set \+e", line))
        excused = cannot_fail or bool(_IGNORES_FAILURE.search(line))
        for command in map(str.strip, re.split(r"&&|\|\|?|;|\s#", line)):
            if not _NOT_A_RUN.search(command) and (matches := list(_CHECK.finditer(command))):
                ends = [match.start() for match in matches[1:]] + [len(command)]
                for match, end in zip(matches, ends, strict=True):
                    checks.append(CheckCommand(match[1], tuple(command[match.end() : end].split()), excused, line))
    return checks
