"""Training a title model: a level at a time, each from the embedding and convolutions of the last."""

import math
from dataclasses import replace
from itertools import pairwise
from pathlib import Path

import numpy as np

from glyphcli.artifacts import Arrays, Artifact, load_artifact, nested, part, read_header
from glyphcli.console import note
from glyphcli.corpus.corpus import Corpus
from glyphcli.corpus.examples import Examples
from glyphcli.corpus.labels.tree import LabelTree
from glyphcli.errors import require
from glyphcli.models.decision import probabilities
from glyphcli.models.task import Task
from glyphcli.models.title.model import tokenizer_of
from glyphcli.nn.fitting import Recipe, batch_and_steps, fit, window_for
from glyphcli.nn.layers import SubwordTable, WideNetwork, start_as_identity
from glyphcli.nn.training.plan import Plan
from glyphcli.nn.training.tensors import seeded, set_weights, weights_of
from glyphcli.settings import RunOptions, TitleSettings, VectorSettings
from glyphcli.text.ragged import Ragged
from glyphcli.words.downloaded import read_downloaded
from glyphcli.words.tokenizer import Tokenizer, numbered
from glyphcli.words.vectors import WordVectors

# These were chosen on validation rows. The hidden layers are as wide as their input.
WIDTHS, FILTERS, DROPOUT = (1, 2, 3), 128, 0.5
_RATE, _WEIGHT_DECAY, _WILDCARD = 1.3e-3, 0.05, 0.15
# A word is met seldom, and learns mostly through its subwords.
_TABLE_RATES = {"table.vectors": 3.0, "table.shifts": 15.0}
# Label smoothing lets a softmax train longer before it overfits.
_SMOOTHING, _EPOCHS, _MULTI_LABEL_EPOCHS = 0.2, 20, 10
# Of those, for a coarse level: a long stay there erases what tells its children apart.
_COARSE_SHARE = 0.15

# With several labels a row, the rest keep rare labels from starving. With one, they would cost a point.
# The hidden layers start as the identity, and learn slowly.
_HIDDEN_RATES = {"dense.0.weight": 0.05, "dense.1.weight": 0.05}
# The chance that a word is blanked, for each word of the mean text, and at least: a short title can spare few.
_WILDCARD_A_WORD, _LEAST_WILDCARD = 0.01, 0.05
# Under cross-entropy, the many rows that lack a rare label never stop pushing it down. Past a margin they do.
_MARGIN = 4.0
# In tuning thresholds. This model is for trees of labels, most of which are rare.
_MACRO_WEIGHT = 0.5
# A model remembers the fingerprints of at most this many texts, which is 12 MB.
_MOST_SEEN = 1_500_000


def train_title(
    corpus: Corpus,
    settings: TitleSettings,
    run: RunOptions,
    vectors: Path | None = None,
    fine_tune: Path | None = None,
    user_dict: Path | None = None,
) -> Artifact:
    start = _starting_artifact(vectors, fine_tune)
    if start:
        settings = settings.normalised_like(start.meta["settings"]["normalize"], fine_tune or vectors)
    tokenizer = _tokenizer(settings, user_dict, start)
    seen = start.arrays["seen"] if start else np.zeros(0, np.int64)
    task = Task.prepare(corpus, replace(settings, tokenizer=tokenizer.name), seen)  # type: ignore[arg-type]

    words, tokens = _commonest_first(*numbered(tokenizer.split(task.rows.texts)))
    require(words, f"{corpus.name} has no words. Check --text-column.")
    word_vectors = _vectors(start, vectors, tokens, words, settings)
    all_words, held_tokens = numbered(tokenizer.split(task.held_out.texts), words)

    subwords = word_vectors.subwords_of(["", *all_words])
    shifted_rows, numbers = np.unique(subwords.values, return_inverse=True)
    shared = {"table.vectors": np.pad(word_vectors(all_words), ((1, 0), (0, 0)))}
    if start and start.kind == "title":
        shared |= _transferable(part("network", start.arrays))
    if not task.tree.separator:
        settings.warn_of_idle(["level_transfer"], "the labels have no levels")
    validation, deepest = task.threshold_rows(), task.tree.depth
    for level in range(1 if settings.level_transfer else deepest, deepest + 1):
        tree = _tree_down_to(task.tree, corpus, level)
        if len(tree.classes) < 2:
            continue
        examples, watched = (
            Examples(ids, tree.targets([task.tree.cut(row, level) for row in rows.labels]), tree.multi_label)
            for ids, rows in ((tokens, task.rows), (held_tokens, task.held_out))
        )
        recipe = title_recipe(tokens, settings, task.tree, level)
        joining = validation
        if level < deepest:  # validation rows must stay unseen until the last level has scored them
            examples, joining = examples.take(np.flatnonzero(~validation)), validation[~validation]
        with seeded(settings.seed + level, run.device):
            table = SubwordTable(shared["table.vectors"], subwords.with_values(numbers))
            network = WideNetwork(table, FILTERS, [*[FILTERS * len(WIDTHS)] * 2, len(tree.classes)], DROPOUT, WIDTHS)
            for layer in network.dense[:-1] if tree.multi_label else ():
                start_as_identity(layer)
            set_weights(network, shared, strict=False)
            logits, curve = fit(network, examples, recipe, run, joining, watched)
        weights = weights_of(network)
        shared = _transferable(weights)

    trained = weights.pop("table.vectors")[1 : len(words) + 1]
    word_vectors = word_vectors.updated(words, trained).shifted(shifted_rows, weights.pop("table.shifts"))
    longest = float(np.linalg.norm(word_vectors.vectors.astype(np.float32), axis=1).max())
    arrays = nested("network", weights) | word_vectors.to_arrays()
    arrays["user_dictionary"] = np.frombuffer(tokenizer.user_dictionary, np.uint8)
    own = np.unique(np.array(task.rows.prints, np.int64))
    arrays["seen"] = np.concatenate([own, np.setdiff1d(seen, own)])[:_MOST_SEEN]
    meta = {"network": {"window": recipe.window, "longest_vector": longest}, "curve": curve}
    scores = probabilities(logits, task.tree.multi_label)
    return task.with_thresholds(task.artifact("title", meta, arrays), validation, scores, _MACRO_WEIGHT)


