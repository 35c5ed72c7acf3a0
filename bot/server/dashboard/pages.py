"""The dashboard's pages. They only read, and none reads more runs than it shows."""

import asyncio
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

AT_A_GLANCE, ON_A_PAGE = 8, 50  # runs of one phase
_EXPLAINED = (WaitFor.BLOCKED, WaitFor.BUDGET, WaitFor.CONSENT)  # their messages are written for people


@dataclass(frozen=True)
class Shelf:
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
        shelves = {phase: await self._shelf(phase, 0, AT_A_GLANCE) for phase in Phase}
        return page(
            "overview.html", shelves=shelves, spend=await load_spend(self.store.spending, datetime.now(UTC).date())
        )

    async def listing(self, request: Request) -> Response:
        phase, number = request.path_params["phase"], request.query_params.get("page", "1")
        if phase not in list(Phase) or not re.fullmatch("[1-9][0-9]{0,6}", number):
            raise HTTPException(404)
        shelf = await self._shelf(Phase(phase), (int(number) - 1) * ON_A_PAGE, ON_A_PAGE)
        return page("listing.html", shelf=shelf, number=int(number), last=max(-(-shelf.total // ON_A_PAGE), 1))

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

    async def _shelf(self, phase: Phase, start: int, count: int) -> Shelf:
        """What has waited longest comes first, and what ended last."""
        ids, total = await self.store.run_index.page(phase, start, count)
        return Shelf(phase, await load_cards(self.store.dashboard, self.manifest, ids), total)

    async def _card(self, request: Request) -> Card:
        wanted = RunId(*(request.path_params[name] for name in RunId._fields))
        for card in await load_cards(self.store.dashboard, self.manifest, [wanted]):
            return card
        raise HTTPException(404)


async def _long_page(template: str, **values: object) -> Response:
    """Render a page of unbounded length in a thread, so that it holds up no webhook."""
    return await asyncio.to_thread(lambda: page(template, **values))
