"""Reads CMakeLists.txt far enough to find the options that build the tests, and the statements that declare them."""

import re
from collections.abc import Iterator
from difflib import SequenceMatcher

# A bracket comment or argument, a line comment, a quoted argument, an escape, or a parenthesis.
TOKEN = re.compile(r'#?\[(=*)\[.*?(?:\]\1\]|\Z)|#[^\n]*|"(?:\\.|[^"\\])*"?|\\.|[()]', re.DOTALL)
BLOCKS = ("if", "foreach", "while", "function", "macro", "block")
DECLARES_TESTS = re.compile(r"(?i)\b(enable_testing|add_test|\w+_discover_tests)\s*\(|\binclude\s*\(\s*CTest\s*\)")
OPTION = re.compile(r"(?i)\b\w*option\s*\(\s*([\w${}-]+)|\bif\s*\(\s*([\w-]+)\s*\)")
PROJECT = re.compile(r'(?i)\bproject\s*\(\s*"?([\w.+-]+)')
TEST_WORDS = {"test", "tests", "testing", "unittest", "unittests"}
NEUTRAL_WORDS = {"build", "enable", "with", "unit", "opt", "option", "compile"}
OTHER_PURPOSES = {"no", "disable", "skip", "without", "fuzz", "perf", "system", "install"}
ABOUT_TESTS = re.compile(r"(?i)(?<!la)test")
TEST_COMMAND = re.compile(r"(?i)\badd_test\s*\(\s*(?:NAME\s+\S+\s+COMMAND|\S+)\s+([\w.-]+)")


def commands_in(text: str) -> Iterator[str]:
    """Each command with its arguments, without comments. What is left unclosed at the end comes last."""
    command, depth, position = "", 0, 0
    for token in TOKEN.finditer(text):
        command += text[position : token.start()]
        position = token.end()
        if not token[0].startswith("#"):
            command += token[0]
        depth += {"(": 1, ")": -1}.get(token[0], 0)
        if token[0] == ")" and depth <= 0:
            yield command.strip()
            command, depth = "", 0
    if rest := (command + text[position:]).strip():
        yield rest


def declares_tests(text: str) -> bool:
    return any(map(DECLARES_TESTS.match, commands_in(text)))


def options_for_tests(text: str) -> list[str]:
    """The options whose names say only that they build the project's tests, such as `FMT_TEST`."""
    code = "\n".join(commands_in(text))
    project = match[1] if (match := PROJECT.search(code)) else ""
    names = ((declared or tested).replace("${PROJECT_NAME}", project) for declared, tested in OPTION.findall(code))
    return [name for name in dict.fromkeys(names) if "$" not in name and _builds_tests(name, project)]


def _builds_tests(option: str, project: str) -> bool:
    words = [word.lower() for word in re.split(r"[_-]|(?<=[a-z])(?=[A-Z])", option)]
    if not TEST_WORDS & set(words) or OTHER_PURPOSES & set(words):
        return False
    project = re.sub(r"[\W_]", "", project.lower())
    # The first word is usually an abbreviation of the project's name.
    return all(word in TEST_WORDS | NEUTRAL_WORDS or word in project for word in words[1:])


def with_test_statements(ours: str, theirs: str) -> str | None:
    """Our statements about the product, with their statements about tests. None if ours has those already."""
    our_statements, their_statements = list(_statements(ours)), list(_statements(theirs))
    test_programs = set(TEST_COMMAND.findall(f"{ours}\n{theirs}"))

    def is_about_tests(statement: str) -> bool:
        first_argument = re.search(r"\(\s*([\w.-]*)", statement)
        return bool(ABOUT_TESTS.search(statement) or (first_argument and first_argument[1] in test_programs))

    merged: list[str] = []
    matcher = SequenceMatcher(None, our_statements, their_statements, autojunk=False)
    for kind, our_start, our_end, their_start, their_end in matcher.get_opcodes():
        if kind == "equal":
            merged += our_statements[our_start:our_end]
        else:
            merged += [each for each in our_statements[our_start:our_end] if not is_about_tests(each)]
            merged += [each for each in their_statements[their_start:their_end] if is_about_tests(each)]
    if merged == our_statements:
        return None
    return theirs if merged == their_statements else "\n".join(merged) + "\n"


def _statements(text: str) -> Iterator[str]:
    """Each top-level command, where a block such as `if() … endif()` counts as one."""
    block: list[str] = []
    depth = 0
    for command in commands_in(text):
        name = command.partition("(")[0].strip().lower()
        block.append(command)
        if name in BLOCKS:
            depth += 1
        elif name.removeprefix("end") in BLOCKS:
            depth -= 1
        if depth <= 0:
            yield "\n".join(block)
            block, depth = [], 0
    if block:
        yield "\n".join(block)
