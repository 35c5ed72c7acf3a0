"""What Maven and Gradle share: naming the selected tests, and reading JUnit reports and the compiler's errors."""

import re
from pathlib import PurePosixPath

from stages.toolkit.project.runners.compile_errors import files_with_errors, report_unbuilt
from stages.toolkit.project.runners.junit import new_reports, possible_reports, read_junit
from stages.toolkit.project.runners.runner import ReportError, RunnerReport, SuiteRun
from stages.toolkit.project.shell import ShellCommand

SUFFIXES = (".java", ".kt", ".groovy", ".scala")
# javac's own form, Maven's, and Kotlin's.
ERROR_LINE = re.compile(
    r"^(?:\[ERROR\] |e: (?:file://)?)?(?P<path>/[^:\n]+\.(?:java|kt)):(?:\d+: error:|\[\d+,\d+\]|\d+:\d+) .*"
    r"(?:\n(?:\[ERROR\])? +symbol:.*)?",
    re.MULTILINE,
)
METHOD_OF_CLASS = re.compile(r"(\w+)::(\w+)(?:\(\))?")


def selected_tests(job: SuiteRun) -> list[tuple[str, str | None]]:
    """Each selected class with a method's name, or with None where the whole class must run."""
    selected: list[tuple[str, str | None]] = []
    for path, names in sorted(job.selection.files.items()) if job.selection else ():
        class_name = PurePosixPath(path).stem
        matches = [METHOD_OF_CLASS.fullmatch(name) for name in sorted(names or [""])]
        methods = [match[2] for match in matches if match and match[1] == class_name]
        # A nested class or a row is reported under a name that cannot be selected. So is a method with a display name.
        source = job.read(job.worktree.path / path) if len(methods) == len(matches) else b""
        if source and not re.search(rb"DisplayName|Parameterized|Theories", source):
            selected += [(class_name, method) for method in methods]
        else:
            selected.append((class_name, None))
    return selected


async def run_and_read(job: SuiteRun, command: ShellCommand) -> RunnerReport:
    job.report_glob = "TEST-*.xml"
    before = await possible_reports(job)
    finished = await job.run(command)
    report = RunnerReport()
    for content in await new_reports(job, before):
        read_junit(job, content, report)
    if not finished.ok:
        report_unbuilt(job, report, files_with_errors(job, finished.output, ERROR_LINE), finished.output, ERROR_LINE)
        if not report.tests and not report.load_errors:
            raise ReportError("no_report", f"ran no test. {job.last_words()}Fix that, or set `test` under [commands].")
    return report
