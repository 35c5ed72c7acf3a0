"""Fills in the `${{ }}` expressions of a workflow whose values can be known without running it."""

import re
from collections.abc import Mapping
from itertools import islice, product
from typing import Any

from stages.toolkit.project.layout import items, mapping, strings

EXPRESSION = re.compile(r"\$\{\{\s*(.*?)\s*\}\}")
OTHER_SYSTEM = re.compile(r"windows|macos|darwin", re.IGNORECASE)
UNKNOWN = "$CI_VALUE"  # Stands for a secret, or anything else that only CI can fill in.
SERVICE_PORT = re.compile(r"job\.services\.[\w-]+\.ports\W+(\d+)\W+")
MAX_MATRIX_ROWS = 256


def fill(text: str, known: Mapping[str, str]) -> str:
    """`known` maps names such as `matrix.python` to their values."""
    return EXPRESSION.sub(lambda match: _evaluate(match[1], known), text)


def _evaluate(expression: str, known: Mapping[str, str]) -> str:
    for operand in map(str.strip, expression.split("||")):
        if known.get(operand):
            return known[operand]
        if literal := re.fullmatch(r"'([^']*)'", operand):
            return literal[1]
        if port := SERVICE_PORT.fullmatch(operand):
            return known.get(f"ports.{port[1]}", port[1])
        is_unset = operand.startswith("matrix.") and any(name.startswith("matrix.") for name in known)
        if not is_unset or not re.fullmatch(r"[\w.-]+", operand):
            return UNKNOWN
    return ""


def matrix_rows(job: dict[str, Any]) -> list[dict[str, str]]:
    """The job's combinations that run on Linux and must pass, each as values for `fill`. There is always one."""
    matrix = mapping(job, "strategy", "matrix")
    axes = {name: values for name, values in matrix.items() if name not in ("include", "exclude") and items(values)}
    rows: list[dict[str, Any]] = []
    if axes:
        rows = [dict(zip(axes, values, strict=True)) for values in islice(product(*axes.values()), MAX_MATRIX_ROWS)]
    rows += map(mapping, items(matrix.get("include"))[:MAX_MATRIX_ROWS])
    flat = [_flattened(row) for row in rows]
    return [row for row in flat if _must_pass_on_linux(job, row)] or [{}]


def _flattened(row: dict[str, Any]) -> dict[str, str]:
    values = {}
    for name, value in row.items():
        values[f"matrix.{name}"] = value
        values |= {f"matrix.{name}.{key}": inner for key, inner in mapping(value).items()}
    return {name: value for name, value in values.items() if isinstance(value, str)}


def _must_pass_on_linux(job: dict[str, Any], row: dict[str, str]) -> bool:
    system = fill(" ".join(strings(job.get("runs-on"))), row)
    may_fail = fill("".join(strings(job.get("continue-on-error"))), row) == "true"
    return not OTHER_SYSTEM.search(system) and not may_fail
