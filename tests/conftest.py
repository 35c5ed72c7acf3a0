import asyncio
import gc
import os
import threading

import pytest
from hypothesis import HealthCheck, settings

from bot.store.redis_server import private_redis

SLOWEST_FIRST = ("project", "dashboard", "conversations", "trust", "verify")

# A busy machine is no fault of the code's.
settings.register_profile("untimed", deadline=None, suppress_health_check=[HealthCheck.too_slow])
settings.load_profile("untimed")

gc.set_threshold(20_000)  # as `arcus` itself does


@pytest.fixture
def redis_url(tmp_path_factory):
    """A real, empty Redis. It has an event loop of its own, so plain and async tests can both use it."""
    loop = asyncio.new_event_loop()
    thread = threading.Thread(target=loop.run_forever, daemon=True)
    thread.start()
    server = private_redis(tmp_path_factory.mktemp("redis"))
    try:
        yield asyncio.run_coroutine_threadsafe(server.__aenter__(), loop).result()
        asyncio.run_coroutine_threadsafe(server.__aexit__(None, None, None), loop).result()
    finally:
        loop.call_soon_threadsafe(loop.stop)
        thread.join()
        loop.close()


def pytest_collection_modifyitems(items):
    """The slow tests go first, so that no worker is left with one when the others have finished."""
    items.sort(key=lambda item: SLOWEST_FIRST.index(name) if (name := item.path.parent.name) in SLOWEST_FIRST else 99)


@pytest.fixture(autouse=True, scope="module")
def spare_the_collector():
    """Otherwise each full collection walks all that the providers' and GitHub's libraries made on import."""
    gc.collect()
    gc.freeze()


def fail_if_skipped(report):
    """CI installs every toolchain and sets FAIL_ON_SKIP, so a skip there is a test that nobody runs."""
    if report.skipped and os.environ.get("FAIL_ON_SKIP") and not hasattr(report, "wasxfail"):
        report.outcome = "failed"
        report.longrepr = f"No test may skip here. {report.longrepr[-1]}"
    return report


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport():
    return fail_if_skipped((yield))


@pytest.hookimpl(wrapper=True)
def pytest_make_collect_report():
    return fail_if_skipped((yield))
