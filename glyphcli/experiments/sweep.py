"""The plot of a sweep: the score against the swept option, a line for each method."""

from collections import Counter, defaultdict
from pathlib import Path

from glyphcli.experiments.summary import Row, by_test
from glyphcli.inspection.figures import figure, plain


def plot_sweep(rows: list[Row], path: Path) -> None:
    panels = [rivals for rivals in by_test(rows) if any(row.swept for row in rivals)]
    with figure(path, len(panels), 1, (7, 4.2 * len(panels))) as grid:
        for axes, rivals in zip(grid[:, 0], panels, strict=True):
            values = {(key, str(value)) for row in rivals for key, value in row.swept.items()}
            key = Counter(key for key, _ in sorted(values)).most_common(1)[0][0]
            ticks = list(dict.fromkeys(row.swept[key] for row in rivals if key in row.swept))
            if all(isinstance(tick, int | float) for tick in ticks):
                ticks.sort()
            lines = defaultdict(list)
            for row in rivals:
                others = (f"{name}={value}" for name, value in row.swept.items() if name != key)
                lines[" ".join([row.series, *others])].append(row)
            for nth, (name, line) in enumerate(lines.items()):
                scores, spreads = (
                    [100 * side["micro_f1"] for side in sides]
                    for sides in zip(*((row.mean, row.spread) for row in line), strict=True)
                )
                style = {"label": plain(name), "color": f"C{nth}"}
                if key in line[0].swept:
                    places = [ticks.index(row.swept[key]) for row in line]
                    axes.errorbar(places, scores, spreads, marker="o", capsize=3, **style)
                else:
                    axes.axhline(scores[0], linestyle="--", linewidth=1, **style)
            axes.set_xticks(range(len(ticks)), [plain(str(tick)) for tick in ticks])
            axes.set(title=plain(f"{rivals[0].corpus}, {rivals[0].test}"), xlabel=key, ylabel="micro-F1, %")
            axes.grid(alpha=0.3)
            axes.legend()
