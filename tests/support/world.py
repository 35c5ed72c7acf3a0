"""The whole service in one process, talked to as a maintainer would: comment, and expect this reply."""

import asyncio
import contextlib
import time

from bot.base.process.serving import serve_on_loopback
from bot.base.settings import Settings
from bot.demo.github.server import StandInGitHub
from bot.demo.model.server import ScriptedModel
from bot.demo.person import Person
from bot.server.ingress.app import create_app
from bot.store.connection import connect_patiently
from bot.store.ids import ThreadKey
from bot.store.inbox import STREAM
from bot.store.store import Store
from bot.store.timers import TIMER
from bot.worker.main import do_jobs, open_service
from stages.framework.engine.manifest import load_manifest
from stages.toolkit.sandbox.find import find_sandbox
from tests.support import calc

REPOSITORY = "acme/calc"
PATIENCE = 180
LEASE_SECONDS = 20  # a timer set for later than any lease or nudge is no work in hand


async def eventually(look, what="it"):
    deadline = time.monotonic() + PATIENCE
    pause = 0.02
    while not (found := await look()):
        assert time.monotonic() < deadline, f"waited in vain for {what}"
        await asyncio.sleep(pause)
        pause = min(pause * 1.5, 0.15)  # looking costs CPU that the service needs
    return found


