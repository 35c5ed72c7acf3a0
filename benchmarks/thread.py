"""A run on an issue with 1,000 comments by 200 people, against one with ten."""

import statistics

from benchmarks import Figures
from benchmarks.parts.fixes import Fixes
from benchmarks.parts.testbed import open_testbed
from bot.demo.person import Person

PEOPLE, COMMANDS = 200, 10
REMARK = "The same here: a receipt for $12.05 says $12.5. We print about forty a day, and customers do ask.\n\n" * 4


async def with_comments(fixes: Fixes, count: int) -> Figures:
    testbed, issue = fixes.testbed, fixes.new_issue()
    address, testbed.github.webhook_url = testbed.github.webhook_url, None
    for number in range(min(count, PEOPLE)):
        testbed.github.add_user(f"customer{number}", "read")
        async with Person(testbed.github.api_url, fixes.shop.full_name, f"customer{number}") as customer:
            for _ in range(max(count // PEOPLE, 1)):
                await customer.comment(issue.number, REMARK)
    testbed.github.webhook_url, logged = address, len(testbed.github.requests)
    seconds = await fixes.bring_to_its_gate(issue)
    await testbed.at_rest()
    reads, logged = testbed.requests(logged)[1], len(testbed.github.requests)
    reactions = [await testbed.reaction_seconds(issue) for _ in range(COMMANDS)]
    await testbed.at_rest()
    return {
        f"{count}_comments_seconds_to_the_gate": seconds,
        f"{count}_comments_reads_to_the_gate": reads,
        f"{count}_comments_reaction_seconds": statistics.median(reactions),
        f"{count}_comments_reads_for_a_command": testbed.requests(logged)[1] / COMMANDS,
    }


async def measure() -> Figures:
    async with open_testbed() as testbed:
        fixes = await Fixes.open(testbed)
        return await with_comments(fixes, 10) | await with_comments(fixes, 1000)
