"""Running and timing commands, and printing tables."""

import json
import os
import statistics
import subprocess
import sys
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path

from glyphcli.tables import Table, as_markdown, percent

# A fresh, small process starts the command: Linux counts a large parent's memory as the child's peak.
_MEASURE = """
import resource, subprocess, sys, time
started = time.perf_counter()
subprocess.run(sys.argv[1:], stdout=subprocess.DEVNULL, check=True)
print(time.perf_counter() - started, resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)
"""


@dataclass(frozen=True)
class Cost:
    seconds: float
    megabytes: float

    def __str__(self) -> str:
        return f"{self.seconds:.1f} s, {self.megabytes:,.0f} MB"


@dataclass(frozen=True)
class Bench:
    data: Path
    work: Path

    def file(self, name: str) -> Path:
        """`news/test` is `news/test.tsv.gz` in the data folder."""
        return self.data / f"{name}.tsv.gz"

    def train(self, command: str, corpus: str, output: str, *options: object) -> tuple[Path, Cost]:
        model = self.work / output
        return model, glyph(command, self.file(corpus), "--holdout", 0, "-o", model, *options)

    def scores(self, model: Path, *tests: str) -> list[dict]:
        return self.scores_on(model, *map(self.file, tests))

    def scores_on(self, model: Path, *files: Path) -> list[dict]:
        data = (word for file in files for word in ("--data", file))
        command = [sys.executable, "-m", "glyphcli", "eval", "-q", model, *data, "--report", "json"]
        return json.loads(subprocess.run(command, stdout=subprocess.PIPE, check=True).stdout)

    def tests_of(self, corpus: str) -> list[str]:
        names = (path.name.removesuffix(".tsv.gz") for path in (self.data / corpus).glob("test*.tsv.gz"))
        return [f"{corpus}/{name}" for name in sorted(names)]


def glyph(*arguments: object, stdin: str = "") -> Cost:
    return python("-m", "glyphcli", "--quiet", *arguments, stdin=stdin)


def python(*arguments: object, stdin: str = "") -> Cost:
    """A whole process's time and peak memory."""
    command = [sys.executable, "-c", _MEASURE, sys.executable, *map(str, arguments)]
    seconds, peak = subprocess.run(command, input=stdin.encode(), stdout=subprocess.PIPE, check=True).stdout.split()
    return Cost(float(seconds), int(peak) / (2**20 if sys.platform == "darwin" else 2**10))


def median_seconds(call: Callable[[], object], times: int = 5) -> float:
    call()  # untimed, to load kernels and fill caches
    return statistics.median(seconds_of(call) for _ in range(times))


def seconds_of(call: Callable[[], object]) -> float:
    started = time.perf_counter()
    call()
    return time.perf_counter() - started


def f1_pair(scores: dict) -> str:
    return f"{percent(scores['micro_f1'])} / {percent(scores['macro_f1'])}"


def show(title: str, header: Sequence[str], rows: Sequence[Sequence[object]]) -> None:
    cells = [list(map(str, row)) for row in rows]
    print(as_markdown([Table(f"{title} ({os.cpu_count()} cores)", list(header), cells)]), flush=True)
