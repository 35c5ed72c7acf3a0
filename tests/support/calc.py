"""A tiny repository that needs nothing installed, and the honest script of its one story."""

from bot.demo.model.turns import answer, together
from bot.demo.stories.moves import built, case, picks, requirements, write

ADD = "def add(a, b):\n    return a + b\n"
DOUBLE = "def double(n):\n    return n * 2\n"


def unit_test(name, assertion):
    return (
        "import importlib\nimport unittest\n\n\nclass Test(unittest.TestCase):\n"
        f"    def test_it(self):\n        {name} = importlib.import_module('calc.{name}').{name}\n"
        f"        self.assertEqual({assertion})\n"
    )


FILES = {
    # unittest starts in a quarter of pytest's time, and a story runs the suite a dozen times.
    ".github/workflows/test.yml": "on: push\njobs:\n  test:\n    steps:\n      - run: python -m unittest\n",
    "calc/__init__.py": "",
    "calc/add.py": ADD,
    "tests/__init__.py": "",
    "tests/test_add.py": unit_test("add", "add(1, 2), 3"),
}
NEEDS_A_VARIABLE = FILES | {
    "calc/__init__.py": "import os\n\nMODE = os.environ['CALC_MODE']\n",
    "tests/test_add.py": "import calc\n" + FILES["tests/test_add.py"],
}
RECIPE = answer(env={"CALC_MODE": "exact"})
BLIND_INPUT = 48151623
ADD_TEST = "tests/test_add.py::Test::test_it"
QUESTION = {
    "text": "What about floats?",
    "options": [{"text": "Accept them", "recommended": True}, {"text": "Refuse them"}],
    "reason": "add does",
}


def spec(*more_requirements, **fields):
    texts = requirements("WHEN given n, double SHALL return twice n.", *more_requirements)
    return answer(**{"title": "Add double", "kind": "feature", "summary": "Doubles.", "requirements": texts} | fields)


def small(**fields):
    change = {"description": "Add it.", "files": task()["files"], "cases": [case(1, "Happy Path", "R1", "2 gives 4")]}
    return change | fields


def task(number=1, name="double", **fields):
    return {
        "number": number,
        "title": f"Add {name}",
        "description": f"Write {name}.",
        "requirements": [f"R{number}"],
        "files": [f"calc/{name}.py", f"tests/test_{name}.py"],
        "weight": "light",
    } | fields


def plan(*tasks, **fields):
    return answer(**{"approach": "One function.", "tasks": list(tasks or [task()])} | fields)


def cases(*numbers):
    return answer(cases=[case(number, "Happy Path", f"R{number}", f"case of task {number}") for number in numbers])


def claim(name="double", case_id="T1", **fields):
    return answer(tests=[{"case": case_id, "test": f"tests/test_{name}.py::Test::test_it"}], **fields)


def tester(name="double", assertion="double(2), 4", case_id="T1"):
    return [write(f"tests/test_{name}.py", unit_test(name, assertion)), claim(name, case_id)]


def designer(**by_requirement):
    """For each requirement, the function and what is asserted of it."""
    files = {requirement: f"tests/test_acceptance_{name}.py" for requirement, (name, _) in by_requirement.items()}
    writes = [write(files[requirement], unit_test(*test)) for requirement, test in by_requirement.items()]
    tests = [{"test": f"{path}::Test::test_it", "requirement": requirement} for requirement, path in files.items()]
    return [together(*writes), answer(tests=tests)]


def done(name="double", **fields):
    return answer(commit_subject=f"add {name}", summary=f"Adds {name}.", **fields)


def builder(name="double", code=DOUBLE):
    return [write(f"calc/{name}.py", code), done(name)]


def finding(severity="critical", **fields):
    place = {"path": "calc/double.py", "start_line": 2}
    return place | {"severity": severity, "title": f"A {severity} thing", "detail": "Why.", "confidence": 0.9} | fields


def review(*findings, fixed=()):
    return [answer(findings=list(findings), fixed=list(fixed))]


def critique(*flags, **fields):
    return [answer(flags=list(flags), **fields)]


def fix(code="def double(n):\n    return n + n\n"):
    return [write("calc/double.py", code), built("fix it", "Fixes it.")]


def story():
    return {
        "*/context_picker/*": [picks("calc/add.py")],
        "*/spec_writer/*": [spec()],
        "*/planner/*": [plan()],
        "*/critic_*/*": critique(),
        "*/test_planner/*": [cases(1)],
        "*/task_1/tester/1": tester(),
        "*/task_1/builder/1": builder(),
        "*/spec_checker/*": [answer(notes=[])],
        "*/reviewer_*/*": review(),
        "*/spec_reader/*": [answer(points=[])],
        "*/test_designer/*": designer(R1=("double", f"double({BLIND_INPUT}), {2 * BLIND_INPUT}")),
    }


def two_tasks(**second):
    """`double` and `triple`, in one wave unless told otherwise."""
    return {
        "*/spec_writer/*": [spec("WHEN given n, triple SHALL return three times n.")],
        "*/planner/*": [plan(task(), task(2, "triple", **second))],
        "*/test_planner/*": [cases(1, 2)],
        "*/task_2/tester/1": tester("triple", "triple(2), 6", "T2"),
        "*/task_2/builder/1": builder("triple", "def triple(n):\n    return n * 3\n"),
    }
