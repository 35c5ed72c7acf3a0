"""The proof rung: a new or changed test that fails on the base's code and passes now."""

import asyncio
import re
from collections import defaultdict

from stages.toolkit.base.excerpts import cut_middle
from stages.toolkit.project.results import LoadError, SuiteResult, TestResult
from stages.toolkit.syntax.definitions import words_of
from stages.toolkit.verify.failure_kinds import LIMITS, kind_of, load_error_of
from stages.toolkit.verify.mixed_trees import new_tests_on_base_code
from stages.toolkit.verify.report import ProvingTest
from stages.toolkit.verify.result import FloorResult, Problem
from stages.toolkit.verify.suite import Suites, failures, passes, selection
from stages.toolkit.verify.syntax.source import syntax_of
from stages.toolkit.verify.test_names import without_row

MAX_CONFIRMED_ALONE = 6  # More test functions than this are confirmed together, still apart from the suite.
_MISSING_PACKAGE = re.compile(r"(?:No module named|Cannot find (?:module|package)) '@?(\w+)")
_RANK = ("assertion", "limit", "missing name")


async def prove(suites: Suites) -> tuple[FloorResult, list[ProvingTest]]:
    candidates = _candidates(suites)
    if not candidates:
        return _no_proof("no test is new or changed. Add one that fails without this change"), []
    tree = await new_tests_on_base_code(suites.project, suites.change)
    first = await suites.project.test(tree, only=selection(candidates))
    if manifests := _manifests_that_it_lacked(suites, first):
        tree = await suites.project.repository.with_paths_from(tree, suites.change.head, manifests)
        first = await suites.project.test(tree, only=selection(candidates))
    if first.fault and first.fault not in LIMITS:
        return FloorResult.escalate("proof", first.fault_message), []
    unloaded = _reds(suites, first, [test for test in candidates if load_error_of(test.path, first)])
    failed = failures(first)
    suspects = [test for test in candidates if first.fault or test.id in failed]
    confirmed = await asyncio.gather(*(_confirm(suites, tree, group) for group in _groups(suspects)))
    found = {proof.test: proof for proofs in (unloaded, *confirmed) for proof in proofs}
    proofs = sorted(found.values(), key=lambda proof: _RANK.index(proof.kind))
    if not proofs:
        names = ", ".join(sorted({without_row(test.id) for test in candidates})[:5])
        return _no_proof(f"no new or changed test fails without this change ({names}). Add one that does"), []
    return FloorResult.of("proof", [], f"{len(proofs)} failed on the base and pass now"), proofs


def _manifests_that_it_lacked(suites: Suites, run: SuiteResult) -> list[str]:
    """A test that only lacks a package which the change installs has not been tried yet."""
    said = "\n".join([*(error.message for error in run.load_errors), *(t.message for t in failures(run).values())])
    lacking = set(_MISSING_PACKAGE.findall(said))
    if not lacking or lacking <= set(words_of(" ".join(suites.change.head_paths))):
        return []
    return [version.path for version in suites.change.new if suites.project.is_manifest(version.path)]


def _no_proof(reason: str) -> FloorResult:
    return FloorResult.of("proof", [Problem(message=f"{reason}.")])


def _candidates(suites: Suites) -> list[TestResult]:
    """An old test that breaks on a renamed import, or only moved, proves nothing."""
    changed = set(suites.comparison.new_or_changed_tests)
    known = {test.id for test in suites.base.tests}
    expects_anew = failures(suites.crossed).keys() if suites.crossed is not suites.head else set()
    passing, passed_before = passes(suites.head), passes(suites.base)
    changed_files = {version.path for version in suites.change.new if version.test_side and not version.source}

    def is_new_or_changed(test: TestResult) -> bool:
        if test.id in expects_anew:
            return True
        if owner := suites.new_owners.of(test):
            return owner in changed
        if test.id not in known:
            return True
        # With no grammar, any changed test file may be part of it. Only such a file can make it fail on the base now.
        is_unparsed = test.path is not None and not syntax_of(test.path)
        return is_unparsed and (test.path in changed_files or (bool(changed_files) and test.id in passed_before))

    return [test for test in suites.head.tests if test.id in passing and is_new_or_changed(test)]


def _groups(tests: list[TestResult]) -> list[list[TestResult]]:
    by_function = defaultdict(list)
    for test in tests:
        by_function[without_row(test.id)].append(test)
    return list(by_function.values()) if len(by_function) <= MAX_CONFIRMED_ALONE else [tests]


async def _confirm(suites: Suites, tree: str, tests: list[TestResult]) -> list[ProvingTest]:
    again = await suites.project.test(tree, only=selection(tests), fresh=True)
    if again.fault in LIMITS:
        return [ProvingTest(test=name, kind="limit", message=again.fault_message) for name in selection(tests)]
    return _reds(suites, again, tests)


def _reds(suites: Suites, run: SuiteResult, tests: list[TestResult]) -> list[ProvingTest]:
    failed = failures(run)
    proofs = []
    for test in tests:
        if failure := failed.get(test.id):
            proofs.append(ProvingTest(test=test.id, kind=kind_of(failure), message=cut_middle(failure.message, 400)))
        elif (error := load_error_of(test.path, run)) and _needs_what_is_missing(suites, test, error):
            proofs.append(ProvingTest(test=test.id, kind="missing name", message=cut_middle(error.message, 400)))
    return proofs


def _needs_what_is_missing(suites: Suites, test: TestResult, error: LoadError) -> bool:
    """One import stops a whole file. Where it is plain which, only the tests that use it get the credit."""
    owner, new = suites.new_owners.of(test), suites.comparison.new
    if owner is None:
        return True
    beside = new.by_path[owner.path]
    known = {(found.name, found.body) for found in suites.comparison.old.by_path[owner.path]}
    named = re.search(r"""(?:import name|export named|module named|find module) ['"]([^'"]+)""", error.message)
    missing = set(words_of(named[1].rpartition("/")[2])) - {"js", "mjs", "ts"} if named else set()
    imports = [found for found in beside if found.role == "import" and found.name != "*"]
    fresh = [found for found in imports if (found.name, found.body) not in known]
    if not missing or not any(missing <= set(words_of(found.body.text)) for found in fresh):
        return True
    # The runner names only the first missing import, so any that this change wrote could be one.
    suspects = {
        found for found in fresh if missing <= set(words_of(found.body.text)) or found.name in suites.change.new_words
    }
    users = [owner, *(found for found in beside if found.role == "hook" and found.name and owner.sees(found))]
    return any(new.dependencies(user) & suspects for user in users)
