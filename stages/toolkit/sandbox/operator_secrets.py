"""The operator's own secrets, as found in an environment, so that they can be hidden whatever their shape."""

import re
from collections.abc import Mapping
from urllib.parse import unquote

from stages.toolkit.sandbox.registries import Registries

SHORTEST_NAMED = 12  # A shorter value of such a variable is more often a word than a secret.
_NAME = re.compile(r"(KEY|TOKEN|SECRET|PASSWORD)$", re.IGNORECASE)
_IN_ADDRESS = re.compile(r"://[^\s/:@]*+:([^\s/@]++)@")


def secrets_in(environ: Mapping[str, str]) -> tuple[str, ...]:
    named = [value.strip() for name, value in environ.items() if _NAME.search(name) and not value.startswith("/")]
    passwords = [unquote(password) for value in environ.values() for password in _IN_ADDRESS.findall(value)]
    headers = [registry.authorization for registry in Registries.from_environment(environ).private.values()]
    found = [*named, *passwords, *(header.partition(" ")[2] for header in headers)]
    return tuple(dict.fromkeys(value for value in found if len(value) >= SHORTEST_NAMED))
