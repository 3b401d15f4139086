"""The training texts in each form that a member learns from, and the speller, which is fitted on the way."""

from dataclasses import dataclass

from glyphcli.artifacts import Arrays, Artifact, Part
from glyphcli.models.hybrid.model import speller_of
from glyphcli.models.hybrid.teaching.language import clean_passages
from glyphcli.models.task import Task
from glyphcli.spelling.fit import fit_speller
from glyphcli.spelling.form_tables import form_tables
from glyphcli.spelling.forms import Forms
from glyphcli.text.normalising import code_points
from glyphcli.text.ragged import Ragged


@dataclass(frozen=True)
class Texts:
    """In the forms of a `Batch`. Labelled rows are taken to be as they were meant."""

    surface: Ragged
    folded: Ragged
    # Folded too.
    held_out: Ragged
    unlabelled: Ragged
    unlabelled_meant: Ragged


def prepare_texts(model: Artifact, task: Task, more: list[str], glyphs: Arrays | None) -> Texts:
    """`more` are the unlabelled texts. Given `glyphs`, add the speller to `model`."""
    form, seed = task.settings.normalize, task.settings.seed
    given = [code_points(texts, form, lower=True) for texts in (task.rows.texts, task.held_out.texts, more)]
    if glyphs is None:
        return Texts(given[0], given[0], given[1], given[2], given[2])
    forms = Forms.stored(form_tables())
    surface, held_out, unlabelled = map(forms.visible, given)
    model.add("characters", Part({}, glyphs))
    model.add("speller", fit_speller(surface, glyphs, form, seed))
    meant = unlabelled
    if more:
        if clean := clean_passages(unlabelled, speller_of(model)):
            model.add("speller", fit_speller(surface, glyphs, form, seed, clean))
        meant = speller_of(model).for_members(unlabelled)[1]
    return Texts(surface, forms.fold(surface), forms.fold(held_out), unlabelled, meant)
