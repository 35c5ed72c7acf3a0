"""Turn findings and requests into tasks at the end of the plan."""

from stages.framework.artifacts.access import Artifacts
from stages.framework.artifacts.markdown_sections import blocks
from stages.framework.artifacts.plan import ProofKind, Task
from stages.framework.artifacts.review import Finding


def next_task_number(artifacts: Artifacts) -> int:
    return max([0, *(task.number for task in artifacts.plan.tasks), *artifacts.proof.numbers()]) + 1


def requested_task(
    artifacts: Artifacts, number: int, *, fixes: str, title: str, description: str, files: list[str], testable: bool
) -> Task:
    """Return a task for a change that a person, a review comment or CI asks for."""
    return Task(
        number=number,
        title=title,
        description=description,
        requirements=[],
        files=files,
        blocked_by=[task.number for task in artifacts.plan.tasks if set(task.files) & set(files)],
        weight="light",
        proof=_proof_kind(artifacts, testable),
        fixes=[fixes],
    )


def _proof_kind(artifacts: Artifacts, testable: bool) -> ProofKind:
    return "test" if testable and artifacts.survey.test_command else "unchanged"


def with_fix_tasks(artifacts: Artifacts, findings: list[Finding]) -> dict[str, str]:
    """Return the plan with one fix task for each file that has findings, in place of earlier unbuilt ones."""
    built = set(artifacts.proof.numbers())
    known = {finding.id for finding in artifacts.review.findings}
    tasks = [task for task in artifacts.plan.tasks if task.number in built or not known & set(task.fixes)]
    by_path: dict[str, list[Finding]] = {}
    for finding in findings:
        by_path.setdefault(finding.path, []).append(finding)
    first = max((task.number for task in tasks), default=0) + 1
    tasks += [_fix_task(artifacts, number, group) for number, group in enumerate(by_path.values(), first)]
    return {} if tasks == artifacts.plan.tasks else artifacts.with_tasks(tasks)


def _fix_task(artifacts: Artifacts, number: int, findings: list[Finding]) -> Task:
    ids, path = [finding.id for finding in findings], findings[0].path
    return Task(
        number=number,
        title=f"Fix {', '.join(ids)}: {findings[0].title}",
        description=blocks(*(f"{f.id} ({f.severity}, {f.place}): {f.title}\n\n{f.detail}" for f in findings)),
        requirements=list(artifacts.spec.texts([finding.requirement or "" for finding in findings])),
        files=[path] if path and "`" not in path else [],
        weight="light",
        proof=_proof_kind(artifacts, any(finding.testable for finding in findings)),
        fixes=ids,
    )
