"""What a stage asks of an agent and what it gets back, whichever back end does the work."""

from collections.abc import Awaitable, Callable, Sequence
from contextlib import AbstractAsyncContextManager
from dataclasses import dataclass
from enum import StrEnum
from typing import TYPE_CHECKING, Generic, Protocol, TypeVar

from pydantic import BaseModel

from stages.toolkit.base.image import Image

if TYPE_CHECKING:
    from stages.toolkit.sandbox.worktree import Worktree

T = TypeVar("T", bound=BaseModel)

CALL_HEADER = "X-Arcus-Call"


class Tier(StrEnum):
    """A class of model. Each role names one, and the operator chooses the model of each."""

    LIGHT = "light"
    MEDIUM = "medium"
    HEAVY = "heavy"
    REVIEW = "review"

    @property
    def stronger(self) -> "Tier":
        """The tier for one more try after repeated refusals. The heavy one has none above it."""
        return Tier.MEDIUM if self is Tier.LIGHT else Tier.HEAVY


class Access(StrEnum):
    """Which tools a role gets."""

    NONE = "none"  # no tools
    READ = "read"  # read, search and shell, in a read-only sandbox
    WRITE = "write"


class Usage(BaseModel, frozen=True):
    requests: int = 0
    input_tokens: int = 0  # includes the cached ones
    output_tokens: int = 0
    cached_tokens: int = 0
    prompt_bytes: int = 0
    cost_usd: float = 0
    priced: bool = True  # false when cost_usd leaves out a model with no known price

    def __add__(self, other: "Usage") -> "Usage":
        return Usage(
            requests=self.requests + other.requests,
            input_tokens=self.input_tokens + other.input_tokens,
            output_tokens=self.output_tokens + other.output_tokens,
            cached_tokens=self.cached_tokens + other.cached_tokens,
            prompt_bytes=self.prompt_bytes + other.prompt_bytes,
            cost_usd=self.cost_usd + other.cost_usd,
            priced=self.priced and other.priced,
        )


Charge = Callable[[Usage], None]


class Meter(Protocol):
    """The budget that a call spends from."""

    def reserve(self, estimate_usd: float) -> AbstractAsyncContextManager[Charge]:
        """Hold the most that one request can cost, or raise `BudgetReached`.

        The agent calls what this yields with the real cost. A request that the provider refused is not charged.
        """


@dataclass(frozen=True, kw_only=True)
class AgentCall(Generic[T]):
    """One job for an agent, which may take many requests to the model."""

    name: str  # issue/step/role/attempt
    tier: Tier
    instructions: str  # the role's stable text, which the provider caches
    prompt: str
    images: Sequence[Image] = ()  # shown before the prompt, to a model that can see
    answer: type[T]  # the schema that the answer must fit
    meter: Meter
    worktree: "Worktree | None" = None
    access: Access = Access.NONE
    on_wait: Callable[[str], Awaitable[None]] | None = None  # told why the call waits, and "" once it goes on

    def __post_init__(self) -> None:
        if self.access is not Access.NONE and self.worktree is None:
            raise ValueError(f"The call {self.name} has {self.access} access, so it needs a worktree.")


@dataclass(frozen=True)
class AgentResult(Generic[T]):
    answer: T
    usage: Usage
    model: str
    transcript: str


class Agent(Protocol):
    async def run(self, call: AgentCall[T]) -> AgentResult[T]:
        """Answer one call from a fresh context, or raise `AgentFailed`."""

    def model_for(self, tier: Tier) -> str: ...

    async def warm(self) -> None:
        """Load now what the first call would otherwise wait for. Sends nothing."""


class AgentFailed(Exception):
    """A call ended without an answer. The text names the cause and the next step."""

    usage: Usage = Usage()
    transcript: str = ""


class GaveUp(AgentFailed):
    """The agent called `give_up`, which every role may do in place of faking a result."""

    def __init__(self, reason: str) -> None:
        super().__init__(f"The agent stopped, and gave this reason: {reason}")
        self.reason = reason


class MalformedAnswer(AgentFailed):
    """The model gave no valid answer, though it was asked again."""


class LimitReached(AgentFailed):
    """One call used up its requests, time, money, tokens or context."""


class ProviderFailed(AgentFailed):
    """The provider refused the request, or stayed away too long."""


class BudgetReached(AgentFailed):
    """The meter has no room for the next request."""
