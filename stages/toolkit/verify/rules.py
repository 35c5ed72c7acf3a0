"""The rules check: applies the repository's own `[[rules]]`. What the base already broke does not block."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence

from pathspec import GitIgnoreSpec

from stages.toolkit.config.schema import CONFIG_PATH, Rule
from stages.toolkit.verify.change import Change
from stages.toolkit.verify.result import FloorResult, Problem, Verdict


def check_rules(rules: Sequence[Rule], change: Change) -> FloorResult:
    checked = [rule for rule in rules if rule.must_exist or rule.must_not_exist or rule.require or rule.forbid]
    if not checked:
        return FloorResult(floor="rules", verdict=Verdict.SKIPPED, summary="not configured")
    problems = [
        problem.model_copy(update={"message": ": ".join(filter(None, (rule.name, problem.message, rule.prose)))})
        for rule in checked
        for problem in (*_paths(rule, change), *_required(rule, change), *_forbidden(rule, change))
    ]
    return FloorResult.of("rules", problems, f"{len(checked)} checked")


def _matching(globs: Sequence[str], paths: Sequence[str]) -> set[str]:
    return set(GitIgnoreSpec.from_lines(globs).match_files(paths))


def _paths(rule: Rule, change: Change) -> Iterator[Problem]:
    for glob in rule.must_exist:
        if not _matching([glob], change.head_paths):
            yield Problem(message="this must exist", path=glob, blocking=bool(_matching([glob], change.base_paths)))
    before = _matching(rule.must_not_exist, change.base_paths)
    for path in sorted(_matching(rule.must_not_exist, change.head_paths)):
        yield Problem(message="this must not exist", path=path, blocking=path not in before)


def _required(rule: Rule, change: Change) -> Iterator[Problem]:
    if rule.require is None:
        return
    pattern = re.compile(rule.require, re.MULTILINE)
    governed = _matching(rule.paths, [version.path for version in (*change.old, *change.new)])
    for file in change.files:
        if file.new and file.new.path in governed and not pattern.search(file.new.text):
            was_broken = file.old is not None and file.old.path in governed and not pattern.search(file.old.text)
            yield Problem(message=f"this must hold `{rule.require}`", path=file.new.path, blocking=not was_broken)


def _forbidden(rule: Rule, change: Change) -> Iterator[Problem]:
    if rule.forbid is None:
        return
    pattern = re.compile(rule.forbid)
    governed = _matching(rule.paths or ["*"], [v.path for v in (*change.old, *change.new)]) - {CONFIG_PATH}
    known = Counter(line.strip() for version in change.old if version.path in governed for line in version.lines)
    for version in (version for version in change.new if version.path in governed):
        for number, line in enumerate(version.lines, 1):
            if pattern.search(line):
                known[line.strip()] -= 1
                if known[line.strip()] < 0:
                    yield Problem(message=f"`{rule.forbid}` is forbidden", path=version.path, line=number, after=line)
