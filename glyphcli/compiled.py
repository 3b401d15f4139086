"""Kernels, which are plain Python functions that numba compiles on first use.

Loading numba takes longer than classifying a line of text in the interpreter, so a process runs
its first small inputs uncompiled (see `is_small_job`). Both ways run the same source.
"""

import functools
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any, Generic, TypeVar

import numpy as np

T = TypeVar("T")

# Reordering sums lets them vectorise. NaN must survive, so that a diverged loss is noticed.
_FAST_MATH = {"reassoc", "contract", "nsz"}
INLINED: dict[str, Any] = {"forceinline": True, "_nrt": False}
_interpreter_budget = 1.0
# Two threads that import parts of numba at once break each other.
_compiling = threading.RLock()


class _State(threading.local):
    interpreted = False


_state = _State()


class Kernel:
    def __init__(self, function: Callable[..., Any], **options: Any) -> None:
        functools.update_wrapper(self, function)
        self._function = function
        self._options: dict[str, Any] = {"nogil": True, "fastmath": _FAST_MATH, "error_model": "numpy"} | options

    def __call__(self, *arguments: Any) -> Any:
        return (self._function if _state.interpreted else self._compiled)(*arguments)

    @functools.cached_property
    def _compiled(self) -> Any:
        global _interpreter_budget
        _interpreter_budget = 0
        with _compiling:
            import numba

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


def step_kernel(function: Callable[..., Any]) -> Kernel:
    """For a helper that allocates, and that only other kernels call."""
    return _InnerKernel(function, no_cpython_wrapper=True, no_cfunc_wrapper=True)


class Held(Generic[T]):
    """Many arrays as one argument, whose `tables` a kernel reads. Passing them singly takes longer than a title."""

    def __init__(self, tables: T) -> None:
        self.tables = tables

    def argument(self) -> Any:
        return self if _state.interpreted else self._holder

    @functools.cached_property
    def _holder(self) -> Any:
        with _compiling:
            from glyphcli.holder import holding

        return holding(self.tables)


def may_interpret() -> bool:
    return _interpreter_budget > 0


def is_small_job(share: float) -> bool:
    """Whether `share` (of the time that loading numba takes) is still affordable. If so, it is spent."""
    global _interpreter_budget
    _interpreter_budget -= share
    return _interpreter_budget > 0


@contextmanager
def interpreting() -> Iterator[None]:
    """The kernels that this thread calls inside run uncompiled."""
    _state.interpreted = True
    try:
        with np.errstate(over="ignore"):  # hashes wrap around on purpose
            yield
    finally:
        _state.interpreted = False
