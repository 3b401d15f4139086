"""Kernels, which are plain Python functions that numba compiles on first use, and the threads that run them.

Loading numba takes longer than classifying a line of text in the interpreter, so a process runs
its first small inputs uncompiled (see `small_job`). Both ways run the same source.
"""

import functools
import os
import sys
import threading
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from typing import Any, TypeVar

import numpy as np

T = TypeVar("T")
R = TypeVar("R")

# Reordering sums lets them vectorise. NaN must survive, so that a diverged loss is noticed.
_FAST_MATH = {"reassoc", "contract", "nsz"}
INLINED: dict[str, Any] = {"forceinline": True, "_nrt": False}
_interpreter_budget = 1.0
_state = threading.local()
_compiling = threading.RLock()


class Kernel:
    def __init__(self, function: Callable[..., Any], **options: Any) -> None:
        functools.update_wrapper(self, function)
        self._function = function
        self._options: dict[str, Any] = {"nogil": True, "fastmath": _FAST_MATH, "error_model": "numpy"} | options

    def __call__(self, *arguments: Any) -> Any:
        interpreted = getattr(_state, "interpreted", False)
        return (self._function if interpreted else self._compiled)(*arguments)

    @functools.cached_property
    def _compiled(self) -> Any:
        global _interpreter_budget
        import numba

        _interpreter_budget = 0
        with _compiling:
            try:
                return numba.njit(self._function, cache=True, **self._options)
            except RuntimeError:  # neither the package nor the home folder is writable
                return numba.njit(self._function, **self._options)

    @property
    def _numba_type_(self) -> Any:
        """Lets one kernel call another. numba's cache watches only the caller's file, so clear it after an edit."""
        return self._compiled._numba_type_


class _InnerKernel(Kernel):
    """Compiled only for other kernels to call, which shortens the wait. Python calls the plain function."""

    def __call__(self, *arguments: Any) -> Any:
        return self._function(*arguments)


def kernel(function: Callable[..., Any]) -> Kernel:
    """Spread it with `thread_map`. numba's `parallel` obeys no limit, and is not safe with threads or forks."""
    return Kernel(function)


def inner_kernel(function: Callable[..., Any]) -> Kernel:
    """For a hot loop's helper, which allocates nothing: counting references to its arrays would dominate."""
    return _InnerKernel(function, **INLINED, no_cpython_wrapper=True, no_cfunc_wrapper=True)


@contextmanager
def small_job(share: float) -> Iterator[None]:
    """Interpret the kernels inside if `share` (of the time that loading numba takes) is still affordable."""
    global _interpreter_budget
    _interpreter_budget -= share
    _state.interpreted = _interpreter_budget > 0
    try:
        with _predictions.delaying_forks(), np.errstate(over="ignore"):  # hashes wrap around on purpose
            yield
    finally:
        _state.interpreted = False


def thread_count() -> int:
    """OMP_NUM_THREADS if it is set, as `--threads`, joblib and Dask do; else the usable cores."""
    limit = os.environ.get("OMP_NUM_THREADS", "")
    if limit.isdecimal() and int(limit) > 0:
        return int(limit)
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def thread_map(function: Callable[[T], R], items: Sequence[T], most: int | None = None) -> list[R]:
    """`map` over all cores, or at `most` so many; kernels release the interpreter lock."""
    workers = min(thread_count(), len(items), most or len(items))
    if workers < 2 or getattr(_state, "interpreted", False):
        return [function(item) for item in items]
    # The caller works too, from the far end. If it only waited, a short job's new threads might share one core.
    with kept_threads(workers) as pool:
        futures = [pool.submit(function, item) for item in items]
        own = {nth: function(items[nth]) for nth in reversed(range(len(items))) if futures[nth].cancel()}
        return [own[nth] if nth in own else future.result() for nth, future in enumerate(futures)]


@contextmanager
def kept_threads(workers: int) -> Iterator[ThreadPoolExecutor]:
    """Every `thread_map` inside shares these workers, the caller among them. None outlives the block."""
    if pool := getattr(_state, "pool", None):
        yield pool
        return
    _state.pool = pool = ThreadPoolExecutor(max(workers - 1, 1))
    try:
        yield pool
    finally:
        _state.pool = None
        pool.shutdown(cancel_futures=True)


class _ForkGate:
    """A fork waits for the other threads inside: its child would find their locks, ours or a library's, held for ever.

    Enter it before taking any lock, and not from `thread_map`'s workers, which their caller covers.
    """

    def __init__(self) -> None:
        self._reset()
        self._inside: dict[int, threading.Lock] = {}
        _at_fork(before=self._close, after_in_parent=lambda: self._door.release(), after_in_child=self._reset)

    @contextmanager
    def delaying_forks(self) -> Iterator[None]:
        thread = threading.get_ident()
        if thread in self._inside:
            yield
            return
        with (stay := threading.Lock()):
            try:
                with self._door:
                    self._inside[thread] = stay
                yield
            finally:
                self._inside.pop(thread, None)

    def _close(self) -> None:
        self._door.acquire()
        for thread, stay in self._inside.copy().items():
            if thread != threading.get_ident():
                with stay:
                    pass

    def _reset(self) -> None:
        self._door = threading.Lock()


def _leave_torch_one_thread() -> None:
    """OpenMP's threads do not survive a fork, and torch would wait for them. Its own `DataLoader` does the same."""
    if limit := getattr(sys.modules.get("torch"), "set_num_threads", None):
        limit(1)


_at_fork = getattr(os, "register_at_fork", lambda **_: None)  # Windows never forks
_at_fork(after_in_child=_leave_torch_one_thread)
# A fork closes the later gate first, so that predictions go on while it waits for a long fit.
_predictions = _ForkGate()
delaying_forks = _ForkGate().delaying_forks
