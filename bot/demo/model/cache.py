"""Token counts as a provider with a prompt cache would report them."""

import hashlib
import json

from bot.demo.model.wire import BYTES_PER_TOKEN, ParsedRequest

SHORTEST_CACHED_TOKENS = 1024


class PromptCache:
    def __init__(self) -> None:
        self._prefixes: set[bytes] = set()

    def count(self, prompt: ParsedRequest) -> tuple[int, int, int]:
        """The prompt's tokens, and how many of them are read from the cache and written to it."""
        prefix = hashlib.sha256(prompt.model.encode())
        marked = range(len(prompt.blocks)) if prompt.marked is None else prompt.marked
        tokens = read = stored = 0
        for at, block in enumerate(prompt.blocks):
            text = json.dumps(block, ensure_ascii=False).encode()
            prefix.update(text)
            tokens += len(text) // BYTES_PER_TOKEN
            if at <= max(marked, default=-1) and prefix.digest() in self._prefixes:
                read = tokens
            if at in marked and tokens >= SHORTEST_CACHED_TOKENS:
                self._prefixes.add(prefix.digest())
                stored = tokens
        return tokens, read, stored - read
