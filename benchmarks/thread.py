"""A run on an issue with 1,000 comments by 200 people, against one with ten."""

import statistics

from benchmarks import Figures
from benchmarks.parts.fixes import Fixes
from benchmarks.parts.stand import a_stand
from bot.demo.person import Person

PEOPLE, COMMANDS = 200, 10
REMARK = "The same here: a receipt for $12.05 says $12.5. We print about forty a day, and customers do ask.\n\n" * 4


async def with_comments(fixes: Fixes, count: int) -> Figures:
    stand, issue = fixes.stand, fixes.new_issue()
    address, stand.github.webhook_url = stand.github.webhook_url, None
    for number in range(min(count, PEOPLE)):
        stand.github.add_user(f"customer{number}", "read")
        async with Person(stand.github.api_url, fixes.shop.full_name, f"customer{number}") as customer:
            for _ in range(max(count // PEOPLE, 1)):
                await customer.comment(issue.number, REMARK)
    stand.github.webhook_url, logged = address, len(stand.github.requests)
    seconds = await fixes.bring_to_its_gate(issue)
    await stand.at_rest()
    reads, logged = stand.requests(logged)[1], len(stand.github.requests)
    reactions = [await stand.reaction_seconds(issue) for _ in range(COMMANDS)]
    await stand.at_rest()
    return {
        f"{count}_comments_seconds_to_the_gate": seconds,
        f"{count}_comments_reads_to_the_gate": reads,
        f"{count}_comments_reaction_seconds": statistics.median(reactions),
        f"{count}_comments_reads_for_a_command": stand.requests(logged)[1] / COMMANDS,
    }


async def measure() -> Figures:
    async with a_stand() as stand:
        fixes = await Fixes.open(stand)
        return await with_comments(fixes, 10) | await with_comments(fixes, 1000)
