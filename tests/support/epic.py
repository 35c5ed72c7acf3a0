"""A campaign on the tiny repository, whose child number n adds `part<n>`."""

import re

from bot.demo.model.turns import answer
from bot.demo.stories import abroad
from tests.support import calc


def slices(*blockers, needs_person=(), scenarios="S"):
    return [
        {
            "key": key,
            "title": f"Part {key}",
            "description": "Add it.",
            "criteria": [f"part{key}() is {key}"],
            "scenarios": [f"{scenarios}1"] if key == 1 else [],
            "blocked_by": blocked_by,
            "needs_person": key in needs_person,
        }
        for key, blocked_by in enumerate(blockers, 1)
    ]


def child_script(key):
    name = f"part{key}"
    return {
        f"Part {key}/spec_finalizer/spec_writer/*": [calc.spec(small=calc.small(files=calc.task(1, name)["files"]))],
        f"Part {key}/task_1/tester/1": calc.tester(name, f"{name}(), {key}"),
        f"Part {key}/task_1/builder/1": calc.builder(name, f"def {name}():\n    return {key}\n"),
    }


async def open_epic(world, sliced, **settings):
    await world.open(**settings)
    scenario = {"id": "S1", "given": "nothing", "when": "part1 is called", "then": "it gives 1"}
    shown = [{"scenario": name, "tests": ["tests/test_part1.py::Test::test_it"]} for name in ("S1", "R1")]
    world.script |= {
        "*/interviewer/*": [answer(summary="Parts.", scenarios=[scenario])],
        "*/design/designer/*": [answer(**abroad.DESIGN)],
        "*/prp_writer/*": [answer(**abroad.PRP)],
        "*/refine_design/designer/*": [answer(design=None)],
        "*/slicer/*": [answer(slices=sliced)],
        "*/integrator/*": [answer(matches=shown)],
    }
    for key in range(1, max(len(sliced), 6) + 1):
        world.script |= child_script(key)

    def name_of(number):
        issue = world.repository.issues.get(int(number))
        return issue.title if issue and issue.title.startswith("Part") else number

    world.model.name_of = name_of


async def approve_documents(world, options):
    await world.command(f"/start campaign {options}")
    for document in ("design", "PRP"):
        await world.expect(f"Confirm the {document}")
        await world.command("/approve")


async def to_children(world, options, sliced, **settings):
    await open_epic(world, sliced, **settings)
    await approve_documents(world, options)
    if "deep" not in options:
        await world.expect("children")
        await world.command("/approve")


async def children(world):
    return [issue["number"] for issue in await world.maintainer.sub_issues(world.issue)]


async def child_pull(world, issue):
    return await world.maintainer.pull((await world.runs.load(world.key._replace(number=issue))).pull_request)


async def skip_comments(world):
    """Runs side by side speak in any order. Returns all that they said."""
    await world.idle()
    return "\n\0".join([await world.expect(rest=False) for _ in await world.unread()])


async def expect_all(world, *phrases):
    said = (await skip_comments(world)).split("\0")
    for phrase in phrases:
        found = next((text for text in said if phrase in text), None)
        assert found, (phrase, said)
        said.remove(found)
    assert not said


def merged_by_arcus(world):
    """The branches that it merged into."""
    merges = [
        r for r in world.github.requests if r.actor == "arcus[bot]" and r.path.endswith("/merge") and r.status == 200
    ]
    return [world.repository.issues[int(re.findall(r"\d+", merge.path)[-1])].pull.base.name for merge in merges]


def set_sub_issues(world, available):
    world.github.faults.lacks_sub_issues = not available
