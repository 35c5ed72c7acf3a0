"""The examples in documentation comments, which `cargo test` runs."""

import re

from tree_sitter import Node

from stages.toolkit.syntax.code_tree import text_of

_SCAFFOLDING = re.compile(r"extern crate \w+;|fn main\(\) \{|\}|//.*")
_DOC_LINE = re.compile(r"\s*//[/!] ?(.*)")


def in_comments(root: Node) -> list[tuple[str, str]]:
    examples = []
    fence: str | None = None
    for line in text_of(root).splitlines():
        match = _DOC_LINE.match(line)
        text = match[1].strip().removeprefix("# ") if match else ""  # `# ` hides a line from readers, and it runs.
        if text.startswith("```"):
            fence = text.lstrip("`").replace("rust", "").strip(", ") if fence is None else None
        elif text and fence in ("", "should_panic", "compile_fail") and not _SCAFFOLDING.fullmatch(text):
            examples.append((f"{fence}:{''.join(text.split())}", text))
    return examples
