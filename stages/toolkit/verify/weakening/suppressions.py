"""New comments and attributes that silence a checker, such as `# noqa` and `#[allow(...)]`."""

import re
from collections import defaultdict
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from difflib import SequenceMatcher
from typing import NamedTuple

from tree_sitter import Node

from stages.toolkit.project.languages.registry import any_sign, language_of
from stages.toolkit.syntax.code_tree import COMMENTS, nodes_under, text_of
from stages.toolkit.verify.change import Change, ChangedFile, FileVersion
from stages.toolkit.verify.result import Problem
from stages.toolkit.verify.weakening import ruff_rules

SIMILAR = 0.75  # Two lines this alike are taken for versions of one line.
MAX_COMPARED = 20
_RULES = r"(?:\s*[:=\[(]\s*|\s+)?(?P<rules>[\w@/.*:-]+(?:\s*,\s*[\w@/.*:-]+)*)?"
# Those written out here are for tools that serve many languages, or one that Arcus has no record of.
_COMMENTS = (
    r"#?nosec|nosemgrep|nosonar|rubocop:(?:disable|todo)|shellcheck\s+disable|swiftlint:disable|@phpstan-ignore"
    r"|lcov_excl_\w+|" + any_sign(lambda signs: signs.suppression_comments)
)
_ATTRIBUTES = r"Disabled|Ignore|warning\s+disable|" + any_sign(lambda signs: signs.suppression_attributes)
_IN_A_COMMENT = re.compile(rf"(?:^|#|//|/\*|\*|--)\s*(?P<tool>{_COMMENTS})\b{_RULES}", re.IGNORECASE)
_IN_CODE = re.compile(
    rf"^\s*(?:#!?\[(?:cfg_attr\(.*?)?|@(?:typing\.)?|\[|#pragma\s+)(?P<tool>{_ATTRIBUTES})\b{_RULES}", re.DOTALL
)
_OTHER_CODE = re.compile(r"\.(kts|cs|rb|php|swift|sh|bash|vue|svelte|css|scss|pyi|pyx)$")
# The suppressions that reach one line only: the line that they end, or the one below them.
_FOR_ITS_LINE = re.compile(r"noqa|nolint|\w+:ignore|pragma:?no(cover|branch)|.*-disable-line|pylint:disable")
_FOR_THE_NEXT_LINE = re.compile(r"@ts-(expect-error|ignore)|.*-disable-next-line|biome-ignore")


class _Annotation(NamedTuple):
    """A comment or an attribute, which may hold suppressions."""

    line: int
    text: str
    patterns: tuple[re.Pattern[str], ...]
    node: Node | None = None  # None in a file that is not parsed.


@dataclass(frozen=True)
class Suppression:
    tool: str
    rules: frozenset[str]  # Empty means all.
    path: str
    line: int
    text: str  # Its whole line.
    ends_a_line: bool  # There is code before it on its line.
    code: str  # The line of code that it is about, without spaces.
    statement: str  # The words of the statement that it is in or after.
    function: str  # The name of the function around it.

    def covers(self, other: "Suppression") -> bool:
        """Whether it silences all that `other` does."""
        is_same_kind = self.tool == other.tool or (self.tool == "noqa" and other.reaches_as_far_as_noqa)
        return is_same_kind and (not self.rules or (bool(other.rules) and other.rules <= self.rules))

    @property
    def reaches_as_far_as_noqa(self) -> bool:
        """After code, `ruff:ignore` covers that line. On a line of its own, it covers the whole statement below."""
        if self.tool != "ruff:ignore" or not self.rules:
            return False
        return self.ends_a_line or self.rules <= ruff_rules.ABOUT_THE_WHOLE_FILE


def new_suppressions(change: Change) -> Iterator[Problem]:
    """One that moves with its code, or narrows, is not new. One that replaces another elsewhere is."""
    spare = [found for version in change.old for found in _suppressions(version)]
    unmatched = [found for version in change.new for found in _suppressions(version)]
    spare, unmatched = _pair_off(spare, unmatched, lambda found: found.code)
    spare, unmatched = _pair_off(spare, unmatched, lambda found: found.statement or found)
    spare, unmatched = _pair_off(spare, unmatched, lambda found: found.function or found)
    files = {file.new.path: file for file in change.files if file.new}
    for new in unmatched:
        if match := next((old for old in spare[:MAX_COMPARED] if old.covers(new) and _is_similar(old, new)), None):
            spare.remove(match)
        elif not _is_on_a_new_test_line(new, files[new.path]):
            yield Problem(message="a new suppression", path=new.path, line=new.line, after=new.text, needs_consent=True)


