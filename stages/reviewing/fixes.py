"""Turns findings into tasks at the end of the plan."""

from stages.documents.dossier import Dossier
from stages.documents.outline import blocks
from stages.documents.plan import Task
from stages.documents.review import Finding


def next_task_number(dossier: Dossier) -> int:
    return max([0, *(task.number for task in dossier.plan.tasks), *(task.number for task in dossier.proof.tasks)]) + 1


def with_fix_tasks(dossier: Dossier, findings: list[Finding]) -> dict[str, str]:
    """One task for each file. They take the place of any that were proposed before and not built."""
    built = {task.number for task in dossier.proof.tasks}
    known = {finding.id for finding in dossier.review.findings}
    tasks = [task for task in dossier.plan.tasks if task.number in built or not known & set(task.fixes)]
    by_path: dict[str, list[Finding]] = {}
    for finding in findings:
        by_path.setdefault(finding.path, []).append(finding)
    first = max((task.number for task in tasks), default=0) + 1
    tasks += [_fix_task(dossier, number, group) for number, group in enumerate(by_path.values(), first)]
    return {} if tasks == dossier.plan.tasks else dossier.with_plan(dossier.plan.model_copy(update={"tasks": tasks}))


def _fix_task(dossier: Dossier, number: int, findings: list[Finding]) -> Task:
    ids, path = [finding.id for finding in findings], findings[0].path
    testable = any(finding.testable for finding in findings) and dossier.survey.test_command
    return Task(
        number=number,
        title=f"Fix {', '.join(ids)}: {findings[0].title}",
        description=blocks(*(f"{f.id} ({f.severity}, {f.place}): {f.title}\n\n{f.detail}" for f in findings)),
        requirements=list(dossier.spec.texts([finding.requirement or "" for finding in findings])),
        files=[path] if path and "`" not in path else [],
        weight="light",
        proof="test" if testable else "unchanged",
        fixes=ids,
    )
