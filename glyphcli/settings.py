"""Every setting of every method. A setting left at None follows from the corpus's size and shape."""

from dataclasses import dataclass, replace
from pathlib import Path
from typing import Literal, Self

from glyphcli.errors import require
from glyphcli.options import Options, option

TokenizerName = Literal["mecab", "space", "chars"]
BaselineMethod = Literal["char-svm", "char-tfidf", "word-tfidf", "bow-svm", "lsi", "lda", "fasttext"]
Measure = Literal["accuracy", "micro-f1", "macro-f1", "lowest-recall", "precision"]
# Short names for --pretrained.
ENCODERS = {"small": "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"}
_TOKENIZER_HELP = "mecab, space (text that is already segmented) or chars."


@dataclass(frozen=True)
class RunOptions(Options):
    """Where and how training runs, as opposed to what it learns."""

    device: Literal["auto", "cpu", "cuda"] = option("auto", "auto uses a GPU when there is one.")
    resume: bool = option(False, "Go on from the checkpoint of an interrupted run.")
    checkpoint_seconds: float = option(30.0, "Seconds between checkpoints.", least=0)
    checkpoints: Path | None = option(None, "Folder for checkpoints; by default a hidden one beside the output.")


@dataclass(frozen=True)
class AutoencoderSettings(Options):
    seed: int = option(0, "Seed of training.", least=0, below=2**32)
    dim: int = option(64, "Size of a character's code.", least=8, most=256)
    epochs: float | None = option(None, "Passes over the glyphs.", above=0)
    learning_rate: float = option(5e-3, "Adam's peak rate.", above=0)


@dataclass(frozen=True)
class TextSettings(Options):
    seed: int = option(0, "Seed of the split and of training.", least=0, below=2**32)
    holdout: float = option(0.1, "Share of rows kept for `glyph eval`; 0 trains on all.", least=0, below=1)
    normalize: Literal["nfkc", "none"] = option("nfkc", "Unicode normalisation; the model remembers it.")

    def normalised_like(self, form: str, source: Path | None) -> Self:
        """These settings with the normalisation that an input was made with."""
        require(self.normalize in ("nfkc", form), f"{source} is normalised. Make it again with --normalize none.")
        return replace(self, normalize=form)  # type: ignore[arg-type]


@dataclass(frozen=True)
class ClassifierSettings(TextSettings):
    class_weight: Literal["none", "balanced"] = option("none", "balanced gives rare labels equal weight.")

    @property
    def balanced(self) -> bool:
        return self.class_weight == "balanced"

    @property
    def libraries(self) -> tuple[str, ...]:
        """Slow imports that only these settings need, for a caller that times the training alone."""
        return ()


@dataclass(frozen=True)
class NetworkSettings(ClassifierSettings):
    epochs: float | None = option(None, "Passes over the corpus.", above=0)
    learning_rate: float | None = option(None, "Adam's peak rate.", above=0)


@dataclass(frozen=True)
class HybridSettings(NetworkSettings):
    fast: bool = option(False, "Skip the search for the settings that suit this corpus best.")
    network: bool = option(False, "Add a CNN over glyph codes. --epochs and --learning-rate add it too.")
    lookalikes: bool = option(True, "Read look-alikes, equal forms and other disguises as they were meant.")
    labelled_only: bool = option(False, "Learn nothing from rows with a blank label.")
    pretrained: str | None = option(None, "Add a sentence encoder: small, a Hugging Face model's name, or a folder.")
    distil: bool = option(False, "Let the encoder label the unlabelled rows, and save the model without it.")

    def __post_init__(self) -> None:
        super().__post_init__()
        require(self.pretrained != "", "--pretrained is empty. Give it small, a model's name, or a folder.")
        require(self.pretrained or not self.distil, "--distil needs an encoder to learn from. Add --pretrained small.")
        require(not (self.distil and self.labelled_only), "--distil needs unlabelled rows. Drop --labelled-only.")

    @property
    def has_network(self) -> bool:
        return self.network or self.epochs is not None or self.learning_rate is not None

    @property
    def encoder_folder(self) -> Path | None:
        folder = Path(self.pretrained) if self.pretrained and self.pretrained not in ENCODERS else None
        return folder if folder and folder.is_dir() else None

    @property
    def libraries(self) -> tuple[str, ...]:
        return ("torch",) * self.has_network + ("sentence_transformers",) * bool(self.pretrained)


