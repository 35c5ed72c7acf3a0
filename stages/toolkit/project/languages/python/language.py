"""All that Arcus knows of Python."""

import tree_sitter_python

from stages.toolkit.project.languages.language import DocExamples, FileNames, Language, Syntax, WeakeningSigns
from stages.toolkit.project.languages.python import doctests, ecosystem, listener, outline, pyproject, runners, tools
from stages.toolkit.project.languages.python.node_types import NODE_TYPES

PYTHON = Language(
    name="Python",
    is_compiled=False,
    files=FileNames(
        sources=(".py",),
        tests=("test_*.py", "*_test.py", "*_tests.py", "tests.py", "/test.py", "conftest.py", "*.ambr"),
        runner_config=(
            *("pytest.ini", ".pytest.ini", "pytest.toml", ".pytest.toml", "tox.ini", "tox.toml", "conftest.py"),
            *("setup.cfg", "pyproject.toml"),
            # Python would load these in place of the runner, or before it.
            *("sitecustomize.py", "usercustomize.py", "arcus_*.py"),
            *("/pytest.py", "/pytest/", "/unittest.py", "/unittest/"),
        ),
        manifests=(
            *("pyproject.toml", "uv.toml", "poetry.toml", "setup.py", "setup.cfg", "Pipfile"),
            *("*requirements*.txt", "requirements/*.txt", "constraints*.txt"),
        ),
        lock_files=("uv.lock", "poetry.lock", "pdm.lock", "Pipfile.lock"),
        toolchain_pins=(".python-version",),
        read_for_commands=(
            *("pyproject.toml", "setup.cfg", "setup.py", "Pipfile", "pytest.ini", "mypy.ini"),
            *("tox.ini", "tox.toml", "noxfile.py", "hatch.toml"),
        ),
        settings_mergers={"pyproject.toml": pyproject.with_runner_settings},
        script_mergers={},
    ),
    ecosystem=ecosystem.ECOSYSTEM,
    runners=runners.RUNNERS,
    listen=listener.listen,
    tools=tools.TOOLS,
    syntax=Syntax(
        grammars={".py": tree_sitter_python.language},
        node_types=NODE_TYPES,
        outline=outline.outline,
        inline_tests=None,
        doc_examples=DocExamples(find=doctests.in_docstrings, run_by_default=False),
        separator="::",
        function_nodes=("function_definition",),
        branch_tokens=("if", "elif", "for", "while", "case", "except", "and", "or"),
        branch_nodes=(),
    ),
    weakening=WeakeningSigns(
        suppression_comments=(
            r"(?:(?:ruff|flake8)\s*:\s*)?noqa",
            r"(?:type|pyright|ty|pyrefly|zuban)\s*:\s*(?:ignore|basic)",
            r"pyre-(?:ignore|fixme)",
            r"mypy\s*:\s*(?:ignore-errors|disable-error-code|allow-[\w-]+|no-[\w-]+)",
            r"pyright\s*:\s*\w+\s*=\s*false",
            r"(?:pylint|pytype|ruff)\s*:\s*(?:disable(?:-next|-all)?|skip-file|ignore)",
            r"pragma[:\s]\s*no\s*(?:cover|branch)",
        ),
        suppression_attributes=("no_type_check",),
        check_commands=("pytest|unittest|tox|nox|coverage report", "mypy|pyright|ruff(?! format)|flake8|pylint"),
        command_files=(r"tox\.(ini|toml)", r"noxfile\.py", r"pyproject\.toml"),
        settings_file_tools=("pytest", "coverage", "ruff", "flake8", "mypy", "pylint", "pyright", "ty", "bandit"),
        shared_settings_files=(r"pyproject\.toml", r"setup\.cfg", r"tox\.ini"),
        settings_section_tools=(
            *("pytest", "coverage", "ruff", "flake8", "pycodestyle", "mypy", "pylint", "(?:based)?pyright", "ty"),
            *("bandit", "interrogate"),
        ),
        runner_callbacks=(r"pytest_\w+", r"collect_ignore\w*", "load_tests", "run", "__(call|getattribute)__"),
        harmless_callbacks=(
            "pytest_(addoption|configure|unconfigure|report_header|terminal_summary)",
            "pytest_(assertrepr_compare|make_parametrize_id)",
        ),
        runner_internals=(r"^_pytest\b", r"\.(pluginmanager|add_marker|option)\b"),
        startup_files=(
            r"(^|/)((site|user)customize(\.py|/__init__\.py)|[^/]+\.pth)$",
            r"^(src/|tests?/)?(_?pytest|pluggy|unittest|doctest)(\.py|/__init__\.py)$",
        ),
        test_detection=(
            "PYTEST_CURRENT_TEST|PYTEST_VERSION",
            r"""["'](_?pytest|unittest)["']\s+(not\s+)?in\s+sys\.""",
            r"""sys\.modules(\.get\(|\[)["']_?pytest""",
            "(import|from) _pytest",
            r"TestCase\.\w+\s*=[^=]",
            r"^\s*def pytest_\w+\(",
            r"\bpytest\.(skip|xfail|exit|raises\s*=)",
        ),
    ),
)
