import asyncio
import re

from bot.demo.model.turns import fail, hold
from stages.toolkit.base.fit_image import MAX_IMAGE_BYTES
from tests.support import calc, pictures
from tests.support.world import eventually


async def test_an_issues_images_reach_the_agents_through_an_outage_and_the_proof_shows_screenshots(world):
    await world.open(calc.FILES | pictures.FILES, config=pictures.CONFIG)

    def attach(content, private=True):
        return world.github.url + world.github.attachments.add(content, private=private)

    world.repository.issues[1].body = (
        f'![badge]({world.model.url}/badge.png) <img width="9" src="{attach(pictures.RED)}">'
        f"<!-- ![]({attach(pictures.RED)}) --> ![]({attach(bytes(MAX_IMAGE_BYTES + 1))})"
    )
    await world.maintainer.comment(1, f"Like this: ![mock-up]({attach(pictures.BLUE, private=False)})")
    await world.outsider.comment(1, f"No, this: ![]({attach(pictures.RED)})")
    back = asyncio.Event()
    world.script["*/planner/*"] = [fail(529), hold(back, calc.plan())]
    await world.start("arcus:afk")

    async def says_that_it_waits():
        return any("is overloaded or down (HTTP 529)" in comment["body"] for comment in await world.said())

    await eventually(says_that_it_waits)
    back.set()
    await world.expect("Ready for you to merge")
    assert not await says_that_it_waits() and len(world.calls("spec_writer")) == 1

    assert world.github.attachments.credentials_seen == []
    shown = {call.split("/")[2]: world.prompt(call).count("image/png") for call in world.calls()}
    assert {role: count for role, count in shown.items() if count} == {"spec_writer": 2, "planner": 2, "builder": 2}
    legend = world.prompt(world.calls("spec_writer")[0])
    assert all(words in legend for words in ("is images/1.png", "larger than 10 MB", "is images/3.png", "not hosted"))

    body = (await world.pull())["body"]
    assert "| `new.png` | none | ![after](" in body and "did not change: `same.png`." in body
    assert "Before: the command exited with 3.\nno such page" in body
    assert "@home" not in body and "link.png" not in body
    pinned = re.findall(rf"\({world.repository.html_url}/blob/(\w+)/(screenshots/\S+)\?raw=true\)", body)
    git = world.repository.git
    contents = [git.run("cat-file", "blob", f"{commit}:{path}") for commit, path in pinned]
    assert contents == [pictures.BLUE, pictures.RED, pictures.BLUE]
    assert not any(path.endswith(".png") for path in await world.paths())
