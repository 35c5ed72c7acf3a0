"""Finds a repository's commands: in `[commands]`, else its CI workflows, else `.context/`, else its marker files."""

from dataclasses import dataclass, replace

from stages.toolkit.config.schema import CONFIG_PATH, RepoConfig
from stages.toolkit.project.checks.check import Check
from stages.toolkit.project.checks.find import find_checks
from stages.toolkit.project.discovery.ci_settings import CiSettings, find_ci_settings
from stages.toolkit.project.discovery.configured_suites import configured_suites
from stages.toolkit.project.discovery.context_notes import context_notes
from stages.toolkit.project.discovery.found_suites import found_suites
from stages.toolkit.project.discovery.preparation import builds
from stages.toolkit.project.discovery.suite import Suite
from stages.toolkit.project.discovery.workflows import ci_jobs
from stages.toolkit.project.discovery.wrappers import expand
from stages.toolkit.project.languages.registry import Package, find_packages, owner
from stages.toolkit.project.layout import Layout
from stages.toolkit.project.shell import ShellCommand, split


@dataclass(frozen=True)
class Commands:
    packages: tuple[Package, ...]
    setup: ShellCommand | None  # None leaves it to each package's ecosystem.
    suites: tuple[Suite, ...]
    checks: tuple[Check, ...]
    seen: tuple[ShellCommand, ...]  # Everything in the jobs that those came from, for what they install.
    ci: CiSettings
    for_checks: tuple[ShellCommand, ...]  # What CI installs for its linters and type checkers.

    @property
    def test_command(self) -> str | None:
        steps = [command.from_root for suite in self.suites for command in (*suite.before, suite.command)]
        return " && ".join(dict.fromkeys(steps)) or None

    def found(self) -> list[tuple[str, ShellCommand]]:
        """Each command with its name under `[commands]`. A command knows its `source`."""
        setup = [("setup", self.setup)] if self.setup else []
        tests = [("test", suite.command) for suite in self.suites]
        return [*setup, *tests, *((check.kind, check.command) for check in self.checks)]


def find_commands(layout: Layout, config: RepoConfig) -> Commands:
    packages = find_packages(layout)
    markers = [package.ecosystem.usual_commands(layout, package.folder) for package in packages]
    usual = [expand(layout, commands) for commands in (context_notes(layout), *markers)]
    jobs = [*(expand(layout, job) for job in ci_jobs(layout, config.env)), *usual]
    jobs = [[command for command in job if layout.is_own_folder(command.folder)] for job in jobs]

    found, sources = found_suites(layout, packages, jobs)
    suites = found if config.commands.test is None else configured_suites(layout, config, packages)
    suites = [_with_builds_of_setup(layout, suite, config.commands.setup or "") for suite in suites]
    packages = _needed(packages, suites)
    checks = find_checks(layout, config, packages, usual)
    setup = None if config.commands.setup is None else ShellCommand((config.commands.setup,), source=CONFIG_PATH)
    configured = expand(layout, split(config.commands.test or ""))
    tests = [command for suite in suites for each in suite.with_fallback for command in (*each.before, each.command)]
    seen = (*sources, *checks.programs, *configured, *tests)
    ci = find_ci_settings(layout)
    return Commands(tuple(packages), setup, tuple(suites), checks.checks, seen, ci, checks.installs)


def _with_builds_of_setup(layout: Layout, suite: Suite, setup: str) -> Suite:
    """Set-up builds only the base, and the tests need what is built from their own tree."""
    steps = expand(layout, split(setup, source=CONFIG_PATH))
    return replace(suite, before=(*builds(layout, steps, suite.runner), *suite.before))


def _needed(packages: list[Package], suites: list[Suite]) -> list[Package]:
    """The packages that have tests. Another language's tooling beside them is not worth a set-up that might fail."""
    tested = [owner(packages, suite.runner.ecosystem, suite.command.folder) for suite in suites]
    return [package for package in packages if package in tested] if tested and all(tested) else packages
