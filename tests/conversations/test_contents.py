"""A repository whose tests need a submodule and a file in Git LFS."""

import hashlib

from bot.demo.github.lfs import stored_at
from bot.demo.stories.moves import write
from tests.support import calc
from tests.support.repos import LFS_RULE, in_lfs, link

NEEDS_BOTH = (
    "import pathlib\nimport unittest\n\nfrom vendor.numbers import two\n\n\nclass Test(unittest.TestCase):\n"
    "    def test_it(self):\n        self.assertEqual(pathlib.Path('two.bin').read_text(), two.WORD)\n"
)
FROM_A_FILE = "def double(n):\n    with open('factor.bin') as file:\n        return n * int(file.read())\n"


async def test_a_story_runs_with_their_content_keeps_them_and_stores_a_new_file(world):
    await world.open_quick(calc.FILES | {".gitattributes": LFS_RULE}, shared_repositories="Acme/Numbers")
    numbers = await world.github.add_repository("acme/numbers", {"two.py": "WORD = 'two'\n"}, private=True)
    files = {"two.bin": in_lfs(world.repository, b"two"), "tests/test_both.py": NEEDS_BOTH}
    link(world.repository, {"vendor/numbers": (numbers, "../numbers.git")}, files)
    world.script["*/task_1/builder/1"] = [write("factor.bin", "2"), *calc.builder(code=FROM_A_FILE)]
    world.github.faults.lfs_is_full = True
    await world.start("arcus:afk")
    await world.expect("Blocked", "exceeded its LFS budget")
    assert "inside a submodule is not kept: `vendor/numbers`" in world.prompt("1/task_1/builder/1")

    await world.stop_worker()
    await world.start_worker("another disk")
    world.github.faults.lfs_is_full = False
    await world.command("/resume")
    await world.expect("Ready for you to merge", "1 of 1")
    assert "3 passed" in str((await world.checks())["Arcus / proof"]["output"])
    changed = [path for path in await world.paths() if not path.startswith(".arcus/")]
    assert changed == ["calc/double.py", "factor.bin", "tests/test_double.py"]
    oid = hashlib.sha256(b"2").hexdigest()
    assert oid in await world.file("factor.bin") and stored_at(world.repository, oid).read_bytes() == b"2"
    assert len(world.calls("builder")) == 1
