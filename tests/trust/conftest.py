from tests.conversations.conftest import world

__all__ = ["world"]
