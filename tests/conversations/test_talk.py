import asyncio

from bot.demo.model.turns import hold
from tests.support import calc


async def test_plain_talk_costs_no_request_unless_it_replies_to_a_gate(world):
    go_on = asyncio.Event()
    world.script["*/spec_writer/*"] = [hold(go_on, calc.spec(small=calc.small()))]
    await world.open()
    await world.start()
    await world.called("1/spec_finalizer/spec_writer/1")

    await world.say("Me too.", by=world.outsider)
    assert [request for request in world.github.requests if "outsider/permission" in request.path] == []

    go_on.set()
    await world.expect("the plan")
    await world.say("Looks fine to me.")
    await world.expect("I act only on commands")
