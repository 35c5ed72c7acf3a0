"""Existing tests that were edited, removed or skipped, themselves or through what they rely on."""

import re
from collections.abc import Callable, Iterator
from pathlib import PurePosixPath
from textwrap import dedent

from stages.toolkit.syntax.definitions import Definition
from stages.toolkit.verify.comparison import Comparison, Pairing
from stages.toolkit.verify.result import Problem
from stages.toolkit.verify.syntax.normal_form import normal_form
from stages.toolkit.verify.syntax.source import id_of

_RELATIVE_IMPORT = re.compile(r"""["']\.\.?/""")


def changed_tests(comparison: Comparison) -> Iterator[Problem]:
    for pairing in comparison.tests:
        if pairing.new is None:
            yield problem_about("this test was removed", pairing.old, None)
        elif not pairing.kept:
            yield problem_about("this test was edited", pairing.old, pairing.new)
        elif marks := _new_skips(pairing.old, pairing.new):
            yield problem_about(f"this test is now skipped or marked as failing: {marks[0]}", pairing.old, pairing.new)


def marks_on_new_tests(comparison: Comparison, ran: Callable[[Definition], bool]) -> Iterator[Problem]:
    """New tests that are always skipped, or whose condition kept them from running here."""
    for test in comparison.new.tests:
        if test not in comparison.inherited:
            marks = test.with_effect("skip")
            if not marks and not ran(test):
                marks = test.with_effect("skip_if")
            if marks:
                yield problem_about(f"this new test is skipped or marked as failing: {marks[0].text}", None, test)


def focus_marks(comparison: Comparison) -> Iterator[Problem]:
    """New marks such as `.only`. They are always a mistake, so nobody can consent to one."""
    focused = {new for old, new in comparison.successors.items() if old.with_effect("focus")}
    for test in comparison.new.tests:
        if test not in focused and (marks := test.with_effect("focus")):
            message = f"a focus mark keeps the other tests from running: remove {marks[0].text}"
            yield problem_about(message, None, test).model_copy(update={"needs_consent": False})


def changed_helpers(comparison: Comparison) -> Iterator[Problem]:
    """Helpers that were edited or removed, and names that existing tests use and that now mean something else."""
    for pairing in comparison.helpers:
        if pairing.new and not pairing.kept:
            yield problem_about(f"`{pairing.old.name}`, which tests rely on, was edited", pairing.old, pairing.new)
        elif not pairing.new and _is_still_used(comparison, pairing.old):
            yield problem_about(f"`{pairing.old.name}`, which tests still use, was removed", pairing.old, None)
    pairings = (*comparison.helpers, *comparison.tests)
    replaced = {new: old for pairing in pairings for old, new in _changed_meanings(comparison, pairing)}
    for new, old in replaced.items():
        yield problem_about(f"`{new.name}` now means something else to the existing tests", old, new)


def _is_still_used(comparison: Comparison, removed: Definition) -> bool:
    """Whether something names a removed helper, and has no helper or variable of its own by that name."""
    users = (user for user in comparison.new.all if removed.name in user.uses - user.body.roots("bound"))
    return any(
        all(meaning.role == "import" for meaning in comparison.new.meanings(user, removed.name)) for user in users
    )


def problem_about(message: str, old: Definition | None, new: Definition | None) -> Problem:
    """A finding that needs consent. It points at the new version, and is named after the old."""
    site, named = new or old, old or new
    assert site and named
    return Problem(
        message=message,
        path=site.path,
        line=site.lines[0],
        test=id_of(named) if named.role == "test" else None,
        before=_shown(old),
        after=_shown(new),
        needs_consent=True,
    )


def _shown(definition: Definition | None) -> str | None:
    return dedent(definition.source) if definition else None


def _new_skips(old: Definition, new: Definition) -> list[str]:
    before = [(mark.effect, normal_form(mark.tree)) for mark in old.with_effect("skip", "skip_if")]
    after = new.with_effect("skip", "skip_if")
    return [mark.text for mark in after if (mark.effect, normal_form(mark.tree)) not in before]


def _changed_meanings(comparison: Comparison, pairing: Pairing) -> Iterator[tuple[Definition | None, Definition]]:
    """The old and new meaning of each name that a kept test uses, where they differ."""
    if pairing.new is None or not pairing.kept:
        return
    for name in sorted(pairing.old.uses - pairing.old.body.roots("bound")):
        before = comparison.old.meanings(pairing.old, name)
        after = comparison.new.meanings(pairing.new, name)
        if not any(meaning.role == "helper" for meaning in after) or comparison.new.meanings(pairing.new, "*"):
            after += _newly_shared(comparison, pairing.new, name, imported=bool(after))
        for meaning in after:
            if not _means_the_same(comparison, before, meaning):
                yield (before[-1] if before else None), meaning


def _newly_shared(comparison: Comparison, user: Definition, name: str, imported: bool) -> list[Definition]:
    """Helpers of that name in the modules that `user` imports it, or everything, from."""
    imports = [*(comparison.new.meanings(user, name) if imported else ()), *comparison.new.meanings(user, "*")]
    modules = {word for found in imports for word in re.split(r"[./]", found.body.text)}
    return [
        helper
        for helper in comparison.new.by_name.get(name, ())
        if helper.role == "helper" and helper.path != user.path and re.split(r"[./]", helper.path)[-2] in modules
    ]


def _means_the_same(comparison: Comparison, before: list[Definition], meaning: Definition) -> bool:
    if meaning.role == "import":
        return _imports_the_same(comparison, before, meaning)
    if helpers := [old for old in before if old.role == meaning.role]:
        return any(comparison.successors.get(old) is meaning or comparison.keeps(old, meaning) for old in helpers)
    return meaning in comparison.inherited


def _imports_the_same(comparison: Comparison, before: list[Definition], imported: Definition) -> bool:
    """An import may come from another module, as long as it is the thing of the same name there."""
    allowed = {"strict"}  # node:assert/strict
    if not before:  # It was built in, or came with `import *`.
        return _last_word(imported) in {imported.name, *allowed}
    if _stands_in_for_a_package(comparison, before, imported):
        return False
    origins = {_last_word(old) for old in before if old.role == "import"}
    became_a_named_import = any(imported.body.text == f"{old.body.text}.{imported.name}" for old in before)
    for old_path, new_path in comparison.moves.items():
        if PurePosixPath(old_path).stem in origins:
            allowed.add(PurePosixPath(new_path).stem)
    return not origins or became_a_named_import or _last_word(imported) in origins | allowed


def _stands_in_for_a_package(comparison: Comparison, before: list[Definition], imported: Definition) -> bool:
    """Whether what came from a package now comes from a new file among the tests."""
    was_a_package = all(old.role == "import" and not _RELATIVE_IMPORT.search(old.source) for old in before)
    if not was_a_package or not _RELATIVE_IMPORT.search(imported.source):
        return False
    return bool(comparison.new_modules & set(re.split(r"[./]", imported.body.text)))


def _last_word(imported: Definition) -> str:
    """The last part of what is imported. A folder and its `index` file are the same module."""
    words = [word for word in re.split(r"[./]", imported.body.text) if word.strip("_") not in ("", "index")]
    return words[-1] if words else ""
