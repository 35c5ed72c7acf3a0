"""What the source imports is declared in pyproject.toml, and is public."""

import ast
import sys
import tomllib
from functools import cache
from importlib.metadata import packages_distributions
from pathlib import Path

from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

ROOT = Path(__file__).parents[2]
PYPROJECT = tomllib.loads((ROOT / "pyproject.toml").read_text())
PACKAGES = PYPROJECT["tool"]["hatch"]["build"]["targets"]["wheel"]["packages"]
DECLARED = {canonicalize_name(Requirement(line).name) for line in PYPROJECT["project"]["dependencies"]}


@cache
def third_party_imports():
    """Each imported name, with a file that imports it."""
    found = {}
    for file in (file for package in PACKAGES for file in (ROOT / package).rglob("*.py")):
        if {"reporters", "inside"} & set(file.relative_to(ROOT).parts):  # These run in a repository's environment.
            continue
        for node in ast.walk(ast.parse(file.read_bytes())):
            if isinstance(node, ast.Import):
                found |= dict.fromkeys((alias.name for alias in node.names), file)
            elif isinstance(node, ast.ImportFrom) and not node.level:
                found |= dict.fromkeys((f"{node.module}.{alias.name}" for alias in node.names), file)
    own = {*PACKAGES, *sys.stdlib_module_names}
    return {name: str(file.relative_to(ROOT)) for name, file in found.items() if name.partition(".")[0] not in own}


def test_every_imported_package_is_declared():
    providers = packages_distributions()

    def is_declared(module):
        return DECLARED & set(map(canonicalize_name, providers.get(module.partition(".")[0], [])))

    assert "starlette.routing.Route" in third_party_imports()
    assert {name: file for name, file in third_party_imports().items() if not is_declared(name)} == {}


def test_nothing_private_is_imported():
    assert {name: file for name, file in third_party_imports().items() if "._" in name} == {}
