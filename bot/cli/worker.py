"""`arcus worker`: do the jobs that are queued in Redis."""

import asyncio

from bot.base.settings import BadSettings, Settings, load_settings
from bot.cli.daemon import CannotStart, run_daemon
from bot.github.errors import GitHubError
from bot.store.redis_server import check_redis
from bot.worker.main import run_worker


def work() -> int:
    return run_daemon(load_settings, _work)


async def _work(settings: Settings, stop: asyncio.Event) -> None:
    if settings.redis_url is None:
        raise BadSettings(["ARCUS_REDIS_URL is not set. Give it here and to `arcus serve`, so they share work."])
    await check_redis(settings.redis_url)
    try:
        await run_worker(settings, settings.redis_url, stop)
    except GitHubError as error:
        raise CannotStart(f"{error}\nCheck ARCUS_GITHUB_URL, ARCUS_APP_ID and the private key.") from None
