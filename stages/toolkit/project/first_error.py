"""Finds the line that names the cause in a failed command's output."""

import re

MAX_CHARACTERS = 400
# The most telling kind comes first. A tool that wraps another's failure says less than the one inside.
KINDS_OF_ERROR = [
    re.compile(expression, re.MULTILINE)
    for expression in (
        r"^.*: (command )?not found$|^.*\bfatal error: .*|^.*Could not resolve host.*|^\s*fatal: .*",
        r"^(E +|\s*)([\w.]*(Error|Exception|NotFound|Configured|NotReady)( \[\w+\])?): .*",
        r"╰─▶.*(\n {4,}\S.*)*",
        r"(?i)^.*\berror(\[\w+\]| TS\d+)?: .*|^\S+:\d+:\d+: .*",
        r"^(npm (error|ERR!)(?! (code|errno|path|syscall) )|\s*ERR_PNPM\w+|\[ERROR\]|ERROR|E {2,}|\s*×) *\S.*",  # noqa: RUF001
        r"(?i)^.*(no such file|permission denied|not found|cannot|could not|failed).*",
    )
]


def first_error(output: str) -> str:
    """If no line looks like an error, the last one."""
    lines = [line[: MAX_CHARACTERS * 2] for line in output.strip().splitlines()]
    text = "\n".join(lines)
    matches = (match[0] for kind in KINDS_OF_ERROR if (match := kind.search(text)))
    found = next(matches, lines[-1] if lines else "")
    return " ".join(found.split()).removeprefix("E ").removeprefix("╰─▶ ")[:MAX_CHARACTERS]
