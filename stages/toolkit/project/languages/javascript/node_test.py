"""Node's own test runner, from version 20."""

from shlex import quote

from stages.toolkit.project.languages.javascript.reports import SUFFIXES, escape, without_paths
from stages.toolkit.project.runners.events import read_events
from stages.toolkit.project.runners.runner import REPORTERS, Runner, RunnerReport, SuiteRun
from stages.toolkit.project.shell import ShellCommand


def recognises(command: ShellCommand) -> bool:
    return command.argv[0] in ("node", "tsx") and "--test" in command.argv


def normalise(command: ShellCommand) -> ShellCommand:
    flags = ("--watch", "--experimental-test-coverage", "--test-update-snapshots")
    limits = [f"--test-coverage-{kind}" for kind in ("lines", "branches", "functions")]
    return command.without(flags, ("--test-reporter", "--test-reporter-destination", "--test-shard", *limits))


async def run(job: SuiteRun) -> RunnerReport:
    command = without_paths(job).plus(*job.selected()) if job.selection else job.command
    flags = ["--test-reporter=spec", "--test-reporter-destination=stdout"]
    flags += [f"--test-reporter={REPORTERS / 'node.mjs'}", f"--test-reporter-destination={job.file('events')}"]
    if job.coverage:
        flags.append("--experimental-test-coverage")
    if job.selection and job.selection.names:
        # Node matches one title at a time, and a subtest runs only if those around it do.
        titles = sorted({title for name in job.selection.names for title in name.split(" > ")})
        flags.append(f"--test-name-pattern=^({'|'.join(map(escape, titles))})$")
    # Node takes whatever follows the first file for another file.
    await job.run(command.with_words([command.words[0], *map(quote, flags), *command.words[1:]]))
    return read_events(job)


RUNNER = Runner("node:test", "node", recognises, run, SUFFIXES, normalise)
