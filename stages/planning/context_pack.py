"""Choose the files that later agents are shown. Code finds candidates, and a light agent picks among them."""

import re
from collections import Counter

from stages.framework.artifacts.access import CONTEXT_PACK, STORY
from stages.framework.artifacts.context_pack import Picks, render_pack
from stages.framework.engine.outcome import Outcome
from stages.framework.runtime.agent_calls import AgentReply, AgentRequest, ask_until_accepted
from stages.framework.runtime.context import StepContext
from stages.framework.runtime.floors.run_floors import check_outcome
from stages.planning.file_ranking import matching_files
from stages.toolkit.base.untrusted import code

GUIDES = ("AGENTS.md", "CLAUDE.md", "CONTRIBUTING.md", ".github/CONTRIBUTING.md", ".context/")
GUIDE_BYTES = 16_000
PACK_BYTES = 24_000
WHOLE_FILE_BYTES = 6_000
OUTLINE_LINES = 160
BODY_LINES = 80
LISTED_FILES = 300
_DEFINITION = re.compile(
    r"\s{0,4}(export |pub(\(\w+\))? |async |public )*(def|class|function|func|fn|struct|trait|interface|type) "
)


async def run(context: StepContext) -> Outcome:
    repository, head, story = context.repository, context.branch.head, context.artifacts.text(STORY)
    paths = await repository.files(head)
    guides = await repository.read_many(head, [path for path in paths if path.startswith(GUIDES)][:20])
    submodules = ", ".join(map(code, list(await repository.submodules(head))[:30]))
    submodule_notes = [f"An edit inside a submodule is not kept: {submodules}."] if submodules else []
    inputs = {
        "story": story,
        "file_map": _file_map(paths),
        "matches": await matching_files(repository, head, story),
        "guides": {path: _text(content[: GUIDE_BYTES // len(guides)]) for path, content in guides.items()},
    }

    async def accept(reply: AgentReply[Picks]) -> Outcome:
        contents = await repository.read_many(head, [file.path for file in reply.answer.files])
        picks = reply.answer.model_copy(update={"conventions": [*reply.answer.conventions, *submodule_notes]})
        pack = render_pack(picks, _within_budget(contents, set(re.findall(r"\w+", story))))
        return await check_outcome(context, Outcome(artifacts={CONTEXT_PACK: pack}))

    return await ask_until_accepted(context, AgentRequest("context_picker", Picks, inputs), accept)


def _text(content: bytes) -> str:
    return content.decode("utf-8-sig", errors="replace")


def _file_map(paths: list[str]) -> str:
    """List every path, or in a large repository the folders, as deep as fits."""
    if len(paths) <= LISTED_FILES:
        return "\n".join(paths)
    for depth in (4, 3, 2, 1):
        folders = Counter("/".join(path.split("/")[:-1][:depth]) for path in paths)
        if len(folders) <= LISTED_FILES:
            break
    listed = [f"{folder}/ ({count} files)" for folder, count in sorted(folders.most_common(LISTED_FILES)) if folder]
    return "\n".join([path for path in paths if "/" not in path][:50] + listed)


def _within_budget(contents: dict[str, bytes], named: set[str]) -> dict[str, str]:
    """Return the text to show of each file: all of a small one, and an outline of a larger one."""
    shown, room = {}, PACK_BYTES
    for path, content in contents.items():
        text = "" if b"\0" in content else _text(content)
        if len(content) > min(WHOLE_FILE_BYTES, room):
            text = _outline(text, named)
        shown[path] = text if 0 < len(text) <= room else "(not shown: read it)"
        room -= len(shown[path])
    return shown


def _outline(text: str, named: set[str]) -> str:
    """Return the lines that define something, with the bodies of the definitions that the story names."""
    lines, body_left = [], 0
    for number, line in enumerate(text.splitlines(), 1):
        if found := _DEFINITION.match(line):
            name = re.match(r"\w*", line[found.end() :])
            body_left = BODY_LINES if name and name[0] in named else 1
        if body_left:
            lines.append(f"{number}: {line[:160]}")
            body_left -= 1
    if not lines:
        return ""
    return "\n".join([f"(an outline, with at most {BODY_LINES} lines of a body)", *lines[:OUTLINE_LINES]])
