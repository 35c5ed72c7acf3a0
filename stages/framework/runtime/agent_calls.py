"""Ask an agent, and send it back with the reason if its work is refused.

Each call is saved, so a step that is repeated does not pay for it again.
"""

import asyncio
import base64
from collections.abc import Awaitable, Callable, Iterable, Mapping
from contextlib import AsyncExitStack
from dataclasses import dataclass, replace
from typing import Generic, TypeVar

from pydantic import BaseModel

from prompts.loader import Prompt, render, with_checks, with_legend
from stages.framework.artifacts.images import LEGEND, STORY_IMAGES, images_in
from stages.framework.engine.checkpoint import digest
from stages.framework.engine.manifest import AgentRole, Undeclared
from stages.framework.runtime.commits import keep_tree, load_commits
from stages.framework.runtime.context import StepContext
from stages.framework.runtime.encodings import refuse_mixed_encodings
from stages.framework.runtime.ports import SavedCall
from stages.framework.runtime.stops import NeedsPerson, Refused, blocked
from stages.toolkit.agents.interface import Access, AgentCall, AgentFailed, BudgetReached, Meter, ProviderFailed, Tier
from stages.toolkit.project.project import SetupFailed

T = TypeVar("T", bound=BaseModel)
R = TypeVar("R")

TRIES = 4  # the last is on a stronger tier
_WITHHELD = "(withheld, as it may quote a blind test)"


@dataclass(frozen=True)
class AgentRequest(Generic[T]):
    """What a stage asks of an agent."""

    role: str
    answer: type[T]  # the model that the answer must fit
    inputs: Mapping[str, object]  # the variables of the role's prompt
    tree: str | None = None  # what the agent finds in its worktree: by default the head's code
    tier: Tier | None = None  # in place of the role's own
    seat: str = ""  # tells apart the calls of one role that run side by side
    installable: bool = True  # False for a tree that is known not to set up
    meter: Meter | None = None  # by default the run's

    @property
    def label(self) -> str:
        return f"{self.role}_{self.seat}" if self.seat else self.role


@dataclass(frozen=True)
class AgentReply(Generic[T]):
    """An agent's answer, and the files that it left."""

    answer: T
    tree: str  # as the agent left it
    saved: SavedCall


async def ask(context: StepContext, request: AgentRequest[T], known_as: str = "") -> AgentReply[T]:
    """Ask once. A saved call is found again by its prompt, or by `known_as` where the prompt is never the same."""
    _declared_role(context, request.role)
    prompt = render(request.role, request.inputs)
    return await _call(context, request, prompt, (known_as or prompt, 1))


async def ask_until_accepted(
    context: StepContext, request: AgentRequest[T], accept: Callable[[AgentReply[T]], Awaitable[R]]
) -> R:
    """Ask until `accept` returns instead of raising `Refused`. After `TRIES` refusals, block the run."""
    role = _declared_role(context, request.role)
    replies: list[AgentReply[T]] = []
    first = prompt = render(request.role, request.inputs)
    last_reason = ""
    start = request.tree or await context.code()
    for nth_try in range(1, TRIES + 1):
        if nth_try == TRIES:
            request = replace(request, tier=(request.tier or role.tier).stronger)
        # A refusal quotes test output, which differs from run to run, so the key has the try's number instead.
        reply = await _call(context, request, prompt, (first, nth_try))
        replies.append(reply)
        try:
            await refuse_mixed_encodings(context.repository, start, reply.tree)
            return await accept(reply)
        except NeedsPerson as stop:
            if context.blind:  # after its first line, the message is test output
                raise blocked(str(stop).partition("\n")[0], _WITHHELD) from None
            raise
        except Refused as refused:
            prompt = render(
                request.role, request.inputs, str(refused), reply.answer.model_dump_json(exclude_defaults=True)
            )
            request = replace(request, tree=refused.restart_from or reply.tree)
            last_reason = _WITHHELD if context.blind else str(refused)
            await context.ledger.record("refused", f"{request.label}: {last_reason}")
    await discard(context, replies)
    raise blocked(
        f"The {request.role.replace('_', ' ')}'s work was refused {TRIES} times. The last reason:", last_reason
    )


