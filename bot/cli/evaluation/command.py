"""`arcus eval`: each task through the local pipeline at each rigor, judged by tests that no agent sees."""

import asyncio
import os
import re
import sys
from dataclasses import dataclass
from pathlib import Path

from rich.console import Console

from bot.cli.evaluation.hidden_tests import Judge, origin_of, source_of
from bot.cli.evaluation.report import Report, Result, add_up, table
from bot.cli.evaluation.tasks import Broken, Task, Unreadable, read_tasks
from bot.cli.evaluation.trial import Trial
from bot.cli.interruption import until_interrupted
from bot.cli.verify.wording import printable
from bot.local.errors import EXPECTED, CannotRun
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
class Request:
    file: Path
    rigors: list[str]
    only: list[str]
    budget: float | None
    jobs: int
    out: Path
    json: bool


def evaluate(request: Request) -> int:
    return until_interrupted(_evaluate(request), "Nothing finished is lost. The same command goes on.")


async def _evaluate(request: Request) -> int:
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
    report = Report(models=evaluation.models, rigors=sums, results=results)
    files.write_atomically(request.out / REPORT, text := report.model_dump_json(indent=1))
    if request.json:
        print(text)
    else:
        Console(highlight=False).print("", table(report), f"\nThe whole report: {request.out / REPORT}", markup=False)
    return int(any(result.broken for result in results))


class _Evaluation:
    def __init__(self, request: Request, machine: Machine) -> None:
        self._request, self._machine, self._out = request, machine, request.out.resolve()
        self._places = asyncio.Semaphore(request.jobs)
        self.models = {tier.value: machine.agent.model_for(tier) for tier in Tier}
        self._out.mkdir(parents=True, exist_ok=True)

    async def results(self, task: Task | Unreadable, number: int) -> list[Result]:
        results = []
        async with self._places:
            for rigor in self._request.rigors:
                result = await self._result(task, rigor, number)
                print(printable(f"{task.instance_id} at {rigor}: {result.verdict}"), file=sys.stderr)
                results.append(result)
        return results

    async def _result(self, task: Task | Unreadable, rigor: str, number: int) -> Result:
        """The task's boundary. A broken one is not kept, so the next evaluation tries it again."""
        try:
            if isinstance(task, Unreadable):
                raise Broken(task.cause)
            return await self._kept_or_tried(task, rigor, number)
        except (Broken, InvalidConfig, SetupFailed, *EXPECTED) as error:
            cause = str(error)
        except Exception as error:  # noqa: BLE001
            cause = f"{type(error).__name__}: {error}"
        return Result(instance_id=task.instance_id, rigor=rigor, broken=self._machine.redact(cause))

    async def _kept_or_tried(self, task: Task, rigor: str, number: int) -> Result:
        # Whatever could change the result is in the folder's name, so that no old result passes for a new one.
        key = digest(task.model_dump_json(), self.models, self._request.budget)
        folder = self._out / "runs" / f"{re.sub(r'[^A-Za-z0-9_-]', '_', task.instance_id)[:80]}-{rigor}-{key[:10]}"
        if (folder / RESULT).exists():
            return Result.model_validate_json((folder / RESULT).read_bytes())
        print(printable(f"{task.instance_id} at {rigor}: working"), file=sys.stderr)
        source = source_of(task, self._request.file, self._machine.settings.github_url)
        origin = origin_of(source)
        workspace = await self._machine.workspace(self._out / "judges" / digest(source)[:16], origin)
        judge = await Judge.open(task, workspace, source)
        await judge.check_task()
        result = await Trial(self._machine, judge, origin, folder, rigor, self._request.budget, number).result()
        files.write_atomically(folder / RESULT, result.model_dump_json(indent=1))
        return result
