"""What a test runner is given, and what it gives back."""

import os
import posixpath
import re
from collections.abc import Awaitable, Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path, PurePosixPath
from shlex import quote

from stages.toolkit.base import files
from stages.toolkit.base.excerpts import cut_middle
from stages.toolkit.project.layout import Layout
from stages.toolkit.project.results import Fault, LoadError, TestResult, TestStatus
from stages.toolkit.project.selection import Selection
from stages.toolkit.project.shell import ShellCommand, join
from stages.toolkit.sandbox.find import Finished
from stages.toolkit.sandbox.worktree import Worktree

REPORTERS = Path(__file__).resolve().parent.parent / "reporters"
MAX_REPORT_BYTES = 256 << 20
MAX_MESSAGE_CHARACTERS = 4000
COLOUR = re.compile(r"\x1b\[[\d;]*m")
# How each language says that a name is not there.
MISSING_NAME = re.compile(
    r"\b(ImportError|ModuleNotFoundError)\b|AttributeError: (module|type object) |undefined: |has no field or method"
    r"|unknown field|no required module provides|is not in (GOROOT|std)|no non-test Go files"
    r"|\bE0(412|42[25]|43[23]|56[01]|599|609)\b"
    r"|MODULE_NOT_FOUND|Cannot find (module|package)|does not provide an export named|Named export .{0,200} not found"
    r"|Failed to (resolve import|load url)|is not a (function|constructor)|\bTS(230[457]|2339|2724)\b"
    r"|cannot find symbol|package \S+ does not exist|Unresolved reference"
    r"|undefined reference|implicit declaration|undeclared|not declared|no member named|Cannot find source file"
    r"|fatal error: .{1,200}(No such file|file not found)"
)


class ReportError(Exception):
    """The message continues a sentence that starts with the command."""

    def __init__(self, fault: Fault, message: str, partial: "RunnerReport | None" = None) -> None:
        super().__init__(message)
        self.fault = fault
        self.partial = partial or RunnerReport()


@dataclass
class RunnerReport:
    tests: list[TestResult] = field(default_factory=list)
    load_errors: list[LoadError] = field(default_factory=list)
    foreign: list[str] = field(default_factory=list)  # Files of the tree in whose place another copy ran.
    lines: dict[str, tuple[set[int], set[int]]] = field(default_factory=dict)

    def test(self, path: str | None, name: str, status: TestStatus, message: str = "") -> None:
        name = _printable(name)
        identifier = f"{path}::{name}" if path else name
        self.tests.append(TestResult(id=identifier, path=path, name=name, status=status, message=_short(message)))

    def load_error(self, path: str, message: str, cause: str | None = None) -> None:
        """`cause` is the line that names the error, where the message also quotes source code."""
        is_missing = MISSING_NAME.search(uncoloured(message if cause is None else cause))
        error = LoadError(
            path=_printable(path), message=_short(message), kind="missing_name" if is_missing else "other"
        )
        if error not in self.load_errors:
            self.load_errors.append(error)

    def cover(self, path: str | None, covered: Iterable[int], executable: Iterable[int]) -> None:
        if path:
            known = self.lines.setdefault(path, (set(), set()))
            known[0].update(covered)
            known[1].update(executable)

    def add(self, other: "RunnerReport") -> None:
        self.tests += other.tests
        self.load_errors += other.load_errors
        self.foreign += other.foreign
        for path, lines in other.lines.items():
            self.cover(path, *lines)

    def coverage(self) -> dict[str, tuple[frozenset[int], frozenset[int]]] | None:
        return {path: (frozenset(hit), frozenset(lines)) for path, (hit, lines) in self.lines.items()} or None


@dataclass(frozen=True)
class Listener:
    """Hears one language's test runners, wherever a command starts them."""

    env: Mapping[str, str]  # The variables through which its reporters attach.
    read: Callable[[], RunnerReport | None]  # Called after the command. None means that no such runner started.
    programs: Sequence[Path] = ()  # Folders that go first on the command's PATH.


