"""The `glyph` command. A command takes options, makes one library call and writes the result.

Heavy imports happen inside the commands, so that `glyph --help` answers at once.
"""

import atexit
import gc
import io
import os
import signal
import sys
from functools import partial
from typing import Annotated

import typer

from glyphcli import __version__, console
from glyphcli.cli import data, evaluate, inspect, predict, prepare, train
from glyphcli.cli.command import Quiet, Threads, apply_common, register
from glyphcli.errors import GlyphError
from glyphcli.threads import has_stragglers

_OBJECTS_BETWEEN_COLLECTIONS = 50_000
_group = partial(typer.Typer, rich_markup_mode=None, no_args_is_help=True, pretty_exceptions_enable=False)
app = _group(context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 110})
register(
    app,
    *(train.train, predict.predict, predict.read, evaluate.eval_, evaluate.explain, data.check, evaluate.compare),
    *(prepare.render, prepare.train_cae, prepare.embed, train.train_clcnn),
    *(prepare.train_vectors, train.train_title, train.baseline),
)
inspect_app = _group()
register(inspect_app, inspect.neighbours, inspect.morph, inspect.reconstruct, inspect.filters, inspect.model)
app.add_typer(inspect_app, name="inspect")


def _show_version(wanted: bool) -> None:
    if wanted:
        print(f"glyph {__version__}")
        raise typer.Exit


@app.callback()
def _glyph(
    version: Annotated[
        bool,
        typer.Option("--version", callback=_show_version, is_eager=True, help="Show the version and exit."),
    ] = False,
    quiet: Quiet = False,
    threads: Threads = None,
) -> None:
    """Classify Japanese, Chinese and Korean text by how its characters look.

    Example: glyph train corpus.tsv && glyph eval
    """
    console.set_verbose(True)
    apply_common(quiet, threads)


@inspect_app.callback()
def _inspect() -> None:
    """Look inside codes and models."""


def main() -> None:
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding="utf-8", errors="backslashreplace")
    # Else BLAS's idle threads spin for a tenth of a second after each product, on the cores that kernels need.
    os.environ.setdefault("OPENBLAS_THREAD_TIMEOUT", "4")
    # A corpus and the libraries are a million objects that are never garbage. Searching them would take a second.
    gc.set_threshold(_OBJECTS_BETWEEN_COLLECTIONS)
    atexit.register(gc.freeze)
    # As an exception, so that scratch files are removed.
    signal.signal(signal.SIGTERM, lambda number, _: sys.exit(128 + number))
    try:
        app(prog_name="glyph")
    except SystemExit as stop:
        # Python would wait for them, and compiling a kernel can take many seconds. All has been tidied by now.
        if isinstance(stop.code, int) and stop.code > 128 and has_stragglers():
            os._exit(stop.code)
        raise
    except GlyphError as error:
        _fail(str(error))
    except ModuleNotFoundError as error:
        _fail(
            f"This needs the Python package {str(error.name).partition('.')[0]}, which the light install leaves out. "
            "In glyph's clone, run: pip install ."
        )
    except MemoryError:
        _fail("Out of memory. Use fewer rows, or a machine with more memory.")
    except OSError as error:
        _fail(f"{error.filename or 'Cannot write the output'}: {error.strerror or error}.")


def _fail(message: str) -> None:
    print(f"Error: {console.printable(message)}", file=sys.stderr)
    try:
        sys.stdout.flush()
    except OSError:  # Python flushes again as it exits, and would report a full disk twice
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
    sys.exit(2)
