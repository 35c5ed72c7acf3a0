import pytest

from bot.store.connection import connect


@pytest.fixture
async def redis(redis_url):
    async with connect(redis_url) as client:
        yield client