async def discard(context: StepContext, replies: Iterable[AgentReply[T]]) -> None:
    """Forget these answers, so that `/resume` asks again and does not replay them."""
    for reply in replies:
        await context.calls.discard(reply.saved)


async def side_by_side(work: Iterable[Awaitable[R]]) -> list[R]:
    """Await all of these at once. All finish before a failure is raised, so no paid call is cut short."""
    results = await asyncio.gather(*work, return_exceptions=True)
    if failure := next((result for result in results if isinstance(result, BaseException)), None):
        raise failure
    return [result for result in results if not isinstance(result, BaseException)]


def _declared_role(context: StepContext, name: str) -> AgentRole:
    if name not in context.stage.roles:
        raise Undeclared(f"The role {name!r} is not among the stage's `roles`.")
    return context.manifest.role[name]


async def _call(
    context: StepContext, request: AgentRequest[T], prompt: Prompt, known_by: tuple[Prompt | str, int]
) -> AgentReply[T]:
    """Return the saved call for this request, or else run the agent. `known_by` identifies the try."""
    tree = request.tree or await context.code()
    key = digest(request.label, tree, *known_by)
    saved = await context.calls.find(key)
    if saved is None or not await _recover_work(context, saved):
        name = await context.calls.next_name(f"{context.run.number}/{context.step.id}/{request.label}/")
        saved = await _run_agent(context, request, prompt, tree, name, key)
    return AgentReply(request.answer.model_validate_json(saved.answer), saved.tree or tree, saved)


async def _recover_work(context: StepContext, saved: SavedCall) -> bool:
    """Fetch the files that a saved call left. Return False if they are lost."""
    if context.blind:
        if saved.commit and not await context.repository.has(saved.commit):
            await context.repository.unbundle(base64.b64decode(saved.pack))
        return True
    try:
        await load_commits(context, *filter(None, [saved.commit]))
    except NeedsPerson:
        await context.calls.discard(saved)
        return False
    return True


async def _run_agent(
    context: StepContext, request: AgentRequest[T], prompt: Prompt, tree: str, name: str, key: str
) -> SavedCall:
    """Run the agent, in a worktree if its role has one, and save the call."""
    role, ledger = context.manifest.role[request.role], context.ledger
    tier = request.tier or role.tier
    shown = context.artifacts.story_images if role.images else {}
    async with AsyncExitStack() as stack:
        worktree, inputs = None, prompt.inputs
        if role.access is not Access.NONE:
            project = await context.project()
            try:
                worktree = await stack.enter_async_context(project.checkout(tree, install=request.installable))
            except SetupFailed:
                if role.access is Access.WRITE:
                    raise
                # A role that only reads can do without, and may be the one that is asked why set-up fails.
                worktree = await stack.enter_async_context(project.checkout(tree, install=False))
            if role.access is Access.WRITE and request.installable:
                inputs = with_checks(inputs, project.checks.all)
            worktree.planned = [path for task in context.artifacts.plan.tasks for path in task.files]
        call = AgentCall(
            name=name,
            tier=tier,
            instructions=prompt.instructions,
            prompt=with_legend(inputs, shown.get(LEGEND, "")),
            images=images_in(shown, STORY_IMAGES),
            answer=request.answer,
            meter=request.meter or ledger.meter,
            worktree=worktree,
            access=role.access,
            on_wait=ledger.explain_delay,
        )
        try:
            result = await context.agent.run(call)
        except AgentFailed as failure:
            if not isinstance(failure, BudgetReached | ProviderFailed):  # those are not the agent's failures
                failed = SavedCall(name=name, model=context.agent.model_for(tier), usage=failure.usage)
                await context.calls.save(failed, failure.transcript)
            raise
        saved = SavedCall(
            name=name, key=key, answer=result.answer.model_dump_json(), model=result.model, usage=result.usage
        )
        if worktree and role.access is Access.WRITE:
            saved.tree = await context.code(await worktree.snapshot())
            saved.commit = await keep_tree(context, saved.tree)
            if context.blind:
                pack = await context.repository.bundle(saved.commit, [context.branch.head])
                saved.pack = base64.b64encode(pack).decode()
    await context.calls.save(saved, result.transcript)
    await ledger.record("answered", request.label)
    return saved
