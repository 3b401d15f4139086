"""What an artifact is, and how its training went (the paper's figure 5)."""

from pathlib import Path
from typing import Any

from glyphcli.artifacts import Artifact
from glyphcli.corpus.labels.tree import LabelTree
from glyphcli.kinds import KINDS
from glyphcli.tables import Table

_LABELS_SHOWN = 100


def describe(path: Path, artifact: Artifact) -> Table:
    meta = artifact.meta
    facts: dict[str, Any] = {
        "kind": f"{artifact.kind}: {KINDS[artifact.kind].description}",
        "written by": f"glyph {meta['glyph_version']}, format {meta['format_version']}",
    }
    if path.is_file():  # a pipe has no size
        facts["size"] = f"{path.stat().st_size / 1e6:.2f} MB"
    if labels := meta.get("labels"):
        classes = labels["classes"]
        facts["task"] = LabelTree.stored(labels).describe()
        facts["labels"] = ", ".join(classes[:_LABELS_SHOWN] + ["…"] * (len(classes) > _LABELS_SHOWN))
    origin = {key: value for key, value in meta.get("origin", {}).items() if value and key != "options"}
    origin |= {option: ", ".join(names) for option, names in origin.pop("columns", {}).items()}
    facts |= {"origin" if key == "path" else key: value for key, value in origin.items()}
    facts |= {key: meta[key] for key in ("fonts", "squared_error", "pca_squared_error") if key in meta}
    unset = {"pretrained": "none"}
    settings = meta.get("settings", {}).items()
    facts |= {key: unset.get(key, "automatic") if value is None else value for key, value in settings}
    facts |= {f"n-grams' {key}": value for key, value in meta.get("ngrams", {}).get("tuning", {}).items()}
    facts |= {f"last {key}": value for point in meta.get("curve", [])[-1:] for key, value in point.items()}
    return Table(str(path), ["", ""], [[key.replace("_", " "), _spelt(value)] for key, value in facts.items()], 2)


def plot_curves(curves: dict[str, list[dict[str, float]]], path: Path) -> None:
    from glyphcli.inspection.figures import figure, plain

    with figure(path, 1, 1, (8, 4.5)) as grid:
        axes = grid[0, 0]
        for nth, (name, curve) in enumerate(curves.items()):
            for key, side, line in (("loss", "training", "--"), ("validation_loss", "validation", "-")):
                if key in curve[0]:
                    steps, losses = ([point[each] for point in curve] for each in ("step", key))
                    axes.plot(steps, losses, line, color=f"C{nth}", label=plain(f"{name}, {side}"))
        axes.set(xlabel="step", ylabel="loss", ylim=(0, None))
        axes.grid(alpha=0.3)
        axes.legend()


def _spelt(value: Any) -> str:
    return ", ".join(value) if isinstance(value, list) else f"{value:.4g}" if isinstance(value, float) else str(value)
