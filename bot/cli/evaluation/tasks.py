"""Reads a file of tasks in SWE-bench's form."""

import json
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any

from pydantic import BaseModel, BeforeValidator, Field, StringConstraints, ValidationError

from bot.local.errors import CannotRun
from stages.toolkit.config.schema import NonEmptyText

MAX_TASKS_BYTES = 2 << 30


class BrokenTask(Exception):
    """The task cannot be run or judged here, so it says nothing of the pipeline."""


def _listed(value: object) -> object:
    """Decode a list that is written as JSON in a string, as the published sets have it."""
    return json.loads(value) if isinstance(value, str) else value


TestIds = Annotated[list[str], BeforeValidator(_listed)]


class EvalTask(BaseModel, frozen=True, coerce_numbers_to_str=True, hide_input_in_errors=True):
    instance_id: NonEmptyText
    repo: NonEmptyText
    base_commit: Annotated[str, StringConstraints(strip_whitespace=True, pattern=r"^[0-9a-fA-F]{7,64}$")]
    problem_statement: str
    test_patch: str
    fail_to_pass: TestIds = Field(min_length=1)
    pass_to_pass: TestIds
    patch: str | None = None  # a known fix, which only shows that the tests can pass here
    arcus_toml: str | None = None


@dataclass(frozen=True)
class UnreadableTask:
    instance_id: str
    cause: str


def read_tasks(file: Path) -> list[EvalTask | UnreadableTask]:
    try:
        if file.stat().st_size > MAX_TASKS_BYTES:
            raise CannotRun(f"{file} is larger than {MAX_TASKS_BYTES >> 30} GiB. Split it.")
        tasks = parse_tasks(file.read_text("utf-8-sig"), str(file))
    except OSError as error:
        raise CannotRun(f"{file} cannot be read: {error.strerror}. Name a JSON or JSONL file of tasks.") from None
    except UnicodeDecodeError:
        raise CannotRun(f"{file} is not UTF-8 text. Export the tasks as JSON or JSONL.") from None
    if twice := [name for name, count in Counter(task.instance_id for task in tasks).items() if count > 1]:
        raise CannotRun(f"{file} has more than one task with the instance_id {twice[0]!r}. Keep one.")
    return tasks


def parse_tasks(text: str, source: str) -> list[EvalTask | UnreadableTask]:
    """Parse the tasks. An unreadable one is returned with the others, and it is an error if none can be read."""
    tasks = list(_entries(text))
    if not any(isinstance(task, EvalTask) for task in tasks):
        first = "".join(f" {task.instance_id}: {task.cause}" for task in tasks[:1] if isinstance(task, UnreadableTask))
        raise CannotRun(f"{source} holds no task that can be read. docs/eval.md gives the form.{first}")
    return tasks


def _entries(text: str) -> Iterator[EvalTask | UnreadableTask]:
    try:
        whole = json.loads(text)
    except (ValueError, RecursionError) as error:
        lines = text.split("\n")
        if text.lstrip().startswith("[") or lines[0].strip() == "{":
            yield UnreadableTask("the file", f"It is not JSON: {error}")
        else:
            yield from (_line(line, f"line {number}") for number, line in enumerate(lines, 1) if line.strip())
    else:
        yield from (_task(each, f"task {n}") for n, each in enumerate(whole if isinstance(whole, list) else [whole], 1))


def _line(line: str, place: str) -> EvalTask | UnreadableTask:
    try:
        return _task(json.loads(line), place)
    except (ValueError, RecursionError) as error:
        return UnreadableTask(place, f"It is not JSON: {getattr(error, 'msg', error)}.")


def _task(entry: Any, place: str) -> EvalTask | UnreadableTask:
    if not isinstance(entry, dict):
        return UnreadableTask(place, "It is not a JSON object.")
    fields = {key.strip().lower(): value for key, value in entry.items()}
    try:
        return EvalTask.model_validate(fields)
    except (ValidationError, RecursionError) as error:
        faults = error.errors() if isinstance(error, ValidationError) else []
        cause = " ".join(f"{each['loc'][0]}: {each['msg']}." for each in faults[:7]) or "It is nested too deeply."
        return UnreadableTask(str(fields.get("instance_id") or place), cause)