@dataclass(frozen=True)
class ClcnnSettings(NetworkSettings):
    wildcard: float = option(0.2, "Chance that a character is blanked in training.", least=0, below=1)
    arch: Literal["wide", "deep"] = option("wide", "One wide layer, or the paper's deep stack.")
    embedding: Literal["cae", "pca", "lookup", "unicode"] = option("cae", "What stands for a character.")
    dim: int = option(64, "Size of pca and lookup codes.", least=8, most=256)
    window: int | None = option(None, "Characters that the network reads at once.", least=3, most=100_000)


@dataclass(frozen=True)
class VectorSettings(TextSettings):
    tokenizer: TokenizerName = option("mecab", _TOKENIZER_HELP)
    dim: int = option(200, "Size of a word vector.", least=8, most=1024)
    epochs: int | None = option(None, "Passes over the text.", least=1)
    min_count: int | None = option(None, "Rarer words get their vectors from subwords alone.", least=1)


@dataclass(frozen=True)
class TitleSettings(NetworkSettings):
    tokenizer: TokenizerName | None = option(None, f"{_TOKENIZER_HELP} By default, that of the vectors, or mecab.")
    level_transfer: bool = option(True, "Start each level from the one above; without it, the paper's CNN(Full).")


@dataclass(frozen=True)
class BaselineSettings(ClassifierSettings):
    method: BaselineMethod = option("char-svm", "Which baseline to train.")
    top: int | None = option(None, "Keep only this many of the most frequent features.", least=1)
    topics: int | None = option(None, "Topics of lsi and lda.", least=1, most=5000)
    c: float | None = option(None, "Inverse strength of the regulariser.", above=0)
    epochs: int | None = option(None, "Passes of fasttext and lda.", least=1)
    tokens: Literal["chars", "words"] = option("chars", "What fasttext reads.")

    @property
    def libraries(self) -> tuple[str, ...]:
        return ("fasttext",) if self.method == "fasttext" else ("sklearn.svm", "sklearn.decomposition")


@dataclass(frozen=True)
class DecisionOptions(Options):
    """How scores become labels, for any model."""

    rule: Literal["best", "descend"] = option("best", "best ranks whole paths; descend decides level by level.")
    threshold: float | None = option(None, "Score that a label needs, instead of the tuned ones.", least=0, most=1)
    backoff: bool = option(False, "Answer with the parent when no child is confident.")
    top: int | None = option(None, "Give this many best labels, whatever the rule.", least=1)
    min_score: float = option(0.0, "Drop labels that score lower, which may leave none.", least=0, most=1)
    precision: float | None = option(
        None, "Answer only where answers are right this often, such as 0.95.", above=0, below=100
    )
    per_label: bool = option(False, "Ask that --precision of each label, not just overall.")

    def __post_init__(self) -> None:
        super().__post_init__()
        require(self.precision or not self.per_label, "--per-label is for --precision. Give both, or neither.")
        if self.precision:
            require(
                not 1 <= self.precision < 50, "--precision is a share under 1, such as 0.99, or 50 to 99.9 in percent."
            )
            others = " or --".join(sorted(self.changed().keys() - {"precision", "per-label"}))
            require(not others, f"--precision holds for the model's usual answers, so it cannot go with --{others}.")
            object.__setattr__(self, "precision", self.precision / 100 if self.precision > 1 else self.precision)
