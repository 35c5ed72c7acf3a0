"""One log on stderr, for Arcus and its libraries: readable on a terminal, JSON lines elsewhere, never a secret."""

import logging
import os
import sys
from collections.abc import Iterable

import structlog
from structlog.typing import EventDict, Processor

from stages.toolkit.base.untrusted import redact, visible
from stages.toolkit.sandbox.operator_secrets import secrets_in


def _without_controls(_logger: object, _method: str, event: EventDict) -> EventDict:
    """Remove control characters, so that text from a repository or a model cannot steer the operator's terminal."""
    return {key: visible(value) if isinstance(value, str) else value for key, value in event.items()}


def set_up_logs(level: str = "info", secrets: Iterable[str] = ()) -> None:
    hidden = (*secrets, *secrets_in(os.environ))
    common: list[Processor] = [
        structlog.contextvars.merge_contextvars,
        structlog.stdlib.add_log_level,
        structlog.processors.TimeStamper(fmt="iso"),
        structlog.processors.format_exc_info,
        _without_controls,
    ]
    render: Processor = structlog.processors.JSONRenderer()
    if sys.stderr.isatty():
        render = structlog.dev.ConsoleRenderer(exception_formatter=structlog.dev.plain_traceback)

    class Formatter(structlog.stdlib.ProcessorFormatter):
        def format(self, record: logging.LogRecord) -> str:
            return redact(super().format(record), hidden)

    handler = logging.StreamHandler()
    handler.setFormatter(Formatter(processor=render, foreign_pre_chain=common))
    # Libraries log only warnings and errors. Below that level, arq and httpx log every job and request.
    logging.basicConfig(handlers=[handler], level=logging.ERROR if level == "error" else logging.WARNING, force=True)
    logging.getLogger("arcus").setLevel(level.upper())
    structlog.configure(
        processors=[structlog.stdlib.filter_by_level, *common, structlog.stdlib.ProcessorFormatter.wrap_for_formatter],
        logger_factory=lambda *_: logging.getLogger("arcus"),
    )
