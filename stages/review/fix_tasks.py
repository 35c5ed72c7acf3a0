"""Turns findings and requests into tasks at the end of the plan."""

from stages.framework.artifacts.access import Dossier
from stages.framework.artifacts.outline import blocks
from stages.framework.artifacts.plan import ProofKind, Task
from stages.framework.artifacts.review import Finding


def next_task_number(dossier: Dossier) -> int:
    return max([0, *(task.number for task in dossier.plan.tasks), *dossier.proof.numbers()]) + 1


def requested_task(
    dossier: Dossier, number: int, *, fixes: str, title: str, description: str, files: list[str], testable: bool
) -> Task:
    """For a change that is no finding: one that a person, a review comment or CI asks for."""
    return Task(
        number=number,
        title=title,
        description=description,
        requirements=[],
        files=files,
        blocked_by=[task.number for task in dossier.plan.tasks if set(task.files) & set(files)],
        weight="light",
        proof=_proof_kind(dossier, testable),
        fixes=[fixes],
    )


def _proof_kind(dossier: Dossier, testable: bool) -> ProofKind:
    return "test" if testable and dossier.survey.test_command else "unchanged"


def with_fix_tasks(dossier: Dossier, findings: list[Finding]) -> dict[str, str]:
    """One task for each file. They take the place of any that were proposed before and not built."""
    built = set(dossier.proof.numbers())
    known = {finding.id for finding in dossier.review.findings}
    tasks = [task for task in dossier.plan.tasks if task.number in built or not known & set(task.fixes)]
    by_path: dict[str, list[Finding]] = {}
    for finding in findings:
        by_path.setdefault(finding.path, []).append(finding)
    first = max((task.number for task in tasks), default=0) + 1
    tasks += [_fix_task(dossier, number, group) for number, group in enumerate(by_path.values(), first)]
    return {} if tasks == dossier.plan.tasks else dossier.with_tasks(tasks)


def _fix_task(dossier: Dossier, number: int, findings: list[Finding]) -> Task:
    ids, path = [finding.id for finding in findings], findings[0].path
    return Task(
        number=number,
        title=f"Fix {', '.join(ids)}: {findings[0].title}",
        description=blocks(*(f"{f.id} ({f.severity}, {f.place}): {f.title}\n\n{f.detail}" for f in findings)),
        requirements=list(dossier.spec.texts([finding.requirement or "" for finding in findings])),
        files=[path] if path and "`" not in path else [],
        weight="light",
        proof=_proof_kind(dossier, any(finding.testable for finding in findings)),
        fixes=ids,
    )
