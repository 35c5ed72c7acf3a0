"""`campaign.json`: the children into which the work is cut. `campaign.md` is rendered from it."""

from collections.abc import Container
from contextlib import suppress
from graphlib import CycleError, TopologicalSorter

from pydantic import BaseModel, Field

from stages.framework.artifacts.brief import ScenarioId
from stages.framework.artifacts.markdown_sections import (
    Line,
    Name,
    Prose,
    blocks,
    bullets,
    document,
    field_lines,
    write_names,
)
from stages.framework.engine.params import NO_OPTIONS, StartOptions
from stages.toolkit.base.formats import Format

CAMPAIGN = "campaign.json"
CAMPAIGN_MD = "campaign.md"
INTEGRATION = "integration.json"
MAX_CHILDREN = 100  # GitHub allows an issue no more sub-issues


# A part of the work, as the slicer agent describes it.
class Slice(BaseModel):
    key: int = Field(ge=1, description="1, 2, …")
    title: Line
    description: Prose
    criteria: list[Line] = Field(description="What can be seen to work once it is done")
    scenarios: list[ScenarioId] = Field(description="Those that it completes")
    files: list[Name] = []
    blocked_by: list[int] = []
    needs_person: bool = False


class CampaignChild(Slice):
    """A part of the work that gets its own issue and run."""

    issue: int | None = None  # if a person wrote it
    options: StartOptions = NO_OPTIONS  # its own mode and rigor

    @property
    def name(self) -> str:
        return f"child-{self.key}"

    @property
    def mode(self) -> str:
        if self.options.mode:
            return self.options.mode
        return "gated" if self.needs_person else "afk"


class Campaign(BaseModel):
    """The children, and how their pull requests land."""

    format: Format = 1
    children: list[CampaignChild] = []
    landing: str = "direct"
    share_usd: float = 0
    left_out: list[str] = []  # the titles of those past the limit
    dropped: dict[int, str] = {}  # by key: who gave the child up, and why

    def wanted(self) -> list[CampaignChild]:
        """Return the children that have not been given up."""
        return [child for child in self.children if child.key not in self.dropped]

    def ordered(self, started: Container[int] = ()) -> tuple[list[CampaignChild], list[CampaignChild]]:
        """Return the children in dependency order, and separately those that a cycle keeps from starting.

        The blockers of a child in `started` are ignored, because a person started it by hand.
        """
        by_key = {child.key: child for child in self.wanted()}
        sorter = TopologicalSorter(
            {key: [b for b in child.blocked_by if b in by_key and key not in started] for key, child in by_key.items()}
        )
        with suppress(CycleError):  # the sorter still hands out all that the cycle does not hold up
            sorter.prepare()
        order: list[CampaignChild] = []
        while ready := sorted(sorter.get_ready()):
            order += [by_key.pop(key) for key in ready]
            sorter.done(*ready)
        return order, list(by_key.values())

    def artifacts(self) -> dict[str, str]:
        head = field_lines({"Landing": self.landing, "Budget": f"${self.share_usd:g} for each child"})
        sections = {
            "Children": blocks(*map(_render_child, self.children)),
            "Given up": bullets(f"{key}: {reason}" for key, reason in self.dropped.items()),
        }
        return {CAMPAIGN: self.model_dump_json(indent=1), CAMPAIGN_MD: document("Campaign", head, sections)}


def _render_child(child: CampaignChild) -> str:
    fields = {
        "Issue": child.issue,
        "Blocked by": ", ".join(map(str, child.blocked_by)),
        "Mode": child.mode,
        "Rigor": child.options.rigor,
        "Scenarios": ", ".join(child.scenarios),
        "Files": child.files and write_names(child.files),
    }
    return blocks(f"### {child.key}. {child.title}", field_lines(fields), child.description, bullets(child.criteria))


class Integration(BaseModel):
    """`integration.json`: the tests that passed on the joined work."""

    tree: str = ""
    tests: dict[str, list[str]] = {}  # by scenario
    passed: int = 0
