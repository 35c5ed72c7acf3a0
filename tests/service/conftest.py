import pytest

from bot.redis_server import connect


@pytest.fixture
async def redis(redis_url):
    async with connect(redis_url) as client:
        yield client
