"""Prediction over a data set of Parquet files on a Dask cluster, in the same order as in one process."""

from collections import deque
from collections.abc import Iterator
from pathlib import Path

from glyphcli.cluster import dask_client
from glyphcli.corpus.files.formats.folder import Folder, is_parquet
from glyphcli.errors import require
from glyphcli.prediction.rows import Job


def predict_partitions(job: Job, path: Path, scheduler: str) -> Iterator[str]:
    parts = Folder(path, job.read_options).files if path.is_dir() else [path]
    require(is_parquet(parts[0]), "--dask is for Parquet files. Give a folder of them, or leave --dask out.")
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