def _is_on_a_new_test_line(suppression: Suppression, file: ChangedFile) -> bool:
    """A test often passes the wrong type on purpose. On a line that is wholly new, that hides no existing check."""
    assert file.new
    if not file.new.test_side:
        return False
    if suppression.ends_a_line:
        return bool(_FOR_ITS_LINE.fullmatch(suppression.tool)) and suppression.line in file.inserted_lines
    return bool(_FOR_THE_NEXT_LINE.fullmatch(suppression.tool)) and suppression.line + 1 in file.inserted_lines


def _pair_off(
    olds: list[Suppression], news: list[Suppression], place: Callable[[Suppression], object]
) -> tuple[list[Suppression], list[Suppression]]:
    """Match each new suppression with an old one in the same place, and return what is left of both."""
    spare = defaultdict(list)
    for old in olds:
        spare[place(old)].append(old)
    unmatched = []
    for new in news:
        if match := next((old for old in spare[place(new)] if old.covers(new)), None):
            spare[place(new)].remove(match)
        else:
            unmatched.append(new)
    return [old for left in spare.values() for old in left], unmatched


def _is_similar(old: Suppression, new: Suppression) -> bool:
    shorter, longer = sorted((old.code, new.code), key=len)
    return (len(shorter) > 3 and shorter in longer) or SequenceMatcher(None, shorter, longer).ratio() > SIMILAR


def _suppressions(version: FileVersion) -> Iterator[Suppression]:
    for annotation in _annotations(version):
        line = version.lines[annotation.line - 1]
        for match in (match for pattern in annotation.patterns for match in pattern.finditer(annotation.text)):
            code_before = line.partition(match[0].strip())[0].strip(" \t#/*")
            code = code_before or "".join(version.lines[annotation.line : annotation.line + 1])
            yield Suppression(
                tool="".join(match["tool"].lower().split()),
                rules=_rules_in(match),
                path=version.path,
                line=annotation.line,
                text=line.strip(),
                ends_a_line=bool(code_before) and not line.lstrip().startswith(("#", "//", "/*")),
                code="".join(code.split())[:300],
                statement=_statement_at(annotation.node) if code_before else "",
                function=_function_around(annotation.node),
            )


def _rules_in(match: re.Match[str]) -> frozenset[str]:
    """The rules that it names. After `# type: ignore`, words are a remark unless they stand in brackets."""
    if match["rules"] in (None, "--"):
        return frozenset()
    punctuation = match.string[match.end("tool") : match.start("rules")].strip()
    if not punctuation and not re.search(r"(?i)lint|biome", match["tool"]):
        return frozenset()
    rules = re.findall(r"[^\s,]+", match["rules"])
    takes_names = re.fullmatch(r"ruff\s*:\s*(ignore|disable)", match["tool"])
    return frozenset(map(ruff_rules.code_of, rules) if takes_names else rules)


def _annotations(version: FileVersion) -> Iterator[_Annotation]:
    if version.source:
        for node in nodes_under(version.source.root):
            if node.type in COMMENTS and not text_of(node).startswith(("///", "//!")):
                yield _Annotation(node.start_point.row + 1, text_of(node), (_IN_A_COMMENT,), node)
            elif node.type in version.source.syntax.node_types.attributes:
                yield _Annotation(node.start_point.row + 1, text_of(node), (_IN_CODE,), node)
    elif language_of(version.path) or _OTHER_CODE.search(version.path):
        for number, line in enumerate(version.lines, 1):
            without_strings = re.sub(r'"[^"]*"', '""', line[:1000])
            yield _Annotation(number, without_strings, (_IN_A_COMMENT, _IN_CODE))


def _statement_at(comment: Node | None) -> str:
    """The words of the simple statement that a trailing comment is in or after. A formatter may move it there."""
    node = comment and comment.prev_sibling
    while node and not node.type.endswith(("_statement", "_declaration")):
        node = node.parent
    inner = list(nodes_under(node)) if node else []
    if any("block" in part.type for part in inner):
        return ""
    leaves = (part for part in inner if part.is_named and not part.children)
    return " ".join(text_of(leaf) for leaf in leaves if leaf.type not in COMMENTS)


def _function_around(node: Node | None) -> str:
    while node and not re.match(r"function_(def|dec|item)|method_", node.type):
        node = node.parent
    return text_of(node.child_by_field_name("name")) if node else ""
