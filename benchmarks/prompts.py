"""The benchmark story's prompts: their bytes against Claude Code's, and how much of them a provider's cache serves."""

import asyncio
import os
import shlex
import subprocess
from collections.abc import Container
from pathlib import Path

from benchmarks.parts.depot import add_depot, play
from benchmarks.parts.testbed import open_testbed
from bot.demo.model.anthropic_messages import AnthropicMessages
from bot.demo.model.cache import PromptCache
from bot.demo.model.server import ModelRequestRecord

INSTALL = Path(__file__).parents[1] / "scripts/agent-programs"


async def requests_of_the_story(programs: Path | None = None) -> list[ModelRequestRecord]:
    """Play the story with the built-in agent, or the Claude Code in that folder, and return the model's requests."""
    async with open_testbed() as testbed:
        depot = await add_depot(testbed, request_seconds=0)
        if programs:
            os.environ["PATH"] = f"{programs}{os.pathsep}{os.environ['PATH']}"  # the service is given it at once
        await testbed.serve(agent="claude-code" if programs else "builtin")
        await play(testbed, depot)
        return testbed.model.requests


def with_bare(programs: Path) -> Path:
    """A folder whose `claude` adds `--bare`. It lies in the installation, which is all that the sandbox may read."""
    wrapper = programs.with_name(".bare") / "claude"
    wrapper.parent.mkdir(exist_ok=True)
    wrapper.write_text(f'#!/bin/sh\nexec {shlex.quote(str((programs / "claude").resolve()))} --bare "$@"\n')
    wrapper.chmod(0o755)
    return wrapper.parent


def is_long(call: str) -> bool:
    return call.split("/")[2] in ("tester", "builder")


def sent(requests: list[ModelRequestRecord], calls: Container[str]) -> int:
    return sum(request.size for request in requests if request.call in calls)


def cacheable_share(requests: list[ModelRequestRecord]) -> float:
    """The share of the prompts that a cache serves: what an earlier request marked, from 1,024 tokens up."""
    cache, protocol = PromptCache(), AnthropicMessages()
    counts = [cache.count(protocol.parse(request.body)) for request in requests if is_long(request.call)]
    return sum(read for _, read, _ in counts) / sum(whole for whole, _, _ in counts)


async def measure() -> dict[str, float]:
    programs = Path(subprocess.check_output([INSTALL, "--install"], text=True).strip())
    own, default, bare = await asyncio.gather(*map(requests_of_the_story, (None, programs, with_bare(programs))))
    steps = [sorted((request.call, request.turn) for request in each) for each in (own, default, bare)]
    assert steps[0] == steps[1] == steps[2], "the three did not take the same steps"
    # Roles with no tools are played by the built-in agent on both sides, so they are left out.
    calls = {request.call for request in default if "StructuredOutput" in str(request.body["tools"])}
    long_calls = set(filter(is_long, calls))
    return {
        "prompt_bytes_vs_claude_code": sent(own, calls) / sent(default, calls),
        "prompt_bytes_vs_claude_code_bare": sent(own, calls) / sent(bare, calls),
        "testers_and_builders_vs_claude_code": sent(own, long_calls) / sent(default, long_calls),
        "prompt_kilobytes": sent(own, calls) / 1000,
        "cacheable_share": cacheable_share(own),
    }
