import functools

import pytest

from stages.toolkit.sandbox.find import NoSandbox, find_sandbox

SANDBOXES = ["bubblewrap", "nono"]
_find = functools.cache(find_sandbox)


def sandbox_named(name):
    try:
        return _find(name)
    except NoSandbox:
        pytest.skip(f"{name} does not work on this machine")
