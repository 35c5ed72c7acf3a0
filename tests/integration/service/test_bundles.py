"""Unpushed commits are always either in Redis or on the branch, wherever a worker with an empty disk looks first."""

from datetime import UTC, datetime
from functools import partial

from bot.store.ids import ThreadKey
from bot.store.runs import Runs
from bot.store.step_records import Bundles
from stages.framework.engine.checkpoint import Branch
from stages.framework.engine.manifest import load_manifest
from stages.framework.engine.outcome import Outcome
from stages.framework.engine.signals import Act, Claim, Finish, Start
from stages.framework.runtime.commits import recover_objects
from stages.toolkit.git.objects import EMPTY_TREE
from stages.toolkit.git.repository import ARCUS, Repository

THREAD = ThreadKey(1, 1)


async def always(*_):
    return True


async def test_a_push_that_lands_while_a_worker_fetches_loses_it_nothing(redis, tmp_path):
    maker, empty = await Repository.open(tmp_path / "maker"), await Repository.open(tmp_path / "empty")
    head = await maker.commit(await maker.with_files(EMPTY_TREE, {"a": b"a"}), [], "Work", ARCUS)
    runs = Runs(redis, load_manifest(), lease_seconds=20)
    await runs.apply(THREAD, Start(Act("start", "maintainer", datetime.now(UTC)), *THREAD, "story"))
    bundles, run = Bundles(redis), await runs.apply(THREAD, Claim("scaffold", "lease"))
    await bundles.save(run, "scaffold", head, await maker.bundle(head, []))

    await bundles.drop(run, always)
    assert await bundles.all(run), "the step that is running does not know the branch's name"

    branch = Branch(base="main", base_commit=head, head=head, name="arcus/1-1")
    run = await runs.apply(THREAD, Finish("scaffold", "lease", Outcome(branch=branch)))

    class PushedJustAfterEachFetch:
        async def fetch_branch(self, name):
            await bundles.drop(run, always)

    await recover_objects(empty, PushedJustAfterEachFetch(), run, partial(bundles.all, run), [head])

    assert await empty.read(head, "a") == b"a" and not await bundles.all(run)
