"""Cuts long files and output into pages for a model. Each page says how to get the rest."""

from stages.toolkit.agents.files import ToolError

PAGE_CHARACTERS = 30_000
LINE_CHARACTERS = 2_000
HEAD_CHARACTERS = 3_000
TAIL_CHARACTERS = 7_000  # a test run's verdict comes last


def lines_of(text: str) -> list[str]:
    """Split into lines as git and grep do. `splitlines` would also break at a form feed."""
    return [line.removesuffix("\r") for line in text.removesuffix("\n").split("\n")] if text else []


def page(text: str, offset: int, limit: int) -> str:
    """Show up to `limit` numbered lines, starting at the line `offset`."""
    lines = lines_of(text.removeprefix("\ufeff"))
    if not lines:
        return "(empty)"
    if offset > len(lines):
        raise ToolError(f"There are only {len(lines)} lines.")
    shown: list[str] = []
    room = PAGE_CHARACTERS
    for number, line in enumerate(lines[offset - 1 : offset - 1 + limit], offset):
        if len(line) > LINE_CHARACTERS:
            line = f"{line[:LINE_CHARACTERS]}… [line cut; shell shows the rest]"
        shown.append(f"{number}\t{line}")
        room -= len(shown[-1])
        if room <= 0:
            break
    following = offset + len(shown)
    if following <= len(lines):
        shown.append(f"[{len(lines)} lines in all; go on with offset={following}]")
    return "\n".join(shown).encode(errors="surrogateescape").decode(errors="replace")


class LongOutputs:
    """Keeps what was cut from commands' output, under names that the read tool takes as paths."""

    def __init__(self) -> None:
        self.kept: dict[str, str] = {}

    def cut(self, output: str) -> str:
        if len(output) <= HEAD_CHARACTERS + TAIL_CHARACTERS:
            return output
        name = f"output:{len(self.kept) + 1}"
        # Long lines are folded, since a page cuts them and the command may not be repeatable.
        self.kept[name] = "\n".join(
            line[start : start + LINE_CHARACTERS]
            for line in lines_of(output)
            for start in range(0, len(line) or 1, LINE_CHARACTERS)
        )
        head, tail = output[:HEAD_CHARACTERS], output[-TAIL_CHARACTERS:]
        left_out = len(output) - len(head) - len(tail)
        offset = head.count("\n") + 1
        return f'{head}\n[{left_out:,} characters cut; read path="{name}" offset={offset}]\n{tail}'
