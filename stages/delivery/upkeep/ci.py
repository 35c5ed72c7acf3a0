"""Deal with failing CI: fix the cause, report it, or rerun a job that died before it tested anything."""

from typing import Literal, Self

from pydantic import BaseModel, Field, model_validator

from stages.delivery.upkeep.ci_logs import excerpt
from stages.delivery.upkeep.fixes import Fix, UpkeepResult, check_each_once, check_fix_goes_with
from stages.framework.artifacts.markdown_sections import Line
from stages.framework.artifacts.plan import PLAN
from stages.framework.artifacts.steward import CiRerun, StewardRecord
from stages.framework.runtime.agent_calls import AgentReply, AgentRequest, ask_until_accepted
from stages.framework.runtime.context import StepContext
from stages.framework.runtime.ports import CiCheck
from stages.toolkit.base.excerpts import cut_middle
from stages.toolkit.base.untrusted import code
from stages.toolkit.verify.secrets import redact_scanned

FAILURES_AT_ONCE = 5
MAX_SUMMARY_CHARACTERS = 4000
MAX_PATHS = 200


class Diagnosis(BaseModel):
    checks: list[int] = Field(min_length=1, description="The numbers of the checks that fail for this cause")
    cause: Line = Field(description="What the log shows, in a sentence or two for the maintainers")
    action: Literal["fix", "rerun", "report"]
    fix: Fix | None = Field(default=None, description="Only for `fix`")

    @model_validator(mode="after")
    def _is_whole(self) -> Self:
        check_fix_goes_with(self.action, self.fix)
        return self


class Diagnoses(BaseModel):
    diagnoses: list[Diagnosis]


async def handle_ci_failures(context: StepContext, failures: list[CiCheck]) -> UpkeepResult:
    """Report the checks that fail on the base too. If there are none, have an agent diagnose the failures."""
    failing_on_base = await _failing_on_base(context)
    if inherited := [check for check in failures if check.name in failing_on_base]:
        base = code(context.branch.base)
        return _report(
            context, UpkeepResult(StewardRecord.of(context.artifacts)), inherited, f"It fails on {base} too."
        )
    failures = failures[:FAILURES_AT_ONCE]

    async def accept(reply: AgentReply[Diagnoses]) -> UpkeepResult:
        diagnoses = reply.answer.diagnoses
        check_each_once("check", len(failures), [number for each in diagnoses for number in each.checks])
        upkeep = UpkeepResult(StewardRecord.of(context.artifacts), unattended=True)
        for diagnosis in diagnoses:
            _act_on(context, upkeep, diagnosis, [failures[number - 1] for number in diagnosis.checks])
        return await upkeep.checked(context)

    changed = await context.repository.changed_paths(context.branch.base_commit, await context.code())
    inputs = {
        "title": context.run.title,
        "changed": changed[:MAX_PATHS],
        "checks": [await _describe_failure(context, check) for check in failures],
    }
    return await ask_until_accepted(context, AgentRequest("ci_reader", Diagnoses, inputs), accept)


async def _failing_on_base(context: StepContext) -> set[str]:
    """Return the names of the checks that fail on the base's latest commit, or else on the recorded one."""
    branch = context.branch
    commits = dict.fromkeys(filter(None, [branch.base_commit, await context.forge.fetch_branch(branch.base)]))
    checks = [check for commit in commits for check in await context.forge.checks(commit)]
    latest = {check.name: check for check in checks if check.failed or check.conclusion == "success"}
    return {name for name, check in latest.items() if check.failed}


async def _describe_failure(context: StepContext, check: CiCheck) -> str:
    log = await excerpt(context.forge.log(check)) or "It has no log that I can read."
    summary = cut_middle(check.summary, MAX_SUMMARY_CHARACTERS)
    return redact_scanned("\n\n".join(filter(None, [f"{check.name}: {check.conclusion}", summary, log])))


def _act_on(context: StepContext, upkeep: UpkeepResult, diagnosis: Diagnosis, checks: list[CiCheck]) -> None:
    head, record = context.branch.head, upkeep.record
    if diagnosis.fix and PLAN in context.artifacts:
        upkeep.add_task(context, diagnosis.fix, f"CI fails in {_names(checks)}. {diagnosis.cause}")
        record.settled += [(head, check.name) for check in checks]
    elif diagnosis.action != "rerun" or not all(check.is_job for check in checks):
        _report(context, upkeep, checks, diagnosis.cause)
    elif any((rerun.head, rerun.name) == (head, check.name) for rerun in record.reruns for check in checks):
        _report(context, upkeep, checks, f"{diagnosis.cause} I have run it again once already.")
    else:
        record.reruns += [CiRerun(head=head, name=check.name, check=check.id) for check in checks]


def _report(context: StepContext, upkeep: UpkeepResult, checks: list[CiCheck], why: str) -> UpkeepResult:
    upkeep.record.settled += [(context.branch.head, check.name) for check in checks]
    upkeep.reports.append(f"CI fails in {_names(checks)}, and I am leaving that to you. {why}")
    return upkeep


def _names(checks: list[CiCheck]) -> str:
    return ", ".join(dict.fromkeys(code(check.name) for check in checks))
