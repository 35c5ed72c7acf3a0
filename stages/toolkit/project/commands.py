"""Finds a repository's commands: in `[commands]`, else its CI workflows, else `.context/`, else its marker files."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace

from stages.toolkit.config.schema import CONFIG_PATH, RepoConfig
from stages.toolkit.project.checks.check import Check
from stages.toolkit.project.checks.find import find_checks
from stages.toolkit.project.discovery.checks import kind_of, tool_of
from stages.toolkit.project.discovery.ci_settings import CiSettings, find_ci_settings
from stages.toolkit.project.discovery.context_notes import context_notes
from stages.toolkit.project.discovery.entry_points import through_callers, through_unread_call
from stages.toolkit.project.discovery.script_suites import through_package_scripts, without_guesses
from stages.toolkit.project.discovery.suite import Suite
from stages.toolkit.project.discovery.workflows import ci_jobs
from stages.toolkit.project.discovery.wrappers import expand
from stages.toolkit.project.languages.registry import Package, find_packages, owner
from stages.toolkit.project.layout import Layout
from stages.toolkit.project.runners import entry_point
from stages.toolkit.project.runners.registry import runner_of
from stages.toolkit.project.runners.runner import Runner
from stages.toolkit.project.shell import ShellCommand, is_plain, join, split

GENERATOR = re.compile(r"((ba)?sh |python |node )?[\w./-]*(generate|codegen|compile)[\w./-]*\.(sh|py|[cm]?js)\b")
INTERPRETER = re.compile(r"(.*/)?((ba|da|z)?sh|python[\d.]*|node|ruby|perl|php|lua|tclsh|Rscript)")
MIGRATION = re.compile(r"(python -m )?alembic upgrade|flask db upgrade|prisma (migrate deploy|db push)")
ONLY_CHECKS = re.compile(r"--noEmit|type|check|lint")
NARROWING = (
    "--no-default-features",
    "-k",
    "-t",
    "-run",
    "--grep",
    "--lib",
    "--doc",
    "--test",
    "-p",
    "--package",
    "--target",
    "--shard",
)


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

    found, sources = _discovered_suites(layout, packages, jobs)
    suites = found if config.commands.test is None else _configured_suites(layout, config, packages)
    suites = [_with_builds_of_setup(layout, suite, config.commands.setup or "") for suite in suites]
    packages = _needed(packages, suites)
    checks = find_checks(layout, config, packages, usual)
    setup = None if config.commands.setup is None else ShellCommand((config.commands.setup,), source=CONFIG_PATH)
    configured = expand(layout, split(config.commands.test or ""))
    tests = [
        command for suite in suites for each in (suite, *suite.fallback) for command in (*each.before, each.command)
    ]
    seen = (*sources, *checks.programs, *configured, *tests)
    ci = find_ci_settings(layout)
    return Commands(tuple(packages), setup, tuple(suites), checks.checks, seen, ci, checks.installs)


def _discovered_suites(
    layout: Layout, packages: list[Package], jobs: list[list[ShellCommand]]
) -> tuple[list[Suite], list[ShellCommand]]:
    """For each package, the suites of the first job that runs all its tests, else of the first that runs some."""
    suites: list[Suite] = []
    sources: list[ShellCommand] = []
    for package in packages:
        offers = [(job, list(_suites_in(layout, job, packages, package))) for job in jobs]
        offers = [(job, offered) for job, offered in offers if offered]
        if offers:
            job, offered = min(offers, key=lambda offer: all(map(_may_miss_tests, offer[1])))
            chosen = through_package_scripts(through_callers(layout, _distinct(offered), job, packages))
            if len(packages) == 1 and job is jobs[-1]:  # Only the marker files gave an answer.
                chosen = through_unread_call(layout, chosen, [command for each in jobs[:-1] for command in each])
                sources += next((each for each in jobs[:-1] if chosen[0].command in each), [])
            suites += chosen
            sources += job
    return without_guesses(suites), sources


def _suites_in(layout: Layout, job: list[ShellCommand], packages: list[Package], package: Package) -> Iterator[Suite]:
    for position, command in enumerate(job):
        runner = runner_of(command)
        if runner and owner(packages, runner.ecosystem, command.folder) == package:
            before = [step for step in job[:position] if _prepares(layout, step, runner) and not _is_in_a_script(step)]
            migrations = [step.caller or step for step in job[:position] if MIGRATION.match(" ".join(step.argv))]
            yield _suite(layout, command, runner, [*before, *(step for step in migrations if step != command.caller)])


def _suite(layout: Layout, command: ShellCommand, runner: Runner, before: list[ShellCommand]) -> Suite:
    entry_files = [join(command.folder, word) for word in runner.entry_files(command)]
    known = tuple(path for path in entry_files if path in layout.oids)
    return Suite(runner.normalise(command), runner, tuple(dict.fromkeys(before)), known)


def _is_in_a_script(command: ShellCommand) -> bool:
    """Such a command is one line of many, and may need the others."""
    return any(not path.endswith("Makefile") for path in command.read_from)


def _prepares(layout: Layout, command: ShellCommand, runner: Runner) -> bool:
    if GENERATOR.match(" ".join(command.argv)):
        return any(layout.has(command.folder, word.removeprefix("./")) for word in command.argv[:2])
    if runner.ecosystem != "node" or ((other := runner_of(command)) and not other.is_guess):
        return False
    emits = command.starts_with("tsc") and not ONLY_CHECKS.search(" ".join([*command.via, *command.argv]))
    return emits or kind_of(command) == "build" or ("pretest" in command.via and not tool_of(command))


def _may_miss_tests(suite: Suite) -> bool:
    return suite.runner.is_guess or _is_narrow(suite.command)


def _is_narrow(command: ShellCommand) -> bool:
    names_one = any(re.search(r"::|(^|/)test_\w+\.py$|\.(test|spec)\.\w+$", a) and "*" not in a for a in command.argv)
    return names_one or (not command.starts_with("python", "-m", "unittest") and bool({*NARROWING} & {*command.argv}))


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


def _configured_suites(layout: Layout, config: RepoConfig, packages: list[Package]) -> list[Suite]:
    script = config.commands.test
    if not script:
        return []
    whole = [Suite(ShellCommand((script,), source=CONFIG_PATH), entry_point.RUNNER)]
    if config.verify.report or "ARCUS_REPORT" in script or not is_plain(script):
        return whole
    chain = ShellCommand(tuple(script.split(" ")), source=CONFIG_PATH)
    if (runner := runner_of(chain)) and runner.takes_a_chain:
        return [Suite(runner.normalise(chain), runner)]
    steps = expand(layout, split(script, source=CONFIG_PATH))
    with_tests = {step.caller for step in steps if runner_of(step) and _is_in_a_script(step)}
    suites = []
    before: list[ShellCommand] = []
    for step in steps:
        if runner := runner_of(step):
            suites.append(_suite(layout, step, runner, before))
            before = []
        elif not (
            step in with_tests or step.caller in with_tests or _is_in_a_script(step) or _only_informs_setup(step)
        ):
            before.append(step)
    suites = through_package_scripts(through_callers(layout, suites, steps, packages))
    before = [step for step in before if all(suite.command != step.package_script for suite in suites)]
    if before or not suites or any(_is_in_a_script(suite.command) for suite in suites):
        return [
            replace(
                whole[0],
                entry_files=tuple(sorted({path for step in steps if runner_of(step) for path in step.read_from})),
            )
        ]
    return suites


def _only_informs_setup(step: ShellCommand) -> bool:
    return step.starts_with("pip", "install") and bool(step.via)


def scripts_that_test(layout: Layout, suites: Iterable[Suite]) -> set[str]:
    """Where no known runner is at work, the script that the command starts is the tests, wherever it lies."""
    scripts = set()
    for command in (suite.command for suite in suites if suite.runner is entry_point.RUNNER):
        for step in expand(layout, split(command.script, command.folder)):
            if _is_in_a_script(step):
                continue
            words = (word for word in step.argv if not word.startswith("-") and not INTERPRETER.fullmatch(word))
            scripts.add(join(step.folder, next(words, "")))
    return {path for path in scripts if path in layout.oids and not GENERATOR.match(path)}


def _with_builds_of_setup(layout: Layout, suite: Suite, setup: str) -> Suite:
    """Set-up builds only the base, and the tests need what is built from their own tree."""
    builds = [
        step
        for step in expand(layout, split(setup, source=CONFIG_PATH))
        if _prepares(layout, step, suite.runner) and not _is_in_a_script(step)
    ]
    return replace(suite, before=(*builds, *suite.before))


def _needed(packages: list[Package], suites: list[Suite]) -> list[Package]:
    """Those with tests. Another language's tooling beside them is not worth a set-up that might fail."""
    tested = [owner(packages, suite.runner.ecosystem, suite.command.folder) for suite in suites]
    return [package for package in packages if package in tested] if tested and all(tested) else packages
