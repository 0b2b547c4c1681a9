"""Work in tiles on every core.

BLAS runs on one thread and the tiles run side by side. That also spreads `exp` over the cores, lets work stop
between tiles, and keeps numpy's and scipy's two BLAS thread pools from spinning against each other.
"""

import functools
import os
import threading
from collections import deque
from collections.abc import Callable, Generator, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import ExitStack, contextmanager, nullcontext
from typing import Any, TypeVar

import numpy as np

Item = TypeVar("Item")
Answer = TypeVar("Answer")

CORES = min(16, len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1)
_thread = threading.local()
# Pools are reused, since starting threads takes longer than a small product.
_idle_pools: list[ThreadPoolExecutor] = []
if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_idle_pools.clear)  # A fork does not copy the pools' threads.


@functools.cache
def _blas_libraries() -> Any:
    import scipy.linalg  # noqa: F401  (its BLAS must be loaded to be found)
    from threadpoolctl import ThreadpoolController

    return ThreadpoolController()


class _SharedLimit:
    """A limit of one BLAS thread. It is process-wide, so the first user sets it and the last one lifts it."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._users = 0
        self._limit = ExitStack()

    @contextmanager
    def __call__(self) -> Iterator[None]:
        with self._lock:
            if not self._users:
                self._limit.enter_context(_blas_libraries().limit(limits=1, user_api="blas"))
            self._users += 1
        try:
            yield
        finally:
            with self._lock:
                self._users -= 1
                if not self._users:
                    self._limit.close()


one_blas_thread = _SharedLimit()


def spans(count: int, size: int, start: int = 0) -> list[slice]:
    """Return consecutive slices of at most `size` that cover range(start, count)."""
    size = max(1, size)
    return [slice(first, min(first + size, count)) for first in range(start, count, size)]


def _start_worker() -> None:
    _thread.is_worker = True
    # BLAS reads ahead in its scratch memory. Until a deep product has touched that, shallow ones take twice as long.
    np.ones((192, 400)) @ np.ones((400, 192))


def in_order(
    function: Callable[[Item], Answer], items: Sequence[Item], blas: bool = True
) -> Generator[Answer, None, None]:
    """Yield what `map` would, using every core. Items start in order, and only a few ahead of the reader."""
    if len(items) <= 1 or hasattr(_thread, "is_worker"):
        yield from map(function, items)
        return
    with one_blas_thread() if blas else nullcontext():
        try:
            pool = _idle_pools.pop()
        except IndexError:
            pool = ThreadPoolExecutor(CORES, "tile", _start_worker)
        pending: deque[Future[Answer]] = deque()
        try:
            for item in items:
                pending.append(pool.submit(function, item))
                if len(pending) > CORES + 1:
                    yield pending.popleft().result()
            while pending:
                yield pending.popleft().result()
        except BaseException:
            pool.shutdown(cancel_futures=True)
            raise
        _idle_pools.append(pool)


def for_each(function: Callable[[Item], object], items: Sequence[Item]) -> None:
    deque(in_order(function, items), maxlen=0)