def title_recipe(tokens: Ragged, settings: TitleSettings, tree: LabelTree, level: int) -> Recipe:
    window = window_for(tokens)
    epochs = _MULTI_LABEL_EPOCHS if tree.multi_label else _EPOCHS
    batch, steps = batch_and_steps(tokens, window, epochs, settings.epochs)
    if level < tree.depth:
        steps = math.ceil(_COARSE_SHARE * steps)
    title = f"Title CNN, level {level}" if tree.depth > 1 else "Title CNN"
    rates, wildcard = _TABLE_RATES, _WILDCARD
    if tree.multi_label:
        rates = rates | _HIDDEN_RATES
        wildcard = float(np.clip(_WILDCARD_A_WORD * tokens.lengths.mean(), _LEAST_WILDCARD, _WILDCARD))
    plan = Plan(title, steps, settings.learning_rate or _RATE, _WEIGHT_DECAY, rates)
    recipe = Recipe(plan, window, batch, wildcard, smoothing=_SMOOTHING, margin=_MARGIN)
    return replace(recipe, balanced=settings.balanced, repeat_rare=not settings.balanced)


def _starting_artifact(vectors: Path | None, fine_tune: Path | None) -> Artifact | None:
    """The coarse model, or else glyph's own vectors. Either brings words, a tokenizer and the texts it saw."""
    if fine_tune:
        if vectors:
            note(f"{fine_tune} carries its own vectors, so {vectors} is not read.")
        return load_artifact(fine_tune, "title")
    if vectors and read_header(vectors):
        return load_artifact(vectors, "vectors")
    return None


def _tokenizer(settings: TitleSettings, user_dict: Path | None, start: Artifact | None) -> Tokenizer:
    inherited = tokenizer_of(start) if start else Tokenizer("mecab", settings.normalize)
    tokenizer = Tokenizer(settings.tokenizer or inherited.name, settings.normalize, inherited.user_dictionary)
    return tokenizer.with_dictionary(user_dict)


def _commonest_first(words: list[str], tokens: Ragged) -> tuple[list[str], Ragged]:
    order = np.argsort(-np.bincount(tokens.values)[1:], kind="stable")
    ids = np.pad(np.argsort(order) + 1, (1, 0)).astype(np.int32)
    return [words[nth] for nth in order.tolist()], tokens.with_values(ids[tokens.values])


def _vectors(
    start: Artifact | None,
    vectors: Path | None,
    tokens: Ragged,
    words: list[str],
    settings: TitleSettings,
) -> WordVectors:
    if start:
        return WordVectors.from_arrays(start.arrays)
    if vectors:
        return read_downloaded(vectors, words, settings.normalize)
    from glyphcli.words.skipgram import skipgram

    spellings = np.array(["", *words], object)
    documents = (spellings[tokens.values[start:end]].tolist() for start, end in pairwise(tokens.offsets))
    return skipgram(documents, VectorSettings(seed=settings.seed))


def _transferable(weights: Arrays) -> Arrays:
    """The embedding and the convolutions; dense layers always start afresh."""
    return {name: array for name, array in weights.items() if not name.startswith("dense.")}


def _tree_down_to(tree: LabelTree, corpus: Corpus, level: int) -> LabelTree:
    if level == tree.depth:
        return tree
    classes = {label for row in set(corpus.labels) for label in tree.cut(row, level)}
    return replace(tree, classes=tuple(sorted(classes)))
