"""The dashboard's pages. They only read, and none reads more runs than it shows."""

import asyncio
import math
import re
from dataclasses import dataclass
from datetime import UTC, datetime

from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.responses import Response

from bot.server.dashboard.cards import Card, load_cards
from bot.server.dashboard.guard import redirect
from bot.server.dashboard.rendering import page
from bot.server.dashboard.spend import load_spend
from bot.server.dashboard.timeline import Timeline
from bot.server.dashboard.transcript import turns_of
from bot.store.ids import RunId, ThreadKey
from bot.store.store import Store
from stages.framework.artifacts.description import only_keeps_behaviour, proof_rows
from stages.framework.artifacts.images import file_of, is_image
from stages.framework.artifacts.proof import PROOF
from stages.framework.artifacts.spec import SPEC
from stages.framework.engine.checkpoint import WaitFor
from stages.framework.engine.manifest import Manifest
from stages.framework.engine.phase import Phase
from stages.framework.runtime.children import issue_of
from stages.toolkit.base.image import Image
from stages.toolkit.base.untrusted import redact

RUNS_IN_OVERVIEW, RUNS_PER_PAGE = 8, 50  # runs of one phase
_EXPLAINED = (WaitFor.BLOCKED, WaitFor.BUDGET, WaitFor.CONSENT)  # their messages are written for people


@dataclass(frozen=True)
class RunList:
    """Some of the runs in a phase."""

    phase: Phase
    cards: list[Card]
    total: int


@dataclass(frozen=True)
class Dashboard:
    store: Store
    manifest: Manifest
    secrets: tuple[str, ...]

    async def overview(self, _: Request) -> Response:
        run_lists = {phase: await self._run_list(phase, 0, RUNS_IN_OVERVIEW) for phase in Phase}
        return page(
            "overview.html", run_lists=run_lists, spend=await load_spend(self.store.spending, datetime.now(UTC).date())
        )

    async def listing(self, request: Request) -> Response:
        phase, number = request.path_params["phase"], request.query_params.get("page", "1")
        if phase not in list(Phase) or not re.fullmatch("[1-9][0-9]{0,6}", number):
            raise HTTPException(404)
        run_list = await self._run_list(Phase(phase), (int(number) - 1) * RUNS_PER_PAGE, RUNS_PER_PAGE)
        last_page = max(math.ceil(run_list.total / RUNS_PER_PAGE), 1)
        return page("listing.html", run_list=run_list, number=int(number), last=last_page)

    async def latest_attempt(self, request: Request) -> Response:
        run = await self.store.runs.load(ThreadKey(**request.path_params))
        if run is None:
            raise HTTPException(404)
        return redirect(f"/runs/{RunId.of(run)}")

    async def run(self, request: Request) -> Response:
        card = await self._card(request)
        run, artifacts = card.run, await self.store.runs.artifacts(card.run)
        audit = await self.store.runs.audit(run)
        calls = await self.store.calls.all(run)
        rows = proof_rows(artifacts) if PROOF in artifacts and SPEC in artifacts else []
        messages = dict.fromkeys(wait.message for wait in run.waits() if wait.waits_for in _EXPLAINED)
        issues = filter(None, (issue_of(run, child) for child in artifacts.campaign.children))
        children = await self.store.runs.load_many([ThreadKey(run.repository_id, number) for number in issues])
        return await _long_page(
            "run.html",
            children=await load_cards(self.store.dashboard, self.manifest, list(map(RunId.of, children))),
            card=card,
            messages=[redact(message, self.secrets) for message in messages],
            timeline=Timeline(run, self.manifest, audit, calls, datetime.now(UTC)),
            proof=[(row, only_keeps_behaviour(artifacts, row)) for row in rows],
            review=artifacts.review,
            calls=len(calls),
            audit=audit,
        )

    async def transcript(self, request: Request) -> Response:
        card, name = await self._card(request), request.path_params["name"]
        call = await self.store.calls.find(card.run, name)
        if call is None:
            raise HTTPException(404)
        turns = turns_of(await self.store.calls.transcript(card.run, name))
        return await _long_page("transcript.html", card=card, call=call, turns=turns)

    async def artifact(self, request: Request) -> Response:
        card, name = await self._card(request), request.path_params["name"]
        artifacts = await self.store.runs.artifacts(card.run)
        if name not in artifacts:
            raise HTTPException(404)
        if is_image(name):
            return page("image.html", card=card, image=Image(name, file_of(name, artifacts.text(name))))
        return await _long_page("artifact.html", card=card, name=name, text=redact(artifacts.text(name), self.secrets))

    async def _run_list(self, phase: Phase, start: int, count: int) -> RunList:
        """One page of a phase's runs: the longest wait first, or of ended runs the latest first."""
        ids, total = await self.store.run_index.page(phase, start, count)
        return RunList(phase, await load_cards(self.store.dashboard, self.manifest, ids), total)

    async def _card(self, request: Request) -> Card:
        wanted = RunId(*(request.path_params[name] for name in RunId._fields))
        for card in await load_cards(self.store.dashboard, self.manifest, [wanted]):
            return card
        raise HTTPException(404)


async def _long_page(template: str, **values: object) -> Response:
    """Render a page of unbounded length in a thread, so that it holds up no webhook."""
    return await asyncio.to_thread(lambda: page(template, **values))
