"""The plan gate, on one screen: what will change, the risks, the tasks, the price, and how to reply."""

from bot.messages.critique import challenges
from bot.messages.run_view import RunView
from stages.framework.artifacts.access import STORY
from stages.framework.artifacts.outline import blocks, bullets, folded
from stages.framework.artifacts.plan import PLAN, Task, waves
from stages.framework.artifacts.questions import Question
from stages.framework.artifacts.spec import SPEC
from stages.framework.engine.manifest import Gate, Trait
from stages.framework.engine.properties import route_of, steps_with
from stages.review.reviewers.panel import AXES
from stages.toolkit.base.untrusted import code, fenced, inert, inline, shorten_markdown

LISTED = 8
_PROOFS = {"test": "tests", "unchanged": "existing tests", "command": "a command", "manual": "**by hand**"}
_EFFORT = {"light": 1, "medium": 2, "heavy": 4}  # of a tester or a builder, in planning calls


def plan_gate(view: RunView, gate: Gate, wait_id: str) -> str:
    artifacts = view.artifacts
    spec, plan, questions = artifacts.spec, artifacts.plan, artifacts.open_questions
    changed = ", ".join(map(code, plan.changes_expectations))
    rivals = ", ".join(f"#{number}" for number in artifacts.survey.rivals)
    failing = len(artifacts.survey.failing)
    cautions = [
        *([f"Existing tests or rules that will change: {changed}"] if changed else []),
        *(f"I may not change {code(each.path)}, so that part comes as a patch for you." for each in plan.workflows),
        *(f"Left for a person: {inline(text)}" for text in plan.for_a_person),
        *([f"Also open, and meant to fix this issue: {rivals}"] if rivals else []),
        *([f"{failing} of the existing tests fail before any change."] if failing else []),
    ]
    ways = [f"`/approve` builds this{', with the recommended answers' if questions else ''}"]
    ways += [f"`/answer {min(questions)}: b` chooses otherwise"] if questions else []
    return blocks(
        f"### {'Choose, then confirm' if questions else 'Confirm'} the {gate.subject}: {inline(spec.title)}",
        f"Revised for {inline(artifacts.requests[-1].by)}: {inline(artifacts.requests[-1].text[:200])}"
        if artifacts.requests
        else "",
        inert(shorten_markdown(spec.summary, 700)),
        _reproduction(view),
        _tasks([task for task in plan.tasks if not task.fixes]),
        _risks(cautions, [inline(risk) for risk in plan.risks]),
        *(question_text(number, question) for number, question in questions.items()),
        f"**Reply:** {' · '.join(ways)} · `/revise …` changes it · `/ask …` · `/cancel`",
        folded("Requirements, approach and assumptions", _detail(view)),
        challenges(view),
        " · ".join(filter(None, [_estimate(view), view.links(STORY, SPEC, PLAN), f"id `{wait_id}`"])),
    )


def _tasks(tasks: list[Task]) -> str:
    def table(rows: list[Task]) -> str:
        lines = [f"| {task.number}. {inline(task.title)} | {_files(task)} | {_PROOFS[task.proof]} |" for task in rows]
        return "\n".join(["| Task | Files | Proved by |", "|---|---|---|", *lines]) if rows else ""

    return blocks(table(tasks[:LISTED]), folded(f"{len(tasks) - LISTED} more tasks", table(tasks[LISTED:])))


def _files(task: Task) -> str:
    return ", ".join([*map(code, task.files[:3]), *([f"{len(task.files) - 3} more"] if task.files[3:] else [])])


def _risks(cautions: list[str], risks: list[str]) -> str:
    """What an approval consents to is never folded away."""
    listed = bullets(cautions + risks[:3]) or "None foreseen."
    return blocks(f"**Risks**\n{listed}", folded(f"{len(risks) - 3} more risks", bullets(risks[3:])))


def question_text(number: int, question: Question) -> str:
    options = [
        f"{letter}: **{inline(option.text)}** (recommended: {inline(question.reason)})"
        if option.recommended
        else f"{letter}: {inline(option.text)}"
        for letter, option in question.lettered().items()
    ]
    return f"**Question {number}.** {inline(question.text)}\n{bullets(options)}"


def _reproduction(view: RunView) -> str:
    found = view.artifacts.reproduction
    if found is None:
        return ""
    if found.test is None:
        return f"**I could not reproduce the bug.** {inline(found.message[:500])}"
    return f"**Reproduced:** {code(found.test)} fails today.\n\n{fenced(shorten_markdown(found.message, 400))}"


def _detail(view: RunView) -> str:
    spec, plan = view.artifacts.spec, view.artifacts.plan
    lists = {
        "Requirements": [f"{requirement.id}: {requirement.text}" for requirement in spec.requirements],
        "Decisions": spec.decisions + [f"{q.text} {q.answer}" for q in view.artifacts.questions.values() if q.answer],
        "Assumptions": spec.assumptions,
        "Out of scope": spec.out_of_scope,
        "Approaches weighed": plan.alternatives,
        "The tasks in full": [f"{task.number}: {task.description}" for task in plan.tasks],
        "Test cases": [case.render() for case in view.artifacts.cases.cases if route_of(view.run).quick],
    }
    return blocks(
        inert(plan.approach),
        *(f"**{title}**\n{bullets(map(inline, texts))}" for title, texts in lists.items() if texts),
    )


def _estimate(view: RunView) -> str:
    """Scaled from what the planning took, on this repository and with this model."""
    run, tasks = view.run, view.artifacts.plan.tasks
    planning = steps_with(run, Trait.PLANS)
    seconds = [
        (step.ended_at - step.started_at).total_seconds() for step in planning if step.ended_at and step.started_at
    ]
    if not seconds:
        return ""
    effort = {task.number: _EFFORT[task.weight] * (2 if task.proof == "test" else 1) for task in tasks}
    wave_of = waves(tasks)
    longest = [max(effort[number] for number in wave_of if wave_of[number] == wave) for wave in set(wave_of.values())]
    panel = view.manifest.rigor[run.options.rigor].reviewers
    reviewers = 0 if panel == "none" else 1 if panel == "one" or route_of(run).quick else len(AXES)
    suite = view.artifacts.survey.suite_seconds * (2 * len(longest) + 1)
    minutes = max(1, round(((sum(longest) + 2) * sum(seconds) / len(seconds) + suite) / 60))
    cost = (sum(effort.values()) + reviewers) * view.usage.cost_usd / sum(max(step.attempt, 1) for step in planning)
    price = f"${cost:.2f} more and " if view.usage.priced else ""
    return f"Expect roughly {price}{minutes} min; spent so far {view.cost} of ${run.options.budget_usd:g}"
