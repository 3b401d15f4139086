"""Kernels, which are plain Python functions that numba compiles on first use.

Loading numba takes longer than classifying a line of text in the interpreter, so a process runs
its first small inputs uncompiled (see `small_job`). Both ways run the same source.
"""

import functools
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np

from glyphcli.threads import predictions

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
def small_job(share: float) -> Iterator[bool]:
    """Interpret the kernels inside if `share` (of the time that loading numba takes) is still affordable.

    Yields whether it does, which holds only in this thread.
    """
    global _interpreter_budget
    _interpreter_budget -= share
    _state.interpreted = _interpreter_budget > 0
    try:
        with predictions.delaying_forks(), np.errstate(over="ignore"):  # hashes wrap around on purpose
            yield _state.interpreted
    finally:
        _state.interpreted = False
