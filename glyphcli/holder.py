"""What `compiled.Held` passes to kernels. It needs numba at once, so it is imported late."""

from functools import cached_property
from typing import Any

from numba import types
from numba.experimental import structref

from glyphcli.compiled import kernel


@structref.register
class _HolderType(types.StructRef):
    pass


class _Holder(structref.StructRefProxy):
    @cached_property
    def _numba_type_(self) -> Any:
        """numba asks on every call, and would swallow a Ctrl-C that came while a property ran."""
        return super()._numba_type_


structref.define_proxy(_Holder, _HolderType, ["tables"])


@kernel
def holding(tables: Any) -> Any:
    """Made from Python, a holder would be compiled anew in every process."""
    return _Holder(tables)
