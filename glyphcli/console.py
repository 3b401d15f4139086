"""Notes and progress on standard error. Silent until the CLI turns them on."""

import json
import re
import sys
import time
import warnings
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager

_LOG_EVERY_SECONDS = 5.0
# Control characters, line separators, direction overrides and lone surrogates.
_UNPRINTABLE = re.compile("[\x00-\x1f\x7f-\x9f\u2028\u2029\u202a-\u202e\u2066-\u2069\ud800-\udfff]")
# None in a Python program, which is told nothing but warnings.
_verbose: bool | None = None


def set_verbose(verbose: bool | None) -> None:
    global _verbose
    _verbose = verbose


@contextmanager
def silenced() -> Iterator[None]:
    """Only the CLI is ever verbose, so a program's threads never race here."""
    if before := _verbose:
        set_verbose(False)
    try:
        yield
    finally:
        if before:
            set_verbose(True)


def printable(text: str) -> str:
    """`text` with everything that a terminal would obey spelt out as an escape."""
    return _UNPRINTABLE.sub(lambda match: match[0].encode("unicode_escape").decode(), text)


def printable_lines(text: str) -> str:
    """`printable`, but tabs and the ends of lines stay."""
    return re.sub(r"[^\t\n]+", lambda run: printable(run[0]), text.replace("\r\n", "\n"))


def printable_json(value: object) -> str:
    """In ASCII only if a terminal would obey some of it."""
    line = json.dumps(value, ensure_ascii=False)
    return line if printable(line) == line else json.dumps(value)


def counted(count: int, thing: str) -> str:
    return f"{count:,} {thing}{'s' * (count != 1)}"


def first_few(phrases: Sequence[str], most: int) -> str:
    return ", ".join(phrases[:most]) + f" and {len(phrases) - most:,} more" * (len(phrases) > most)


def note(message: str) -> None:
    if _verbose:
        print(printable(message), file=sys.stderr, flush=True)


def warn(message: str) -> None:
    """A note that a Python program gets too."""
    if _verbose is None:
        warnings.warn(message, stacklevel=2)
    note(message)


def shows_bars() -> bool:
    return bool(_verbose) and sys.stderr.isatty()


@contextmanager
def progress(title: str, total: int) -> Iterator[Callable[[int, str], None]]:
    """Yields `report(done, detail)`: a bar on a terminal, a plain line now and then in a log."""
    if not shows_bars():
        yield _log_lines(title, total)
        return
    from rich.console import Console
    from rich.progress import BarColumn, Progress, TaskProgressColumn, TextColumn, TimeRemainingColumn

    columns = (
        TextColumn("{task.description}", markup=False),
        BarColumn(),
        TaskProgressColumn(),
        TextColumn("{task.fields[detail]}", markup=False),
        TimeRemainingColumn(elapsed_when_finished=True),
    )
    with Progress(*columns, console=Console(stderr=True), refresh_per_second=4) as bar:
        task = bar.add_task(printable(title), total=total, detail="")
        yield lambda done, detail: bar.update(task, completed=done, detail=printable(detail))


def _log_lines(title: str, total: int) -> Callable[[int, str], None]:
    started = last_line = time.monotonic()
    first: list[tuple[int, float]] = []  # the pace counts from here, because the first steps compile kernels

    def report(done: int, detail: str) -> None:
        nonlocal last_line
        now = time.monotonic()
        first[:] = first or [(done, now)]
        if done == total or now - last_line >= _LOG_EVERY_SECONDS:
            last_line = now
            steps, seconds = done - first[0][0], now - first[0][1]
            has_pace = steps and done < total
            clock = f"{seconds * (total - done) / steps:.0f} s left" if has_pace else f"{now - started:.1f} s"
            note(f"{title}: {done}/{total}, {detail}, {clock}")

    return report
