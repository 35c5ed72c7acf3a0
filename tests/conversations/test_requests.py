"""What an event costs in requests to GitHub."""


async def test_a_start_reads_its_issue_once_for_the_story_and_again_to_rule_out_an_edit(world):
    await world.open()

    await world.start()
    await world.heard()

    own = [request for request in world.github.requests if request.actor == "arcus[bot]"]
    assert await world.run() and sum(request.path.endswith("/issues/1") for request in own) == 2
