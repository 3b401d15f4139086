"""Where a step's artifact goes, and where its left-out inputs come from."""

import os
import re
import shutil
from collections.abc import Iterable, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from glyphcli.artifacts import Artifact, read_header
from glyphcli.console import note
from glyphcli.digests import value_digest
from glyphcli.kinds import KINDS
from glyphcli.options import Options
from glyphcli.outputs.guards import check_output
from glyphcli.outputs.writing import is_stream
from glyphcli.settings import RunOptions

_LONGEST_NAME_BYTES = 150


class Step:
    """One command that writes an artifact. Making it checks that the output can be written."""

    def __init__(self, output: Path | None, workdir: Path, inputs: Iterable[Path | None]) -> None:
        self._output, self.workdir = output, workdir
        self._checkpoints: Path | None = None
        check_output(output or workdir / "artifact", inputs, "artifact")

    def previous(self, kind: str) -> Path | None:
        """The newest artifact of `kind` in the work folder. With -o there is none: Make could not see it."""
        return None if self._output else newest(self.workdir, kind)

    def with_checkpoints(self, run: RunOptions, *identity: object) -> RunOptions:
        """`run` with a checkpoint folder that only a run of the same `identity` will find."""
        folder = self._output.parent if self._output and not is_stream(self._output) else self.workdir
        self._checkpoints = (run.checkpoints or folder) / f".glyph-checkpoints-{_digest((self._output, identity))}"
        if run.resume and not self._checkpoints.exists():
            note("No checkpoint of this corpus and these settings was found, so training starts afresh.")
        return replace(run, checkpoints=self._checkpoints)

    def save(self, artifact: Artifact, name: str) -> None:
        """Write to -o, or else into the work folder under `name`, sparing a read-only or another corpus's artifact."""
        path = self._output
        if path is None:
            from filelock import FileLock

            suffix = KINDS[artifact.kind].suffix
            path = self.workdir / f"{name}{suffix}"
            with FileLock(self.workdir / ".lock"):
                is_foreign = _source(read_header(path) or {}) not in (None, _source(artifact.meta))
                if is_foreign or (path.exists() and not os.access(path, os.W_OK)):
                    path = self.workdir / f"{name}.{_digest(_source(artifact.meta))}{suffix}"
                artifact.save(path)
        else:
            artifact.save(path)
        if self._checkpoints:
            shutil.rmtree(self._checkpoints, ignore_errors=True)
        note(f"Wrote {path}")


def newest(workdir: Path, kind: str) -> Path | None:
    return max(artifacts_in(workdir, kind), key=lambda path: path.stat().st_mtime_ns, default=None)


def artifacts_in(workdir: Path, *kinds: str) -> list[Path]:
    suffixes = {KINDS[kind].suffix for kind in kinds}
    paths = sorted(path for path in workdir.glob("*") if path.suffix in suffixes)
    headers = {path: read_header(path) for path in paths}
    for path in (path for path, header in headers.items() if header is None):
        note(f"Passing over {path}, which is damaged or not a file that glyph wrote.")
    return [path for path, header in headers.items() if header and header["kind"] in kinds]


def artifact_name(sources: Sequence[Path | str], method: str, *groups: Options, **inputs: Path | None) -> str:
    """Such as `corpus.clcnn.arch-deep.seed-1`: the corpus, the method, and whatever is not a default."""
    changed = {key: value for group in groups for key, value in group.changed().items() if value != method}
    changed |= {key.replace("_", "-"): _short(path.stem) for key, path in inputs.items() if path}
    # An embedded corpus stands for the corpus and the codes that it was made of.
    corpus, _, codes = "+".join(map(_stem, sources)).partition(".embedded")
    words = [corpus, method + codes, *(_word(*setting) for setting in changed.items())]
    name = re.sub(r"[^\w.+-]", "_", ".".join(words))
    if len(name.encode()) > _LONGEST_NAME_BYTES:
        return f"{name.encode()[:_LONGEST_NAME_BYTES].decode(errors='ignore')}.{_digest(name)}"
    return name


def _stem(source: Path | str) -> str:
    return "stdin" if str(source) == "-" else Path(Path(source).absolute().name.removesuffix(".gz")).stem


def _short(stem: str) -> str:
    """An input that was itself named automatically would pass on the names of all its own inputs."""
    return _digest(stem)[:4] if "." in stem else stem


def _word(key: str, value: Any) -> str:
    if isinstance(value, bool):
        return key if value else f"no-{key}"
    if isinstance(value, tuple):
        return f"{key}-{'+'.join(value)}"
    return f"{key}-{value:g}" if isinstance(value, float) else f"{key}-{value}"


def _source(meta: dict[str, Any]) -> str | None:
    origin = meta.get("origin", {})
    return origin.get("sha256") if origin.get("path") == "-" else origin.get("path")


def _digest(value: object) -> str:
    return value_digest(value)[:8]
