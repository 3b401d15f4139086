"""The one kernel that names numba itself, which is why it is imported late."""

from typing import Any

from numba.typed import List

from glyphcli.compiled import kernel


@kernel
def list_of(item: Any) -> Any:
    """Made from Python, a typed list would compile its methods anew in every process."""
    typed = List()
    typed.append(item)
    return typed
