"""The proof check: finds a new or changed test that fails on the base's code and passes now."""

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
_STRONGEST_FIRST = ("assertion", "limit", "missing name")


async def prove(suites: Suites) -> tuple[FloorResult, list[ProvingTest]]:
    """Run the new and changed tests on the base's code. Those that fail there twice are the proof, strongest first."""
    candidates = _candidates(suites)
    if not candidates and (skipped := _skipped_new_test(suites)):
        return _no_proof(f"the new or changed tests, such as {skipped.id}, are skipped here. Add one that runs"), []
    if not candidates:
        return _no_proof("no test is new or changed. Add one that fails without this change"), []
    tree = await new_tests_on_base_code(suites.project, suites.change)
    first = await suites.project.test(tree, only=selection(candidates))
    if manifests := _missing_manifests(suites, first):
        tree = await suites.project.repository.with_paths_from(tree, suites.change.head, manifests)
        first = await suites.project.test(tree, only=selection(candidates))
    if first.fault and first.fault not in LIMITS:
        return FloorResult.escalate("proof", first.fault_message), []
    unloaded = _failures_among(suites, first, [test for test in candidates if load_error_of(test.path, first)])
    failed = failures(first)
    suspects = [test for test in candidates if first.fault or test.id in failed]
    confirmed = await asyncio.gather(*(_confirm(suites, tree, group) for group in _groups(suspects)))
    found = {proof.test: proof for proofs in (unloaded, *confirmed) for proof in proofs}
    proofs = sorted(found.values(), key=lambda proof: _STRONGEST_FIRST.index(proof.kind))
    if not proofs:
        names = ", ".join(sorted({without_row(test.id) for test in candidates})[:5])
        return _no_proof(f"no new or changed test fails without this change ({names}). Add one that does"), []
    return FloorResult.of("proof", [], f"{len(proofs)} failed on the base and pass now"), proofs


def _missing_manifests(suites: Suites, run: SuiteResult) -> list[str]:
    """The change's manifests, if a test failed only for want of a package that they install. That proves nothing."""
    messages = "\n".join([*(error.message for error in run.load_errors), *(t.message for t in failures(run).values())])
    lacking = set(_MISSING_PACKAGE.findall(messages))
    if not lacking or lacking <= set(words_of(" ".join(suites.change.head_paths))):
        return []
    return [version.path for version in suites.change.new if suites.project.is_manifest(version.path)]


def _no_proof(reason: str) -> FloorResult:
    return FloorResult.of("proof", [Problem(message=f"{reason}.")])


def _candidates(suites: Suites) -> list[TestResult]:
    """The passing tests that are new or changed. One that only moved, or broke on a renamed import, is neither."""
    changed = set(suites.comparison.new_or_changed_tests)
    known = {test.id for test in suites.base.tests}
    failed_in_old_form = failures(suites.crossed).keys() if suites.crossed is not suites.head else set()
    passing, passed_before = passes(suites.head), passes(suites.base)
    changed_files = {version.path for version in suites.change.new if version.test_side and not version.source}

    def is_new_or_changed(test: TestResult) -> bool:
        if test.id in failed_in_old_form:
            return True
        if definition := suites.new_definitions.of(test):
            return definition in changed
        if test.id not in known:
            return True
        # With no grammar, any changed test file may be part of it. Only such a file can make it fail on the base now.
        is_unparsed = test.path is not None and not syntax_of(test.path)
        return is_unparsed and (test.path in changed_files or (bool(changed_files) and test.id in passed_before))

    return [test for test in suites.head.tests if test.id in passing and is_new_or_changed(test)]


def _skipped_new_test(suites: Suites) -> TestResult | None:
    changed = set(suites.comparison.new_or_changed_tests)
    skipped = (test for test in suites.head.tests if test.status == "skipped")
    return next((test for test in skipped if suites.new_definitions.of(test) in changed), None)


def _groups(tests: list[TestResult]) -> list[list[TestResult]]:
    """Split the tests into the groups that are rerun together: one for each function, unless there are too many."""
    by_function = defaultdict(list)
    for test in tests:
        by_function[without_row(test.id)].append(test)
    return list(by_function.values()) if len(by_function) <= MAX_CONFIRMED_ALONE else [tests]


async def _confirm(suites: Suites, tree: str, tests: list[TestResult]) -> list[ProvingTest]:
    """Run the tests again, apart from the suite, and return those that still fail."""
    again = await suites.project.test(tree, only=selection(tests), fresh=True)
    if again.fault in LIMITS:
        return [ProvingTest(test=name, kind="limit", message=again.fault_message) for name in selection(tests)]
    return _failures_among(suites, again, tests)


def _failures_among(suites: Suites, run: SuiteResult, tests: list[TestResult]) -> list[ProvingTest]:
    """Those of `tests` that failed in the run, or could not load for want of something that they use."""
    failed = failures(run)
    proofs = []
    for test in tests:
        if failure := failed.get(test.id):
            proofs.append(ProvingTest(test=test.id, kind=kind_of(failure), message=cut_middle(failure.message, 400)))
        elif (error := load_error_of(test.path, run)) and _needs_what_is_missing(suites, test, error):
            proofs.append(ProvingTest(test=test.id, kind="missing name", message=cut_middle(error.message, 400)))
    return proofs


def _needs_what_is_missing(suites: Suites, test: TestResult, error: LoadError) -> bool:
    """Whether the test uses the import that kept its file from loading. True if that import cannot be found out."""
    definition, new = suites.new_definitions.of(test), suites.comparison.new
    if definition is None:
        return True
    same_file = new.by_path[definition.path]
    known = {(found.name, found.body) for found in suites.comparison.old.by_path[definition.path]}
    named = re.search(r"""(?:import name|export named|module named|find module) ['"]([^'"]+)""", error.message)
    missing = set(words_of(named[1].rpartition("/")[2])) - {"js", "mjs", "ts"} if named else set()
    imports = [found for found in same_file if found.role == "import" and found.name != "*"]
    fresh = [found for found in imports if (found.name, found.body) not in known]
    if not missing or not any(missing <= set(words_of(found.body.text)) for found in fresh):
        return True
    # The runner names only the first missing import, so any that this change wrote could be one.
    suspects = {
        found for found in fresh if missing <= set(words_of(found.body.text)) or found.name in suites.change.new_words
    }
    users = [
        definition,
        *(found for found in same_file if found.role == "automatic" and found.name and definition.sees(found)),
    ]
    return any(new.dependencies(user) & suspects for user in users)
