"""Reading an experiment file. Every key and value is checked before anything is trained."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import product
from pathlib import Path
from typing import Any

from glyphcli.corpus.options import ReadOptions
from glyphcli.digests import check_rereadable
from glyphcli.errors import GlyphError, require, suggest
from glyphcli.kinds import MODEL_KINDS, ModelKind
from glyphcli.options import Options, option, read_yaml, with_known_keys
from glyphcli.settings import ENCODERS, AutoencoderSettings, ClassifierSettings, DecisionOptions, HybridSettings

_KINDS = {method: kind for kind in MODEL_KINDS.values() for method in kind.methods}
# A command that trains one method is another name for it.
_ALIASES = {kind.command: method for method, kind in _KINDS.items() if len(kind.methods) == 1}
_DECISION_KEYS = ("rule", "threshold", "backoff")
_QUICK_METHODS = [
    "glyph",
    {"method": "glyph", "fast": True, "name": "glyph --fast"},
    {"method": "glyph", "network": True, "name": "glyph --network"},
    "clcnn",
    "char-svm",
    "fasttext",
]
_QUICK_FOLDS = 3


@dataclass(frozen=True)
class Data:
    name: str
    train: Path
    tests: tuple[Path, ...]
    folds: int  # used without tests
    read_options: ReadOptions


@dataclass(frozen=True)
class Method:
    """One row of the table. `swept` holds its values of the options that were given as lists."""

    name: str
    swept: dict[str, Any]
    kind: ModelKind
    settings: ClassifierSettings
    decision: DecisionOptions
    inputs: dict[str, Path]
    # A `dim` beside the cae embedding asks for an autoencoder of that size.
    autoencoder: AutoencoderSettings | None
    unlabelled: tuple[Path, ...]

    @property
    def needs(self) -> int:
        """Of an encoder, and of rows to distil it into. Only a run can tell whether it has them, so it goes first."""
        return len(self.settings.changed().keys() & {"pretrained", "distil"})

    @property
    def files(self) -> list[Path]:
        """All that it reads beside the corpus."""
        encoder = self.settings.encoder_folder if isinstance(self.settings, HybridSettings) else None
        return [*self.inputs.values(), *self.unlabelled, *filter(None, [encoder])]

    @property
    def label(self) -> str:
        return " ".join([self.name, *(f"{key}={value}" for key, value in self.swept.items())])


@dataclass(frozen=True)
class Run:
    data: Data
    method: Method
    fold: int | None


@dataclass(frozen=True)
class Experiment:
    runs: list[Run]

    @property
    def has_sweep(self) -> bool:
        return any(run.method.swept for run in self.runs)

    @property
    def files(self) -> set[Path]:
        return {path for run in self.runs for path in (run.data.train, *run.data.tests, *run.method.files)}


@dataclass(frozen=True)
class _Folds(Options):
    folds: int = option(5, "Folds of cross-validation.", least=2)


@dataclass(frozen=True)
class _Folders:
    data: Path
    experiment: Path

    def find(self, name: Any) -> Path:
        path = self._path(name)
        require(path.exists(), f"There is no file {path}. Check the path, or give --data-dir.")
        check_rereadable(path)
        return path.resolve()

    def with_encoder_found(self, settings: ClassifierSettings) -> ClassifierSettings:
        """What is no folder is a model's name."""
        if not isinstance(settings, HybridSettings) or settings.pretrained in (None, *ENCODERS):
            return settings
        is_folder = self._path(settings.pretrained).is_dir()
        return replace(settings, pretrained=str(self.find(settings.pretrained))) if is_folder else settings

    def _path(self, name: Any) -> Path:
        """One that begins with ./ is beside the experiment file, even under --data-dir."""
        return (self.experiment if str(name).startswith("./") else self.data) / Path(str(name)).expanduser()


def few_label_methods(unlabelled: list[Path], pretrained: str | None, *, distil: bool) -> list[dict[str, Any]]:
    """A method for each of `glyph train`'s ways to do with few labels that these options ask for."""
    HybridSettings(pretrained=pretrained, distil=distil)  # checks them
    given = {"method": "glyph", "unlabelled": unlabelled}
    methods = [given | {"name": "glyph --unlabelled"}] if unlabelled else []
    methods += [given | {"name": "glyph --pretrained", "pretrained": pretrained}] if pretrained else []
    return methods + ([given | {"name": "glyph --distil", "pretrained": pretrained, "distil": True}] if distil else [])


def load_experiment(
    path: Path, data_folder: Path | None, read_options: ReadOptions, more_methods: Sequence[dict[str, Any]] = ()
) -> Experiment:
    """The runs of a YAML file or, for a corpus, of a quick set of methods and `more_methods`."""
    if path.suffix.lower() not in (".yaml", ".yml"):
        quick = {"corpora": [{"train": str(path), "folds": _QUICK_FOLDS}], "methods": [*_QUICK_METHODS, *more_methods]}
        return Experiment(list(_runs(quick, _Folders(Path(), Path()), read_options)))
    require(not more_methods, f"Give unlabelled, pretrained and distil in {path}, as keys of a glyph method.")
    values = read_yaml(path)
    try:
        return Experiment(list(_runs(values, _Folders(data_folder or path.parent, path.parent), read_options)))
    except GlyphError as error:
        raise GlyphError(f"{path}: {error}") from None


