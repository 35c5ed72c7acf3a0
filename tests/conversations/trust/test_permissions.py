"""Only people with write permission steer a run."""

REFUSAL = "Only people with write permission"


async def test_a_triagers_label_starts_nothing(world):
    await world.open()
    await world.triager.label(1, "arcus:start")
    await world.expect(REFUSAL, "`triager`")
    assert await world.run() is None


async def test_nothing_that_a_stranger_or_a_bot_does_passes_a_gate(world):
    await world.open_quick()
    await world.to_plan_gate()
    world.github.add_user("other[bot]", "write", bot=True)

    comment = await world.say("/approve", by=world.outsider)
    await world.expect(REFUSAL, "`outsider`")
    await world.outsider.click((await world.checks())["Arcus / plan"]["id"], "approve")
    await world.outsider.review(await world.thread(), "REQUEST_CHANGES", "Do it my way")
    await world.triager.unlabel(1, "arcus:start")
    await world.say("/approve", by=await world.person("other[bot]"))

    await world.idle()
    for _ in await world.unread():
        await world.expect(REFUSAL)
    assert (await world.label(), await world.maintainer.reactions(comment["id"])) == ("waiting", [])
    assert not world.calls("tester")


async def test_strangers_cannot_flood_a_thread_with_refusals(world):
    await world.open()
    for _ in range(3):
        await world.say("/start", by=world.outsider)
    await world.expect(REFUSAL, "`outsider`")
    await world.expect_silence()

    for number in range(8):
        world.github.add_user(f"stranger{number}", "read")
        await world.say("/start", by=await world.person(f"stranger{number}"))
    for _ in await world.unread():
        await world.expect(REFUSAL)
    assert len(await world.said()) <= 5
