"""Find the images in a story, and store them as artifacts."""

import asyncio
from collections.abc import Awaitable, Callable, Sequence
from html.parser import HTMLParser

from markdown_it import MarkdownIt

from stages.framework.artifacts.images import LEGEND, STORY_IMAGES, as_artifacts
from stages.toolkit.base.fit_image import UnusableImage, fitted
from stages.toolkit.base.image import Image
from stages.toolkit.base.untrusted import code, redact

MAX_STORY_IMAGES = 8
SIZE_FOR_A_MODEL = (1568, 1568)  # providers shrink a larger one, and charge for sending it
_SOURCE_SHOWN = 200


class _Sources(HTMLParser):
    def __init__(self) -> None:
        super().__init__()
        self.found: list[str] = []

    def handle_starttag(self, tag: str, attrs: list[tuple[str, str | None]]) -> None:
        if tag == "img" and (source := (dict(attrs).get("src") or "").strip()):
            self.found.append(source)


def sources_in_html(html: str) -> list[str]:
    parser = _Sources()
    parser.feed(html.replace("<![", "&lt;!["))  # the parser raises on a marked section that it does not know
    return list(dict.fromkeys(parser.found))


def sources_in(markdown: str) -> list[str]:
    """Return the address of each image that a reader sees, in order."""
    if "![" not in markdown and "<img" not in markdown.lower():
        return []
    return sources_in_html(MarkdownIt("commonmark").render(markdown))


async def take_images(sources: Sequence[str], load: Callable[[str], Awaitable[bytes]]) -> dict[str, str]:
    """Load the images, and return them as artifacts. A legend says which is which, and why any is missing."""
    taken, redrawing = sources[:MAX_STORY_IMAGES], asyncio.Lock()

    async def take(number: int, source: str) -> Image | UnusableImage:
        try:
            content = await load(source)
            async with redrawing:  # one at a time, as each may take hundreds of megabytes
                return await asyncio.to_thread(fitted, content, f"{STORY_IMAGES}{number}", SIZE_FOR_A_MODEL)
        except UnusableImage as fault:
            return fault

    results = await asyncio.gather(*(take(number, source) for number, source in enumerate(taken, 1)))
    lines = []
    for source, result in zip(taken, results, strict=True):
        fate = f"is {result.name}" if isinstance(result, Image) else f"was left out, because {result}"
        lines.append(f"- {code(redact(source)[:_SOURCE_SHOWN])} {fate}.")
    if more := len(sources) - len(taken):
        lines.append(f"- {more} more were left out, because a story may have {MAX_STORY_IMAGES}.")
    images = as_artifacts(result for result in results if isinstance(result, Image))
    return {**images, LEGEND: "\n".join(lines) + "\n"} if lines else {}