def _runs(values: Mapping[str, Any], folders: _Folders, read_options: ReadOptions) -> Iterator[Run]:
    values = _entry(values, "the file", ["corpora", "methods", "seeds"], required=["corpora", "methods"])
    corpora = [_data(entry, folders, read_options) for entry in _entries(values["corpora"], "train")]
    names = [data.name for data in corpora]
    require(len(set(names)) == len(names), "Two corpora have the same name. Give each a 'name'.")
    labels = set()
    for entry in _entries(values["methods"], "method"):
        seeds, only = (
            _listed(entry.pop("seeds", values.get("seeds", 0))),
            _listed(entry.pop("corpora", names)),
        )
        for name in only:
            require(name in names, f"No corpus is named '{name}'. {suggest(str(name), names)}")
        for method, data in product(_methods(entry, folders), (data for data in corpora if data.name in only)):
            require(
                (method.label, data.name) not in labels,
                f"Two methods are called '{method.label}'. Give each a 'name'.",
            )
            labels.add((method.label, data.name))
            for seed, fold in product(seeds, [None] if data.tests else range(data.folds)):
                yield Run(data, replace(method, settings=replace(method.settings, seed=seed)), fold)


def _data(entry: dict[str, Any], folders: _Folders, read_options: ReadOptions) -> Data:
    entry = _entry(entry, "a corpus", ["name", "train", "test", "folds", *ReadOptions.file_keys()], required=["train"])
    require(not ("test" in entry and "folds" in entry), "A corpus has both 'test' and 'folds'. Keep one.")
    train = folders.find(entry["train"])
    timed = read_options.time_column or "time-column" in entry
    require("test" in entry or not timed, "Folds cannot follow a time column. Give the later rows as a 'test' file.")
    return Data(
        name=str(entry.get("name", entry["train"])),
        train=train,
        tests=tuple(folders.find(test) for test in _listed(entry.get("test", []), empty=True)),
        folds=_Folds(entry.get("folds", _Folds.folds)).folds,
        read_options=ReadOptions.from_mapping(read_options.changed() | _only(entry, ReadOptions.file_keys())),
    )


def _methods(entry: dict[str, Any], folders: _Folders) -> Iterator[Method]:
    given = str(entry.get("method", entry.get("name")))
    method = _ALIASES.get(given, given)
    if "method" not in entry and method not in _KINDS:
        keys = (key for kind in _KINDS.values() for key in kind.settings.file_keys())
        _entry(entry, "a method", ["method", "name", *keys], ["method"])
    require(method in _KINDS, f"Unknown method '{method}'. {suggest(method, _KINDS)}")
    kind = _KINDS[method]
    setting_keys = [key for key in kind.settings.file_keys() if key not in ("seed", "holdout", "method")]
    file_keys = [*kind.inputs, *["unlabelled"] * kind.learns_from_unlabelled]
    entry = _entry(entry, method, ["method", "name", "seeds", "corpora", *setting_keys, *file_keys, *_DECISION_KEYS])
    # As with `test`, a list is all of its files and no sweep.
    unlabelled = tuple(map(folders.find, _listed(entry.pop("unlabelled", None) or [], empty=True)))
    options = {key: value for key, value in entry.items() if key not in ("method", "name")}
    fixed = {"holdout": 0} | _only({"method": method}, kind.settings.file_keys())
    for values in product(*map(_listed, options.values())):
        chosen = dict(zip(options, values, strict=True))
        own_codes = "dim" in chosen and chosen.get("embedding", "cae") == "cae" and "cae" not in chosen
        settings = kind.settings.from_mapping(_only(chosen, setting_keys) | fixed)
        decision = DecisionOptions.from_mapping(_only(chosen, _DECISION_KEYS))
        checked = chosen | _values(decision) | _values(settings)  # a `top` here is the baseline's
        yield Method(
            name=str(entry.get("name", method)),
            swept={key: checked[key] for key in chosen if isinstance(options[key], list)},
            kind=kind,
            settings=folders.with_encoder_found(settings),
            decision=decision,
            inputs={key: folders.find(path) for key, path in _only(chosen, kind.inputs).items() if path is not None},
            autoencoder=AutoencoderSettings(dim=chosen["dim"]) if own_codes else None,
            unlabelled=unlabelled,
        )


def _values(options: Options) -> dict[str, Any]:
    """By their keys in a file. Whole numbers lose their `.0`, because they become part of a method's label."""
    values = {key: getattr(options, name) for key, name in options.file_keys().items()}
    return values | {key: int(value) for key, value in values.items() if isinstance(value, float) and value % 1 == 0}


def _entries(values: Any, short_for: str) -> list[dict[str, Any]]:
    """A list of mappings; a bare word stands for `{short_for: word}`, and a mapping's keys for names."""
    if isinstance(values, dict) and all(isinstance(each, dict | None) for each in values.values()):
        values = [{"name": name} | (each or {}) for name, each in values.items()]
    return [dict(each) if isinstance(each, dict) else {short_for: each} for each in _listed(values)]


def _entry(values: Mapping[str, Any], what: str, keys: list[str], required: list[str] | None = None) -> dict[str, Any]:
    entry = with_known_keys(values, keys, what)
    for key in required or ():
        require(entry.get(key), f"'{key}' is missing from {what}.")
    return entry


def _only(values: Mapping[str, Any], keys: Any) -> dict[str, Any]:
    return {key: value for key, value in values.items() if key in keys}


def _listed(value: Any, *, empty: bool = False) -> list[Any]:
    require(empty or value != [], "A list is empty. Give it a value, or remove its key.")
    return value if isinstance(value, list) else [value]
