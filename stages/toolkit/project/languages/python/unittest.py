"""unittest, through a module that takes the same arguments."""

from stages.toolkit.project.languages.python.pytest import keeping_the_reporter, plugin_settings, runs_module
from stages.toolkit.project.runners.events import read_events
from stages.toolkit.project.runners.runner import Runner, RunnerReport, SuiteRun
from stages.toolkit.project.shell import ShellCommand


def normalise(command: ShellCommand) -> ShellCommand:
    return command.without(["-f", "--failfast", "-I"])


async def run(job: SuiteRun) -> RunnerReport:
    words = list(job.command.words)
    words[job.command.argv.index("unittest")] = "arcus_unittest"
    await job.run(keeping_the_reporter(job.command.with_words(words)), plugin_settings(job) | {"PYTEST_PLUGINS": ""})
    return read_events(job)


RUNNER = Runner("unittest", "python", lambda command: runs_module(command, "unittest"), run, (".py",), normalise)
