"""Writes to GitHub's API for the demo's story, from its label to the ready pull request."""

import io

from rich.console import Console

from benchmarks import Figures
from benchmarks.parts.stand import a_stand
from bot.demo.play import play_story
from bot.demo.shop import add_shop


async def measure() -> Figures:
    async with a_stand() as stand:
        await add_shop(stand.github, stand.model)
        await stand.serve()
        await stand.at_rest()
        before, transcript = len(stand.github.requests), io.StringIO()
        assert await play_story(Console(file=transcript), stand.github, stand.redis_url) == 0, transcript.getvalue()
        await stand.at_rest()
        writes, reads = stand.requests(before)
        return {"github_writes": writes, "github_reads": reads}
