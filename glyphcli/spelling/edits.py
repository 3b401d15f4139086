"""A change to a text as it was typed."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Edit:
    """`typed`, which is `text[start:end]`, is read as `read`."""

    start: int
    end: int
    typed: str
    read: str
    kind: str


def with_edits(text: str, edits: list[Edit]) -> str:
    ends = [0, *(edit.end for edit in edits)]
    return (
        "".join(text[end : edit.start] + edit.read for end, edit in zip(ends, edits, strict=False)) + text[ends[-1] :]
    )
