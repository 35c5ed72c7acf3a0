"""Writes a pytest fixture's lines back into the test that asks for it, so that moving them there is no edit."""

from collections.abc import Callable
from dataclasses import replace

from stages.toolkit.syntax.code_tree import CodeTree
from stages.toolkit.syntax.definitions import Definition, Modifier, words_of
from stages.toolkit.syntax.nodes import call, call_parts
from stages.toolkit.verify.syntax.effects import asserts, jumps

_PLAIN_MARKS = ("fixture", "pytest.fixture")
_INERT_FIXTURES = {"monkeypatch", "mocker", "request", "tmp_path"}  # Setting these up runs none of the project's code.


def with_fixture_inlined(test: Definition, helper_named: Callable[[str], Definition | None]) -> Definition:
    """The test as it would be if it began with the lines of a fixture that it asks for, instead of asking."""
    marks = [named for named in map(_fixtures_named_by, test.modifiers) if named]
    if len(marks) > 1:  # Their order depends on where each is written.
        return test
    in_order = [*(argument.text for named in marks for argument in named), *test.parameters]
    for position, name in enumerate(in_order):
        fixture = helper_named(name)
        if not fixture or not _only_prepares(fixture) or _shares_a_variable(fixture, test):
            continue
        # In the test, its lines ran after every fixture. They may not overtake one that they could affect.
        overtaken = set(in_order[position + 1 :]) - set(fixture.parameters) - _columns_of(test)
        if overtaken <= _INERT_FIXTURES:
            return _inlined(test, fixture)
    return test


def _inlined(test: Definition, fixture: Definition) -> Definition:
    parameters = dict.fromkeys(name for name in (*test.parameters, *fixture.parameters) if name != fixture.name)
    modifiers = (_without_fixture(modifier, fixture.name) for modifier in test.modifiers)
    return replace(
        test,
        body=test.body.with_parts(*fixture.body.parts, *test.body.parts),
        parameters=tuple(parameters),
        modifiers=tuple(filter(None, modifiers)),
    )


def _columns_of(test: Definition) -> set[str]:
    """The parameters that `parametrize` fills directly. They are values, not fixtures."""
    columns: set[str] = set()
    for modifier in test.modifiers:
        callee, arguments = call_parts(modifier.tree)
        if callee.endswith("mark.parametrize") and "indirect" not in modifier.text:
            names = arguments[0].parts[:1] if arguments else ()
            columns.update(word for name in names for tree in name.walk() for word in words_of(tree.text))
    return columns


def _only_prepares(fixture: Definition) -> bool:
    """Whether it runs once before each test, to its end, and neither checks nor hands over anything."""
    marks = [modifier.text.removeprefix("@").removesuffix("()") for modifier in fixture.modifiers]
    if len(marks) != 1 or marks[0] not in _PLAIN_MARKS or "async def" in fixture.source:
        return False
    return not jumps(fixture.body) and not asserts(fixture.body)


def _shares_a_variable(fixture: Definition, test: Definition) -> bool:
    """Whether a name in one of them would mean something else once both are a single function."""
    if fixture.name in test.body.roots("name") or fixture.body.roots("bound") & test.uses:
        return True
    from_the_module = fixture.body.roots("name", "mutated") - fixture.body.roots("bound") - set(fixture.parameters)
    if from_the_module & (test.body.roots("bound") | set(test.parameters)):
        return True
    return bool((set(fixture.parameters) - set(test.parameters)) & test.body.roots("name", "mutated"))


def _fixtures_named_by(modifier: Modifier) -> tuple[CodeTree, ...]:
    callee, arguments = call_parts(modifier.tree)
    return arguments if callee.endswith("mark.usefixtures") else ()


def _without_fixture(modifier: Modifier, name: str) -> Modifier | None:
    """The modifier without `name` in its `usefixtures`, or None if it named nothing else."""
    named = _fixtures_named_by(modifier)
    if not named:
        return modifier
    others = [argument for argument in named if argument != CodeTree("string", name)]
    return replace(modifier, tree=call(modifier.tree.parts[0].text, *others)) if others else None
