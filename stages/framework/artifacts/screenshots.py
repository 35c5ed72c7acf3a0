"""`screenshots.json`: what the repository's screenshot command showed, before the change and after it."""

from pydantic import BaseModel

from stages.framework.artifacts.markdown_sections import blocks
from stages.toolkit.base.untrusted import code, fenced

GALLERY = "screenshots.json"


class ScreenshotPair(BaseModel):
    title: str
    before: str | None  # an artifact's name
    after: str | None


class Gallery(BaseModel):
    pairs: list[ScreenshotPair] = []
    not_shown: list[str] = []
    unchanged: list[str] = []
    faults: list[str] = []

    def render(self) -> str:
        """Return the screenshots as a Markdown table, with addresses relative to the artifacts."""
        rows = [f"| {code(p.title)} | {_shown('before', p.before)} | {_shown('after', p.after)} |" for p in self.pairs]
        return blocks(
            "\n".join(["| Screenshot | Before | After |", "|---|---|---|", *rows]) if rows else "",
            _named("Screenshots that changed too", self.not_shown),
            _named("Screenshots that did not change", self.unchanged),
            blocks("Not every screenshot could be taken:", fenced("\n\n".join(self.faults))) if self.faults else "",
        )

    def marks(self) -> dict[str, str]:
        """Return the Markdown that `render` writes for each image, by artifact."""
        sides = [side for pair in self.pairs for side in (("before", pair.before), ("after", pair.after))]
        return {artifact: _shown(side, artifact) for side, artifact in sides if artifact}


def _shown(side: str, artifact: str | None) -> str:
    return f"![{side}]({artifact})" if artifact else "none"


def _named(heading: str, titles: list[str]) -> str:
    return f"{heading}: {', '.join(map(code, titles))}." if titles else ""
