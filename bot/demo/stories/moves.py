"""Turns that many scripts use, such as writing a file."""

import re

from bot.demo.model.turns import Turn, answer, together, tool


def read(path: str) -> Turn:
    return tool("read", path=path)


def write(path: str, content: str) -> Turn:
    return tool("write", path=path, content=content.lstrip("\n"))


def edit(path: str, old: str, new: str) -> Turn:
    return tool("edit", path=path, old=old, new=new)


def add_below(path: str, line: str, addition: str) -> Turn:
    return edit(path, line, f"{line}\n\n{addition.rstrip()}")


def run_tests(path: str = "") -> Turn:
    return tool("shell", command=f"python -m pytest -q {path}".strip())


def picks(*paths: str) -> Turn:
    return answer(files=[{"path": path, "why": "It will change, or tests what will."} for path in paths])


def tests_in(path: str, **by_case: str) -> Turn:
    return answer(tests=[{"case": case, "test": f"{path}::{name}"} for case, name in by_case.items()])


def blind_tests(files: dict[str, tuple[str, str]]) -> list[Turn]:
    """`files` has, by requirement, the path and the text of a file whose tests all fail today."""
    tests = [
        {"test": f"{path}::{name}", "requirement": requirement}
        for requirement, (path, text) in files.items()
        for name in re.findall(r"def (test_\w+)", text)
    ]
    return [together(*(write(path, text) for path, text in files.values())), answer(tests=tests)]


def built(subject: str, summary: str) -> Turn:
    return answer(commit_subject=subject, summary=summary)


def case(task: int | None, kind: str, requirement: str, text: str) -> dict[str, object]:
    return {"task": task, "kind": kind, "requirements": [requirement], "text": text}


def requirements(*texts: str) -> list[dict[str, str]]:
    return [{"id": f"R{number}", "text": text} for number, text in enumerate(texts, 1)]
