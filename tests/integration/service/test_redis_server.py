import asyncio
import sys
from urllib.parse import urlsplit

import psutil
import pytest
from redis.exceptions import AuthenticationError, RedisError

from bot.store.connection import connect, connect_patiently
from bot.store.errors import NoRedis
from bot.store.locks import exclusively
from bot.store.redis_server import private_redis
from tests.support.service import has_ended, until


async def server_of(redis):
    return psutil.Process((await redis.info())["process_id"])


async def test_data_survives_a_crash_and_a_restart_in_a_long_odd_path(tmp_path):
    folder = tmp_path / ("a long 'name\" é" * 12)

    async def is_back():
        try:
            return await redis.get("key") == b"value"
        except RedisError:
            return False

    async with private_redis(folder) as url, connect(url) as redis:
        await redis.set("key", "value")
        crashed = await server_of(redis)
        crashed.kill()
        await until(lambda: has_ended(crashed))
        await until(is_back)
        restarted = await server_of(redis)
    assert has_ended(restarted)
    async with private_redis(folder) as url, connect(url) as redis:
        assert await redis.get("key") == b"value"


async def test_it_needs_a_password_that_no_process_list_shows(redis, redis_url):
    address = urlsplit(redis_url)

    assert address.password not in " ".join((await server_of(redis)).cmdline())
    assert await redis.config_get("appendfsync") == {"appendfsync": "always"}
    async with connect(f"redis://127.0.0.1:{address.port}") as stranger:
        with pytest.raises(AuthenticationError):
            await stranger.get("key")


async def test_a_folder_serves_one_server(tmp_path):
    async with private_redis(tmp_path):
        with pytest.raises(NoRedis, match="Another `arcus serve` is using"):
            await private_redis(tmp_path).__aenter__()


async def test_unreadable_data_is_reported_and_kept(tmp_path):
    data = tmp_path / "redis" / "appendonly.aof"
    data.parent.mkdir()
    data.write_text("not a log of commands\n")

    with pytest.raises(NoRedis, match="Redis did not start"):
        await private_redis(tmp_path).__aenter__()
    assert [file.read_text() for file in tmp_path.rglob("appendonly.aof")] == ["not a log of commands\n"]


OWNER = """
import asyncio, pathlib, sys
from bot.store.redis_server import private_redis
async def main():
    async with private_redis(pathlib.Path(sys.argv[1])) as url:
        print(url, flush=True)
        await asyncio.Event().wait()
asyncio.run(main())
"""


async def test_it_dies_with_a_parent_that_is_killed_and_frees_the_folder(tmp_path):
    owner = await asyncio.create_subprocess_exec(sys.executable, "-c", OWNER, tmp_path, stdout=asyncio.subprocess.PIPE)
    async with connect((await owner.stdout.readline()).decode().strip()) as redis:
        orphan = await server_of(redis)
    owner.kill()
    await owner.wait()

    async with private_redis(tmp_path):
        assert await until(lambda: has_ended(orphan))


async def test_work_under_a_lock_can_be_stopped_though_redis_never_comes_back(tmp_path):
    began = asyncio.Event()

    async def work():
        began.set()
        await asyncio.Future()

    async with private_redis(tmp_path) as url:
        redis = connect_patiently(url)
        holder = asyncio.create_task(exclusively(redis, "lock", 20, work))
        await began.wait()

    holder.cancel()

    await until(holder.done)
    assert holder.cancelled()
    await redis.aclose()
