"""Cutting a command's output or a diff down to size. For Markdown, `untrusted.shorten` also closes what it cuts."""

MAX_MESSAGE = 2000


def cut_middle(message: str, limit: int = MAX_MESSAGE) -> str:
    """Its start and its end, where a failure's cause usually is."""
    text = message.strip()
    return text if len(text) <= limit else f"{text[: limit // 2]}\n[…]\n{text[-limit // 2 :]}"
