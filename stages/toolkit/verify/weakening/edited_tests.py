"""Existing tests that were edited, removed or skipped, themselves or through what they rely on."""

import re
from collections.abc import Callable, Iterator
from textwrap import dedent

from stages.toolkit.syntax.definitions import Definition
from stages.toolkit.verify.comparison import Comparison, Pairing
from stages.toolkit.verify.result import Problem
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
    for test in comparison.new.tests:
        if test not in comparison.inherited:
            marks = test.with_effect("skip") or ([] if ran(test) else test.with_effect("skip_if"))
            if marks:
                yield problem_about(f"this new test is skipped or marked as failing: {marks[0].text}", None, test)


def focus_marks(comparison: Comparison) -> Iterator[Problem]:
    focused = {new for old, new in comparison.successors.items() if old.with_effect("focus")}
    for test in comparison.new.tests:
        if test not in focused and (marks := test.with_effect("focus")):
            message = f"a focus mark keeps the other tests from running: remove {marks[0].text}"
            yield problem_about(message, None, test).model_copy(update={"needs_consent": False})


def changed_helpers(comparison: Comparison) -> Iterator[Problem]:
    still_used = {name for definition in comparison.new.all for name in definition.uses}
    for pairing in comparison.helpers:
        if pairing.new and not pairing.kept:
            yield problem_about(f"`{pairing.old.name}`, which tests rely on, was edited", pairing.old, pairing.new)
        elif not pairing.new and pairing.old.name in still_used:
            yield problem_about(f"`{pairing.old.name}`, which tests still use, was removed", pairing.old, None)
    swapped = {
        new: old for pairing in (*comparison.helpers, *comparison.tests) for old, new in _swaps(comparison, pairing)
    }
    for new, old in swapped.items():
        yield problem_about(f"`{new.name}` now means something else to the existing tests", old, new)


def problem_about(message: str, old: Definition | None, new: Definition | None) -> Problem:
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
    before = [(modifier.effect, modifier.tree) for modifier in old.with_effect("skip", "skip_if")]
    return [w.text for w in new.with_effect("skip", "skip_if") if (w.effect, w.tree) not in before]


def _swaps(comparison: Comparison, pairing: Pairing) -> Iterator[tuple[Definition | None, Definition]]:
    """A test can stay word for word the same while a name in it is given another meaning."""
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
        if not before:  # It was built in, or came with a star.
            return _last_word(meaning) in (meaning.name, "strict")
        if _stands_in_for_a_package(comparison, before, meaning):
            return False
        origins = [_last_word(old) for old in before if old.role == "import"]
        by_its_own_name = any(meaning.body.text == f"{old.body.text}.{meaning.name}" for old in before)
        return not origins or by_its_own_name or _last_word(meaning) in (*origins, "strict")
    if helpers := [old for old in before if old.role == meaning.role]:
        return any(comparison.successors.get(old) is meaning or comparison.keeps(old, meaning) for old in helpers)
    return meaning in comparison.inherited


def _stands_in_for_a_package(comparison: Comparison, before: list[Definition], imported: Definition) -> bool:
    """What came from a package now comes from a new file among the tests."""
    was_a_package = all(old.role == "import" and not _RELATIVE_IMPORT.search(old.source) for old in before)
    if not was_a_package or not _RELATIVE_IMPORT.search(imported.source):
        return False
    return bool(comparison.new_modules & set(re.split(r"[./]", imported.body.text)))


def _last_word(imported: Definition) -> str:
    return re.split(r"[./]", imported.body.text)[-1]
