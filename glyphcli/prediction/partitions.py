"""Prediction over a data set of Parquet files, in one process or on a Dask cluster, in the same order."""

import re
from collections import deque
from collections.abc import Iterator
from pathlib import Path

from glyphcli.cluster import dask_client
from glyphcli.prediction.rows import Job


def parquet_partitions(path: Path) -> list[Path]:
    """The Parquet files that `path` is or holds, with `part.2` before `part.10`."""
    if not path.is_dir():
        return [path] if path.suffix.lower() == ".parquet" else []
    files = (file for file in path.rglob("*.parquet") if file.is_file())
    # Spark and Dask keep their own bookkeeping under names that begin so.
    data = (file for file in files if not any(name[0] in "._" for name in file.relative_to(path).parts))
    return sorted(data, key=lambda file: re.sub(r"\d+", lambda number: number[0].zfill(20), file.as_posix()))


def predict_partitions(job: Job, parts: list[Path], scheduler: str | None) -> Iterator[str]:
    if scheduler is None:
        for nth, part in enumerate(parts):
            yield from job.lines(part, header=nth == 0)
        return
    with dask_client(scheduler) as client:
        shared = client.scatter(job, broadcast=True, hash=False)
        # Only a few partitions run ahead of the one being written, which bounds memory.
        ahead = 2 * max(sum(client.nthreads().values()), 1)
        running: deque = deque()
        for nth, part in enumerate(parts):
            running.append(client.submit(_predict_partition, shared, part.resolve(), nth == 0, pure=False))
            if len(running) > ahead:
                yield running.popleft().result()
        while running:
            yield running.popleft().result()


def _predict_partition(job: Job, part: Path, header: bool) -> str:
    return "".join(job.lines(part, header=header))
