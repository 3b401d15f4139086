"""Connecting to Dask, an optional extra."""

import logging
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from glyphcli.errors import GlyphError
from glyphcli.threads import thread_count


@contextmanager
def dask_client(scheduler: str) -> Iterator[Any]:
    """`scheduler` is an address, or `local` for a cluster on this machine's loopback."""
    try:
        from distributed import Client
    except ImportError as error:
        raise GlyphError("--dask needs Dask. Install it with: pip install 'dask[distributed]'") from error
    try:
        if scheduler == "local":
            local = {"host": "127.0.0.1", "dashboard_address": None, "silence_logs": logging.CRITICAL}
            client = Client(n_workers=thread_count(), threads_per_worker=1, **local)
        else:
            client = Client(scheduler, timeout=10)
    except (OSError, ValueError) as error:
        raise GlyphError(f"Cannot reach a Dask scheduler at {scheduler}. Check the address, or use 'local'.") from error
    with client:
        yield client
