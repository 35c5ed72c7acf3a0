"""Starts Codex without a terminal, and without anything that the repository configures."""

import json
import shlex
from pathlib import PurePosixPath

import tomli_w
from pydantic_ai.messages import ModelResponse, TextPart
from pydantic_ai.profiles.openai import OpenAIJsonSchemaTransformer

from stages.toolkit.agents.programs.driver import (
    KEY_VARIABLE,
    REQUEST_TIMEOUT_MS,
    URL_VARIABLE,
    ProgramJob,
    ProgramLaunch,
    ProgramMessage,
)
from stages.toolkit.base.json_object import Json

# These would run what the repository names, reach for the network, or leave a process behind.
FEATURES_OFF = (
    *("hooks", "plugins", "apps", "skill_mcp_dependency_install", "tool_suggest", "goals", "shell_snapshot"),
    *("image_generation", "browser_use", "computer_use", "daemon_auto_start", "unbounded_connection_retries"),
)


class Codex:
    def launch(self, job: ProgramJob, message: ProgramMessage) -> ProgramLaunch:
        images = {PurePosixPath(image.name).name: image.content for image in message.images}
        schema = OpenAIJsonSchemaTransformer(job.schema, strict=True).walk()
        command = [str(job.program), "exec"]
        if message.continues_session:
            command += ["resume", "--last"]
        command += [f"--image={job.state / name}" for name in images]
        if message.compact_at_tokens:
            command += ["-c", f"model_auto_compact_token_limit={message.compact_at_tokens}"]
        command += ["--json", "--ignore-rules", "--skip-git-repo-check"]
        command += ["--output-schema", str(job.state / "schema.json")]
        order = ""
        if images:
            order = f"The images are, in order: {', '.join(image.name for image in message.images)}.\n\n"
        return ProgramLaunch(
            script=f'exec {shlex.join(command)} -c model_providers.arcus.base_url="${URL_VARIABLE}/v1" -',
            stdin=order + message.text,
            env={"CODEX_HOME": str(job.state)},
            files={
                "config.toml": tomli_w.dumps(_settings(job)).encode(),
                "schema.json": json.dumps(schema).encode(),
                **images,
            },
        )

    def answer_in(self, reply: ModelResponse) -> str | None:
        texts = [part.content for part in reply.parts if isinstance(part, TextPart)]
        return texts[-1] if texts and not reply.tool_calls else None


def _settings(job: ProgramJob) -> Json:
    return {
        "model": job.model,
        "model_provider": "arcus",
        "developer_instructions": job.instructions,
        "sandbox_mode": "danger-full-access",  # of Arcus's sandbox, inside which Codex cannot make its own
        "approval_policy": "never",
        "allow_login_shell": False,  # it would reset the PATH that holds the project's tools
        "project_doc_max_bytes": 0,
        "projects": {str(job.worktree): {"trust_level": "untrusted"}},
        "skills": {"include_instructions": False, "bundled": {"enabled": False}},
        "web_search": "disabled",
        "check_for_update_on_startup": False,
        "analytics": {"enabled": False},
        "agents": {"enabled": False},
        "features": dict.fromkeys(FEATURES_OFF, False),
        "model_providers": {
            "arcus": {
                "name": "Arcus",
                "wire_api": "responses",
                "env_key": KEY_VARIABLE,
                "request_max_retries": 0,
                "stream_max_retries": 0,
                "stream_idle_timeout_ms": REQUEST_TIMEOUT_MS,
            }
        },
    }
