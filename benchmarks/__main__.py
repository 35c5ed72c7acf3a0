"""Runs benchmarks, each in a process of its own, and prints their figures. With no NAME, the headline ones."""

import argparse
import ast
import json
import os
import platform
import sys
import traceback
from pathlib import Path

import psutil

from benchmarks import Figures
from benchmarks.parts.goals import HEADLINES
from benchmarks.parts.isolation import measure_in_own_process
from benchmarks.parts.rows import Row, with_rows

MANUAL = Path(__file__).parents[1] / "docs/performance.md"
BUSY_PERCENT = 25


def report(name: str, repeat: int) -> dict[str, Row]:
    busy = psutil.cpu_percent(interval=1) > BUSY_PERCENT
    print(f"\n## {name}\n", flush=True)
    runs = [measure_in_own_process(name) for _ in range(repeat)]
    rows = {key: Row.of(key, [run[key] for run in runs], busy) for key in runs[0]}
    print("| Figure | Median | Spread | Goal |\n|---|---|---|---|")
    for key, row in rows.items():
        print(f"| `{key}` | {row.median:,} | {row.spread} | {row.verdict} |", flush=True)
    return rows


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
    parser.add_argument("--record", action="store_true", help="write the figures into docs/performance.md")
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
    for name in dict.fromkeys(given.names or (goal.benchmark for goal in HEADLINES.values())):
        try:
            rows = report(name, given.repeat)
        except Exception:  # noqa: BLE001 - one broken benchmark must not cost the others' figures
            traceback.print_exc()
            failed.append(name)
            continue
        figures |= {key: row.median for key, row in rows.items()}
        if given.record:
            MANUAL.write_text(with_rows(MANUAL.read_text("utf-8"), rows), "utf-8")
    if failed:
        print(f"\nFailed: {', '.join(failed)}", file=sys.stderr)
    if given.json:
        print(json.dumps(figures if given.names else {key: figures[key] for key in HEADLINES if key in figures}))
    return 1 if failed else 0


if __name__ == "__main__":
    sys.exit(main())
