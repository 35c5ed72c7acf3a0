"""The dashboard's pages. They only read, and none reads more runs than it shows."""

import re
from dataclasses import dataclass
from datetime import UTC, datetime
from typing import Any

from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.responses import Response

from bot.phase import Phase
from bot.store.board import RunId, phase_key
from bot.store.keys import run_key
from bot.store.runs import Runs
from bot.web.cards import Card, load_cards
from bot.web.rendering import page
from bot.web.spend import load_spend
from bot.web.timeline import Timeline
from stages.documents.description import only_keeps_behaviour, proof_rows
from stages.documents.proof import PROOF
from stages.documents.spec import SPEC
from stages.engine.manifest import Manifest
from stages.step.ports import SavedCall
from stages.untrusted import redact

AT_A_GLANCE, ON_A_PAGE = 8, 50  # runs of one phase
_SPEAKER = re.compile(r"(?:^|\n\n)--- (Arcus|model|model calls \S+|\S+ returns)\n")


@dataclass(frozen=True)
class Shelf:
    """Some of the runs in a phase."""

    phase: Phase
    cards: list[Card]
    total: int


@dataclass(frozen=True)
class Dashboard:
    redis: Any
    manifest: Manifest
    secrets: tuple[str, ...]

    async def overview(self, _: Request) -> Response:
        shelves = {phase: await self._shelf(phase, 0, AT_A_GLANCE) for phase in Phase}
        return page("overview.html", shelves=shelves, spend=await load_spend(self.redis, datetime.now(UTC).date()))

    async def listing(self, request: Request) -> Response:
        phase, number = request.path_params["phase"], request.query_params.get("page", "1")
        if phase not in list(Phase) or not re.fullmatch("[1-9][0-9]{0,6}", number):
            raise HTTPException(404)
        shelf = await self._shelf(Phase(phase), (int(number) - 1) * ON_A_PAGE, ON_A_PAGE)
        return page("listing.html", shelf=shelf, number=int(number), last=max(-(-shelf.total // ON_A_PAGE), 1))

    async def run(self, request: Request) -> Response:
        card = await self._card(request)
        run, dossier = card.run, await self._runs.dossier(card.run)
        audit = await self._runs.audit(run)
        calls = [SavedCall.model_validate_json(call) for call in await self.redis.hvals(run_key(run, "calls"))]
        rows = proof_rows(dossier) if PROOF in dossier and SPEC in dossier else []
        messages = dict.fromkeys(wait.message for wait in run.waits() if wait.message)
        return page(
            "run.html",
            card=card,
            messages=[redact(message, self.secrets) for message in messages],
            timeline=Timeline(run, self.manifest, audit, calls, datetime.now(UTC)),
            proof=[(row, only_keeps_behaviour(dossier, row)) for row in rows],
            review=dossier.review,
            calls=len(calls),
            audit=audit,
        )

    async def transcript(self, request: Request) -> Response:
        card, name = await self._card(request), request.path_params["name"]
        call = await self.redis.hget(run_key(card.run, "calls"), name)
        if call is None:
            raise HTTPException(404)
        text = await self.redis.hget(run_key(card.run, "transcripts"), name) or b""
        preface, *parts = _SPEAKER.split(text.decode(errors="replace"))
        turns = [("transcript", preface), *zip(parts[::2], parts[1::2], strict=True)]
        return page("transcript.html", card=card, call=SavedCall.model_validate_json(call), turns=turns[not preface :])

    async def artifact(self, request: Request) -> Response:
        card, name = await self._card(request), request.path_params["name"]
        dossier = await self._runs.dossier(card.run)
        if name not in dossier:
            raise HTTPException(404)
        return page("artifact.html", card=card, name=name, text=redact(dossier.text(name), self.secrets))

    @property
    def _runs(self) -> Runs:
        return Runs(self.redis, self.manifest, lease_seconds=0)

    async def _shelf(self, phase: Phase, start: int, count: int) -> Shelf:
        """What has waited longest comes first, and what ended last."""
        async with self.redis.pipeline() as pipe:
            pipe.zrange(phase_key(phase), start, start + count - 1, desc=phase is Phase.ENDED)
            members, total = await pipe.zcard(phase_key(phase)).execute()
        return Shelf(phase, await load_cards(self.redis, self.manifest, list(map(RunId.read, members))), total)

    async def _card(self, request: Request) -> Card:
        wanted = RunId(*(request.path_params[name] for name in RunId._fields))
        for card in await load_cards(self.redis, self.manifest, [wanted]):
            return card
        raise HTTPException(404)
