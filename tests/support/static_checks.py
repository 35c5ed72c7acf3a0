"""The bar, on files held in memory: no git and no run."""

import re

from stages.toolkit.verify.bar.bar import Bar
from stages.toolkit.verify.bar.settings import holds_settings
from stages.toolkit.verify.change import Change, ChangedFile, Version
from stages.toolkit.verify.comparison import Comparison
from tests.support.verify_samples import edited


def version(path, files):
    test_side = bool(re.search(r"^tests?/|_test\.go$|conftest\.py$", path))
    return Version(path, files[path].encode(), test_side) if path in files else None


def change_between(before, after):
    paths = [path for path in sorted(before | after) if before.get(path) != after.get(path)]
    files = [ChangedFile(version(path, before), version(path, after)) for path in paths]
    return Change("base", "head", files, list(before), list(after))


def bar_problems(before, *edits):
    change = change_between(before, edited(before, *edits))
    settings = [version(path, before) for path in before if holds_settings(path)]
    conftests = [version(path, before) for path in before if path.endswith("conftest.py")]
    bar = Bar(change, Comparison(change), settings, conftests, holds_settings)
    return [*bar.from_the_files(), *bar.from_the_runs(lambda _: True, {"library/loans.py"})]


def said(before, *edits):
    return "\n".join(map(str, bar_problems(before, *edits)))
