"""Finds the operator's own secrets in an environment, so that they can be hidden whatever their shape."""

from collections.abc import Mapping
from urllib.parse import unquote

from stages.toolkit.base.secret_shapes import PASSWORD_IN_URL, SECRET_VARIABLE_NAME, SHORTEST_NAMED_SECRET
from stages.toolkit.sandbox.registries import Registries


def secrets_in(environ: Mapping[str, str]) -> tuple[str, ...]:
    """Return the values of variables named like secrets, passwords in addresses, and registries' credentials."""
    named = [
        value.strip()
        for name, value in environ.items()
        if SECRET_VARIABLE_NAME.search(name) and not value.startswith("/")
    ]
    passwords = [unquote(password) for value in environ.values() for password in PASSWORD_IN_URL.findall(value)]
    headers = [registry.authorization for registry in Registries.from_environment(environ).private.values()]
    found = [*named, *passwords, *(header.partition(" ")[2] for header in headers)]
    return tuple(dict.fromkeys(value for value in found if len(value) >= SHORTEST_NAMED_SECRET))
