"""Kernels, which are plain Python functions that numba compiles on first use.

Loading numba takes longer than classifying a line of text in the interpreter, so a process runs
its first small inputs uncompiled (see `is_small_job`). Both ways run the same source.
"""

import functools
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np

# Reordering sums lets them vectorise. NaN must survive, so that a diverged loss is noticed.
_FAST_MATH = {"reassoc", "contract", "nsz"}
INLINED: dict[str, Any] = {"forceinline": True, "_nrt": False}
_interpreter_budget = 1.0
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


def step_kernel(function: Callable[..., Any]) -> Kernel:
    """For a helper that allocates, and that only other kernels call."""
    return _InnerKernel(function, no_cpython_wrapper=True, no_cfunc_wrapper=True)


class Held:
    """Many arrays as one argument, which a kernel opens as `held[0]`. Passed singly, they take longer than a title."""

    def __init__(self, tables: tuple[Any, ...]) -> None:
        self._tables = tables

    def argument(self) -> Any:
        return [self._tables] if _state.interpreted else self._typed_list

    @functools.cached_property
    def _typed_list(self) -> Any:
        from glyphcli.typed_list import list_of

        return list_of(self._tables)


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
