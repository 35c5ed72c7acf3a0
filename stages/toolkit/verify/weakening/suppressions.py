"""Comments and attributes that tell a checker to look away."""

import re
from collections import defaultdict
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from difflib import SequenceMatcher

from tree_sitter import Node

from stages.toolkit.project.languages.registry import any_sign, language_of
from stages.toolkit.syntax.code_tree import COMMENTS, nodes_under, text_of
from stages.toolkit.verify.change import Change, FileVersion
from stages.toolkit.verify.result import Problem

SIMILAR = 0.75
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


@dataclass(frozen=True)
class Suppression:
    tool: str
    rules: frozenset[str]  # none means all
    path: str
    line: int
    code: str  # what it is about
    owner: str  # the function around it
    text: str

    def covers(self, other: "Suppression") -> bool:
        return self.tool == other.tool and (not self.rules or (bool(other.rules) and other.rules <= self.rules))


def new_suppressions(change: Change) -> Iterator[Problem]:
    """One that moves with its code, or narrows, is not new. One that is traded for another is."""
    spare = [found for version in change.old for found in _suppressions(version)]
    unmatched = [found for version in change.new for found in _suppressions(version)]
    spare, unmatched = _paired_off(spare, unmatched, lambda found: found.code)
    spare, unmatched = _paired_off(spare, unmatched, lambda found: found.owner or found)
    for new in unmatched:
        if match := next((old for old in spare[:MAX_COMPARED] if old.covers(new) and _is_similar(old, new)), None):
            spare.remove(match)
        else:
            yield Problem(message="a new suppression", path=new.path, line=new.line, after=new.text, needs_consent=True)


def _paired_off(
    olds: list[Suppression], news: list[Suppression], site: Callable[[Suppression], object]
) -> tuple[list[Suppression], list[Suppression]]:
    """What is left of each, once those in the same site have been matched."""
    spare = defaultdict(list)
    for old in olds:
        spare[site(old)].append(old)
    unmatched = []
    for new in news:
        if match := next((old for old in spare[site(new)] if old.covers(new)), None):
            spare[site(new)].remove(match)
        else:
            unmatched.append(new)
    return [old for left in spare.values() for old in left], unmatched


def _is_similar(old: Suppression, new: Suppression) -> bool:
    shorter, longer = sorted((old.code, new.code), key=len)
    return (len(shorter) > 3 and shorter in longer) or SequenceMatcher(None, shorter, longer).ratio() > SIMILAR


def _suppressions(version: FileVersion) -> Iterator[Suppression]:
    for number, text, owner, patterns in _annotations(version):
        line = version.lines[number - 1]
        for match in (match for pattern in patterns for match in pattern.finditer(text)):
            tool = "".join(match["tool"].lower().split())
            named = "" if _names_no_rules(match) else match["rules"] or ""
            code = line.partition(match[0].strip())[0].strip(" \t#/*") or "".join(version.lines[number : number + 1])
            rules = frozenset(re.findall(r"[^\s,]+", named))
            yield Suppression(tool, rules, version.path, number, "".join(code.split())[:300], owner, line.strip())


def _names_no_rules(match: re.Match[str]) -> bool:
    """After `# type: ignore`, words are a remark unless they stand in brackets."""
    gap = match.string[match.end("tool") : match.start("rules")].strip()
    return match["rules"] in (None, "--") or (not gap and not re.search(r"(?i)lint|biome", match["tool"]))


def _annotations(version: FileVersion) -> Iterator[tuple[int, str, str, tuple[re.Pattern[str], ...]]]:
    if version.source:
        for node in nodes_under(version.source.root):
            if node.type in COMMENTS and not text_of(node).startswith(("///", "//!")):
                yield node.start_point.row + 1, text_of(node), _owner(node), (_IN_A_COMMENT,)
            elif node.type in ("attribute_item", "inner_attribute_item", "decorator", "annotation"):
                yield node.start_point.row + 1, text_of(node), _owner(node), (_IN_CODE,)
    elif language_of(version.path) or _OTHER_CODE.search(version.path):
        for number, line in enumerate(version.lines, 1):
            yield number, re.sub(r'"[^"]*"', '""', line[:1000]), "", (_IN_A_COMMENT, _IN_CODE)


def _owner(node: Node) -> str:
    around = node.parent
    while around and not re.match(r"function_(def|dec|item)|method_", around.type):
        around = around.parent
    return text_of(around.child_by_field_name("name")) if around else ""
