"""Workflow files in a plan. The App may not write them, so the pull request offers them as a patch."""

from collections.abc import Sequence
from typing import Annotated

from pydantic import AfterValidator, BaseModel, Field

from stages.framework.artifacts.markdown_sections import Name, Section, UnreadableArtifact, blocks, validated
from stages.toolkit.base.markdown import PieceKind, parse_markdown
from stages.toolkit.base.untrusted import fenced, visible

WORKFLOWS = ".github/workflows/"
MAX_WORKFLOWS = 10


class Workflow(BaseModel):
    path: Name = Field(pattern=r"^\.github/workflows/[\w.-]+\.ya?ml$")
    content: Annotated[str, AfterValidator(lambda text: visible(text).strip("\n") + "\n")] = Field(
        description="The whole file, as it should be"
    )


def write_workflows(workflows: Sequence[Workflow]) -> str:
    return blocks(*(blocks(f"### `{each.path}`", fenced(each.content, "yaml")) for each in workflows))


def read_workflows(section: Section) -> list[Workflow]:
    workflows = []
    for part in section.split(3)[1]:
        code = [piece.content for piece in parse_markdown(part.prose).pieces if piece.kind is PieceKind.CODE_BLOCK]
        if len(code) != 1:
            raise UnreadableArtifact(part.line, "expected the whole workflow, in one code block")
        workflows.append(validated(Workflow, part.line, {"path": part.title.strip("`"), "content": code[0]}))
    return workflows
