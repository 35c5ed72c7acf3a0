"""Starts Claude Code without a terminal, and without anything that the repository configures."""

import json
import shlex

from pydantic_ai.messages import ModelResponse

from stages.toolkit.agents.programs.driver import (
    KEY_VARIABLE,
    REQUEST_TIMEOUT_MS,
    URL_VARIABLE,
    ProgramJob,
    ProgramLaunch,
    ProgramMessage,
)
from stages.toolkit.agents.tools import COMMAND_SECONDS, MAX_COMMAND_SECONDS
from stages.toolkit.agents.transcript import text_of

ANSWER_TOOL = "StructuredOutput"
# Without these it runs the hooks and MCP servers that the repository names, and reads its CLAUDE.md and skills.
NOTHING_FROM_THE_REPOSITORY = [
    "--safe-mode",
    "--setting-sources",
    "",
    "--strict-mcp-config",
    "--disable-slash-commands",
]
ENVIRONMENT = {
    "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC": "1",
    "CLAUDE_CODE_DISABLE_AUTO_MEMORY": "1",
    "CLAUDE_CODE_DISABLE_BACKGROUND_TASKS": "1",
    "CLAUDE_CODE_DISABLE_GIT_INSTRUCTIONS": "1",  # Arcus makes the commits
    "CLAUDE_CODE_MAX_RETRIES": "0",
    # Each of these would give up after five minutes of silence.
    **dict.fromkeys(("API_FORCE_IDLE_TIMEOUT", "CLAUDE_ENABLE_BYTE_WATCHDOG", "CLAUDE_ENABLE_STREAM_WATCHDOG"), "0"),
    **dict.fromkeys(("API_TIMEOUT_MS", "CLAUDE_STREAM_FIRST_BYTE_TIMEOUT_MS"), str(REQUEST_TIMEOUT_MS)),
    "BASH_DEFAULT_TIMEOUT_MS": str(COMMAND_SECONDS * 1000),
    "BASH_MAX_TIMEOUT_MS": str(MAX_COMMAND_SECONDS * 1000),
}


class ClaudeCode:
    def launch(self, job: ProgramJob, message: ProgramMessage) -> ProgramLaunch:
        tools = "Bash,Read,Grep,Glob" + (",Edit,Write" if job.writes else "")
        command = [
            *(str(job.program), "--print", "--model", job.model, *NOTHING_FROM_THE_REPOSITORY),
            *("--input-format", "stream-json", "--output-format", "stream-json", "--verbose"),
            *("--permission-mode", "dontAsk", "--tools", tools, "--allowedTools", tools),
            *("--append-system-prompt", job.instructions, "--json-schema", json.dumps(job.schema)),
        ]
        if message.continues_session:
            command.append("--continue")
        content: list[object] = []
        for image in message.images:
            source = {"type": "base64", "media_type": image.media_type, "data": image.base64}
            content += [{"type": "text", "text": image.name}, {"type": "image", "source": source}]
        content.append({"type": "text", "text": message.text})
        return ProgramLaunch(
            script=f'export ANTHROPIC_BASE_URL="${URL_VARIABLE}" ANTHROPIC_API_KEY="${KEY_VARIABLE}" '
            f'CLAUDE_CODE_TMPDIR="$TMPDIR"\nexec {shlex.join(command)}',
            stdin=json.dumps({"type": "user", "message": {"role": "user", "content": content}}) + "\n",
            env={
                **ENVIRONMENT,
                "CLAUDE_CONFIG_DIR": str(job.state),
                "CLAUDE_ENV_FILE": str(job.state / "before-commands.sh"),
                "CLAUDE_CODE_MAX_OUTPUT_TOKENS": str(job.output_tokens),
            },
            # Without this, a repository whose tests use Anthropic's client would spend the run's budget.
            files={"before-commands.sh": b"unset ANTHROPIC_BASE_URL ANTHROPIC_API_KEY\n"},
        )

    def answer_in(self, reply: ModelResponse) -> str | None:
        return next((text_of(call) for call in reply.tool_calls if call.tool_name == ANSWER_TOOL), None)
