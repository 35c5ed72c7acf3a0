"""What a configured build makes, and from which sources, as CMake's file API describes it."""

import json
import posixpath
import re
from dataclasses import dataclass
from pathlib import Path

from stages.toolkit.base import files
from stages.toolkit.project.runners.runner import ReportError, SuiteRun

QUERY = ".cmake/api/v1/query"
REPLY = ".cmake/api/v1/reply"
LINKED_KINDS = ("EXECUTABLE", "SHARED_LIBRARY", "MODULE_LIBRARY")
NAMES_A_TEST = re.compile(r"(?i)test|spec|check")


@dataclass(frozen=True)
class Target:
    """A program or shared library."""

    name: str
    is_program: bool
    artifact: Path
    sources: tuple[str, ...]  # The compiled files of the tree, in the order that the project lists them.

    @property
    def test_sources(self) -> list[str]:
        return list(filter(NAMES_A_TEST.search, self.sources)) if self.is_program else []


def read_targets(job: SuiteRun, build: Path) -> list[Target]:
    try:
        described = [json.loads(job.read(file)) for file in sorted((build / REPLY).glob("target-*.json"))]
        return [
            Target(
                name=target["name"],
                is_program=target["type"] == "EXECUTABLE",
                artifact=Path(posixpath.normpath(build / target["artifacts"][0]["path"])),
                sources=_in_tree(job, [each["path"] for each in target["sources"] if "compileGroupIndex" in each]),
            )
            for target in described
            if target["type"] in LINKED_KINDS and target.get("sources")
        ]
    except (ValueError, LookupError, TypeError, RecursionError) as error:
        raise ReportError("bad_report", "left a description of its targets that cannot be read.") from error


def _in_tree(job: SuiteRun, paths: list[str]) -> tuple[str, ...]:
    return tuple(filter(None, map(job.path_of, paths)))


class SourceFinder:
    """Finds the file that holds a test, among the sources of the program that runs it."""

    def __init__(self, job: SuiteRun, targets: list[Target]) -> None:
        self._root = job.worktree.path
        self._programs = {str(target.artifact): target for target in targets}
        self._texts: dict[str, str] = {}

    def source_of(self, test_name: str, command: list[str]) -> str | None:
        programs = (self._programs.get(posixpath.normpath(word)) for word in command)
        target = next(filter(None, programs), None)
        if target is None or not (sources := target.test_sources):
            return None
        if len(sources) == 1:
            return sources[0]
        defining = [path for path in sources if self._defines(path, test_name)]
        named_alike = [path for path in sources if Path(path).stem in (test_name, target.name)]
        return [*defining, *named_alike, *sources][0]

    def _defines(self, path: str, test_name: str) -> bool:
        """GoogleTest writes `Suite.Name` as `TEST(Suite, Name)`. Catch2 and doctest put the name in quotes."""
        if path not in self._texts:
            file = self._root / path
            self._texts[path] = "".join(file.read_text(errors="replace").split()) if files.is_file(file) else ""
        suite_and_name = re.search(r"(\w+)(?:/\d+)?\.(\w+)", test_name)
        if suite_and_name and f"({suite_and_name[1]},{suite_and_name[2]})" in self._texts[path]:
            return True
        return f'("{"".join(test_name.split())}"' in self._texts[path]
