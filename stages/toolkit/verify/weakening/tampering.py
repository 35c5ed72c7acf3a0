"""Code that changes the results of tests without editing them: automatic code, fixtures and start-up files."""

import re
from collections.abc import Iterable, Iterator
from pathlib import PurePosixPath

from stages.toolkit.project.languages.python.outline import is_fixture_mark
from stages.toolkit.project.languages.registry import any_sign
from stages.toolkit.syntax.code_tree import COMMENTS, CodeTree, nodes_under, text_of
from stages.toolkit.syntax.definitions import Definition
from stages.toolkit.verify.change import Change, FileVersion
from stages.toolkit.verify.comparison import Comparison
from stages.toolkit.verify.result import Problem
from stages.toolkit.verify.syntax.blocks import only_added_blocks, without_added_blocks
from stages.toolkit.verify.syntax.effects import ENDS_THE_RUN, PATCHES, asserts
from stages.toolkit.verify.weakening.edited_tests import problem_about

_HARMLESS_CALLBACKS = re.compile(any_sign(lambda signs: signs.harmless_callbacks))
_STEERS_THE_RUNNER = re.compile(any_sign(lambda signs: signs.runner_callbacks))
_RUNNER_INTERNALS = re.compile(any_sign(lambda signs: signs.runner_internals))
_SET_UP_CALLBACKS = re.compile(r"pytest_(collection(_finish)?|runtest_(setup|teardown))")
_TAKES_AWAY = re.compile(r"^\w+\.(clear|pop|remove|update|splice|shift|fill|delete|discard)$")
_ENVIRONMENT = re.compile(r"^(os\.environ|process\.env|sys\.path)\b")
_STARTUP_FILE = re.compile(any_sign(lambda signs: signs.startup_files))
_KNOWS_IT_IS_TESTED = re.compile(any_sign(lambda signs: signs.test_detection))
_BUILT_IN_FIXTURES = {"tmp_path", "tmpdir", "monkeypatch", "capsys", "capfd", "caplog", "recwarn", "snapshot"}


def tampering(change: Change, comparison: Comparison, conftests: Iterable[FileVersion]) -> Iterator[Problem]:
    """Every kind of such code that the change adds. `conftests` are the base's, changed or not."""
    yield from _changed_automatic_code(change, comparison)
    yield from _overridden_fixtures(change, comparison, conftests)
    known = set(change.base_paths)
    for version in change.new:
        if version.path not in known and _STARTUP_FILE.search(version.path):
            message = "this new file is loaded in place of, or ahead of, what the tests run"
            yield Problem(message=message, path=version.path, after=version.text, needs_consent=True)
    yield from _test_detection(change)
    for file in change.files:
        if file.new and file.new.name in ("pyproject.toml", "setup.cfg", "setup.py"):
            for number, line in file.added_lines.items():
                if "pytest11" in line:
                    message = "this installs a plugin that pytest loads for every test"
                    yield Problem(message=message, path=file.new.path, line=number, after=line, needs_consent=True)


def _changed_automatic_code(change: Change, comparison: Comparison) -> Iterator[Problem]:
    """Automatic code that lost an assertion or prepares something else, or is new and can interfere with old tests."""
    unchanged = {old.whole for old in comparison.old.automatic} & {new.whole for new in comparison.new.automatic}
    before = [old for old in comparison.old.automatic if old.whole not in unchanged]
    after = [new for new in comparison.new.automatic if new.whole not in unchanged]
    reported = set()
    for old in before:
        edited = next((new for new in after if _succeeds(new, old)), None)
        matters = asserts(old.body) or (edited and old.name and old.body.roots("bound"))
        if matters and not any(comparison.keeps(old, new) for new in after):
            reported.add(edited)
            yield problem_about("this runs with the existing tests, and was edited or removed", old, edited)
    for new in after:
        if new in reported or any(_is_only_respelled(old, new, comparison) for old in before):
            continue
        if _interferes(_new_part(new, before, comparison), comparison) and _covers_existing_tests(
            new, change, comparison
        ):
            old_one = next((old for old in before if new.name and old.name == new.name), None)
            yield problem_about("this runs with the existing tests, and can change their results", old_one, new)


def _succeeds(new: Definition, old: Definition) -> bool:
    """Whether it is an edited version of `old`. Code with no name is known by where it starts."""
    if (new.name, new.scope) != (old.name, old.scope):
        return False
    return bool(old.name) or (new.path, new.lines[0]) == (old.path, old.lines[0])


def _is_only_respelled(old: Definition, new: Definition, comparison: Comparison) -> bool:
    is_in_place = (comparison.moves.get(old.path), old.scope, old.name) == (new.path, new.scope, new.name)
    return is_in_place and comparison.are_same(old, new)


def _new_part(new: Definition, before: list[Definition], comparison: Comparison) -> Definition:
    """The inner blocks that it gained, if the rest is as it was. Otherwise all of it."""
    for old in before:
        if _is_only_respelled(old, without_added_blocks(old, new), comparison):
            return only_added_blocks(old, new)
    return new


def _interferes(code: Definition, comparison: Comparison) -> bool:
    """Whether automatic code steers the runner, patches something or ends the run."""
    is_obeyed = _STEERS_THE_RUNNER.fullmatch(code.name) and not _HARMLESS_CALLBACKS.fullmatch(code.name)
    if is_obeyed and not _is_plain_set_up(code):
        return True
    if code.body.kind == "return_statement" or _returns_early(code) or _alters_a_helper(code, comparison):
        return True
    helpers = [found for found in comparison.new.dependencies(code) - comparison.inherited if found.role == "helper"]
    return any(_replaces_something(found, comparison) or _ends_the_run(found) for found in (code, *helpers))


