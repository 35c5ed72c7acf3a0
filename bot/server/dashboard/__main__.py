"""The process that makes the pages. `arcus serve` starts it, and hands it an open port."""

import asyncio
import socket
import sys

from bot.base.process.logs import set_up_logs
from bot.base.process.serving import serving
from bot.base.settings import load_any_settings
from bot.server.dashboard.app import create_pages
from bot.store.redis_server import connect


async def main(listener: socket.socket) -> None:
    settings = load_any_settings()
    set_up_logs(settings.log_level, settings.secrets)
    assert settings.redis_url
    async with connect(settings.redis_url) as redis, serving(create_pages(settings, redis), listener):
        await asyncio.Event().wait()


asyncio.run(main(socket.socket(fileno=int(sys.argv[1]))))
