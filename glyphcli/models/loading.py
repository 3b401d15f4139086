"""Opening a model of any kind, importing only what that kind needs."""

from pathlib import Path

from glyphcli.artifacts import Artifact, blaming, load_artifact, read_header
from glyphcli.corpus.files.formats import TABLE_NAME
from glyphcli.errors import GlyphError
from glyphcli.kinds import MODEL_KINDS
from glyphcli.models.base import Model
from glyphcli.threads import delaying_forks


@delaying_forks()
def load(path: str | Path) -> Model:
    """The model saved at `path`. No code from the file is ever run."""
    if TABLE_NAME.search(str(path)) and Path(path).is_file() and not read_header(Path(path)):
        raise GlyphError(f"{path} looks like a corpus, not a model. Name the model first; `eval` takes --data.")
    artifact = load_artifact(Path(path), *MODEL_KINDS)
    with blaming(Path(path)):
        return model_of(artifact)


def model_of(artifact: Artifact) -> Model:
    return MODEL_KINDS[artifact.kind].load_class()(artifact)
