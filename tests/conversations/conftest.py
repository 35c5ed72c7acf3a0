import pytest

from tests.support.world import a_world


@pytest.fixture
async def world(tmp_path, redis_url):
    """A test fails on a call that it did not script, and on a comment that it did not expect."""
    async with a_world(tmp_path, redis_url) as world:
        yield world
        unread = [comment["body"] for comment in await world.unread()]
    assert not world.model.unscripted
    assert not unread