@dataclass
class SuiteRun:
    """One suite to run in one worktree."""

    command: ShellCommand
    worktree: Worktree
    layout: Layout
    selection: Selection | None
    coverage: bool
    number: int
    report_glob: str | None
    allowance: Callable[[], float]
    base_layout: Layout
    # Run ahead of each command that has the services, since those start afresh and empty each time.
    preparation: Sequence[ShellCommand] = ()
    finished: list[Finished] = field(default_factory=list)

    def file(self, name: str) -> Path:
        """A place outside the tree for something that the runner reads or writes."""
        return self.worktree.slot.scratch / f"{self.number}-{name}"

    async def run(
        self, command: ShellCommand, env: Mapping[str, str] | None = None, then: str = "", services: bool = True
    ) -> Finished:
        steps = [f"(\n{in_folder(step)}\n)\n" for step in self.preparation if services]
        script = "".join(steps) + in_folder(command) + then
        self.finished.append(await self.worktree.run(script, env=env, timeout=self.allowance, services=services))
        return self.finished[-1]

    async def run_listening(
        self, command: ShellCommand, listeners: Sequence[Listener], env: Mapping[str, str] | None = None
    ) -> RunnerReport | None:
        """Run a command, and merge what the listeners heard. Returns None if they heard nothing."""
        variables = {name: value for listener in listeners for name, value in listener.env.items()}
        programs = [folder for listener in listeners for folder in listener.programs]
        path = [*programs, *self.worktree.programs, *self.worktree.host.toolchains.path]
        variables["PATH"] = self.worktree.env.get("PATH") or os.pathsep.join(map(str, path))
        await self.run(command, {**variables, **(env or {})})
        heard = [report for listener in listeners if (report := listener.read()) is not None]
        merged = RunnerReport()
        for report in heard:
            merged.add(report)
        return merged if heard else None

    def no_report(self) -> ReportError:
        return ReportError(
            "no_report", f"wrote no report. {self.last_words()}Fix that, or set `test` under [commands]."
        )

    def said(self, output: str) -> None:
        """Give the last command a readable account of the output that it wrote to a file."""
        last = self.finished[-1]
        self.finished[-1] = replace(last, output=last.output + output[-self.worktree.host.limits.kept_bytes :])

    def last_words(self) -> str:
        last = self.finished[-1]
        return f"It exited with {last.exit_code} and said:\n{last.output.strip()[-1500:]}\n"

    def read(self, path: Path) -> bytes:
        if not files.is_file(path):
            raise self.no_report()
        if path.stat().st_size > MAX_REPORT_BYTES:
            raise ReportError("bad_report", f"wrote a report of over {MAX_REPORT_BYTES >> 20} MB. Make it print less.")
        return path.read_bytes()

    def path_of(self, reported: str | None) -> str | None:
        """The file of the tree that a runner means by an absolute path, a URL or a path from the suite's folder."""
        text = (reported or "").removeprefix("file://")
        path = text.removeprefix(f"{self.worktree.path}/") if text.startswith("/") else join(self.command.folder, text)
        return path if path in self.layout.oids else None

    def class_file(self, dotted: str) -> str | None:
        """The one file that is named after a class such as `com.shop.CartTest`."""
        stem = dotted.partition("$")[0].replace(".", "/")
        found = [p for p in self._by_stem.get(posixpath.basename(stem), []) if f"/{stem}." in f"/{p}"]
        return found[0] if len(found) == 1 else None

    @cached_property
    def _by_stem(self) -> dict[str, list[str]]:
        paths: dict[str, list[str]] = {}
        for path in self.layout.oids:
            paths.setdefault(PurePosixPath(path).stem, []).append(path)
        return paths

    def selected(self) -> list[str]:
        """The selected files, as seen from the suite's folder."""
        paths = self.selection.files if self.selection else ()
        return sorted(posixpath.relpath(f"/{path}", f"/{self.command.folder}") for path in paths)


@dataclass(frozen=True, repr=False)
class Runner:
    name: str
    ecosystem: str
    recognises: Callable[[ShellCommand], bool]
    run: Callable[[SuiteRun], Awaitable[RunnerReport]]
    suffixes: tuple[str, ...] = ("",)
    # Takes out what would watch, stop early, or report in some other way.
    normalise: Callable[[ShellCommand], ShellCommand] = lambda command: command
    takes_a_chain: bool = False  # It recognises several commands joined by `&&` as one.
    is_guess: bool = False  # What it recognises may turn out to run no test.
    is_heard: bool = False  # Its language's listener hears it wherever it is started.
    # The project's own scripts that a command of this runner starts, from the command's folder.
    entry_files: Callable[[ShellCommand], Sequence[str]] = lambda command: ()

    def reads(self, path: str) -> bool:
        return path.endswith(self.suffixes)

    def __repr__(self) -> str:
        return self.name


def in_folder(command: ShellCommand) -> str:
    """The script that runs a command in its folder, with the programs that npm would give it there."""
    if not command.folder:
        return command.script
    places = [PurePosixPath(command.folder), *PurePosixPath(command.folder).parents[:-1]]
    programs = "".join(f'"$PWD"/{quote(str(place))}/node_modules/.bin:' for place in places)
    return f'PATH={programs}"$PATH"\ncd ./{quote(command.folder)} || exit\n{command.script}'


def uncoloured(text: str) -> str:
    """NO_COLOR is not set instead, as that changes what some suites test."""
    return COLOUR.sub("", text)


def _printable(text: str) -> str:
    return text.encode(errors="backslashreplace").decode()


def _short(message: str) -> str:
    return cut_middle(_printable(uncoloured(message)), MAX_MESSAGE_CHARACTERS)
