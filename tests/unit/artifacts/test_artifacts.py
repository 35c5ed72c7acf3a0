"""What Arcus writes reads back the same, and what people make of it is read or refused with its line."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from stages.framework.artifacts.markdown_sections import UnreadableArtifact
from stages.framework.artifacts.plan import Plan, Task, waves
from stages.framework.artifacts.questions import Option, Question
from stages.framework.artifacts.spec import Requirement, Spec
from stages.framework.artifacts.test_plan import Case, CasePlan
from stages.framework.artifacts.workflows import Workflow
from stages.interrupts.answer import by_number

seeded = settings(derandomize=True, max_examples=120, database=None)

PIECES = ["word", "金額", " ", "\n", "\n\n", "# ", "## Tasks", "### Task 9: x", "```", "~~~", "- ", "1. ", "> ", "<!--"]
PIECES += ["Weight: heavy", "R7: ", "===", "*", "|", ":", "    ", "(", ")", "[x] "]
prose = st.lists(st.sampled_from(PIECES), max_size=8).map("".join)
line = prose.map(lambda text: f"{text}.")
names = st.lists(st.sampled_from(["a.py", "é b/c, d.py", "tests/*.py", "t.py::x[1,2]", "none"]), max_size=3)
questions = st.lists(
    st.builds(
        Question,
        text=line,
        reason=line,
        answer=st.none() | line,
        options=st.lists(st.builds(Option, text=line, recommended=st.booleans()), min_size=2, max_size=3),
    ),
    max_size=2,
)
lines = st.lists(line, max_size=2)

specs = st.builds(
    Spec,
    title=line,
    summary=prose,
    requirements=lines.map(lambda texts: [Requirement(id=f"R{n}", text=text) for n, text in enumerate(texts, 1)]),
    seams=lines,
    out_of_scope=lines,
    questions=questions,
)
tasks = st.builds(
    Task,
    number=st.integers(1, 99),
    title=line,
    description=prose,
    requirements=st.lists(st.just("R1"), max_size=1),
    files=names,
    blocked_by=st.lists(st.integers(1, 9), max_size=2),
    command=st.just("echo `date`"),
)
plans = st.builds(
    Plan,
    approach=prose,
    risks=lines,
    changes_expectations=names,
    workflows=st.lists(st.builds(Workflow, path=st.just(".github/workflows/a.yml"), content=prose), max_size=2),
    tasks=st.lists(tasks, max_size=3, unique_by=lambda task: task.number),
    questions=questions,
)
cases = st.lists(st.builds(Case, task=st.just(1), requirements=st.just(["R1", "R2"]), text=line), max_size=3)
documents = specs | plans | cases.map(CasePlan(cases=[]).joined_by)


@seeded
@given(documents)
def test_a_document_reads_back_the_same_however_it_is_saved(document):
    text = document.render()
    assert type(document).parse(text) == document
    assert type(document).parse("\ufeff" + text.replace("\n", "\r\n")) == document


@seeded
@given(documents, st.integers(0, 400), st.integers(0, 30), prose)
def test_any_edit_is_read_or_refused_with_a_line_that_exists(document, at, cut, inserted):
    text = document.render()
    edited = text[:at] + inserted + text[at + cut :]
    try:
        assert isinstance(type(document).parse(edited), type(document))
    except UnreadableArtifact as error:
        assert 1 <= error.line <= edited.count("\n") + 1


def test_a_plan_as_a_person_types_it():
    typed = "## tasks:\n\n###  task 2 - Add it\n* **Requirements:** r1 and R2\n"
    typed += "* FILES: a.py,\n  `b.py`\nBlocked by: Task 1\nweight : Light\n\nDo it."
    assert Plan.parse(typed).tasks == [
        Task(
            number=2,
            title="Add it",
            description="Do it.",
            requirements=["R1", "R2"],
            files=["a.py", "b.py"],
            blocked_by=[1],
            weight="light",
        )
    ]


def test_spaces_inside_an_exact_value_are_kept():
    assert Spec.parse("# T\n- Kind: bug\n## Requirements\n- R1: gives `a  b`").texts(["R1"]) == {"R1": "gives `a  b`"}


def test_a_requirement_without_a_bullet_is_not_swallowed_by_the_one_before():
    spec = Spec.parse("# T\n- Kind: Bug\n## Requirements\n- R1: one\nand more\nr2: two\n")
    assert spec.texts(["R1", "R2"]) == {"R1": "one and more", "R2": "two"}


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("# Plan\n## Taks\n", "line 2: unknown section `Taks`"),
        ("## Tasks\n### Add it\n", "line 2: expected the form `### Task 1: a title`"),
        ("## Tasks\n### Task 1: a\n- Files: a\n- Wieght: light\n", "line 4: expected each of these"),
        ("## Tasks\n### Task 1: a\n- Blocked by: soon\n", "line 3: blocked_by"),
        ("## Tasks\n### Task 1: a\n### Task 1: b\n", "line 3: Task 1 stands twice"),
        ("## Tasks\n## Risks\n### Task 1: a\n", "line 3: a task belongs under"),
        ("x" * 1_000_001, "line 1: the file is longer"),
    ],
    ids=lambda value: value[:30],
)
def test_a_plan_that_does_not_parse_is_reported_with_its_line(text, message):
    with pytest.raises(UnreadableArtifact) as error:
        Plan.parse(text)
    assert str(error.value).startswith(message)


@seeded
@given(st.lists(st.tuples(st.sets(st.sampled_from("abcd"), max_size=2), st.sets(st.integers(1, 8))), max_size=8))
def test_a_wave_holds_no_task_beside_its_blocker_or_one_with_a_file_in_common(shapes):
    planned = [
        Task(
            number=n,
            title="t",
            description="",
            requirements=[],
            files=sorted(files),
            blocked_by=[b for b in blockers if b > n],
        )
        for n, (files, blockers) in enumerate(shapes, 1)
    ]
    wave = waves(planned)
    for one in planned:
        assert all(wave[blocker] < wave[one.number] for blocker in one.blocked_by if blocker in wave)
        assert all(
            other is one or wave[other.number] != wave[one.number]
            for other in planned
            if set(other.files) & set(one.files)
        )


@pytest.mark.parametrize(
    ("text", "read"),
    [
        ("1: b", {1: "b"}),
        ("Q1=B, 2a and 3) c", {1: "B", 2: "a", 3: "c"}),
        ("1: b\n2: keep the old name", {1: "b", 2: "keep the old name"}),
        ("\uff11：\uff42", {1: "b"}),
        ("1. a bit of both", {1: "a bit of both"}),
        ("1: b, 2: keep it", {}),
        ("1: a\n1: b", {}),
        ("2 a day is enough", {}),
    ],
)
def test_answers_by_number_are_read_by_code_only_when_they_are_clear(text, read):
    assert by_number(text, {1: None, 2: None}) == read
