import asyncio
import signal

import httpx
import psutil

from benchmarks.parts.chaos_runs import FILES
from benchmarks.parts.testbed import open_testbed
from bot.base.process.supervised import SupervisedProcess
from bot.demo.model.turns import hold
from bot.store.timers import TIMER
from tests.support import calc
from tests.support import service as helpers


async def test_a_server_that_drains_still_takes_webhooks_and_a_second_signal_stops_it():
    async with open_testbed() as stand, httpx.AsyncClient(trust_env=False) as web:
        await stand.github.add_repository("acme/calc", FILES)
        issue = stand.github.add_issue("acme/calc", "Doubling", "Add `double`.")
        stand.model.script |= calc.story() | {"*/spec_writer/*": [hold(asyncio.Event(), calc.spec())]}
        await stand.serve(drain_seconds=3600)
        await (await stand.maintainer("acme/calc")).label(issue, "arcus:start")
        await helpers.until(lambda: any("spec_writer" in request.call for request in stand.model.requests))
        server, worker = stand.process("serve"), stand.process("worker")

        server.send_signal(signal.SIGTERM)
        await helpers.until(lambda: '"draining"' in (stand.folder / "service.log").read_text())
        assert (await web.get(f"{stand.url}/healthz")).is_success
        assert await leases(stand)

        server.send_signal(signal.SIGINT)
        await helpers.until(lambda: helpers.has_ended(server) and helpers.has_ended(worker))
        assert not await leases(stand), "the step was handed back"


async def test_a_second_signal_that_comes_before_the_drain_has_begun_still_ends_it(tmp_path):
    ready = tmp_path / "ready"
    never_drains = ["/bin/sh", "-c", 'trap "" TERM; echo $$ > "$0"; exec sleep 3600', str(ready)]

    async def serve():
        async with SupervisedProcess("worker", never_drains, drain_seconds=3600):
            await asyncio.Event().wait()

    server = asyncio.create_task(serve())
    await helpers.until(ready.exists)
    child = psutil.Process(int(await helpers.until(ready.read_text)))
    server.cancel()

    await helpers.until(server.cancelled)
    assert helpers.has_ended(child)


async def leases(stand):
    return [chore for chore in await stand.redis.zrange(TIMER, 0, -1) if chore.startswith(b"lease")]
