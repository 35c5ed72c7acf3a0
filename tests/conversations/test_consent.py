"""A change to an existing test needs a person's consent."""

from tests.support import calc


async def test_an_unplanned_change_to_a_test_is_asked_about_once_in_any_mode(world):
    await world.open_quick()
    rewritten = calc.write("tests/test_add.py", calc.unit_test("add", "add(2, 2), 4"))
    world.script["*/task_1/tester/1"] = [rewritten, calc.tester()[0], calc.claim(needs_consent="It must use two")]
    await world.start("arcus:afk")
    await world.expect("the plan did not name", "It must use two", "+        self.assertEqual(add(2, 2), 4)")
    await world.command("/approve")
    await world.expect("Ready for you to merge")
    assert f"with consent:\n\n- `{calc.ADD_TEST}`" in (await world.pull())["body"]
    assert len(world.calls("task_1/builder")) == len(world.calls("tester")) == 1


async def test_a_change_to_a_test_that_the_plan_names_needs_no_more_asking(world):
    await world.open(config='rigor = "bare"')
    rewritten = calc.write("tests/test_add.py", calc.unit_test("add", "add(2, 2), 4"))
    world.script |= {
        "*/planner/*": [calc.plan(changes_expectations=["tests/test_add.py"])],
        "*/task_1/tester/1": [rewritten, *calc.tester()],
    }
    assert "will change: `tests/test_add.py`" in await world.to_plan_gate()
    await world.command("/approve")
    await world.expect("Ready for you to merge")
    assert "--allow tests/test_add.py" in (await world.pull())["body"]
