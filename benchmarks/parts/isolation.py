"""One benchmark in a process of its own, so that it finds no other's imports, caches or garbage."""

import asyncio
import inspect
import logging
import multiprocessing
from concurrent.futures import ProcessPoolExecutor
from importlib import import_module

import structlog

from benchmarks import Figures


def measure_in_own_process(name: str) -> Figures:
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
        return pool.submit(_measure, name).result()


def _measure(name: str) -> Figures:
    structlog.configure(wrapper_class=structlog.make_filtering_bound_logger(logging.WARNING))
    figures = import_module(f"benchmarks.{name}").measure()
    return dict(asyncio.run(figures) if inspect.iscoroutine(figures) else figures)
