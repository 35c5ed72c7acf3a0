"""The repository's own format, lint, types, build and smoke commands."""

import json
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import suppress
from urllib.parse import unquote

from stages.toolkit.base.excerpts import cut_middle
from stages.toolkit.project.languages.tools import CheckName
from stages.toolkit.project.project import Project
from stages.toolkit.sandbox.find import Finished
from stages.toolkit.verify.change import Change
from stages.toolkit.verify.result import FloorResult, Problem, Verdict

CHECKS: tuple[CheckName, ...] = ("format", "lint", "types", "build", "smoke")
ONLY_WARN = ("format", "lint")
MAX_WARNINGS = 100
_AN_ERROR = re.compile(r"(?i)\berror\b|\bfail|^\S+:\d+:\d+: ")
_A_TOTAL = re.compile(r"(?i)^\W*(found \d+|\d+ errors?)|due to \d+ previous")


async def run_check(project: Project, name: CheckName, change: Change) -> FloorResult:
    now = await project.run(name, change.head)
    if now is None:
        return FloorResult(floor=name, verdict=Verdict.SKIPPED, summary="not configured")
    if name in ONLY_WARN:
        return FloorResult.of(name, _warnings(now, change)[:MAX_WARNINGS])
    if now.ok:
        return FloorResult.of(name, [])
    if now.limit_hit:
        cause = f"The {name} command hit the limit on {now.limit_hit}. Run it by hand to see why."
        return FloorResult.escalate(name, cause)
    before = await project.run(name, change.base)
    if before is None or before.ok:
        return FloorResult.of(name, [Problem(message=f"the {name} command fails", after=cut_middle(now.output))])
    if new := _new_errors(before.output, now.output, change):
        return FloorResult.of(name, [Problem(message=f"the {name} command has new errors", after=cut_middle(new))])
    message = f"the {name} command fails on the base too"
    return FloorResult.of(name, [Problem(message=message, after=cut_middle(now.output, 600), blocking=False)])


def _new_errors(before: str, now: str, change: Change) -> str:
    """Line numbers shift and files move, so errors are compared without them."""
    for old_path, new_path in change.moves.items():
        before = before.replace(old_path, new_path)
    known = Counter(re.sub(r"\d+", "", line) for line in before.splitlines())
    new = []
    for line in now.splitlines():
        known[key := re.sub(r"\d+", "", line)] -= 1
        if known[key] < 0 and _AN_ERROR.search(line) and not _A_TOTAL.search(line) and not _names_a_log(line):
            new.append(line)
    return "\n".join(new)


def _names_a_log(line: str) -> bool:
    return "/tmp/" in line or ".log" in line  # Such a name differs from run to run.


def _warnings(finished: Finished, change: Change) -> list[Problem]:
    paths = [version.path for version in change.new]
    found = _sarif_results(finished.output)
    if found is not None:
        return [
            p.model_copy(update={"path": path}) for p in found for path in paths if f"/{p.path}".endswith(f"/{path}")
        ]
    if not finished.ok and not finished.output.strip():
        return [Problem(message=f"the command exited with {finished.exit_code}", blocking=False)]
    lines = finished.output.splitlines()
    return [
        Problem(message="a warning", path=path, after=cut_middle(said), blocking=False)
        for path in paths
        if path in finished.output and (said := "\n".join(_about(path, lines)))
    ]


def _about(path: str, lines: list[str]) -> Iterator[str]:
    """Tools name the file on each finding's line, on the line under it (`--> path`), or once above a list."""
    listing = False
    for previous, line in zip(["", *lines], lines, strict=False):
        listing = line.endswith(path) or (listing and line.startswith(" "))
        if path in line and line.lstrip().startswith("-->"):
            yield previous
        if path in line or listing:
            yield line


def _sarif_results(output: str) -> list[Problem] | None:
    with suppress(ValueError, LookupError, TypeError, AttributeError):
        log, _ = json.JSONDecoder().raw_decode(output, output.index("{"))
        return [
            Problem(
                message=f"{result.get('ruleId', '')} {result['message'].get('text', '')}".strip(),
                path=unquote(place["artifactLocation"]["uri"]),
                line=place.get("region", {}).get("startLine"),
                blocking=False,
            )
            for run in log["runs"]
            for result in run["results"]
            for place in (location["physicalLocation"] for location in result.get("locations", [])[:1])
        ]
    return None


def warnings_for_reviewers(results: Sequence[FloorResult]) -> str:
    warnings = [
        (result.floor, problem) for result in results if result.floor in ONLY_WARN for problem in result.problems
    ]
    return "\n".join(f"{floor}: {problem}\n{problem.after or ''}".strip() for floor, problem in warnings)
