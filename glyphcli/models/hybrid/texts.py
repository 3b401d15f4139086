"""The training texts in each form that a member learns from, and the speller, which is fitted beside the members."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass

from glyphcli.artifacts import Arrays, Artifact, Part
from glyphcli.models.hybrid.teaching.language import clean_passages
from glyphcli.models.task import Task
from glyphcli.spelling.fit import fit_speller
from glyphcli.spelling.form_tables import form_tables
from glyphcli.spelling.forms import Forms
from glyphcli.spelling.speller import Speller
from glyphcli.text.normalising import code_points
from glyphcli.text.ragged import Ragged
from glyphcli.threads import meanwhile

# Past this, counting n-grams for both at once would raise the peak of memory by half.
_MOST_CHARACTERS_SIDE_BY_SIDE = 15_000_000


@dataclass(frozen=True)
class Texts:
    """In the forms of a `Batch`. Labelled rows are taken to be as they were meant."""

    surface: Ragged
    folded: Ragged
    # Folded too.
    held_out: Ragged
    unlabelled: Ragged
    unlabelled_meant: Ragged
    forms: Forms | None
    # Waits until the speller is fitted, and adds it to the model.
    speller: Callable[[], Speller | None]


@contextmanager
def prepared_texts(model: Artifact, task: Task, more: list[str], glyphs: Arrays | None) -> Iterator[Texts]:
    """`more` are the unlabelled texts. Without `glyphs`, there is no speller."""
    form, seed = task.settings.normalize, task.settings.seed
    given = [code_points(texts, form, lower=True) for texts in (task.rows.texts, task.held_out.texts, more)]
    if glyphs is None:
        yield Texts(given[0], given[0], given[1], given[2], given[2], None, lambda: None)
        return
    forms = Forms.stored(form_tables())
    surface, held_out, unlabelled = map(forms.visible, given)

    def fit() -> Speller:
        speller = fit_speller(surface, glyphs, form, seed)
        clean = clean_passages(unlabelled, speller) if more else None
        return fit_speller(surface, glyphs, form, seed, clean) if clean else speller

    def added() -> Speller:
        model.add("characters", Part({}, glyphs))
        model.add("speller", fitted().stored)
        return fitted()

    with meanwhile(fit) as fitted:
        if len(surface.values) > _MOST_CHARACTERS_SIDE_BY_SIDE:
            fitted()
        meant = fitted().for_members(unlabelled)[1] if more else unlabelled
        yield Texts(surface, forms.fold(surface), forms.fold(held_out), unlabelled, meant, forms, added)
