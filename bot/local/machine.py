"""What local runs share: the operator's settings, the agent and the sandbox."""

import asyncio
import os
from collections.abc import AsyncIterator, Mapping
from contextlib import aclosing, asynccontextmanager
from dataclasses import dataclass, field
from pathlib import Path

from bot.local.errors import CannotRun
from bot.settings import WorkSettings, read_settings
from stages.agents.backends import ConfiguredAgent
from stages.credentials import secrets_in
from stages.engine.manifest import Manifest, load_manifest
from stages.untrusted import redact
from stages.workspace.origin import Origin
from stages.workspace.sandbox import Limits, Sandbox, check_hidden, find_sandbox
from stages.workspace.workspace import Workspace


@dataclass(frozen=True)
class Machine:
    settings: WorkSettings
    manifest: Manifest
    agent: ConfiguredAgent
    sandbox: Sandbox
    limits: Limits
    secrets: tuple[str, ...] = field(repr=False)

    async def workspace(self, folder: Path, origin: Origin | None = None) -> Workspace:
        return await Workspace.open(folder, self.sandbox, self.limits, origin)

    def redact(self, text: str) -> str:
        return redact(text, self.secrets)

    def check_budget(self, usd: float | None) -> None:
        if usd is not None and not 0 < usd <= (cap := self.settings.run_budget_cap_usd):
            raise CannotRun(f"--budget must be above 0 and at most {cap:g}. ARCUS_RUN_BUDGET_CAP_USD sets that cap.")


@asynccontextmanager
async def open_machine(environ: Mapping[str, str] = os.environ) -> AsyncIterator[Machine]:
    settings = read_settings(WorkSettings)
    check_hidden(environ, *settings.secret_paths)
    async with aclosing(ConfiguredAgent(environ)) as agent:
        limits = Limits(place=asyncio.Semaphore(settings.max_sandboxes))
        sandbox = find_sandbox(settings.preferred_sandbox)
        yield Machine(settings, load_manifest(), agent, sandbox, limits, secrets_in(environ))