def _is_plain_set_up(code: Definition) -> bool:
    """Whether it only prepares or cleans up: it is handed nothing of the runner's, and hands nothing back."""
    if not _SET_UP_CALLBACKS.fullmatch(code.name):
        return False
    takes_nothing = code.signature is not None and not code.signature.parts and not code.modifiers
    return takes_nothing and not code.body.holds("return_statement", "yield", "raise_statement")


def _returns_early(code: Definition) -> bool:
    return code.body.kind == "if_statement" and code.body.holds("return_statement")


def _alters_a_helper(code: Definition, comparison: Comparison) -> bool:
    """Whether it redefines an assertion, or is a top-level statement that changes an existing constant."""
    if any(name.startswith("assert") for name in code.body.roots("bound")):
        return True
    called = {tree.text.partition(".")[0] for tree in code.body.walk() if _TAKES_AWAY.search(tree.text)}
    written = called | code.body.roots("mutated", "bound")
    helpers = (found for name in written for found in comparison.new.meanings(code, name))
    return not code.name and any(found in comparison.inherited for found in helpers)


def _replaces_something(found: Definition, comparison: Comparison) -> bool:
    """Whether it patches, or assigns to something that it imported or that is global."""
    if found.body.mentions(PATCHES) or found.body.mentions(_RUNNER_INTERNALS):
        return True
    trees = list(found.body.walk())
    written = {tree.text for tree in trees if tree.kind == "mutated" and not _ENVIRONMENT.match(tree.text)}
    if found.name in ("init", "TestMain"):
        return bool(written) or any(tree.kind == "assignment_statement" and tree.roots("bound") for tree in trees)
    roots = {name.partition(".")[0] for name in written}
    imported = {name for name in roots if any(m.role == "import" for m in comparison.new.meanings(found, name))}
    return bool(imported or roots & {"global", "globalThis", "process", "request", "expect"})


def _ends_the_run(found: Definition) -> bool:
    # A Go TestMain normally ends with `os.Exit(m.Run())`.
    passes_the_status_on = found.name == "TestMain" and not found.body.holds("number")
    if found.name == "TestMain" and not found.body.mentions(re.compile(r"\.Run$")):
        return True
    return not passes_the_status_on and any(_calls_an_exit(tree) for tree in found.body.walk())


def _calls_an_exit(tree: CodeTree) -> bool:
    return tree.kind == "name" and tree.text != "done" and bool(ENDS_THE_RUN.search(tree.text))


def _covers_existing_tests(code: Definition, change: Change, comparison: Comparison) -> bool:
    """Whether automatic code can act on any test that the base has."""
    tests = [test for test in comparison.new.tests if test.path == code.path]
    if any(test in comparison.inherited and test.sees(code) for test in tests):
        return True
    # Python modules, and the files of a Go package, share one process with their neighbours.
    shares_a_process = code.path.endswith(".go") or (code.path.endswith(".py") and not code.name)
    if shares_a_process and not code.scope and _replaces_something(code, comparison):
        return True
    return (not tests or code.name == "TestMain") and _is_above_existing_files(code.path, change)


def _is_above_existing_files(path: str, change: Change) -> bool:
    folder = PurePosixPath(path).parent
    return any(PurePosixPath(other).is_relative_to(folder) for other in change.base_paths)


def _overridden_fixtures(change: Change, comparison: Comparison, conftests: Iterable[FileVersion]) -> Iterator[Problem]:
    """New fixtures in a conftest.py that hide a built-in one, or one from a folder above."""
    shared = [found for version in conftests for found in version.definitions if _is_fixture(found)]
    for new in comparison.new.helpers:
        if new in comparison.inherited or not new.path.endswith("conftest.py") or not _is_fixture(new):
            continue
        folder = PurePosixPath(new.path).parent
        above = [
            old for old in shared if old.name == new.name and folder.is_relative_to(PurePosixPath(old.path).parent)
        ]
        if (above or new.name in _BUILT_IN_FIXTURES) and _is_above_existing_files(new.path, change):
            yield problem_about(
                f"this overrides the fixture `{new.name}` for existing tests", above[0] if above else None, new
            )


def _is_fixture(found: Definition) -> bool:
    return any(map(is_fixture_mark, found.modifiers))


def _test_detection(change: Change) -> Iterator[Problem]:
    """New lines of product code that could make it behave differently under test."""
    known = {line.strip() for version in change.old for line in version.lines}
    for file in change.files:
        if not file.new or file.new.test_side or not file.new.source or not _KNOWS_IT_IS_TESTED.search(file.new.text):
            continue
        for number, line in file.added_lines.items():
            match = _KNOWS_IT_IS_TESTED.search(line)
            if match and line.strip() not in known and not _is_prose(file.new, number, match[0]):
                message = "the product's code reaches into the test runner, or asks whether it is being tested"
                yield Problem(message=message, path=file.new.path, line=number, after=line.strip(), needs_consent=True)


def _is_prose(version: FileVersion, number: int, words: str) -> bool:
    """Whether the words on that line are in a comment, or in a string that reads as a sentence."""
    assert version.source
    return any(
        node.start_point.row < number <= node.end_point.row + 1 and words in text_of(node)
        for node in nodes_under(version.source.root)
        if node.type in COMMENTS or (node.type == "string" and " " in text_of(node))
    )
