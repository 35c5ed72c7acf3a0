"""`arcus eval`: each task through the local pipeline at each rigor, judged by tests that no agent sees."""

import asyncio
import os
import re
import sys
from dataclasses import dataclass
from pathlib import Path

from rich.console import Console

from bot.cli.evaluation.hidden_tests import HiddenTests, origin_of, source_of
from bot.cli.evaluation.report import EvalReport, TrialResult, add_up, table
from bot.cli.evaluation.tasks import BrokenTask, EvalTask, UnreadableTask, read_tasks
from bot.cli.evaluation.trial import Trial
from bot.cli.interruption import until_interrupted
from bot.cli.verify.wording import printable
from bot.local.errors import EXPECTED_ERRORS, CannotRun
from bot.local.machine import Machine, open_machine
from stages.framework.engine.checkpoint import digest
from stages.toolkit.agents.interface import Tier
from stages.toolkit.base import files
from stages.toolkit.config.load import InvalidConfig
from stages.toolkit.project.project import SetupFailed
from stages.toolkit.sandbox.find import check_hidden

RESULT = "result.json"
REPORT = "report.json"


@dataclass(frozen=True)
class EvalArguments:
    file: Path
    rigors: list[str]
    only: list[str]
    budget: float | None
    jobs: int
    out: Path
    json: bool


def evaluate(request: EvalArguments) -> int:
    return until_interrupted(_evaluate(request), "No finished work is lost. Run the same command to go on.")


async def _evaluate(request: EvalArguments) -> int:
    tasks = read_tasks(request.file)
    if unknown := set(request.only) - {task.instance_id for task in tasks}:
        raise CannotRun(f"{request.file} has no task with the instance_id {min(unknown)!r}.")
    check_hidden(os.environ, request.file.resolve(), request.out.resolve())
    async with open_machine() as machine:
        machine.check_budget(request.budget)
        evaluation = _Evaluation(request, machine)
        chosen = [(n, task) for n, task in enumerate(tasks, 1) if not request.only or task.instance_id in request.only]
        async with asyncio.TaskGroup() as group:
            jobs = [group.create_task(evaluation.results(task, number)) for number, task in chosen]
    results = [result for job in jobs for result in job.result()]
    sums = {rigor: add_up([result for result in results if result.rigor == rigor]) for rigor in request.rigors}
    report = EvalReport(models=evaluation.models, rigors=sums, results=results)
    files.write_atomically(request.out / REPORT, text := report.model_dump_json(indent=1))
    if request.json:
        print(text)
    else:
        Console(highlight=False).print("", table(report), f"\nThe whole report: {request.out / REPORT}", markup=False)
    return int(any(result.broken for result in results))


class _Evaluation:
    def __init__(self, request: EvalArguments, machine: Machine) -> None:
        self._request, self._machine, self._out = request, machine, request.out.resolve()
        self._slots = asyncio.Semaphore(request.jobs)
        self.models = {tier.value: machine.agent.model_for(tier) for tier in Tier}
        self._out.mkdir(parents=True, exist_ok=True)

    async def results(self, task: EvalTask | UnreadableTask, number: int) -> list[TrialResult]:
        results = []
        async with self._slots:
            for rigor in self._request.rigors:
                result = await self._result(task, rigor, number)
                print(printable(f"{task.instance_id} at {rigor}: {result.verdict}"), file=sys.stderr)
                results.append(result)
        return results

    async def _result(self, task: EvalTask | UnreadableTask, rigor: str, number: int) -> TrialResult:
        """Run one task. An error makes it broken, and a broken result is not saved, so it is tried again next time."""
        try:
            if isinstance(task, UnreadableTask):
                raise BrokenTask(task.cause)
            return await self._saved_or_new_result(task, rigor, number)
        except (BrokenTask, InvalidConfig, SetupFailed, *EXPECTED_ERRORS) as error:
            cause = str(error)
        except Exception as error:  # noqa: BLE001
            cause = f"{type(error).__name__}: {error}"
        return TrialResult(instance_id=task.instance_id, rigor=rigor, broken=self._machine.redact(cause))

    async def _saved_or_new_result(self, task: EvalTask, rigor: str, number: int) -> TrialResult:
        # Whatever could change the result is in the folder's name, so that no old result passes for a new one.
        key = digest(task.model_dump_json(), self.models, self._request.budget)
        folder = self._out / "runs" / f"{re.sub(r'[^A-Za-z0-9_-]', '_', task.instance_id)[:80]}-{rigor}-{key[:10]}"
        if (folder / RESULT).exists():
            return TrialResult.model_validate_json((folder / RESULT).read_bytes())
        print(printable(f"{task.instance_id} at {rigor}: working"), file=sys.stderr)
        source = source_of(task, self._request.file, self._machine.settings.github_url)
        origin = origin_of(source)
        workspace = await self._machine.workspace(self._out / "judges" / digest(source)[:16], origin)
        hidden_tests = await HiddenTests.open(task, workspace, source)
        await hidden_tests.check_task()
        result = await Trial(self._machine, hidden_tests, origin, folder, rigor, self._request.budget, number).result()
        files.write_atomically(folder / RESULT, result.model_dump_json(indent=1))
        return result
