"""What local runs share: the operator's settings, the agent and the sandbox."""

import asyncio
import os
from collections.abc import AsyncIterator, Mapping
from contextlib import aclosing, asynccontextmanager
from dataclasses import dataclass, field
from pathlib import Path

from bot.base.settings import WorkSettings, read_settings
from bot.local.errors import CannotRun
from stages.framework.engine.manifest import Manifest
from stages.registry import load_pipeline
from stages.toolkit.agents.backends import ConfiguredAgent
from stages.toolkit.base.untrusted import redact
from stages.toolkit.sandbox.content_source import ContentSource
from stages.toolkit.sandbox.find import CommandLimits, Sandbox, check_hidden, find_sandbox
from stages.toolkit.sandbox.operator_secrets import secrets_in
from stages.toolkit.sandbox.workspace import Workspace


@dataclass(frozen=True)
class Machine:
    settings: WorkSettings
    manifest: Manifest
    agent: ConfiguredAgent
    sandbox: Sandbox
    limits: CommandLimits
    secrets: tuple[str, ...] = field(repr=False)

    async def workspace(self, folder: Path, origin: ContentSource | None = None) -> Workspace:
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
        limits = CommandLimits(place=asyncio.Semaphore(settings.max_sandboxes))
        sandbox = find_sandbox(settings.preferred_sandbox)
        yield Machine(settings, load_pipeline(), agent, sandbox, limits, secrets_in(environ))
