"""Spreading work over threads, safely beside forks."""

import os
import sys
import threading
import time
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import ContextDecorator, contextmanager
from functools import cache
from typing import Any, TypeVar

T = TypeVar("T")
R = TypeVar("R")

_SECONDS_BETWEEN_LOOKS = 0.001
_state = threading.local()


def thread_count() -> int:
    """OMP_NUM_THREADS if it is set, as `--threads`, joblib and Dask do; else the usable cores."""
    limit = os.environ.get("OMP_NUM_THREADS", "")
    if limit.isdecimal() and int(limit) > 0:
        return int(limit)
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def thread_map(function: Callable[[T], R], items: Sequence[T], most: int | None = None) -> list[R]:
    """`map` over all cores, or at `most` so many; kernels release the interpreter lock."""
    workers = min(thread_count(), len(items), most or len(items))
    if workers < 2:
        return [function(item) for item in items]
    results: list[Any] = [None] * len(items)
    pending = iter(list(enumerate(items)))

    def work() -> None:
        try:
            for nth, item in pending:
                results[nth] = function(item)
        finally:
            list(pending)  # after a failure, nothing new is begun

    # The caller works too. If it only waited, a short job's new threads might share one core.
    with kept_threads(workers) as pool:
        helpers = [pool.submit(work) for _ in range(workers - 1)]
        work()
        for helper in helpers:
            if not helper.cancel():
                helper.result()
    return results


@contextmanager
def kept_threads(workers: int) -> Iterator[ThreadPoolExecutor]:
    """Every `thread_map` inside shares these workers, the caller among them. None outlives the block."""
    if pool := getattr(_state, "pool", None):
        yield pool
        return
    _state.pool = pool = ThreadPoolExecutor(max(workers - 1, 1), initializer=lambda: setattr(_state, "pool", pool))
    try:
        yield pool
    finally:
        _state.pool = None
        pool.shutdown(cancel_futures=True)


@contextmanager
def meanwhile(job: Callable[[], R]) -> Iterator[Callable[[], R]]:
    """Run `job` beside the block, on one of the cores that its `thread_map`s use. Yields what waits for the result."""
    if thread_count() < 2:
        yield cache(job)
        return
    with kept_threads(thread_count()) as pool:
        yield pool.submit(job).result


class _ForkGate(ContextDecorator):
    """A fork waits for the other threads inside: its child would find their locks, ours or a library's, held for ever.

    Enter it before taking any lock, and not from `thread_map`'s workers, which their caller covers.
    """

    def __init__(self) -> None:
        self._reset()
        # How often each thread has entered.
        self._depths: dict[int, int] = {}
        _at_fork(before=self._close, after_in_parent=lambda: self._door.release(), after_in_child=self._reset)

    def __enter__(self) -> None:
        if (thread := threading.get_ident()) in self._depths:
            self._depths[thread] += 1
            return
        with self._door:
            self._depths[thread] = 1

    def __exit__(self, *_: object) -> None:
        if (depth := self._depths[thread := threading.get_ident()]) > 1:
            self._depths[thread] = depth - 1
        else:
            del self._depths[thread]

    def _close(self) -> None:
        self._door.acquire()
        while self._depths.copy().keys() - {threading.get_ident()}:
            time.sleep(_SECONDS_BETWEEN_LOOKS)

    def _reset(self) -> None:
        self._door = threading.Lock()


def _leave_torch_one_thread() -> None:
    """OpenMP's threads do not survive a fork, and torch would wait for them. Its own `DataLoader` does the same."""
    if limit := getattr(sys.modules.get("torch"), "set_num_threads", None):
        limit(1)


_at_fork = getattr(os, "register_at_fork", lambda **_: None)  # Windows never forks
_at_fork(after_in_child=_leave_torch_one_thread)
# A fork closes the later gate first, so that predictions go on while it waits for a long fit.
predicting = _ForkGate()
delaying_forks = _ForkGate()
