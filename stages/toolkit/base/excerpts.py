"""Shortens a command's output or a diff. For Markdown, use `untrusted.shorten_markdown`."""

MAX_MESSAGE = 2000


def cut_middle(message: str, limit: int = MAX_MESSAGE) -> str:
    """Keep the start and the end, where a failure's cause usually is."""
    text = message.strip()
    return text if len(text) <= limit else f"{text[: limit // 2]}\n[…]\n{text[-limit // 2 :]}"
