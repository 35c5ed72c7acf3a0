"""Chooses each package's suites from what CI, the notes and the marker files run."""

import re
from collections.abc import Iterator

from stages.toolkit.project.discovery.entry_points import through_callers, through_unread_call
from stages.toolkit.project.discovery.preparation import preparation
from stages.toolkit.project.discovery.script_suites import through_package_scripts, without_guesses
from stages.toolkit.project.discovery.suite import Suite
from stages.toolkit.project.languages.registry import Package, owner
from stages.toolkit.project.layout import Layout
from stages.toolkit.project.runners.registry import runner_of
from stages.toolkit.project.shell import ShellCommand

Job = list[ShellCommand]  # The commands of one CI job, of the notes, or of one package's marker files.
NARROWING_OPTIONS = {
    *("-k", "-t", "-run", "--grep", "--shard"),
    *("--lib", "--doc", "--test", "-p", "--package", "--target", "--no-default-features"),
}
ONE_TEST_OR_FILE = re.compile(r"::|(^|/)test_\w+\.py$|\.(test|spec)\.\w+$")


def found_suites(layout: Layout, packages: list[Package], jobs: list[Job]) -> tuple[list[Suite], Job]:
    """The suites, and all the commands of the jobs that they came from.

    A package gets the suites of the first job that runs all its tests, or else of the first that runs some.
    """
    suites: list[Suite] = []
    sources: Job = []
    for package in packages:
        offers = [(job, offered) for job in jobs if (offered := list(_suites_in(layout, job, packages, package)))]
        if not offers:
            continue
        job, offered = min(offers, key=lambda offer: all(map(_may_miss_tests, offer[1])))
        chosen = through_package_scripts(through_callers(layout, _distinct(offered), job, packages))
        if len(packages) == 1 and job is jobs[-1]:  # Only the marker files gave an answer.
            chosen = through_unread_call(layout, chosen, [command for each in jobs[:-1] for command in each])
            sources += next((each for each in jobs[:-1] if chosen[0].command in each), [])
        suites += chosen
        sources += job
    return without_guesses(suites), sources


def _suites_in(layout: Layout, job: Job, packages: list[Package], package: Package) -> Iterator[Suite]:
    for position, command in enumerate(job):
        runner = runner_of(command)
        if runner and owner(packages, runner.ecosystem, command.folder) == package:
            yield Suite.of(layout, command, runner, preparation(layout, job[:position], command, runner))


def _may_miss_tests(suite: Suite) -> bool:
    return suite.runner.is_guess or _is_narrow(suite.command)


def _is_narrow(command: ShellCommand) -> bool:
    """Whether its arguments choose a part of the tests."""
    if any(ONE_TEST_OR_FILE.search(word) and "*" not in word for word in command.argv):
        return True
    # In unittest, -t and -p only say where to look.
    return not command.starts_with("python", "-m", "unittest") and not NARROWING_OPTIONS.isdisjoint(command.argv)


def _distinct(suites: list[Suite]) -> list[Suite]:
    """A job often runs the same tests again with other flags. Only other folders or paths make another suite."""
    kept: dict[tuple[object, ...], Suite] = {}
    for suite in sorted(suites, key=lambda suite: (_is_narrow(suite.command), bool(_scope(suite.command)))):
        whole = (suite.command.folder, suite.runner.name)
        if whole not in kept:
            kept.setdefault((*whole, *_scope(suite.command)), suite)
    return list(kept.values())


def _scope(command: ShellCommand) -> list[str]:
    paths = [word for word in command.argv[1:] if "/" in word and not word.startswith("-")]
    return [*paths, *command.values("--config", "-c", "--project")]
