"""The check for weakened tests, on files held in memory: no git and no run."""

import re

from stages.toolkit.project.paths import RUNNER_CONFIG
from stages.toolkit.verify.change import Change, ChangedFile, FileVersion
from stages.toolkit.verify.comparison import Comparison
from stages.toolkit.verify.weakening.check import WeakeningCheck
from stages.toolkit.verify.weakening.tool_settings import holds_settings
from tests.support.verify_samples import edited


def version(path, files):
    test_side = bool(re.search(r"^tests?/|_test\.go$|conftest\.py$", path))
    return FileVersion(path, files[path].encode(), test_side) if path in files else None


def change_between(before, after):
    paths = [path for path in sorted(before | after) if before.get(path) != after.get(path)]
    files = [ChangedFile(version(path, before), version(path, after)) for path in paths]
    return Change("base", "head", files, list(before), list(after))


def weakenings(before, *edits):
    change = change_between(before, edited(before, *edits))
    settings = [version(path, before) for path in before if holds_settings(path)]
    conftests = [version(path, before) for path in before if path.endswith("conftest.py")]
    versions = [version(path, before) for path in before]
    test_files = [each for each in versions if each.test_side or RUNNER_CONFIG.match_file(each.path)]
    check = WeakeningCheck(change, Comparison(change), settings, conftests, test_files)
    return [*check.problems_in_files(), *check.problems_after_runs(lambda _: True, {"library/loans.py"})]


def said(before, *edits):
    return "\n".join(map(str, weakenings(before, *edits)))
