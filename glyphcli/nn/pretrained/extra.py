"""Importing the extra, which takes several seconds, or saying how to get it."""

from glyphcli.errors import require

# Earlier releases run any code that they find in a model's folder.
_OLDEST_MAJOR = 6


def require_extra(needed_by: str) -> None:
    try:
        from sentence_transformers import __version__ as version
    except ImportError:
        version = "0"
    require(
        int(version.partition(".")[0]) >= _OLDEST_MAJOR,
        f"{needed_by} needs the extra 'pretrained'. In glyph's clone, run: pip install \".[pretrained]\" "
        f'(or, anywhere: pip install "sentence-transformers>={_OLDEST_MAJOR}" "transformers>=5.3").',
    )
