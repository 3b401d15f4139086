"""The one table of what an artifact can be, and of the models among them."""

from collections.abc import Callable
from dataclasses import dataclass
from importlib import import_module
from typing import Any, get_args

from glyphcli.settings import (
    BaselineMethod,
    BaselineSettings,
    ClassifierSettings,
    ClcnnSettings,
    HybridSettings,
    TitleSettings,
)


@dataclass(frozen=True)
class ModelKind:
    """Its code is named rather than imported, so that one kind never loads another's libraries."""

    command: str
    settings: type[ClassifierSettings]
    # Under `glyphcli.models`: a `Model`, and `trainer(corpus, settings, run, **inputs)`, which gives its artifact.
    model: str
    trainer: str
    # In an experiment file: what the kind is called, and the files that it may be given.
    methods: tuple[str, ...]
    inputs: tuple[str, ...] = ()
    learns_from_unlabelled: bool = False

    def load_class(self) -> Callable[..., Any]:
        return _imported(self.model)

    def load_trainer(self) -> Callable[..., Any]:
        return _imported(self.trainer)


@dataclass(frozen=True)
class Kind:
    # As messages name it.
    description: str
    # The papers' networks are `torch.save` files.
    suffix: str = ".npz"
    # zlib's level. Kinds without one are mostly floating-point noise, which would only be slower to open.
    compression: int | None = None
    model: ModelKind | None = None


def _model(kind: ModelKind, **storage: Any) -> Kind:
    return Kind(f"a model from `glyph {kind.command}`", model=kind, **storage)


KINDS = {
    "glyphs": Kind("glyph images (from `glyph render`)", compression=6),
    "autoencoder": Kind("an autoencoder (from `glyph train-cae`)", ".pt"),
    "codes": Kind("a code table", compression=6),
    "embedded": Kind("an embedded corpus (from `glyph embed`)", compression=1),
    "vectors": Kind("word vectors (from `glyph train-vectors`)"),
    "checkpoint": Kind("a training checkpoint"),
    "hybrid": _model(
        ModelKind(
            "train",
            HybridSettings,
            "hybrid.model:HybridModel",
            "hybrid.train:train_hybrid",
            ("glyph",),
            ("cae",),
            learns_from_unlabelled=True,
        ),
        compression=1,
    ),
    "clcnn": _model(
        ModelKind(
            "train-clcnn",
            ClcnnSettings,
            "clcnn.model:ClcnnModel",
            "clcnn.train:train_clcnn",
            ("clcnn",),
            ("cae", "glyphs"),
        ),
        suffix=".pt",
    ),
    "title": _model(
        ModelKind(
            "train-title",
            TitleSettings,
            "title.model:TitleModel",
            "title.train:train_title",
            ("title",),
            ("vectors", "fine-tune", "user-dict"),
        ),
        suffix=".pt",
    ),
    "baseline": _model(
        ModelKind(
            "baseline",
            BaselineSettings,
            "baselines.model:BaselineModel",
            "baselines.train:train_baseline",
            get_args(BaselineMethod),
        )
    ),
}
MODEL_KINDS = {name: kind.model for name, kind in KINDS.items() if kind.model}


def _imported(name: str) -> Any:
    module, attribute = name.split(":")
    return getattr(import_module(f"glyphcli.models.{module}"), attribute)
