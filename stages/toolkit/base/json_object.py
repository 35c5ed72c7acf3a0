"""A JSON object, as GitHub and the models' providers send and take them."""

from typing import Any

Json = dict[str, Any]
