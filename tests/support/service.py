import asyncio
import contextlib
import hashlib
import hmac
import inspect
import json
import os
import socket
from functools import cache

import psutil
from cryptography.hazmat.primitives import serialization
from cryptography.hazmat.primitives.asymmetric import rsa

SECRET = "It's a Secret to Everybody"


@cache
def private_key():
    key = rsa.generate_private_key(65537, 2048)
    form = (serialization.Encoding.PEM, serialization.PrivateFormat.TraditionalOpenSSL, serialization.NoEncryption())
    return key.private_bytes(*form).decode()


def environment(**variables):
    """This machine's tools, and none of its settings."""
    return {name: os.environ[name] for name in ("PATH", "HOME") if name in os.environ} | variables


def free_port():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]


def signed(event, body, delivery="delivery-1"):
    """The arguments of a POST as GitHub sends it."""
    content = body if isinstance(body, bytes) else json.dumps(body).encode()
    digest = hmac.new(SECRET.encode(), content, hashlib.sha256).hexdigest()
    headers = {"X-GitHub-Event": event, "X-GitHub-Delivery": delivery, "X-Hub-Signature-256": f"sha256={digest}"}
    return {"content": content, "headers": headers}


async def until(condition):
    async with asyncio.timeout(60):
        while True:
            answer = condition()
            if answer := (await answer if inspect.isawaitable(answer) else answer):
                return answer
            await asyncio.sleep(0.02)


def has_ended(process):
    try:
        return process.status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True


def started_with(text):
    """The descendants with this text in their arguments or environment. Any may end while it is looked at."""
    found = []
    for process in psutil.Process().children(recursive=True):
        with contextlib.suppress(psutil.Error):
            if any(text in word for word in (*process.cmdline(), *process.environ().values())):
                found.append(process)
    return found
