"""Opening an encoder, from the hub, a folder or a model's own copy. None of its code is ever run."""

import logging
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import numpy as np
import torch
from huggingface_hub import file_exists
from huggingface_hub.utils import are_progress_bars_disabled, disable_progress_bars
from sentence_transformers import SentenceTransformer
from transformers.utils import logging as transformers_logging

from glyphcli.artifacts import Arrays
from glyphcli.console import note, shows_bars
from glyphcli.errors import GlyphError, require
from glyphcli.settings import ENCODERS

# A repository's own settings could otherwise have a pickle opened, or compiled kernels fetched and run.
_NO_CODE = {"weights_only": True, "attn_implementation": None, "use_kernels": False, "allow_all_kernels": False}


def fetch(name: str) -> SentenceTransformer:
    """`name` is one of `ENCODERS`, a folder, or a model on the Hugging Face hub."""
    source = ENCODERS.get(name, name)
    is_local, trouble = Path(source).exists(), None
    if not is_local:
        require(not source.startswith((".", "/", "~")), f"There is no folder {source}. Check --pretrained.")
        note(f"Opening {source}, which is downloaded the first time.")
    try:
        with _hushed(bars=shows_bars() and not is_local):
            trouble = None if is_local else _trouble_with_hub(source)
            return _opened(source, offline=is_local or trouble is not None)
    except (GlyphError, MemoryError):
        raise
    except Exception as error:  # the hub, its client and each kind of model fail in ways of their own
        if "trust_remote_code" in str(error):
            raise GlyphError(f"{source} comes with code of its own, which glyph never runs. Choose another.") from error
        cause = (str(trouble or error).strip() or type(error).__name__).splitlines()[0].rstrip(".")
        fix = (
            "Name a folder that sentence-transformers saved"
            if is_local
            else "Check the network and the name, such as small"
        )
        raise GlyphError(f"Cannot {'open' if is_local else 'download'} {source}: {cause}. {fix}.") from error


def _trouble_with_hub(source: str) -> Exception | None:
    """One question, because offline the library retries every file for minutes, even those that it has."""
    try:
        file_exists(source, "config.json")
    except Exception as error:  # whatever it is, the cache may still have the model
        return error
    return None


def stored(model: SentenceTransformer) -> Arrays:
    """The bytes of each of its files. This rounds the weights to 16 bits, in `model` too, which halves them."""
    for weights in model.parameters():
        weights.data = weights.data.half()
    with tempfile.TemporaryDirectory(prefix="glyph-") as folder, _hushed(bars=False):
        model.save(folder, create_model_card=False)
        paths = sorted(path for path in Path(folder).rglob("*") if path.is_file())
        files = {path.relative_to(folder).as_posix(): np.fromfile(path, np.uint8) for path in paths}
    model.float()
    return files


def restored(files: Arrays) -> SentenceTransformer:
    """The library opens nothing but folders."""
    with tempfile.TemporaryDirectory(prefix="glyph-", ignore_cleanup_errors=True) as name, _hushed(bars=False):
        folder = Path(name).resolve()
        for relative, contents in files.items():
            path = (folder / relative).resolve()
            require(path.is_relative_to(folder), "This model's encoder is not as glyph wrote it. Train it again.")
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_bytes(contents.data)
        return _opened(str(folder), offline=True)


def _opened(source: str, *, offline: bool) -> SentenceTransformer:
    model = SentenceTransformer(
        source,
        device="cpu",
        trust_remote_code=False,
        local_files_only=offline,
        model_kwargs=_NO_CODE | {"dtype": torch.float32},
    )
    # Such a model opens any address or file that a text names.
    is_for_text = set(model.modalities) <= {"text", "message"}
    require(is_for_text, f"{source} also reads pictures or sound. Choose an encoder of text alone.")
    return model.float().eval()


@contextmanager
def _hushed(*, bars: bool) -> Iterator[None]:
    """The libraries report every file and every retry. The caller's own settings come back afterwards."""
    loggers = [logging.getLogger(name) for name in ("sentence_transformers", "transformers", "huggingface_hub")]
    levels, hides = [each.level for each in loggers], transformers_logging.is_progress_bar_enabled() and not bars
    hub_had_none = are_progress_bars_disabled()
    for logger in loggers:
        logger.setLevel(logging.CRITICAL)
    if hides:
        transformers_logging.disable_progress_bar()
    try:
        yield
    finally:
        if hides:
            transformers_logging.enable_progress_bar()  # and the hub's with them
            if hub_had_none:
                disable_progress_bars()
        for logger, level in zip(loggers, levels, strict=True):
            logger.setLevel(level)
