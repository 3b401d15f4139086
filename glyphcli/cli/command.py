"""Turning a function into a command.

A parameter whose type is an `Options` dataclass becomes one option for each of its fields. Every
command gains `--quiet` and `--threads`, and one that takes `settings` gains `--config`.
"""

import functools
import inspect
import os
import sys
from collections.abc import Callable, Iterable, Sequence
from contextlib import nullcontext
from dataclasses import Field, fields
from pathlib import Path
from typing import Annotated, Any, get_origin

import typer

from glyphcli import console
from glyphcli.errors import GlyphError, require
from glyphcli.options import Options, flag_of, read_yaml, with_known_keys
from glyphcli.outputs.guards import Sort, check_output
from glyphcli.outputs.writing import atomic_write
from glyphcli.tables import Table, as_markdown, as_terminal

Output = Annotated[Path | None, typer.Option("-o", "--output", help="Where to write the result.")]
Workdir = Annotated[Path, typer.Option(help="The work folder, used when -o or an input is left out.")]
CorpusArgument = Annotated[Path, typer.Argument(help="A labelled file or folder; - is standard input.")]
ModelArgument = Annotated[Path, typer.Argument(help="A trained model.")]
Cae = Annotated[Path | None, typer.Option(help="An autoencoder from `glyph train-cae`, instead of the built-in codes.")]
AsCorpus = Annotated[
    bool | None,
    typer.Option("--corpus/--no-corpus", help="Read the input as a corpus, or as plain lines, whatever it looks like."),
]
UnlabelledFiles = Annotated[
    list[Path] | None,
    typer.Option("--unlabelled", help="More text to learn from: plain lines, or a corpus. May be repeated."),
]
Scheduler = Annotated[str | None, typer.Option(help="Run on Dask: a scheduler's address, or local.")]
Quiet = Annotated[bool, typer.Option("--quiet", "-q", help="Print no notes and no progress.")]
Threads = Annotated[int | None, typer.Option(min=1, help="Use at most this many cores.")]
ARTIFACTS = Path("artifacts")
# A model may be made of an embedded corpus.
_MOST_STEPS_FROM_CORPUS = 2
# What an extension promises of a file. Any other extension gets the command's default form.
_FORMS = {
    ".md": "markdown",
    ".html": "html",
    ".htm": "html",
    ".json": "json",
    ".jsonl": "jsonl",
    ".csv": "csv",
    ".png": "png",
    ".xlsx": "xlsx",
    ".xlsm": "xlsx",
    ".parquet": "parquet",
}
_NEVER_TEXT = (".xlsx", ".xlsm", ".xls", ".ods", ".parquet", ".pdf", ".docx", ".jpg", ".jpeg", ".svg", ".gif")


def register(app: typer.Typer, *functions: Callable[..., None]) -> None:
    for function in functions:
        app.command(function.__name__.strip("_").replace("_", "-"))(_expanded(function))


def apply_common(quiet: bool, threads: int | None) -> None:
    if quiet:
        console.set_verbose(False)
    if threads:
        # The libraries read these when they are imported, which is later.
        for library in ("OMP", "MKL", "OPENBLAS"):
            os.environ[f"{library}_NUM_THREADS"] = str(min(threads, os.cpu_count() or 1))


def check_report(output: Path | None, inputs: Sequence[Path | None], sort: Sort = "text") -> None:
    """`check_output`, which also spares the corpus that an artifact among the `inputs` was made of."""
    check_output(output, inputs, sort)
    if not (output and output.is_file()):
        return
    from glyphcli.artifacts import read_header

    for artifact in filter(None, inputs):
        source = artifact
        for _ in range(_MOST_STEPS_FROM_CORPUS):
            source = Path((read_header(source) or {}).get("origin", {}).get("path", ""))
            is_corpus = source.is_file() and output.samefile(source)
            require(not is_corpus, f"{output} is the corpus of {artifact}. Give another name.")


