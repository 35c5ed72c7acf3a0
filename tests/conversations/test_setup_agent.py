"""A repository whose tests do not run as found."""

from bot.demo.model.turns import answer, give_up
from tests.support import calc

AGENT = "*/setup_agent/*"
STORY = "Add `double`, said a stranger."


async def test_an_accepted_recipe_is_shown_and_used_to_the_end(world):
    world.script["*/setup_agent/1"] = [answer(env={"OTHER": "1"})]
    world.script["*/setup_agent/2"] = [calc.RECIPE]
    await world.open(calc.NEEDS_A_VARIABLE, body=STORY)
    await world.to_plan_gate()
    assert "KeyError" in world.prompt("1/scaffold/setup_agent/1")
    assert "refused_recipe" in world.prompt("1/scaffold/setup_agent/2")
    assert "stranger" not in world.prompt("1/scaffold/setup_agent/2")

    await world.command("/approve")
    await world.expect("Ready for you to merge")
    assert '[env]\nCALC_MODE = "exact"' in (await world.pull())["body"]


async def test_a_recipe_is_kept_for_later_runs(world):
    world.script[AGENT] = [calc.RECIPE]
    await world.open(calc.NEEDS_A_VARIABLE)
    await world.to_plan_gate()
    await world.command("/cancel")
    await world.expect("Cancelled")
    await world.command("/start")
    await world.expect("the plan", '```toml\n[env]\nCALC_MODE = "exact"')
    assert len(world.calls("setup_agent")) == 1


async def test_refused_recipes_end_in_a_block_that_names_the_cause(world):
    world.script[AGENT] = [answer(commands={"test": "python -m unittest -k nothing"})]
    await world.open(calc.NEEDS_A_VARIABLE)
    await world.start()
    said = await world.expect("Blocked", "KeyError: 'CALC_MODE'", "python -m unittest", "4 recipes were refused")
    assert str(world.folder) not in said
    assert len(world.calls()) == len(world.calls("setup_agent")) == 4


async def test_after_the_agent_gives_up_a_maintainers_own_settings_are_read_on_resume(world):
    world.script[AGENT] = [give_up("It needs a licence server.")]
    await world.open(calc.NEEDS_A_VARIABLE)
    await world.start()
    await world.expect("Blocked", "It needs a licence server.")
    await world.maintainer.commit_file("main", ".github/arcus.toml", '[env]\nCALC_MODE = "exact"')
    await world.command("/resume")
    assert "Set-up" not in await world.expect("the plan")
