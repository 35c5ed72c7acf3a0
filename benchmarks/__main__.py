"""Runs benchmarks, each in a process of its own, and prints their figures. With no NAME, those that have a goal."""

import argparse
import ast
import json
import os
import platform
import statistics
import sys
import traceback
from pathlib import Path
from typing import NamedTuple

import psutil

from benchmarks import Figures
from benchmarks.parts.apart import measure_apart


class Goal(NamedTuple):
    benchmark: str
    at_least: float | None = None
    at_most: float | None = None

    def verdict(self, figure: float) -> str:
        if self.at_least is not None:
            return f"at least {self.at_least}: {'met' if figure >= self.at_least else 'missed'}"
        if self.at_most is not None:
            return f"at most {self.at_most}: {'met' if figure <= self.at_most else 'missed'}"
        return ""


GOALS = {
    "wall_vs_serial": Goal("story", at_most=0.5),
    "wall_vs_critical_path": Goal("story", at_most=1.15),
    "prompt_bytes_vs_claude_code": Goal("prompts", at_most=0.5),
    "prompt_bytes_vs_claude_code_bare": Goal("prompts"),
    "cacheable_share": Goal("prompts", at_least=0.8),
    "github_writes": Goal("writes", at_most=30),
    "verify_vs_suite": Goal("verify", at_most=1.5),
    "ingress_vs_probot": Goal("ingress", at_least=1.0),
    "memory_vs_probot": Goal("ingress", at_most=0.5),
    "dashboard_ms": Goal("dashboard", at_most=100),
}


def report(name: str, repeat: int) -> Figures:
    print(f"\n## {name} (load average before: {os.getloadavg()[0]:.1f})\n", flush=True)
    runs = [measure_apart(name) for _ in range(repeat)]
    medians = {key: rounded(statistics.median(run[key] for run in runs)) for key in runs[0]}
    print("| Figure | Median | Spread | Goal |\n|---|---|---|---|")
    for key, median in medians.items():
        lowest, highest = (rounded(pick(run[key] for run in runs)) for pick in (min, max))
        spread = f"{lowest:,} to {highest:,}" if repeat > 1 else "one run"
        print(f"| `{key}` | {median:,} | {spread} | {GOALS[key].verdict(median) if key in GOALS else ''} |", flush=True)
    return medians


def rounded(figure: float) -> float:
    return round(figure) if abs(figure) >= 100 or figure == int(figure) else float(f"{figure:.3g}")


def arguments() -> argparse.Namespace:
    modules = sorted(Path(__file__).parent.glob("[!_]*.py"))
    about = {path.stem: (ast.get_docstring(ast.parse(path.read_text())) or "").partition("\n")[0] for path in modules}
    parser = argparse.ArgumentParser(
        "scripts/bench",
        description=__doc__,
        epilog="benchmarks:\n" + "\n".join(f"  {name:14}{line}" for name, line in about.items()),
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    parser.add_argument("names", nargs="*", metavar="NAME")
    parser.add_argument("--json", action="store_true", help="end with the figures as one line of JSON")
    parser.add_argument("--repeat", type=int, default=1, metavar="N", help="give the median and spread of N runs")
    given = parser.parse_intermixed_args()
    if unknown := [name for name in given.names if name not in about]:
        parser.error(f"there is no benchmark {unknown[0]}. Choose from {', '.join(about)}.")
    if given.repeat < 1:
        parser.error("--repeat needs 1 or more.")
    return given


def main() -> int:
    given = arguments()
    memory = psutil.virtual_memory().total / 2**30
    print(f"{os.cpu_count()} {platform.machine()} cores, {memory:.0f} GiB, Python {platform.python_version()}")
    figures: Figures = {}
    failed = []
    for name in dict.fromkeys(given.names or (goal.benchmark for goal in GOALS.values())):
        try:
            figures |= report(name, given.repeat)
        except Exception:  # noqa: BLE001 - one broken benchmark must not cost the others' figures
            traceback.print_exc()
            failed.append(name)
    if failed:
        print(f"\nFailed: {', '.join(failed)}", file=sys.stderr)
    if given.json:
        print(json.dumps(figures if given.names else {key: figures[key] for key in GOALS if key in figures}))
    return 1 if failed else 0


if __name__ == "__main__":
    sys.exit(main())
