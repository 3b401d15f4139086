import argparse
import tempfile
from importlib import import_module
from pathlib import Path

from benchmarks.harness import Bench

NAMES = (
    "accuracy",
    "speed",
    "many_classes",
    "copies",
    "few_labels",
    "beside_setfit",
    "precision",
    "clcnn",
    "title",
    "baselines",
    "scale",
    "workflows",
)

parser = argparse.ArgumentParser(prog="python -m benchmarks", description="Print glyph's figures beside its peers'.")
parser.add_argument("data", type=Path, help="the folder of corpora; docs/benchmarks.md has its layout")
parser.add_argument("names", nargs="*", help=f"any of {', '.join(NAMES)}; all by default")
parser.add_argument("--work", type=Path, help="keep models and vectors here, and reuse the vectors")
arguments = parser.parse_args()
if not arguments.data.is_dir() or not set(arguments.names) <= set(NAMES):
    parser.error(f"give a data folder that exists, and names from {', '.join(NAMES)}")

with tempfile.TemporaryDirectory() as scratch:
    work = arguments.work or Path(scratch)
    work.mkdir(parents=True, exist_ok=True)
    for name in arguments.names or NAMES:
        import_module(f"benchmarks.{name}").run(Bench(arguments.data.resolve(), work.resolve()))
