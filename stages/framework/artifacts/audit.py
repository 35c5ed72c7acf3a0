"""The final audit: trace each requirement to its result, and match each passed gate to the audit log."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from stages.framework.artifacts.access import Artifacts
from stages.framework.artifacts.plan import Task
from stages.framework.artifacts.proof import BuiltTask
from stages.framework.engine.checkpoint import AuditEntry, Checkpoint
from stages.framework.engine.waits import gate_digest
from stages.toolkit.base.untrusted import code

_RESULTS = {"unchanged": "no behaviour changes", "manual": "unproved"}


@dataclass(frozen=True)
class TraceRow:
    """One requirement's path through a task and a commit to its tests. `broken` says where that path ends early."""

    requirement: str
    task: int | None = None
    commit: str = ""
    tests: Sequence[str] = ()
    result: str = ""
    broken: str = ""


def citation(task: int, issue: str) -> str:
    """Return the words by which a commit's body names its task."""
    return f"Task {task} of {issue}"


def trace(artifacts: Artifacts, issue: str, commits: Mapping[str, str]) -> list[TraceRow]:
    """Trace every requirement. `commits` maps each commit that the branch adds to its body, newest first."""
    links = []
    for row in artifacts.proof.rows(artifacts.spec, artifacts.review.retired_tests):
        name = row.requirement.id
        tasks = [task for task in artifacts.plan.tasks if name in task.requirements]
        links += [_trace_task(artifacts, name, task, issue, commits) for task in tasks]
        if not tasks:
            links.append(TraceRow(name, broken="no task of the plan cites it"))
        elif "test" in row.kinds and not row.proved:
            links.append(TraceRow(name, broken="no test that was seen to fail for it still passes"))
    return links


def _trace_task(artifacts: Artifacts, name: str, task: Task, issue: str, commits: Mapping[str, str]) -> TraceRow:
    built = next((built for built in artifacts.proof.tasks if built.number == task.number), None)
    if built is None:
        return TraceRow(name, task.number, broken=f"task {task.number} was not built")
    commit = _commit_of(built, issue, commits)
    if not commit:
        advice = f"Restore it, or push a commit whose body says “{citation(task.number, issue)}”"
        return TraceRow(
            name, task.number, broken=f"{built.commit[:7]} of task {task.number} is off the branch. {advice}"
        )
    seen = dict.fromkeys(witness.name for witness in built.witnesses if name in witness.requirements)
    tests = [test for test in seen if test not in artifacts.review.retired_tests]
    result = "passed" if tests else _RESULTS.get(built.kind, "replaced")
    return TraceRow(name, task.number, commit, tests, result)


def _commit_of(built: BuiltTask, issue: str, commits: Mapping[str, str]) -> str:
    """Find a task's commit: by its id, or after a rebase or a squash by its citation."""
    cites = re.compile(rf"{re.escape(citation(built.number, issue))}\b")
    rewritten = (sha for sha, body in commits.items() if cites.search(body))
    return built.commit if built.commit in commits else next(rewritten, "")


def trace_table(links: Sequence[TraceRow]) -> str:
    rows = [
        f"| {link.requirement} | {link.task} | {link.commit[:7]} | {', '.join(map(code, link.tests))} | {link.result} |"
        for link in links
    ]
    return "\n".join(["| Requirement | Task | Commit | Test | Result |", "|---|---|---|---|---|", *rows])


def unrecorded_gates(run: Checkpoint, audit: Sequence[AuditEntry]) -> list[str]:
    """Return the passed gates whose content and approver the audit log does not confirm."""
    logged = {(entry.digest, entry.by or "") for entry in audit if entry.event == "gate_passed"}
    matched = {approval.digest for approval in run.approvals if (approval.digest, approval.by) in logged}
    return [
        step.gate
        for step in run.steps.values()
        if step.gate and step.complete and gate_digest(step.gate, step.inputs) not in matched
    ]
