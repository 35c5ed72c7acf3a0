"""`/context`: write or refresh the notes in `.context/`, and list them in `AGENTS.md`."""

import re

from pydantic import BaseModel, Field

from stages.framework.artifacts.access import DESCRIPTION
from stages.framework.artifacts.markdown_sections import Prose, bullets
from stages.framework.engine.outcome import Outcome
from stages.framework.runtime.agent_calls import AgentReply, AgentRequest, ask_until_accepted
from stages.framework.runtime.commits import commit_code
from stages.framework.runtime.context import StepContext
from stages.framework.runtime.stops import Refused
from stages.repo_notes.files import context_paths, notes_folder, real_path, stamped
from stages.toolkit.base.untrusted import inert

NOTES = ("repo_scope.md", "repo_map.md", "flows/", "testing-patterns.md", "design-and-coding-patterns.md")
INDEX = "AGENTS.md"
_START, _END = "<!-- arcus:context -->", "<!-- /arcus:context -->"


class WriterAnswer(BaseModel):
    summary: Prose = Field(description="What you wrote or corrected, for the pull request")


async def run(context: StepContext) -> Outcome:
    repository, before = context.repository, await context.code()
    folder, index_path = await notes_folder(context), await real_path(context, INDEX)

    async def accept(reply: AgentReply[WriterAnswer]) -> Outcome:
        tree, _ = await stamped(context, reply.tree)
        paths = await context_paths(context, tree)
        if missing := [folder + name for name in NOTES if not any(path.startswith(folder + name) for path in paths)]:
            raise Refused(f"These are missing: {', '.join(missing)}.")
        index = _indexed(
            (await repository.read(tree, index_path) or b"").decode(errors="surrogateescape"), folder, paths
        )
        tree = await repository.with_files(tree, {index_path: index.encode(errors="surrogateescape")})
        head = await commit_code(context, tree, "docs", "describe the repository in .context", reply.answer.summary)
        return Outcome(artifacts={DESCRIPTION: inert(reply.answer.summary)}, head=head)

    return await ask_until_accepted(
        context, AgentRequest("context_writer", WriterAnswer, {"notes": await context_paths(context, before)}), accept
    )


def _indexed(text: str, folder: str, paths: list[str]) -> str:
    """Return the text of `AGENTS.md`, with its list of notes replaced or added."""
    links = bullets(f"[{path.removeprefix(folder)}](<{path}>)" for path in paths)
    block = f"{_START}\n## Notes on this repository\n\n{links}\n{_END}"
    replaced, count = re.subn(f"{_START}.*?{_END}", lambda _: block, text, count=1, flags=re.DOTALL)
    return replaced if count else f"{text.rstrip()}\n\n{block}\n".lstrip()
