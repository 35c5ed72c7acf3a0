"""Inputs that once crashed a parser or read back wrongly. The large ones took longer than a test may."""

import json
import shlex

import pytest

from stages.framework.artifacts.markdown_sections import UnreadableArtifact
from stages.framework.artifacts.plan import Plan, Task
from stages.framework.artifacts.questions import Option, Question
from stages.framework.artifacts.spec import Spec
from stages.framework.artifacts.test_plan import CasePlan
from stages.toolkit.config.error_messages import MAX_ERRORS_SHOWN
from stages.toolkit.config.load import InvalidConfig, parse_config
from stages.toolkit.git.repository import Repository
from stages.toolkit.project.languages.go import go_test as go
from stages.toolkit.project.languages.rust import cargo_test as cargo
from stages.toolkit.project.layout import Layout
from stages.toolkit.project.runners.events import read_events
from stages.toolkit.project.runners.runner import ReportError, SuiteRun
from stages.toolkit.project.shell import ShellCommand, split
from stages.toolkit.sandbox.workspace import Workspace
from tests.support.repos import commit_files
from tests.support.sandboxes import sandbox_named

DIGITS, NESTED = "1" * 5000, '{"a":' * 5000


@pytest.mark.parametrize(
    ("text", "fault"),
    [
        ('[verify]\ntest_paths = "[z-a]"', "line 2: .* is not a glob"),
        ('[[rules]]\nforbid = "a{9999999999}"', "line 2: .* is not a regular expression"),
        (f"budget_usd = {DIGITS}", "a number in it is too long"),
        ("a." * 120_000 + "a = 1", "line 1: it has over 500 dots"),
        ("".join(f"a{n} = 1\n" for n in range(5000)), rf"line {MAX_ERRORS_SHOWN}: [^\n]*\Z"),
    ],
    ids=["glob", "pattern", "digits", "dots", "many faults"],
)
def test_a_configuration_is_refused_by_name(text, fault):
    with pytest.raises(InvalidConfig, match=fault):
        parse_config(text)


@pytest.mark.parametrize(
    "text", ["#", "###", "Allow a bare #", "Both (recommended)", "a" + " " * 100_000 + "b"], ids=len
)
def test_a_title_or_an_option_reads_back_the_same(text):
    question = Question(text=text, options=[Option(text=text), Option(text=text, recommended=True)], reason=text)
    plan = Plan(approach="", tasks=[Task(number=1, title=text, description="", requirements=[], files=[])])
    spec = Spec(title=text, kind="bug", summary="", requirements=[], questions=[question])

    assert (Plan.parse(plan.render()), Spec.parse(spec.render())) == (plan, spec)


@pytest.mark.parametrize(
    ("document", "text"),
    [
        (Plan, "## Tasks\n\n### Task 1: a\n\n- F" + "_" * 300_000),
        (CasePlan, f"## Cases\n\n### Task 1\n\n- T{DIGITS} (Regression): a"),
    ],
    ids=["field", "id"],
)
def test_a_document_is_refused_with_its_line(document, text):
    with pytest.raises(UnreadableArtifact, match="line 5"):
        document.parse(text)


def test_a_script_of_expressions_that_never_close_is_read():
    assert [command.argv[0] for command in split("pytest " + "${{" * 100_000)] == ["pytest"]


async def test_a_report_is_read_or_refused(tmp_path):
    repository = await Repository.open(tmp_path / "git")
    with Workspace(repository, sandbox_named(None), tmp_path / "work", tmp_path / "downloads").worktree() as worktree:
        await worktree.reset(await commit_files(repository, {"a": ""}))

        async def job(*words, **reports):
            job = SuiteRun(
                ShellCommand(words), worktree, Layout({"a": ""}, {}), None, False, 0, None, lambda: 60, Layout({}, {})
            )
            await job.run(ShellCommand(("true",)))
            for name, text in reports.items():
                job.file(name).parent.mkdir(exist_ok=True)
                job.file(name).write_text(text)
            return job

        def printing(text):
            """The runner puts its options after the second word."""
            return job("sh", f"-c {shlex.quote(f'echo {shlex.quote(text)}; exit 1')}")

        with pytest.raises(ReportError):
            read_events(await job(events=NESTED))
        with pytest.raises(ReportError, match="ran no test"):
            await go.run(await printing(NESTED))
        with pytest.raises(ReportError, match="ran no test"):
            await cargo.run(await printing('{"reason":"compiler-message"}'))

        halved = [{"event": "begin"}, {"event": "load_error", "name": "\ud83d"}, {"event": "end"}]
        assert read_events(await job(events="\n".join(map(json.dumps, halved)))).load_errors[0].model_dump_json()
