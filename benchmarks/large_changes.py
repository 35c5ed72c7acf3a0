"""`arcus verify --proof` on diffs of 3,000 and 30,000 lines, and on suites of 2,000 and 20,000 tests.

The base is cached. Each figure is the time or the memory of Arcus's own process, without the commands that it runs.
"""

import json
import os
import subprocess
import sys
import tempfile
from collections.abc import Mapping
from pathlib import Path

from benchmarks import Figures
from benchmarks.parts.histories import commit, git

PYPROJECT = '[tool.pytest.ini_options]\npythonpath = ["."]\n'
PER_FILE = 100
MEASURED = """\
import resource, sys
from bot.cli.verify.command import run_verify
status = run_verify(proof=True, json=True, advise=True)
own = resource.getrusage(resource.RUSAGE_SELF)
print([own.ru_utime + own.ru_stime, own.ru_maxrss / (2**20 if sys.platform == "darwin" else 2**10)], file=sys.stderr)
sys.exit(status)
"""


def part(number: int, factor: int, count: int = PER_FILE) -> dict[str, str]:
    """A module of `count` functions, and a test of each: four lines apiece."""
    functions = "".join(f"\n\ndef step_{n}(x):\n    return x * {factor} + {n}\n" for n in range(count))
    tests = (f"\n\ndef test_step_{n}():\n    assert part{number}.step_{n}(1) == {factor + n}\n" for n in range(count))
    return {f"part{number}.py": functions, f"tests/test_part{number}.py": f"import part{number}\n{''.join(tests)}"}


def parts(numbers: range, factor: int) -> dict[str, str]:
    return {path: text for number in numbers for path, text in part(number, factor).items()}


def large_diff(lines: int) -> tuple[Mapping[str, str], Mapping[str, str]]:
    """Half of it adds code and tests, and half changes every function and expectation of other files."""
    added, changed = lines // (16 * PER_FILE) + 1, lines // (8 * PER_FILE)
    return parts(range(changed), 2), parts(range(changed + added), 3)


def large_suite(tests: int) -> tuple[Mapping[str, str], Mapping[str, str]]:
    return parts(range(tests // PER_FILE), 2), part(0, 2, PER_FILE + 1)


def verified(base: Mapping[str, str], change: Mapping[str, str]) -> tuple[float, float]:
    with tempfile.TemporaryDirectory() as scratch:
        folder, env = Path(scratch, "checkout"), {**os.environ, "ARCUS_DATA_DIR": f"{scratch}/data"}
        git(Path(scratch), "init", "-qb", "main", "checkout")
        commit(folder, {"pyproject.toml": PYPROJECT, **base})
        git(folder, "reset", "--hard")
        subprocess.run([sys.executable, "-m", "bot", "verify"], cwd=folder, env=env, capture_output=True, check=True)
        for path, text in change.items():
            (folder / path).write_text(text)
        done = subprocess.run([sys.executable, "-c", MEASURED], cwd=folder, env=env, capture_output=True, check=True)
    seconds, megabytes = json.loads(done.stderr.splitlines()[-1])
    return seconds, megabytes


def measure() -> Figures:
    cases = {f"diff_{lines}": large_diff(lines) for lines in (3_000, 30_000)}
    cases |= {f"suite_{tests}": large_suite(tests) for tests in (2_000, 20_000)}
    figures: Figures = {}
    for name, (base, change) in cases.items():
        figures[f"cpu_seconds_{name}"], figures[f"megabytes_{name}"] = verified(base, change)
    return figures
