"""The plan gate, on one screen: what will change, the risks, the tasks, the price, and how to reply."""

from bot.messages.critique import challenges
from bot.messages.run_view import RunView
from stages.framework.artifacts.access import STORY, Artifacts
from stages.framework.artifacts.markdown_sections import blocks, bullets, folded
from stages.framework.artifacts.plan import PLAN, Task, waves
from stages.framework.artifacts.questions import Question
from stages.framework.artifacts.spec import SPEC
from stages.framework.engine.manifest import Gate, Trait
from stages.framework.engine.properties import route_of, steps_with
from stages.review.reviewers.panel import AXES
from stages.toolkit.base.untrusted import code, fenced, inert, inline, shorten_markdown

LISTED = 8
_PROOFS = {"test": "tests", "unchanged": "existing tests", "command": "a command", "manual": "**by hand**"}
_EFFORT = {"light": 1, "medium": 2, "heavy": 4}  # what a tester or builder costs, counted in planning calls


def plan_gate(view: RunView, gate: Gate, wait_id: str) -> str:
    artifacts = view.artifacts
    spec, plan, questions = artifacts.spec, artifacts.plan, artifacts.open_questions
    if questions:
        verb = "Choose, then confirm"
        approve = "`/approve` builds this, with the recommended answers"
        approve += f" · `/answer {min(questions)}: b` chooses otherwise"
    else:
        verb, approve = "Confirm", "`/approve` builds this"
    return blocks(
        f"### {verb} the {gate.subject}: {inline(spec.title)}",
        _latest_request(artifacts),
        inert(shorten_markdown(spec.summary, 700)),
        _reproduction(view),
        _tasks([task for task in plan.tasks if not task.fixes]),
        _risks(_cautions(artifacts), [inline(risk) for risk in plan.risks]),
        artifacts.setup.render(),
        *(question_text(number, question) for number, question in questions.items()),
        f"**Reply:** {approve} · `/revise …` changes it · `/ask …` · `/cancel`",
        folded("Requirements, approach and assumptions", _detail(view)),
        challenges(view),
        " · ".join(filter(None, [_estimate(view), view.links(STORY, SPEC, PLAN), f"id `{wait_id}`"])),
    )


def _latest_request(artifacts: Artifacts) -> str:
    if not artifacts.requests:
        return ""
    request = artifacts.requests[-1]
    return f"Revised for {inline(request.by)}: {inline(request.text[:200])}"


def _cautions(artifacts: Artifacts) -> list[str]:
    """What a person must know before approving."""
    plan, survey = artifacts.plan, artifacts.survey
    cautions = []
    if plan.changes_expectations:
        changed = ", ".join(map(code, plan.changes_expectations))
        cautions.append(f"Existing tests or rules that will change: {changed}")
    for workflow in plan.workflows:
        cautions.append(f"I may not change {code(workflow.path)}, so that part comes as a patch for you.")
    cautions += [f"Left for a person: {inline(text)}" for text in plan.for_a_person]
    if survey.rivals:
        rivals = ", ".join(f"#{number}" for number in survey.rivals)
        cautions.append(f"Also open, and meant to fix this issue: {rivals}")
    if survey.failing:
        cautions.append(f"{len(survey.failing)} of the existing tests fail before any change.")
    return cautions


def _tasks(tasks: list[Task]) -> str:
    def table(rows: list[Task]) -> str:
        lines = [f"| {task.number}. {inline(task.title)} | {_files(task)} | {_PROOFS[task.proof]} |" for task in rows]
        return "\n".join(["| Task | Files | Proved by |", "|---|---|---|", *lines]) if rows else ""

    return blocks(table(tasks[:LISTED]), folded(f"{len(tasks) - LISTED} more tasks", table(tasks[LISTED:])))


def _files(task: Task) -> str:
    names = [code(path) for path in task.files[:3]]
    if unlisted := task.files[3:]:
        names.append(f"{len(unlisted)} more")
    return ", ".join(names)


def _risks(cautions: list[str], risks: list[str]) -> str:
    """List three risks and fold the rest. Cautions are never folded, because an approval consents to them."""
    listed = bullets(cautions + risks[:3]) or "None foreseen."
    return blocks(f"**Risks**\n{listed}", folded(f"{len(risks) - 3} more risks", bullets(risks[3:])))


def question_text(number: int, question: Question) -> str:
    options = []
    for letter, option in question.lettered().items():
        if option.recommended:
            options.append(f"{letter}: **{inline(option.text)}** (recommended: {inline(question.reason)})")
        else:
            options.append(f"{letter}: {inline(option.text)}")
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
    """Estimate the rest of the run from what planning took, on this repository and with this model."""
    run, tasks = view.run, view.artifacts.plan.tasks
    planning = steps_with(run, Trait.PLANS)
    seconds = [
        (step.ended_at - step.started_at).total_seconds() for step in planning if step.ended_at and step.started_at
    ]
    if not seconds:
        return ""
    seconds_per_call = sum(seconds) / len(seconds)
    usd_per_call = view.usage.cost_usd / sum(max(step.attempt, 1) for step in planning)

    # A task that is proved by tests has a tester as well as a builder.
    calls = {task.number: _EFFORT[task.weight] * (2 if task.proof == "test" else 1) for task in tasks}
    longest_in_wave: dict[int, int] = {}
    for number, wave in waves(tasks).items():
        longest_in_wave[wave] = max(longest_in_wave.get(wave, 0), calls[number])
    calls_in_sequence = sum(longest_in_wave.values()) + 2  # the test plan and the review
    suite_runs = 2 * len(longest_in_wave) + 1
    total_seconds = calls_in_sequence * seconds_per_call + suite_runs * view.artifacts.survey.suite_seconds

    minutes = max(1, round(total_seconds / 60))
    cost = (sum(calls.values()) + _reviewer_count(view)) * usd_per_call
    price = f"${cost:.2f} more and " if view.usage.priced else ""
    return f"Expect roughly {price}{minutes} min; spent so far {view.cost} of ${run.options.budget_usd:g}"


def _reviewer_count(view: RunView) -> int:
    panel = view.manifest.rigor[view.run.options.rigor].reviewers
    if panel == "none":
        return 0
    if panel == "one" or route_of(view.run).quick:
        return 1
    return len(AXES)