class World:
    def __init__(self, folder, redis_url, parts):
        self.folder, self.redis_url, self._parts = folder, redis_url, parts
        self.github = StandInGitHub(folder / "github")
        self.model = ScriptedModel(calc.story())
        self.script = self.model.script
        self.manifest = load_manifest().model_copy(deep=True)  # a test may change it, and the original is shared
        self.issue = 1
        self._read = set()

    async def open(self, files=None, *, config=None, body="Add `double`.", default_branch="main", **settings):
        """Creates the repository with issue 1, and starts the service."""
        files = dict(calc.FILES if files is None else files) | ({".github/arcus.toml": config} if config else {})
        await self._parts.enter_async_context(self.github.serving())
        await self._parts.enter_async_context(self.model.serving())
        self.repository = await self.github.add_repository(REPOSITORY, files, default_branch)
        self.github.add_issue(REPOSITORY, "Doubling", body)
        self.maintainer, self.triager, self.outsider = [
            await self.person(n) for n in ("maintainer", "triager", "outsider")
        ]
        self._settings = settings
        self.redis = await self._parts.enter_async_context(connect_patiently(self.redis_url))
        self.store = Store(self.redis, self.manifest, LEASE_SECONDS)
        self.runs = self.store.runs
        await self.start_worker()
        ingress = create_app(self.github.webhook_secret, self.store.inbox)
        self.github.webhook_url = f"{await self._parts.enter_async_context(serve_on_loopback(ingress))}/webhook"

    async def open_quick(self, *arguments, **options):
        """As `open`, with a change that takes the quick route. Use it unless the test needs the longer one."""
        self.script["*/spec_writer/*"] = [calc.spec(small=calc.small())]
        await self.open(*arguments, **options)

    async def person(self, login, repository=REPOSITORY):
        return await self._parts.enter_async_context(Person(self.github.api_url, repository, login))

    async def start_worker(self, data="data"):
        settings = Settings(
            app_id=str(self.github.app_id),
            private_key=self.github.private_key,
            webhook_secret=self.github.webhook_secret,
            github_url=self.github.url,
            data_dir=self.folder / data,
            **{"pacing": False, "status_seconds": 0.5, "drain_seconds": 0} | self._settings,
        )
        started, self._stop = asyncio.Event(), asyncio.Event()

        async def work(stop):
            environment, sandbox = self.model.environment(), find_sandbox(settings.preferred_sandbox)
            async with open_service(settings, self.redis_url, environment, self.manifest, sandbox) as self.service:
                started.set()
                polls = [self.service.poller.keep_polling()] if "poll_seconds" in self._settings else []
                await do_jobs(self.service, self.redis_url, stop, *polls)

        self._worker = asyncio.create_task(work(self._stop))
        self._parts.push_async_callback(self.stop_worker)
        await started.wait()

    async def stop_worker(self):
        self._stop.set()
        await self._worker

    # Acting

    async def start(self, *labels):
        await self.maintainer.label(self.issue, *labels, "arcus:start")

    async def say(self, body, *, by=None, on=None):
        """Comments where Arcus speaks, and returns the comment once Arcus has dealt with it."""
        comment = await (by or self.maintainer).comment(on or await self.thread(), body)
        await self.heard()
        return comment

    async def command(self, body, **where):
        """A command that Arcus must accept."""
        comment = await self.say(body, **where)
        assert await self.maintainer.reactions(comment["id"]) == ["+1"], await self.unread()

    async def to_plan_gate(self, *labels):
        await self.start(*labels)
        return await self.expect("the plan")

    async def to_ready(self):
        await self.start("arcus:afk")
        return await self.expect("Ready for you to merge")

    async def push(self, path, content):
        commit = await self.maintainer.commit_file((await self.pull())["head"]["ref"], path, content)
        await self.idle()
        return commit

    async def branch_with(self, files, name="topic"):
        """A person's own pull request."""
        await self.maintainer.create_ref(f"refs/heads/{name}")
        for path, content in files.items():
            await self.maintainer.commit_file(name, path, content)
        self.issue = (await self.maintainer.open_pull(name, "My change", "It adds `double`."))["number"]
        await self.heard()

    # Waiting

    async def heard(self):
        async def routed():
            await self.github.settled()
            if await self.redis.xlen(STREAM):
                return False
            return not any(chore.startswith(b"outbox") for chore in await self.redis.zrange(TIMER, 0, -1))

        await eventually(routed, "the events to be routed")

    async def idle(self):
        async def nothing_is_due():
            await self.heard()
            due = await self.redis.zrange(TIMER, 0, -1, withscores=True)
            return all(chore.startswith(b"deadline") or at > time.time() + LEASE_SECONDS for chore, at in due)

        await eventually(nothing_is_due, "Arcus to come to rest")

    async def called(self, name):
        async def seen():
            return name in self.calls()

        await eventually(seen, name)

    async def expect(self, *phrases, rest=True):
        """Arcus's next comment holds these phrases. Unless `rest` is off, Arcus first finishes what it is doing."""
        if rest:
            await self.idle()
            assert await self.unread(), f"Arcus said nothing. The run: {await self.run()}"
        comment = (await eventually(self.unread, phrases))[0]
        self._read.add(comment["id"])
        for phrase in phrases:
            assert phrase in comment["body"], comment["body"]
        return comment["body"]

    async def expect_silence(self):
        await self.idle()
        assert not await self.unread()

    # Looking

    async def said(self):
        comments = await self.maintainer._all("/issues/comments")
        return sorted((c for c in comments if c["user"]["login"] == "arcus[bot]"), key=lambda comment: comment["id"])

    async def unread(self):
        return [c for c in await self.said() if c["id"] not in self._read and "arcus:status" not in c["body"]]

    async def status(self):
        [comment] = [c for c in await self.maintainer.comments(self.issue) if "arcus:status" in c["body"]]
        return comment["body"]

    @property
    def key(self):
        return ThreadKey(self.repository.id, self.issue)

    async def run(self):
        return await self.runs.load(self.key)

    async def wait_id(self):
        return (await self.run()).waits()[0].id

    async def audit(self, event):
        return [entry for entry in await self.runs.audit(await self.run()) if entry.event == event]

    async def refusals(self):
        return "\n".join(entry.detail for entry in await self.audit("refused"))

    async def thread(self):
        run = await self.run()
        return (run and run.pull_request) or self.issue

    async def pull(self):
        return await self.maintainer.pull((await self.run()).pull_request)

    async def file(self, path):
        return await self.maintainer.file((await self.pull())["head"]["sha"], path)

    async def paths(self):
        return sorted(file["filename"] for file in await self.maintainer._all(f"/pulls/{await self.thread()}/files"))

    async def messages(self):
        return [commit["commit"]["message"] for commit in await self.maintainer.commits(await self.thread())]

    async def checks(self):
        return await self.maintainer.checks((await self.pull())["head"]["sha"])

    async def conclusions(self):
        return {name.removeprefix("Arcus / "): check["conclusion"] for name, check in (await self.checks()).items()}

    async def annotations(self, name="Arcus / review"):
        return await self.maintainer.annotations((await self.checks())[name]["id"])

    async def label(self):
        """Arcus's one status label, if there is one."""
        own = {"working", "waiting", "blocked", "ready"}
        names = [name for label in await self.maintainer.labels(self.issue) if (name := label[6:]) in own]
        assert len(names) <= 1
        return next(iter(names), None)

    def calls(self, role=""):
        return [request.call for request in self.model.requests if request.turn == 0 and role in request.call]

    def prompt(self, call):
        """All that the model was sent in a call."""
        return str([request.body for request in self.model.requests if request.call == call][-1])


@contextlib.asynccontextmanager
async def a_world(folder, redis_url):
    async with contextlib.AsyncExitStack() as parts:
        yield World(folder, redis_url, parts)
