"""`NORTHSTAR.md`: a repository's lasting questions, and the concerns that agents raise against them.

The rules fail safe: a concern whose severity, category or type is unknown blocks.
"""

import re
import unicodedata
from collections.abc import Collection, Sequence
from typing import Annotated, Literal

from pydantic import BaseModel, BeforeValidator, Field

from stages.framework.artifacts.markdown_sections import Line, Section
from stages.toolkit.base.markdown import PieceKind, parse_markdown
from stages.toolkit.base.untrusted import clean
from stages.toolkit.config.schema import plain_name

NORTH_STAR = "NORTHSTAR.md"
MAX_CHARACTERS = 50_000  # every critic and reviewer is sent all of it
FORM = "# North Star\n\nWhat must stay true.\n\n## Questions\n\n1. Does every price stay a whole number of cents?"

HUMAN_HALT = "add_human_halt"
TYPES = ("change_plan", "add_gate", "add_scenario", "add_checker", "dead_delete", HUMAN_HALT)
HARMLESS = ("other", "none", "")
ALWAYS_BLOCK = (
    "route_authority",
    "baselines",
    "row_carrier_exemptions",
    "target_narrowing",
    "generated_conformance_authority",
    "live_plan_topology_resume_risk",
)

_NUMBERED = re.compile(r"(?i)\s{0,3}(?:#+\s*|[-*+]\s+)?[*_]*(?:Q|NS-?)?(\d{1,3})[*_]*[.):、](?!\d)[*_]*\s*(\S.*)")

Word = Annotated[str, BeforeValidator(plain_name)]


def read_star_questions(text: str) -> dict[int, str]:
    """Return the numbered items that have a question mark, or that are under a heading about questions."""
    items: list[tuple[int, bool, list[str]]] = []  # number, whether under such a heading, and lines
    under_heading = continues = False
    for line in _prose(text).split("\n"):
        heading = line.lstrip().startswith("#")
        if numbered := _NUMBERED.fullmatch(line):
            items.append((int(numbered[1]), under_heading, [numbered[2]]))
        elif heading:
            under_heading = "question" in line.lower()
        elif continues:
            items[-1][2].append(line)
        continues = bool(line.strip()) and not heading and (bool(numbered) or continues)
    worded = [(number, listed, " ".join(" ".join(lines).split())) for number, listed, lines in items]
    asked = [(number, words) for number, listed, words in worded if listed or re.search("[?\u061f]", words)]
    if len(dict(asked)) < len(asked):  # repeated numbers, such as `1.` on every line, count up as in Markdown
        return dict(enumerate((words for _, words in asked), 1))
    return dict(asked)


def _prose(text: str) -> str:
    """Return the text without its fenced code blocks."""
    text = unicodedata.normalize("NFKC", clean(text))
    examples = [piece for piece in parse_markdown(text).pieces if piece.kind is PieceKind.CODE_BLOCK and piece.fence]
    starts, ends = [0, *(piece.end for piece in examples)], [*(piece.start for piece in examples), len(text)]
    return "\n".join(text[start:end] for start, end in zip(starts, ends, strict=True))


# An agent's concern. Severity, type and category are free text, so that an unknown value arrives and blocks.
class Concern(BaseModel):
    question: int = Field(description="The number of the North Star question")
    concern: Line
    evidence: Line = Field(description="Where the plan or the code shows it")
    severity: Word = Field(description="blocking or advisory")
    type: Word = Field(description=", ".join(TYPES))
    category: Word = Field(description=", ".join([*ALWAYS_BLOCK, HARMLESS[0]]))
    target: str = Field(default="", description="The plan's section (`Task 2`, `Approach`) or the file to change")

    @property
    def blocks(self) -> bool:
        return self.severity != "advisory" or self.category not in HARMLESS or self.type not in TYPES

    def why_it_halts(self, places: Collection[str]) -> str:
        """Return why a person must see this concern before any agent acts on it, or "".

        `places` are the plan's sections and the files that exist.
        """
        if self.type not in TYPES:
            return "its type is unknown"
        if self.type == HUMAN_HALT and self.blocks:
            return "it asks for a person"
        if self.category not in HARMLESS and not _names_one_of(self.target, places):
            return "its category always blocks, and it names no concrete target"
        return ""


def _names_one_of(target: str, places: Collection[str]) -> bool:
    target = " ".join(target.casefold().split())
    named = (place for place in map(str.casefold, places) if place and place in target)
    return any(re.search(rf"(?<!\w){re.escape(place)}(?!\w)", target) for place in named)


class Action(Concern):
    """A concern that has been recorded, with its id and its status."""

    id: str
    status: Literal["open", "resolved", "waived"] = "open"
    halt: str = ""  # why it waits for a person, until one has spoken
    ruling: str = ""  # what resolved it, or why the last revision did not

    @property
    def unresolved(self) -> bool:
        return self.blocks and self.status == "open"


# The planner's claim that a revision deals with an action.
class ActionResolution(BaseModel):
    action: str = Field(description="The action's id")
    type: Word = Field(description="The action's own type")
    sections: list[str] = Field(description="The sections of the plan that you changed for it: `Task 2`, `Risks`")


def plan_sections(plan: str) -> dict[str, str]:
    """Return the text of each `##` section and each task, by its normalised name."""
    parts = Section.of(plan).split(2)[1]
    parts += [task for part in parts if _section_name(part.title) == "tasks" for task in part.split(3)[1]]
    return {_section_name(part.title): " ".join(f"{part.title} {part.prose}".split()) for part in parts}


def _section_name(title: str) -> str:
    words = " ".join(re.findall(r"[^\W_]+", title.casefold()))
    return f"task {int(task[1])}" if (task := re.match(r"task ?(\d{1,4})\b", words)) else words


def why_unresolved(action: Action, entries: Sequence[ActionResolution], before: str, after: str) -> str:
    """Return why a revision of the plan does not resolve an action, or "" if it does.

    It needs an entry of the action's type, all of whose sections exist and have changed.
    """
    old, new = plan_sections(before), plan_sections(after)
    reason = "the revision has no well-formed entry for it"
    for entry in (entry for entry in entries if entry.action.strip().upper() == action.id):
        names = [_section_name(section) for section in entry.sections]
        if entry.type != action.type:
            reason = f"its entry has the type {entry.type}, not {action.type}"
        elif not names:
            reason = "its entry points at no section"
        elif missing := [name for name in names if name not in new]:
            reason = f"the plan has no section named {missing[0]!r}"
        elif same := [name for name in names if new[name] == old.get(name)]:
            reason = f"the section {same[0]!r} did not change"
        else:
            return ""
    return reason
