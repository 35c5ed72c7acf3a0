"""Turns `[commands] test` into suites."""

import re
from collections.abc import Iterable
from dataclasses import replace

from stages.toolkit.config.schema import CONFIG_PATH, RepoConfig
from stages.toolkit.project.discovery.entry_points import through_callers
from stages.toolkit.project.discovery.preparation import GENERATOR
from stages.toolkit.project.discovery.script_suites import through_package_scripts
from stages.toolkit.project.discovery.suite import Suite
from stages.toolkit.project.discovery.wrappers import expand
from stages.toolkit.project.languages.registry import Package
from stages.toolkit.project.layout import Layout
from stages.toolkit.project.runners import entry_point
from stages.toolkit.project.runners.registry import runner_of
from stages.toolkit.project.shell import ShellCommand, is_plain, join, split

SCRIPT = re.compile(r"(\./)?\w[\w./-]*\.(sh|py)")
INSTALLED = re.compile(r"node_modules/|venv/|vendor/")
INTERPRETER = re.compile(r"(.*/)?((ba|da|z)?sh|python[\d.]*|node|ruby|perl|php|lua|tclsh|Rscript)")


def configured_suites(layout: Layout, config: RepoConfig, packages: list[Package]) -> list[Suite]:
    """One suite for each runner in the command, so that each can run a selection. Failing that, one for it all."""
    script = config.commands.test
    if not script:
        return []
    whole = Suite(ShellCommand((script,), source=CONFIG_PATH), entry_point.RUNNER)
    if config.verify.report or "ARCUS_REPORT" in script or not is_plain(script):
        return [whole]
    chain = ShellCommand(tuple(script.split(" ")), source=CONFIG_PATH)
    if (runner := runner_of(chain)) and runner.takes_a_chain:
        return [Suite(runner.normalise(chain), runner)]
    steps = expand(layout, split(script, source=CONFIG_PATH))
    suites, trailing = _split_at_runners(layout, steps)
    suites = through_package_scripts(through_callers(layout, suites, steps, packages))
    trailing = [step for step in trailing if all(suite.command != step.package_script for suite in suites)]
    if suites and not trailing and not any(suite.command.is_in_a_script for suite in suites):
        return suites
    entry_files = {path for step in steps if runner_of(step) for path in step.read_from}
    return [replace(whole, entry_files=tuple(sorted(entry_files)))]


def _split_at_runners(layout: Layout, steps: list[ShellCommand]) -> tuple[list[Suite], list[ShellCommand]]:
    """A suite for each runner, with the steps that lead up to it, and the steps that follow the last runner."""
    test_scripts = {step.caller for step in steps if runner_of(step) and step.is_in_a_script}
    suites = []
    waiting: list[ShellCommand] = []
    for step in steps:
        if runner := runner_of(step):
            suites.append(Suite.of(layout, step, runner, waiting))
            waiting = []
        elif step not in test_scripts and step.caller not in test_scripts and _stands_alone(step):
            waiting.append(step)
    return suites, waiting


def _stands_alone(step: ShellCommand) -> bool:
    """False for a line of a script, and for what is listed only so that set-up and the checks know of it."""
    is_a_listed_install = step.starts_with("pip", "install") and bool(step.via)
    return not (step.is_in_a_script or is_a_listed_install)


def scripts_that_test(layout: Layout, suites: Iterable[Suite]) -> set[str]:
    """Where no known runner is at work, the script that the command starts is the tests, wherever it lies."""
    scripts = set()
    for command in (suite.command for suite in suites if suite.runner is entry_point.RUNNER):
        for step in expand(layout, split(command.script, command.folder)):
            if step.is_in_a_script:
                continue
            words = (word for word in step.argv if not word.startswith("-") and not INTERPRETER.fullmatch(word))
            scripts.add(join(step.folder, next(words, "")))
    return {path for path in scripts if path in layout.oids and not GENERATOR.match(path)}


def first_script(config: RepoConfig) -> str | None:
    """The file that `[commands] test` starts with, if it must be in the repository because nothing could make it."""
    steps = split(config.commands.test or "")
    if not steps or config.commands.setup or not is_plain(config.commands.test or ""):
        return None
    words = steps[0].argv
    script = words[1] if INTERPRETER.fullmatch(words[0]) and words[1:] else words[0]
    is_a_script = SCRIPT.fullmatch(script) and ("/" in script or script != words[0])
    return join(steps[0].folder, script) if is_a_script and not INSTALLED.search(script) else None
