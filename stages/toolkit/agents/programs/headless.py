"""Has an agent program in the sandbox answer one call. All its traffic with the model goes through the relay."""

import asyncio
import math
import tempfile
from pathlib import Path
from typing import Generic

from pydantic import BaseModel, Field, ValidationError
from pydantic_ai.messages import UserPromptPart

from stages.toolkit.agents.history import first_message
from stages.toolkit.agents.interface import Access, GaveUp, LimitReached, ProviderFailed, T
from stages.toolkit.agents.invalid_answers import CUT_OFF, InvalidAnswers, explain
from stages.toolkit.agents.outages import QUOTED_CHARACTERS, is_too_large, refusal
from stages.toolkit.agents.programs.claude_code import ClaudeCode
from stages.toolkit.agents.programs.codex import Codex
from stages.toolkit.agents.programs.driver import ProgramDriver, ProgramJob, ProgramLaunch, ProgramMessage
from stages.toolkit.agents.programs.registry import CLAUDE_CODE, CODEX, Program, ProgramKind
from stages.toolkit.agents.programs.relay import Relay
from stages.toolkit.agents.programs.streams import MessagesApi, ResponsesApi, StreamingApi
from stages.toolkit.agents.requester import schema_of
from stages.toolkit.agents.sender import RequestSender
from stages.toolkit.base import files
from stages.toolkit.sandbox.process import Finished

DRIVERS_AND_APIS: dict[ProgramKind, tuple[ProgramDriver, StreamingApi]] = {
    CLAUDE_CODE: (ClaudeCode(), MessagesApi()),
    CODEX: (Codex(), ResponsesApi()),
}
HOW_TO_FINISH = (
    "Here `answer` and `give_up` are not tools, but the two fields of your final structured output. Fill in exactly "
    "one, and make the other null. Nobody can answer a question. There is no network, and git is read-only."
)


class FinalOutput(BaseModel, Generic[T]):
    answer: T | None = None
    give_up: str | None = Field(None, description="Why this cannot be done honestly as asked.")


class HeadlessRun(Generic[T]):
    def __init__(self, program: Program, sender: RequestSender[T]) -> None:
        assert sender.call.worktree, "a call with tools has a worktree"
        self._worktree = sender.call.worktree
        self._program = program
        self._sender = sender
        self._driver, api = DRIVERS_AND_APIS[program.kind]
        self._relay = Relay(sender, api)
        self._output_type: type[FinalOutput[T]] = FinalOutput[sender.call.answer]  # type: ignore[name-defined]

    async def answer(self) -> T:
        sender, invalid_answers = self._sender, InvalidAnswers(self._sender)
        message = ProgramMessage(sender.prompt, sender.call.images)
        sender.transcript.add([first_message(message.text, message.images)])
        folder = Path(tempfile.mkdtemp(dir=self._worktree.slot.scratch))
        try:
            job = self._job(folder)
            launch = self._driver.launch(job, message)
            for name, content in launch.files.items():  # only before the first run: later, it could hold links
                (folder / name).write_bytes(content)
            while isinstance(outcome := await self._attempt(launch), str):
                sender.transcript.add([UserPromptPart(outcome)])
                invalid_answers.count(outcome)
                message = ProgramMessage(
                    outcome, continues_session=True, compact_at_tokens=self._relay.tokens_that_fitted
                )
                launch = self._driver.launch(job, message)
            return outcome
        finally:
            files.remove(folder)

    def _job(self, state: Path) -> ProgramJob:
        call, connection = self._sender.call, self._sender.connection
        return ProgramJob(
            program=self._program.path,
            model=connection.model.name,
            output_tokens=connection.output_tokens,
            instructions=f"{call.instructions}\n\n{HOW_TO_FINISH}",
            schema=schema_of(self._output_type),
            writes=call.access is Access.WRITE,
            worktree=self._worktree.path,
            state=state,
        )

    async def _attempt(self, launch: ProgramLaunch) -> T | str:
        """Run the program once. Returns the answer, or what to tell the model before it is run again."""
        before = len(self._relay.replies)
        finished = await self._run(launch)
        replies, title = self._relay.replies[before:], self._program.kind.title
        if finished.limit_hit:
            raise LimitReached(f"{title} and its commands were stopped at the sandbox's limit on {finished.limit_hit}.")
        if rejection := self._relay.rejection:
            if replies and is_too_large(rejection):
                return "Go on with the job."  # Codex compacts only by its own count
            raise refusal(self._sender.connection.model, rejection)
        if replies and replies[-1].finish_reason == "length":
            return CUT_OFF
        if given := [text for reply in replies if (text := self._driver.answer_in(reply))]:
            return self._validated(given[-1])
        if not replies:
            said = self._sender.redact(finished.output.strip())[-QUOTED_CHARACTERS:]
            raise ProviderFailed(
                f"{title} ended with status {finished.exit_code} before the model had replied. Update it "
                f"(`npm install -g {self._program.kind.package}`), or unset ARCUS_AGENT. It said: {said}"
            )
        return f"You gave no structured output. {HOW_TO_FINISH}"

    async def _run(self, launch: ProgramLaunch) -> Finished:
        relaying = asyncio.create_task(self._relay.work())
        running = asyncio.create_task(
            self._worktree.run(
                launch.script,
                stdin=launch.stdin.encode(),
                writable=self._sender.call.access is Access.WRITE,
                timeout=math.inf,  # the sender keeps the call's time
                env=launch.env,
                readable=[self._program.installation],
                server=self._relay,
            )
        )
        try:
            await asyncio.wait([relaying, running], return_when=asyncio.FIRST_COMPLETED)
            if relaying.done():
                relaying.result()
            return running.result()
        finally:
            relaying.cancel()
            running.cancel()
            await asyncio.gather(relaying, running, return_exceptions=True)

    def _validated(self, text: str) -> T | str:
        try:
            ending = self._output_type.model_validate_json(text)
        except ValidationError as error:
            return explain(error)
        if ending.answer is not None and not ending.give_up:
            return ending.answer
        if ending.answer is None and ending.give_up:
            raise GaveUp(self._sender.redact(ending.give_up))
        return "Fill in exactly one of `answer` and `give_up`, with the whole result."
