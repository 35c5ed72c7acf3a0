"""A repository whose tests need its tag, and whose .gitignore hides a file of the plan."""

from bot.demo.stories.moves import write
from tests.support import calc

NEEDS_THE_TAG = (
    "import subprocess\nimport unittest\n\n\nclass Test(unittest.TestCase):\n    def test_it(self):\n"
    "        self.assertRegex(subprocess.getoutput('git describe --tags'), '^v2')\n"
)
USES_THE_FILE = "from calc.lib.factor import FACTOR\n\n\ndef double(n):\n    return n * FACTOR\n"


async def test_the_story_is_built_at_the_first_attempt(world):
    await world.open(calc.FILES | {".gitignore": "lib/\n", "tests/test_version.py": NEEDS_THE_TAG})
    world.repository.git.run("update-ref", "refs/tags/v2.0.0", "main")
    world.script |= {
        "*/planner/*": [calc.plan(calc.task(files=[*calc.task()["files"], "calc/lib/factor.py"]))],
        "*/task_1/builder/1": [write("calc/lib/factor.py", "FACTOR = 2\n"), *calc.builder(code=USES_THE_FILE)],
    }
    await world.start("arcus:afk")
    await world.expect("Ready for you to merge")
    assert "3 passed" in str((await world.checks())["Arcus / proof"]["output"])
    assert await world.file("calc/lib/factor.py") == "FACTOR = 2\n"
