"""The benchmark story's wall time, against its calls and commands one at a time, and against their longest chain."""

import re
from collections import Counter, defaultdict
from functools import cache

from benchmarks import Figures
from benchmarks.parts.depot import REQUEST_SECONDS, add_depot, play
from benchmarks.parts.recording import Recording, record
from benchmarks.parts.testbed import cpu_seconds, open_testbed

# Calls that need nothing of one another.
SIDE_BY_SIDE = re.compile(r"^(critic_\w+|reviewer_\w+|simplifier|spec_checker)$")


def serial_seconds(recording: Recording) -> float:
    return len(recording.requests) * REQUEST_SECONDS + sum(command.seconds for command in recording.commands)


def critical_path_seconds(recording: Recording) -> float:
    """The longest chain of model requests and test runs. Of the runs between two requests, the longest counts."""

    @cache
    def until_the_end_of(step: str) -> float:
        before = max(map(until_the_end_of, recording.run.steps[step].needs), default=0)
        return before + _model_seconds(recording, step) + _test_seconds(recording, step)

    return max(map(until_the_end_of, recording.run.steps))


def _model_seconds(recording: Recording, step: str) -> float:
    turns = Counter(role for _, of, role, _ in (call.split("/") for call in recording.requests) if of == step)
    together = [turns.pop(role) for role in list(turns) if SIDE_BY_SIDE.match(role)]
    return (turns.total() + max(together, default=0)) * REQUEST_SECONDS


def _test_seconds(recording: Recording, step: str) -> float:
    between_requests = defaultdict(list)
    for command in recording.commands:
        if command.step == step and command.runs_tests:
            between_requests[command.after_requests].append(command.seconds)
    return sum(map(max, between_requests.values()))


async def measure() -> Figures:
    async with open_testbed() as testbed:
        depot = await add_depot(testbed)
        await testbed.serve()
        worker = testbed.process("worker")
        cpu, stored, logged = cpu_seconds(worker), await testbed.redis_bytes(), len(testbed.github.requests)
        wall = await play(testbed, depot)
        await testbed.at_rest()
        requests, (writes, reads) = [request.call for request in testbed.model.requests], testbed.requests(logged)
        costs = {
            "story_worker_cpu_seconds": cpu_seconds(worker) - cpu,
            "story_redis_kb": (await testbed.redis_bytes() - stored) / 1000,
            "story_prompt_kb": sum(request.size for request in testbed.model.requests) / 1000,
            "story_writes": writes,
            "story_reads": reads,
        }
    recording = await record()
    assert sorted(recording.requests) == sorted(requests), "the two plays differ"
    serial, critical_path = serial_seconds(recording), critical_path_seconds(recording)
    return {
        "wall_vs_serial": wall / serial,
        "wall_vs_critical_path": wall / critical_path,
        "wall_seconds": wall,
        "serial_seconds": serial,
        "critical_path_seconds": critical_path,
        "story_model_requests": len(requests),
        "story_commands": len(recording.commands),
        "story_command_seconds": sum(command.seconds for command in recording.commands),
        **costs,
    }
