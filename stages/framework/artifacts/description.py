"""`PR_DESCRIPTION.md`: the proof first, then a short walkthrough, in the repository's template where it has one."""

import re
import shlex

from stages.framework.artifacts.acceptance import BLIND_TESTS
from stages.framework.artifacts.access import Artifacts
from stages.framework.artifacts.audit import TraceRow, trace_table
from stages.framework.artifacts.markdown_sections import blocks, bullets, folded
from stages.framework.artifacts.proof import ProofRow
from stages.framework.engine.checkpoint import Checkpoint
from stages.toolkit.base.untrusted import clean, code, fenced, inert, inline
from stages.toolkit.verify.result import Verdict

_WITHOUT_A_TEST = {
    "unchanged": "No behaviour changes: the existing tests pass",
    "manual": "**Unproved**: check it by hand",
}
_APPLY = "I may not change workflows, so no proof covers this part. Read it, and commit it here with `git apply`."


def describe(
    run: Checkpoint, artifacts: Artifacts, consents: list[str], template: str, links: list[TraceRow], patch: str
) -> str:
    """Write the pull request's description."""
    assert run.branch
    proved = any(row.proved and "test" in row.kinds for row in proof_rows(artifacts))
    words = ["arcus", "verify", "--base", run.branch.base_commit[:12]]
    if proved:
        words.append("--proof")
    for consent in consents:
        words += ["--allow", consent]
    command = shlex.join(words)
    walkthrough = blocks(
        inert(artifacts.spec.summary),
        bullets(f"{task.commit[:7]} {inline(task.summary)}" for task in artifacts.proof.tasks),
    )
    answers = [f"{inline(q.text)} **{inline(q.answer)}**" for q in artifacts.questions.values() if q.answer]
    not_run = [inline(result.summary) for result in artifacts.review.ladder if result.verdict is Verdict.NOT_RUN]
    return blocks(
        "## Proof",
        proof_table(artifacts),
        artifacts.gallery.render(),
        acceptance_summary(artifacts),
        _section("Checks that were not run", bullets(not_run)),
        f"To see it yourself, check out this branch and run:\n\n{fenced(command, 'sh')}",
        artifacts.setup.render(),
        _section("A patch for a person", patch and blocks(_APPLY, fenced(patch, "diff"))),
        _in_template(template, walkthrough),
        _section("Left for a person", bullets(map(inline, artifacts.plan.for_a_person))),
        _section("Questions, and the answers taken", bullets(answers)),
        _section("Waived in the plan's critique", bullets(map(inline, artifacts.critique.waivers()))),
        _section("Review", review_summary(artifacts)),
        folded("Audit: from requirement to result", trace_table(links)),
    )


def proof_rows(artifacts: Artifacts) -> list[ProofRow]:
    return artifacts.proof.rows(artifacts.spec, artifacts.review.retired_tests)


def only_keeps_behaviour(artifacts: Artifacts, row: ProofRow) -> bool:
    """Whether the existing tests prove this requirement, which they can only in a refactor."""
    return artifacts.spec.kind == "refactor" and row.kinds == {"unchanged"} and bool(artifacts.survey.test_command)


def proof_table(artifacts: Artifacts) -> str:
    lines = ["| Requirement | Test | Before | After |", "|---|---|---|---|"]
    for row in proof_rows(artifacts):
        name = f"**{row.requirement.id}** {inline(row.requirement.text)}"
        for witness in row.witnesses:
            before = f"❌ failed ({witness.before})" if witness.before else "did not fail"
            lines.append(f"| {name} | {code(witness.name)} | {before} | ✅ passed |")
            name = row.requirement.id
        if not row.witnesses:
            kind = "unchanged" if only_keeps_behaviour(artifacts, row) else "manual"
            lines.append(f"| {name} | {_WITHOUT_A_TEST[kind]} | | |")
    for task in artifacts.proof.tasks:
        own = [witness for witness in task.witnesses if not witness.requirements and witness.before]
        lines += [f"| {inline(task.title)} | {code(w.name)} | ❌ failed ({w.before}) | ✅ passed |" for w in own]
    changed = [
        f"{code(problem.subject)}: {inline(problem.message)}" for problem in artifacts.review.changed_expectations
    ]
    return blocks(
        "\n".join(lines), "Existing expectations that changed, with consent:" if changed else "", bullets(changed)
    )


def acceptance_summary(artifacts: Artifacts) -> str:
    acceptance, review = artifacts.acceptance, artifacts.review
    if not (result := acceptance.result(review)):
        if BLIND_TESTS in artifacts and not artifacts.blind.tests:
            return "Acceptance: no blind tests, since no requirement is proved by test."
        return ""
    passed = sum(check.passed for check in acceptance.checks)
    waived = [
        f"{check.finding} ({check.requirement}) waived {inline(waiver)}"
        for check in acceptance.checks
        if not check.passed and (waiver := acceptance.waiver(check, review))
    ]
    counts = f"{passed} of {len(acceptance.checks)} tests that no builder saw pass."
    summary = f"**Acceptance: {result}.** {counts}"
    if acceptance.joined:
        summary += f" On the branch: {', '.join(map(code, acceptance.joined))}."
    if acceptance.kept_off:
        summary += " They are not in this pull request, since verification refuses it with them."
    return blocks(summary, bullets(waived))


def review_summary(artifacts: Artifacts) -> str:
    review = artifacts.review
    builders = ", ".join(sorted({code(task.model) for task in artifacts.proof.tasks}))
    counts = [(status, sum(f.status == status for f in review.findings)) for status in ("fixed", "dismissed", "open")]
    tally = ", ".join(f"{count} {status}" for status, count in counts if count) or "none"
    sentences = [f"Built by {builders}."] if builders else []
    if review.axes:
        sentences.append(f"Reviewed by {code(review.model)}. Findings: {tally}.")
    else:
        sentences.append("No reviewer read this change.")
    waivers = [f"{', '.join(w.findings)} waived by {inline(w.by)}: {inline(w.reason)}" for w in review.waivers]
    return blocks(" ".join(sentences), bullets(waivers))


def _section(title: str, body: str) -> str:
    return f"## {title}\n\n{body}" if body else ""


def _in_template(template: str, walkthrough: str) -> str:
    """Fill in the template's headings on what changed and on testing. Its boxes are left for a person to tick."""
    parts = re.split(r"(?m)^(#{1,6} .*)$", clean(template))
    filled, placed = [inert(parts[0].strip())], False
    for heading, body in zip(parts[1::2], parts[2::2], strict=True):
        ours = ""
        if re.search(r"(?i)\btest|verif", heading):
            ours = "See the proof above."
        elif not placed and re.search(r"(?i)summary|descri|what|overview|changes\b|motivation", heading):
            ours, placed = walkthrough, True
        filled += [inert(heading), ours, inert(body.strip())]
    return blocks("" if placed else _section("What changed", walkthrough), *filled)
