"""Below the command: the branch, the budget and the store, with real git and SQLite and no model."""

import asyncio
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest

from bot.local.checkout import LocalCheckout
from bot.local.driver import RunDriver
from bot.local.errors import CannotRun
from bot.local.forge import HEAD
from bot.local.ledger import LocalMeter
from bot.local.machine import open_machine
from bot.local.replies import handle_reply
from bot.local.store import FILE, open_local_store
from bot.local.story import parse_story
from stages.framework.engine.checkpoint import Branch
from stages.framework.engine.graph import runnable
from stages.framework.engine.outcome import Outcome
from stages.framework.engine.params import StartOptions
from stages.framework.engine.signals import Claim, Finish
from stages.toolkit.agents.interface import BudgetReached, Usage
from stages.toolkit.base.formats import NewerFormat
from tests.support.laptop import commit, git
from tests.support.repos import commit_files


@pytest.fixture
async def driver(checkout, env, tmp_path):
    async with open_machine(env) as machine:
        with open_local_store(tmp_path / "run") as store:
            yield RunDriver(machine, LocalCheckout(checkout), await machine.workspace(tmp_path / "cache"), store)


async def with_commit(driver, files, **options):
    """A run whose steps have left one commit for the branch."""
    driver.start(parse_story("Add double", "story"), StartOptions(**options))
    base = driver.checkout.commit("HEAD")
    await driver.checkout.copy(driver.workspace.repository, base)
    head = await commit_files(driver.workspace.repository, files, base)
    name = None if options else "arcus/add-double-1"
    driver.signal(Claim("scaffold", "lease"))
    driver.signal(
        Finish("scaffold", "lease", Outcome(branch=Branch(base=HEAD, base_commit=base, head=head, name=name)))
    )
    return head


@pytest.mark.parametrize("work", ["edited", "deleted", "untracked", "ignored"])
async def test_an_adopted_branch_waits_for_uncommitted_work_in_its_way(driver, checkout, work):
    path = checkout / ("calc/add.py" if work in ("edited", "deleted") else "calc/new.py")
    head = await with_commit(driver, {"calc/add.py": "ours", "calc/new.py": "ours"}, branch="main")
    (checkout / ".git/info/exclude").write_text("new.py" if work == "ignored" else "")
    path.unlink() if work == "deleted" else path.write_text("mine")

    await driver.update_branch()
    assert path.name in driver.run.halt.message and git(checkout, "rev-parse", "HEAD") != head
    assert not path.exists() if work == "deleted" else path.read_text() == "mine"

    git(checkout, "stash", "--all")
    await handle_reply(driver, "resume")
    await driver.update_branch()
    assert (git(checkout, "rev-parse", "HEAD"), path.read_text()) == (head, "ours")


async def test_a_taken_name_is_passed_over_and_a_persons_commit_is_taken_in(driver, checkout):
    head = await with_commit(driver, {"calc/new.py": "ours"})
    git(checkout, "switch", "-qc", "arcus/add-double-1")
    theirs = commit(checkout, {"other.txt": ""})
    await driver.update_branch()
    assert git(checkout, "rev-parse", "arcus/add-double-1", "arcus/add-double-2").split() == [theirs, head]

    git(checkout, "switch", "-q", "arcus/add-double-2")
    commit(checkout, {"more.txt": ""})
    await driver.update_branch()
    assert [step.stage for step in runnable(driver.run)] == ["pushed"]


async def test_requests_side_by_side_cannot_pass_the_budget(driver):
    driver.start(parse_story("Add double", "story"), StartOptions())
    await handle_reply(driver, "/budget 10")
    meter = LocalMeter(driver.store)

    async def request():
        async with meter.reserve(4) as charge:
            await asyncio.sleep(0)
            charge(Usage(cost_usd=3))

    endings = await asyncio.gather(*(request() for _ in range(6)), return_exceptions=True)
    assert driver.store.spent().cost_usd == 9
    assert sum(isinstance(ending, BudgetReached) for ending in endings) == 3


def test_a_store_that_is_in_use_newer_or_damaged_is_refused(tmp_path):
    with open_local_store(tmp_path), pytest.raises(CannotRun, match="Another"), open_local_store(tmp_path):
        pass
    with closing(sqlite3.connect(tmp_path / FILE)) as database:
        database.execute("PRAGMA user_version = 2")
    with pytest.raises(NewerFormat), open_local_store(tmp_path):
        pass
    (tmp_path / FILE).write_text("not a database" * 100)
    with pytest.raises(CannotRun, match="delete it"), open_local_store(tmp_path):
        pass


@pytest.mark.parametrize(
    "sample", sorted(Path(__file__).parents[2].glob("local/stored/*.sql")), ids=lambda path: path.stem
)
async def test_a_stored_run_opens_whole_and_goes_on(sample, driver, tmp_path):
    """Never edit a sample: add a migration, and a sample of the new format."""
    with closing(sqlite3.connect(tmp_path / FILE)) as database:
        database.executescript(sample.read_text())
    with open_local_store(tmp_path) as store:
        calls = store.calls()
        assert sum(call.usage.cost_usd for call in calls) == pytest.approx(store.spent().cost_usd) != 0
        assert store.artifacts().plan.tasks[0].title == "Add double" and store.audit()[0].event == "started"
        assert all(bundle.startswith(b"PACK") for bundle in store.bundles())
        assert await handle_reply(RunDriver(driver.machine, driver.checkout, driver.workspace, store), "/approve") == []
        assert [step.id for step in runnable(store.run)] == ["baseline"]
