"""`context-pack.md`: the files and conventions that matter to a story."""

from collections.abc import Mapping

from pydantic import BaseModel, Field

from stages.framework.artifacts.markdown_sections import Line, Name, Section, blocks, bullets, document
from stages.toolkit.base.untrusted import fenced

_SECTIONS = ["Conventions", "Files", "Contents"]


class PickedFile(BaseModel):
    path: Name
    why: Line


class Picks(BaseModel):
    files: list[PickedFile] = Field(max_length=20, description="The most important first")
    conventions: list[Line] = Field(default=[], max_length=12)


def render_pack(picks: Picks, contents: Mapping[str, str]) -> str:
    bodies = [
        bullets(picks.conventions),
        bullets(f"`{file.path}`: {file.why}" for file in picks.files),
        blocks(*(f"`{path}`\n{fenced(text)}" for path, text in contents.items())),
    ]
    return document("Context pack", "", dict(zip(_SECTIONS, bodies, strict=True)))


def packed_paths(pack: str) -> list[str]:
    return [text.split("`")[1] for text in Section.of(pack).parts(_SECTIONS)[1]["Files"].texts()]


def packed_conventions(pack: str) -> str:
    """Return the pack's conventions alone, for an agent that reads files itself."""
    return Section.of(pack).parts(_SECTIONS)[1]["Conventions"].prose
