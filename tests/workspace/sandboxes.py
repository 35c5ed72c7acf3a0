import functools

import pytest

from stages.workspace.sandbox import find_sandbox

SANDBOXES = ["bubblewrap", "nono"]
_find = functools.cache(find_sandbox)


def sandbox_named(name):
    sandbox = _find(name)
    if name and sandbox.name != name:
        pytest.skip(f"{name} does not work on this machine")
    return sandbox
