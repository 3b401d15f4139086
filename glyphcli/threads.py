"""Spreading work over threads, safely beside forks."""

import os
import sys
import threading
import time
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import AbstractContextManager, contextmanager
from functools import cache
from typing import Any, TypeVar
from weakref import WeakSet

T = TypeVar("T")
R = TypeVar("R")

# A thread that predicts without a pause would else take its lock again before a waiting fork could.
_SECONDS_FOR_A_FORK = 0.001
_NAME = "glyph-worker"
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
    """Every `thread_map` inside shares these workers, the caller among them.

    None outlives the block, unless that is interrupted.
    """
    if pool := getattr(_state, "pool", None):
        yield pool
        return
    _state.pool = pool = ThreadPoolExecutor(
        max(workers - 1, 1), _NAME, initializer=lambda: setattr(_state, "pool", pool)
    )
    try:
        yield pool
    finally:
        _state.pool = None
        pool.shutdown(wait=not isinstance(sys.exception(), KeyboardInterrupt | SystemExit), cancel_futures=True)


def has_stragglers() -> bool:
    """Whether workers are still finishing what was interrupted."""
    return any(thread.name.startswith(_NAME) for thread in threading.enumerate())


@contextmanager
def meanwhile(job: Callable[[], R]) -> Iterator[Callable[[], R]]:
    """Run `job` beside the block, on one of the cores that its `thread_map`s use. Yields what waits for the result."""
    if thread_count() < 2:
        yield cache(job)
        return
    with kept_threads(thread_count()) as pool:
        yield pool.submit(job).result


class _ForkGate:
    """A fork waits for the other threads inside: its child would find their locks, ours or a library's, held for ever.

    Enter it before taking any lock, and not from `thread_map`'s workers, which their caller covers.
    """

    def __init__(self) -> None:
        self._door, self._own = threading.Lock(), threading.local()
        self._stays: WeakSet[Any] = WeakSet()
        self._taken: list[Any] = []
        _at_fork(before=self._close, after_in_parent=self._open, after_in_child=self._open)

    def stay(self) -> AbstractContextManager[Any]:
        """This thread's own lock, for `with`. No Ctrl-C can come between taking it and being inside."""
        if not hasattr(self._own, "stay"):
            with self._door:
                self._stays.add(stay := threading.RLock())
                self._own.stay = stay
        if self._door.locked():
            time.sleep(_SECONDS_FOR_A_FORK)
        return self._own.stay

    def _close(self) -> None:
        self._door.acquire()
        for stay in list(self._stays):
            stay.acquire()
            self._taken.append(stay)

    def _open(self) -> None:
        while self._taken:
            self._taken.pop().release()
        self._door.release()


def _leave_torch_one_thread() -> None:
    """OpenMP's threads do not survive a fork, and torch would wait for them. Its own `DataLoader` does the same."""
    if limit := getattr(sys.modules.get("torch"), "set_num_threads", None):
        limit(1)


_at_fork = getattr(os, "register_at_fork", lambda **_: None)  # Windows never forks
_at_fork(after_in_child=_leave_torch_one_thread)
# A fork closes the later gate first, so that predictions go on while it waits for a long fit.
predicting = _ForkGate().stay
_fitting = _ForkGate().stay


@contextmanager
def delaying_forks() -> Iterator[None]:
    with _fitting():
        yield