def emit(result: str | Iterable[str | bytes], output: Path | None) -> None:
    """A result in chunks is written as they come."""
    with atomic_write(output) if output and str(output) != "-" else nullcontext(sys.stdout.buffer) as stream:
        for chunk in [result] if isinstance(result, str) else result:
            stream.write(chunk if isinstance(chunk, bytes) else chunk.encode("utf-8", "backslashreplace"))
            stream.flush()


def emit_tables(tables: Iterable[Table], form: str, output: Path | None) -> None:
    emit(as_markdown(tables) if form == "markdown" else as_terminal(tables, styled=not output), output)


def form_of(given: str | None, output: Path | None, default: str, *others: str) -> str:
    """The form that was asked for, else the one that the output's extension names, else the default."""
    suffix = output.suffix.lower() if output else ""
    named, forms = _FORMS.get(suffix, default), (default, *others)
    is_binary = suffix in _NEVER_TEXT
    if (is_binary and (suffix not in _FORMS or named not in forms)) or not (given or named in forms):
        suffixes = {form: suffix for suffix, form in reversed(_FORMS.items())} | {"tsv": ".tsv"}
        choices = (suffixes.get(form, ".txt") for form in forms)
        raise GlyphError(f"{output}: this command writes no {suffix} files. Use one of: {', '.join(choices)}.")
    require(not (given and is_binary), f"{output} cannot hold {given}. Give another name, or leave the format out.")
    return given or named


def _expanded(function: Callable[..., None]) -> Callable[..., None]:
    parameters = inspect.signature(function).parameters
    groups = {
        name: parameter.annotation
        for name, parameter in parameters.items()
        if inspect.isclass(parameter.annotation) and issubclass(parameter.annotation, Options)
    }
    expanded = [
        parameter.replace(kind=parameter.KEYWORD_ONLY) for name, parameter in parameters.items() if name not in groups
    ]
    # A method's own settings come before those that it inherits.
    expanded += [_option(spec) for group in groups.values() for spec in _own_first(group)]
    if "settings" in groups:
        config = typer.Option(callback=_load_config, is_eager=True, help="A YAML file of these options.")
        expanded.append(_parameter("config", Annotated[Path | None, config], None))
    expanded += [_parameter("quiet", Quiet, False), _parameter("threads", Threads, None)]

    @functools.wraps(function, assigned=("__name__", "__doc__"))
    def command(*, quiet: bool, threads: int | None, config: Path | None = None, **values: Any) -> None:
        apply_common(quiet, threads)
        for name, group in groups.items():
            values[name] = group(**{spec.name: values.pop(spec.name) for spec in fields(group)})
        function(**values)

    command.__signature__ = inspect.Signature(expanded)  # type: ignore[attr-defined]
    command.__annotations__ = {parameter.name: parameter.annotation for parameter in expanded}
    return command


def _own_first(group: type[Options]) -> list[Field]:
    own = inspect.get_annotations(group)
    return sorted(fields(group), key=lambda spec: spec.name not in own)


def _option(spec: Field) -> inspect.Parameter:
    flag, kind, default = flag_of(spec), spec.type, spec.default
    if default is True or kind == bool | None:
        flag = f"{flag}/--no-{flag[2:]}"
    if get_origin(kind) is tuple:
        kind, default = list[str] | None, None
    return _parameter(spec.name, Annotated[kind, typer.Option(flag, help=spec.metadata["help"])], default)


def _parameter(name: str, annotation: Any, default: Any) -> inspect.Parameter:
    return inspect.Parameter(name, inspect.Parameter.KEYWORD_ONLY, annotation=annotation, default=default)


def _load_config(context: typer.Context, path: Path | None) -> Path | None:
    """The file's values become the defaults, so the command line overrules them."""
    if path is None:
        return None
    known = {max(p.opts, key=len).lstrip("-").replace("_", "-"): p for p in context.command.params}
    context.default_map = {}
    for name, value in with_known_keys(read_yaml(path), known, str(path)).items():
        several = known[name].multiple or known[name].nargs == -1
        require(several or not isinstance(value, list | dict), f"{path}: '{name}' takes one value.")
        values = [str(item) for item in (value if isinstance(value, list) else [value])]
        if value is not None:
            context.default_map[str(known[name].name)] = values if several else values[0]
    return path
