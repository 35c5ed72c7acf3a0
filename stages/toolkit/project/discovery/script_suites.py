"""Runs JavaScript tests through the package script in which they were found."""

from collections.abc import Sequence
from dataclasses import replace

from stages.toolkit.project.discovery.suite import Suite


def through_package_scripts(suites: Sequence[Suite]) -> list[Suite]:
    """Replace the suites inside one script with that script. They stay as its fallback."""
    found: list[Suite] = []
    for suite in suites:
        script = suite.command.package_script
        if script is None or not suite.runner.is_heard or suite.runner.ecosystem != "node":
            found.append(suite)
        elif all(known.command != script for known in found):
            inside = [each for each in suites if each.command.package_script == script]
            certain = tuple(each for each in inside if not each.runner.is_guess)
            before = tuple(step for step in suite.before if step.package_script != script)
            found.append(replace([*certain, suite][0], command=script, before=before, fallback=certain))
    return found


def without_guesses(suites: list[Suite]) -> list[Suite]:
    """A script that may start no runner is tried only in a repository with no other tests."""
    return [suite for suite in suites if not suite.runner.is_guess] or suites
