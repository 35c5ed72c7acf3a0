"""Signs deliveries and sends them one at a time. As on GitHub, one that fails is not tried again."""

import asyncio
import hmac
import json
import secrets
import ssl
import uuid
from collections import deque
from dataclasses import dataclass, field

import httpx

from bot.demo.github.faults import DeliveryFault, Faults
from stages.toolkit.base.json_object import Json

# The stand-in speaks plain HTTP, and loading the authorities' certificates takes each client 20 ms.
NO_AUTHORITIES = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
ANSWER_WITHIN_SECONDS = 10


@dataclass(eq=False)
class Delivery:
    event: str
    payload: Json
    guid: str = field(default_factory=lambda: str(uuid.uuid4()))
    statuses: list[int] = field(default_factory=list)  # One for each attempt; 0 where no answer came.

    @property
    def name(self) -> str:
        return f"{self.event}.{self.payload['action']}" if "action" in self.payload else self.event


class Webhooks:
    def __init__(self, faults: Faults) -> None:
        self.url: str | None = None
        self.secret = secrets.token_hex(20)
        self.deliveries: list[Delivery] = []
        self._faults = faults
        self._recorded: deque[Delivery] = deque()
        self._held: list[Delivery] = []
        self._queue: asyncio.Queue[tuple[str, Delivery]] = asyncio.Queue()
        self._only_sender = asyncio.Lock()

    def record(self, delivery: Delivery) -> None:
        """Record a delivery, from any thread. Nothing is sent until `dispatch` is called on the event loop."""
        self.deliveries.append(delivery)
        self._recorded.append(delivery)

    def dispatch(self) -> None:
        while self._recorded:
            delivery = self._recorded.popleft()
            match self._faults.for_delivery(delivery.name):
                case DeliveryFault.HOLD:
                    self._held.append(delivery)
                case DeliveryFault.REPEAT:
                    self.send(delivery)
                    self.send(delivery)
                case None:
                    self.send(delivery)

    def send(self, delivery: Delivery) -> None:
        if self.url:
            self._queue.put_nowait((self.url, delivery))

    def release(self, *, reverse: bool) -> None:
        while self._held:
            self.send(self._held.pop(-1 if reverse else 0))

    async def settled(self) -> None:
        await self._queue.join()

    async def keep_sending(self) -> None:
        async with (
            self._only_sender,
            httpx.AsyncClient(timeout=ANSWER_WITHIN_SECONDS, trust_env=False, verify=NO_AUTHORITIES) as client,
        ):
            while True:
                url, delivery = await self._queue.get()
                delivery.statuses.append(await self._post(client, url, delivery))
                self._queue.task_done()

    async def _post(self, client: httpx.AsyncClient, url: str, delivery: Delivery) -> int:
        body = json.dumps(delivery.payload, ensure_ascii=False).encode()
        headers = {
            "Connection": "close",
            "Content-Type": "application/json",
            "User-Agent": "GitHub-Hookshot/stand-in",
            "X-GitHub-Event": delivery.event,
            "X-GitHub-Delivery": delivery.guid,
            "X-Hub-Signature": "sha1=" + hmac.new(self.secret.encode(), body, "sha1").hexdigest(),
            "X-Hub-Signature-256": "sha256=" + hmac.new(self.secret.encode(), body, "sha256").hexdigest(),
        }
        try:
            return (await client.post(url, content=body, headers=headers)).status_code
        except httpx.TransportError:
            return 0
