"""Checks a request from the sandbox, so that it cannot use the provider to reach the network or stored data."""

from collections.abc import Iterator
from typing import Any

from pydantic_core import to_json

from stages.toolkit.agents.history import NO_VISION
from stages.toolkit.agents.token_estimate import IMAGE_BYTES
from stages.toolkit.base.json_object import Json

# They reach other servers or what the account has stored, or change the model or its price.
DROPPED_FIELDS = {
    *("mcp_servers", "container", "previous_response_id", "conversation", "prompt", "background"),
    *("fallbacks", "speed", "service_tier", "inference_geo"),
}
CLIENT_TOOL_TYPES = (None, "custom", "function", "namespace")  # the others are run by the provider
IMAGES = {"image": "text", "input_image": "input_text"}  # with the kind of text that can stand in for one
_TOOL_MENTIONS = ("tool_reference", "tool_definition")
_SCHEMAS = ("input_schema", "parameters", "schema")


class NotAllowed(Exception):
    """The request is not sent on. The text tells the program why."""


def screened(body: Json) -> Json:
    """Return the request without the fields that are dropped, or raise `NotAllowed`."""
    for block in _blocks(body):
        for tool in _tools_in(block):
            if not _runs_in_the_sandbox(tool):
                raise NotAllowed(f"Arcus passes on no tool that the provider runs, such as {tool.get('type')}.")
        if _points_elsewhere(block):
            raise NotAllowed("Arcus passes on no file by address or id.")
    return {name: value for name, value in body.items() if name not in DROPPED_FIELDS}


def drop_images(body: Json) -> bool:
    """Put a note in place of each image, and return whether there were any."""
    images = _images(body)
    for image in images:
        text = {"type": IMAGES[image["type"]], "text": NO_VISION}
        image.clear()
        image.update(text)
    return bool(images)


def text_size(body: Json) -> int:
    """Return the request's size in bytes, with each image counted as a fixed amount of text."""
    return len(to_json(body)) + sum(IMAGE_BYTES - len(to_json(image)) for image in _images(body))


def _images(body: Json) -> list[Json]:
    return [block for block in _blocks(body) if str(block.get("type")) in IMAGES]


def _runs_in_the_sandbox(tool: Json) -> bool:
    return tool.get("type") in CLIENT_TOOL_TYPES or (
        tool["type"] == "tool_search" and tool.get("execution") == "client"
    )


def _tools_in(block: Json) -> list[Json]:
    offered = [*(block.get("tools") or []), block.get("tool"), block.get("definition")]
    return [tool for tool in offered if isinstance(tool, dict) and tool.get("type") not in _TOOL_MENTIONS]


def _points_elsewhere(block: Json) -> bool:
    inline = str(block.get("image_url") or "data:").startswith("data:")
    by_name = block.get("type") in ("url", "item_reference") or block.get("file_url") or block.get("file_id")
    return bool(by_name) or not inline


def _blocks(body: Json) -> Iterator[Json]:
    """Yield every object that the provider acts on. A tool's schema and arguments are only data, and are skipped."""
    pending: list[Any] = [body]
    while pending:
        match pending.pop():
            case list(items):
                pending += items
            case dict(block):
                yield block
                is_tool_call = block is not body and block.get("type") == "tool_use"
                opaque = (*_SCHEMAS, "input") if is_tool_call else _SCHEMAS
                pending += [inner for name, inner in block.items() if name not in opaque]
