"""Signed webhooks per second that `arcus serve` stores durably, against Probot's empty handler."""

import asyncio
import contextlib
import hmac
import json
import re
import statistics
import uuid
from asyncio.subprocess import PIPE
from collections.abc import AsyncIterator
from dataclasses import dataclass, field
from pathlib import Path

import httpx
import psutil

from benchmarks import Figures
from benchmarks.parts.depot import ISSUE, REPOSITORY, add_depot
from benchmarks.parts.peers import npm_peer, program
from benchmarks.parts.testbed import Testbed, open_testbed, until
from bot.base.process.serving import bind
from bot.base.process.supervised import SupervisedProcess
from bot.store.inbox import STREAM

PROBOT_VERSION = "14.3.2"
CONNECTIONS, ROUNDS, SECONDS = 64, 3, 4
EVENTS = ("issues.labeled", "issue_comment.created", "pull_request.synchronize")
PROBOT_APP = 'import("probot").then(({ run }) => run((app) => app.onAny(async () => {})))'
# Takes the deliveries in turn, and gives each request an id of its own.
LOAD = """
local deliveries, sent = {}, 0
function init(args)
  prefix = args[1]
  for i = 2, #args, 3 do
    local headers = {["Content-Type"] = "application/json", ["X-GitHub-Event"] = args[i],
                     ["X-Hub-Signature-256"] = args[i + 1], ["X-GitHub-Delivery"] = "@id@"}
    local whole = wrk.format("POST", nil, headers, io.open(args[i + 2]):read("*a"))
    table.insert(deliveries, {whole:match("^(.-)@id@(.*)$")})
  end
end
function request()
  sent = sent + 1
  local delivery = deliveries[sent % #deliveries + 1]
  return delivery[1] .. prefix .. sent .. delivery[2]
end
"""


@dataclass
class Server:
    url: str
    process: psutil.Process
    answered: int = 0
    rates: list[float] = field(default_factory=list)
    costs: list[float] = field(default_factory=list)  # the process's own CPU-seconds for a request

    async def load(self, script: Path, deliveries: list[str]) -> None:
        before = sum(self.process.cpu_times()[:2])
        options = ["-t1", f"-c{CONNECTIONS}", f"-d{SECONDS}", "-s", str(script), self.url, "--", str(uuid.uuid4())]
        wrk = await asyncio.create_subprocess_exec(program("wrk", "wrk"), *options, *deliveries, stdout=PIPE)
        report = (await wrk.communicate())[0].decode()
        counts = re.search(r"(?s)(\d+) requests in.*Requests/sec: +([\d.]+)", report)
        assert counts and "Non-2xx" not in report and "Socket errors" not in report, report
        self.answered += int(counts[1])
        self.rates.append(float(counts[2]))
        self.costs.append((sum(self.process.cpu_times()[:2]) - before) / int(counts[1]))

    @property
    def rate(self) -> float:
        """The median rate, without the first round, which only warms up."""
        return statistics.median(self.rates[1:])


async def signed_deliveries(testbed: Testbed) -> list[str]:
    """The event, signature and file of each sample delivery. They have every field that GitHub sends."""
    await add_depot(testbed)
    maintainer = await testbed.maintainer(REPOSITORY)
    number = testbed.github.add_issue(REPOSITORY, *ISSUE)
    await maintainer.label(number, "arcus:start")
    await maintainer.comment(number, "/approve")
    await maintainer.create_ref("refs/heads/topic")
    await maintainer.commit_file("topic", "NOTES.md", "One")
    await maintainer.open_pull("topic", *ISSUE)
    await maintainer.commit_file("topic", "NOTES.md", "Two")
    arguments = []
    for name in EVENTS:
        delivery = next(each for each in testbed.github.deliveries if each.name == name)
        body, file = json.dumps(delivery.payload, separators=(",", ":")).encode(), testbed.folder / f"{name}.json"
        file.write_bytes(body)
        signature = hmac.digest(testbed.github.webhook_secret.encode(), body, "sha256").hex()
        arguments += [delivery.event, f"sha256={signature}", str(file)]
    return arguments


@contextlib.asynccontextmanager
async def running_probot(testbed: Testbed) -> AsyncIterator[Server]:
    folder, github = npm_peer("probot", PROBOT_VERSION), testbed.github
    with bind() as free:
        host, port = free.getsockname()
    settings = {"APP_ID": github.app_id, "PRIVATE_KEY": github.private_key, "WEBHOOK_SECRET": github.webhook_secret}
    settings |= {"HOST": host, "PORT": port, "GHE_HOST": github.url.removeprefix("http://"), "GHE_PROTOCOL": "http"}
    settings |= {"NODE_ENV": "production", "LOG_LEVEL": "error"}
    command = [program("node", "nodejs"), "-e", PROBOT_APP]
    child = SupervisedProcess("probot", command, env={name: str(value) for name, value in settings.items()}, cwd=folder)

    async def answers() -> bool:
        assert not child.exits, "Probot did not start"
        with contextlib.suppress(httpx.TransportError):
            return (await web.get(f"http://{host}:{port}/ping")).is_success
        return False

    async with child, httpx.AsyncClient(trust_env=False) as web:
        await until(answers)
        yield Server(f"http://{host}:{port}/api/github/webhooks", testbed.process(command[-1]))


async def measure() -> Figures:
    async with open_testbed() as testbed:
        deliveries, script = await signed_deliveries(testbed), testbed.folder / "load.lua"
        script.write_text(LOAD)
        await testbed.serve()
        await testbed.at_rest()
        arcus, worker = Server(f"{testbed.url}/webhook", testbed.process("serve")), testbed.process("worker")
        worker.suspend()  # Probot's handler does no work either, and this way all that was stored can be counted.
        try:
            async with running_probot(testbed) as probot:
                for server in (arcus, probot) * (1 + ROUNDS):
                    await server.load(script, deliveries)
            stored = await testbed.redis.xlen(STREAM)
            assert stored >= arcus.answered, f"{arcus.answered} were accepted, and {stored} stored"
            assert await testbed.redis.config_get("appendfsync") == {"appendfsync": "always"}
        finally:
            worker.kill()
        return {
            "ingress_vs_probot": arcus.rate / probot.rate,
            "arcus_webhooks_per_second": arcus.rate,
            "probot_webhooks_per_second": probot.rate,
            "arcus_cpu_microseconds": min(arcus.costs) * 1e6,
            "probot_cpu_microseconds": min(probot.costs) * 1e6,
            "payload_kb": statistics.mean(Path(file).stat().st_size for file in deliveries[2::3]) / 1000,
        }
