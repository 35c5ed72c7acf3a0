"""Writes to GitHub's API for the demo's story, from its label to the ready pull request."""

import io

from rich.console import Console

from benchmarks import Figures
from benchmarks.parts.testbed import open_testbed
from bot.demo.play import play_story
from bot.demo.shop import add_shop


async def measure() -> Figures:
    async with open_testbed() as testbed:
        await add_shop(testbed.github, testbed.model)
        await testbed.serve()
        await testbed.at_rest()
        before, transcript = len(testbed.github.requests), io.StringIO()
        assert await play_story(Console(file=transcript), testbed.github, testbed.redis_url) == 0, transcript.getvalue()
        await testbed.at_rest()
        writes, reads = testbed.requests(before)
        return {"github_writes": writes, "github_reads": reads}
