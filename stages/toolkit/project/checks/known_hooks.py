"""The well-known pre-commit hooks, which are installed from their packages without fetching their repositories."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Literal

Role = Literal["reports", "fixes"]  # A hook that fixes rewrites the files that it is given.


@dataclass(frozen=True)
class KnownHook:
    package: str
    entry: str
    role: Role = "reports"
    # The rest of its entry in its repository's `.pre-commit-hooks.yaml`.
    settings: Mapping[str, object] = field(default_factory=dict)
    language: str = "python"
    per_file: bool = True  # False if it judges all its files together, as by a percentage.


_WITH_STUBS = {"types_or": ["python", "pyi"], "require_serial": True}
_WITH_NOTEBOOKS = {"types_or": ["python", "pyi", "jupyter"], "require_serial": True}
_ALL_PYTHON = {"types": ["python"], "require_serial": True}
_TEXT = {"types": ["text"]}
_PYPROJECT = {"files": r"(^|/)pyproject\.toml$"}
_MYPY_ARGUMENTS = ["--ignore-missing-imports", "--scripts-are-modules"]


def _basic(entry: str, role: Role = "reports", **settings: object) -> KnownHook:
    return KnownHook("pre-commit-hooks", entry, role, settings)


def _named_as_their_programs(file_type: str, role: Role, *names: str) -> dict[str, KnownHook]:
    return {name: _basic(name, role, types=[file_type]) for name in names}


_BASIC = {
    **_named_as_their_programs("file", "reports", "check-added-large-files", "check-case-conflict"),
    **_named_as_their_programs("file", "reports", "destroyed-symlinks"),
    **_named_as_their_programs("python", "reports", "check-ast", "check-builtin-literals", "check-docstring-first"),
    **_named_as_their_programs("python", "fixes", "double-quote-string-fixer", "fix-encoding-pragma"),
    **_named_as_their_programs("text", "reports", "check-merge-conflict", "check-vcs-permalinks"),
    **_named_as_their_programs("text", "reports", "check-shebang-scripts-are-executable", "check-byte-order-marker"),
    **_named_as_their_programs("text", "reports", "detect-private-key"),
    **_named_as_their_programs("text", "fixes", "end-of-file-fixer", "fix-byte-order-marker", "mixed-line-ending"),
    **_named_as_their_programs("json", "reports", "check-json"),
    **_named_as_their_programs("json", "fixes", "pretty-format-json"),
    **_named_as_their_programs("toml", "reports", "check-toml"),
    **_named_as_their_programs("xml", "reports", "check-xml"),
    **_named_as_their_programs("yaml", "reports", "check-yaml"),
    **_named_as_their_programs("symlink", "reports", "check-symlinks"),
    **_named_as_their_programs("directory", "reports", "forbid-new-submodules"),
    "check-executables-have-shebangs": _basic("check-executables-have-shebangs", types=["text", "executable"]),
    "debug-statements": _basic("debug-statement-hook", types=["python"]),
    "file-contents-sorter": _basic("file-contents-sorter", "fixes", files="^$"),
    "name-tests-test": _basic("name-tests-test", files=r"(^|/)tests/.+\.py$"),
    "requirements-txt-fixer": _basic("requirements-txt-fixer", "fixes", files=r"(requirements|constraints).*\.txt$"),
    "trailing-whitespace": _basic("trailing-whitespace-fixer", "fixes", types=["text"]),
}
_RUFF_CHECK = KnownHook("ruff", "ruff check --force-exclude", settings=_WITH_NOTEBOOKS)
_RUFF = {
    "ruff": _RUFF_CHECK,
    "ruff-check": _RUFF_CHECK,
    "ruff-format": KnownHook("ruff", "ruff format --force-exclude", "fixes", _WITH_NOTEBOOKS),
}
_BLACK = {"black": KnownHook("black", "black", "fixes", _WITH_STUBS)}
_BLACKEN_DOCS = {"blacken-docs": KnownHook("blacken-docs", "blacken-docs", "fixes", {"files": r"\.(rst|md|py|tex)$"})}
_ISORT = {"isort": KnownHook("isort", "isort", "fixes", {**_WITH_STUBS, "args": ["--filter-files"]})}
_PRETTIER = {"prettier": KnownHook("prettier", "prettier --write --ignore-unknown", "fixes", _TEXT, "node")}


def _own(name: str, role: Role = "reports", **settings: object) -> dict[str, KnownHook]:
    """A package whose hook and program have its own name."""
    return {name: KnownHook(name, name, role, settings)}


def _python_tool(name: str, role: Role = "reports", **settings: object) -> dict[str, KnownHook]:
    return _own(name, role, **_ALL_PYTHON, **settings)


_ZIZMOR = _own("zizmor", types=["yaml"], files=r"\.github/workflows/|action\.ya?ml$", require_serial=True)

# By repository on GitHub, then by hook id. Each of these tags its releases with the package's version.
KNOWN_HOOKS: dict[str, dict[str, KnownHook]] = {
    "abravalheri/validate-pyproject": {
        "validate-pyproject": KnownHook("validate-pyproject[all]", "validate-pyproject", settings=_PYPROJECT)
    },
    "adamchainz/blacken-docs": _BLACKEN_DOCS,
    "adamchainz/django-upgrade": _python_tool("django-upgrade", "fixes"),
    "adrienverge/yamllint": _own("yamllint", types=["yaml"]),
    "asottile/add-trailing-comma": _python_tool("add-trailing-comma", "fixes"),
    "asottile/blacken-docs": _BLACKEN_DOCS,
    "asottile/pyupgrade": _python_tool("pyupgrade", "fixes"),
    "asottile/reorder-python-imports": _python_tool("reorder-python-imports", "fixes"),
    "asottile/setup-cfg-fmt": _own("setup-cfg-fmt", "fixes", files=r"^setup\.cfg$"),
    "astral-sh/ruff-pre-commit": _RUFF,
    "charliermarsh/ruff-pre-commit": _RUFF,
    "codespell-project/codespell": _own("codespell", types=["text"]),
    "crate-ci/typos": _own("typos", types=["text"], args=["--write-changes", "--force-exclude"]),
    "econchick/interrogate": {
        "interrogate": KnownHook("interrogate", "interrogate", settings=_ALL_PYTHON, per_file=False)
    },
    "hhatto/autopep8": _python_tool("autopep8", "fixes", args=["-i"]),
    "pre-commit/mirrors-eslint": {
        "eslint": KnownHook("eslint", "eslint", "reports", {"types": ["javascript"]}, "node")
    },
    "pre-commit/mirrors-isort": _ISORT,
    "pre-commit/mirrors-mypy": {"mypy": KnownHook("mypy", "mypy", settings={**_WITH_STUBS, "args": _MYPY_ARGUMENTS})},
    "pre-commit/mirrors-prettier": _PRETTIER,
    "pre-commit/pre-commit-hooks": _BASIC,
    "psf/black": _BLACK,
    "psf/black-pre-commit-mirror": _BLACK,
    "pycqa/autoflake": _python_tool("autoflake", "fixes"),
    "pycqa/bandit": _python_tool("bandit"),
    "pycqa/flake8": _python_tool("flake8"),
    "pycqa/isort": _ISORT,
    "pycqa/pydocstyle": _python_tool("pydocstyle"),
    "pycqa/pylint": _python_tool("pylint"),
    "pylint-dev/pylint": _python_tool("pylint"),
    "rbubley/mirrors-prettier": _PRETTIER,
    "robertcraigie/pyright-python": {"pyright": KnownHook("pyright", "pyright", settings=_WITH_STUBS)},
    "timothycrosley/isort": _ISORT,
    "tox-dev/pyproject-fmt": {"pyproject-fmt": KnownHook("pyproject-fmt", "pyproject-fmt", "fixes", _PYPROJECT)},
    "woodruffw/zizmor-pre-commit": _ZIZMOR,
    "zizmorcore/zizmor-pre-commit": _ZIZMOR,
}


def known_hook(repository: str, hook_id: str) -> KnownHook | None:
    name = repository.lower().rstrip("/").removesuffix(".git").removeprefix("https://github.com/")
    return KNOWN_HOOKS.get(name, {}).get(hook_id)
