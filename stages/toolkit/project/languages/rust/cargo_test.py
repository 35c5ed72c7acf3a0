"""`cargo test`. Stable Rust has no report of its own, so this reads Cargo's JSON messages and libtest's lines."""

import posixpath
import re
from shlex import quote

from pydantic import BaseModel

from stages.toolkit.base import files
from stages.toolkit.project.results import TestStatus
from stages.toolkit.project.runners.runner import MISSING_NAME, ReportError, Runner, RunnerReport, SuiteRun
from stages.toolkit.project.shell import ShellCommand, join

STATUSES: dict[str, TestStatus] = {"ok": "passed", "FAILED": "failed", "ignored": "skipped"}
HEADING = re.compile(r"^ +(?:Running .*\((.+)\)|Doc-tests (\S+))$", re.MULTILINE)
RESULT = re.compile(r"^test (.+?)(?: - should panic| - compile(?: fail)?)? \.\.\. (ok|FAILED|ignored)\b", re.MULTILINE)
FAILURE = re.compile(r"^---- (.+) stdout ----\n((?:(?!---- |failures:$).*\n)*)", re.MULTILINE)
DOCTEST = re.compile(r"(?>(.+?\.rs) - )(.*?) ?\(line \d+\)")
INTEGRATION_TEST = re.compile(r"(^|/)(tests|examples|benches)/[^/]+(/main)?\.rs$")
MAX_ATTEMPTS = 10
MAX_MODULE_DEPTH = 30


class CargoTarget(BaseModel):
    name: str = ""
    src_path: str = ""


class Span(BaseModel):
    file_name: str


class CompilerMessage(BaseModel):
    level: str = ""
    spans: list[Span] = []
    rendered: str | None = None


class CargoMessage(BaseModel):
    target: CargoTarget = CargoTarget()
    message: CompilerMessage = CompilerMessage()
    executable: str | None = None
    manifest_path: str = ""


def normalise(command: ShellCommand) -> ShellCommand:
    noise = (
        "-q",
        "--quiet",
        "-v",
        "-vv",
        "--verbose",
        "--nocapture",
        "--no-capture",
        "--no-fail-fast",
        "--show-output",
    )
    return command.without((*noise, "--locked", "--frozen"), ("--message-format", "--color", "--format"))


async def run(job: SuiteRun) -> RunnerReport:
    command = job.command
    names = job.selection.names if job.selection else []
    if names and not any(name.endswith("(doctest)") for name in names):
        command = command.plus(*([] if "--" in command.words else ["--"]), *names)
    command = command.with_words([*command.words[:2], "--no-fail-fast", "--message-format=json", *command.words[2:]])
    report = RunnerReport()
    for _ in range(MAX_ATTEMPTS):
        await job.run(command, then=f" >{quote(str(job.file('log')))} 2>&1")
        messages, text = _split(job.read(job.file("log")).decode(errors="replace"))
        broken = _compile_errors(job, messages, report)
        job.said("\n".join([*(error.message for error in report.load_errors), text]))
        # Cargo runs nothing while one target does not compile. The others run once that one is emptied.
        targets = [job.worktree.path / path for path in broken if INTEGRATION_TEST.search(path)]
        if not broken or len(targets) < len(broken) or not all(map(files.is_file, targets)):
            break
        for target in targets:
            target.unlink()
            target.write_text("fn main() {}\n")
    _results(job, messages, text, report)
    if not report.tests and not report.load_errors and job.finished[-1].exit_code:
        raise ReportError("no_report", f"ran no test. It said:\n{text[-1500:]}\nFix that first.")
    return report


def _split(log: str) -> tuple[list[CargoMessage], str]:
    """Cargo's JSON messages, and the plain text around them."""
    built, _, rest = log.partition('{"reason":"build-finished"')
    lines = built.split("\n")
    try:
        messages = [CargoMessage.model_validate_json(line) for line in lines if line.startswith('{"reason":')]
    except ValueError as error:
        raise ReportError("bad_report", "was cut off while it compiled. Run it by hand to see why.") from error
    while_building = "\n".join(line for line in lines if not line.startswith("{"))
    return messages, while_building + rest.partition("\n")[2]


def _compile_errors(job: SuiteRun, messages: list[CargoMessage], report: RunnerReport) -> set[str]:
    """Add the compile errors to the report, and return the root files of the targets that have some."""
    errors: dict[str, list[str]] = {}
    targets = set()
    for message in messages:
        if (said := message.message).level == "error" and said.spans:
            targets.add(target := job.path_of(message.target.src_path) or "")
            errors.setdefault(job.path_of(said.spans[0].file_name) or target, []).append(said.rendered or "")
    for path, texts in errors.items():
        headlines = [text.partition("\n")[0] for text in texts]
        wrong = [line for line in headlines if not MISSING_NAME.search(line) and "cannot find" not in line]
        report.load_error(path, "".join(dict.fromkeys(texts)), cause=(wrong or headlines)[0])
    return targets


def _results(job: SuiteRun, messages: list[CargoMessage], text: str, report: RunnerReport) -> None:
    roots = {posixpath.basename(m.executable): m.target.src_path for m in messages if m.executable}
    packages = {m.target.name: posixpath.dirname(m.manifest_path) for m in messages if m.manifest_path}
    _, *sections = HEADING.split(text)
    for executable, crate, section in zip(sections[::3], sections[1::3], sections[2::3], strict=True):
        root = job.path_of(roots.get(posixpath.basename(executable or "")))
        failures = dict(FAILURE.findall(section))
        # What a failing test printed comes after this line, and may look like anything.
        for name, outcome in RESULT.findall(section.partition("\nfailures:\n")[0]):
            if doctest := DOCTEST.fullmatch(name):
                # An older Cargo names the file from its package, and a newer one from the workspace.
                path = job.path_of(posixpath.join(packages.get(crate, ""), doctest[1])) or job.path_of(doctest[1])
                shown = f"{doctest[2]} (doctest)".strip()
            else:
                path, shown = root and _module_file(job, root, name), name
            report.test(path, shown, STATUSES[outcome], failures.get(name, ""))
        if re.search(r"^running \d+ test", section, re.MULTILINE) and "\ntest result: " not in section:
            raise ReportError(
                "bad_report", f"ended before the tests of {root} did. Look for a crash or an exit.", report
            )


def _module_file(job: SuiteRun, root: str, name: str) -> str:
    """The file that holds the test `a::b::name`, in the crate that starts at `root`."""
    modules = name.split("::")[:-1][:MAX_MODULE_DEPTH]
    for depth in range(len(modules), 0, -1):
        stem = join(posixpath.dirname(root), "/".join(modules[:depth]))
        for path in (f"{stem}.rs", f"{stem}/mod.rs"):
            if path in job.layout.oids:
                return path
    return root


RUNNER = Runner("cargo test", "rust", lambda command: command.starts_with("cargo", "test"), run, (".rs",), normalise)
