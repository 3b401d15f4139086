"""From texts to vectors, with a model's own pooling and prompt."""

from collections.abc import Iterator
from contextlib import nullcontext
from typing import Any

import numpy as np
import torch
from sentence_transformers import SentenceTransformer
from sentence_transformers.util import batch_to_device

from glyphcli.console import progress, silenced
from glyphcli.nn.training.tensors import has_quick_bfloat16, pick_device
from glyphcli.text.batches import in_batches

# A processor is quickest with batches that fit its cache, and a GPU with large ones.
_BATCH_TOKENS = {"cpu": 1_024, "cuda": 32_768}
# A job of fewer tokens is over in a second or two.
_TOKENS_WORTH_PROGRESS = 4_000
# Of the inner layers that are read. More of them gained nothing.
_DEPTHS = (1 / 3, 2 / 3)
# For a model that names no default, the first of these that it has.
_PROMPT_NAMES = ("classification", "Classification", "query")


class Encoder:
    """For one thread at a time, as its tokenizer is."""

    def __init__(self, model: SentenceTransformer, device: str, numbers: dict[str, Any] | None = None) -> None:
        """`numbers` are those of the encoder that a saved model was trained with."""
        self._device = pick_device(device)
        self._model = model.to(self._device)
        prompts = [model.prompts.get(name) for name in (model.default_prompt_name or "", *_PROMPT_NAMES)]
        self.numbers = numbers or {"prompt": next(filter(None, prompts), None), "depths": list(_DEPTHS)}
        self._prompt = self.numbers["prompt"]
        if model.transformers_model is not None:
            model.transformers_model.config.output_hidden_states = True

    def __call__(self, texts: list[str]) -> np.ndarray:
        """(texts, views, size). The views are the model's own vector, and the means of two inner layers if it has any.

        Those keep more of the wording, which the model was taught to ignore.
        """
        tokens = np.concatenate([self._count_tokens(batch) for batch in in_batches(texts, 20_000)])
        # Not every tokenizer marks a text's start, and a network fails on no tokens.
        texts, tokens = [text if count else "?" for text, count in zip(texts, tokens, strict=True)], tokens.clip(1)
        done, order, parts = 0, np.argsort(-tokens, kind="stable"), []
        is_long = tokens.sum() >= _TOKENS_WORTH_PROGRESS
        quick = torch.autocast(self._device.type, torch.bfloat16, enabled=has_quick_bfloat16(self._device))
        with nullcontext() if is_long else silenced(), progress("Encoding", int(tokens.sum())) as report:
            for rows in _batches(order, tokens, _BATCH_TOKENS[self._device.type]):
                with torch.inference_mode(), quick:
                    parts.append(self._views([texts[row] for row in rows]))
                report(done := done + int(tokens[rows].sum()), f"tokens of {len(texts):,} texts")
        return np.concatenate(parts)[np.argsort(order)]

    def _count_tokens(self, texts: list[str]) -> np.ndarray:
        mask = self._model.preprocess(texts, prompt=self._prompt).get("attention_mask")
        return np.array(list(map(len, texts))) if mask is None else mask.sum(dim=1).numpy()

    def _views(self, texts: list[str]) -> np.ndarray:
        features: dict[str, Any] = self._model.preprocess(texts, prompt=self._prompt)
        features = self._model(batch_to_device(features, self._device))
        views = [features["sentence_embedding"].float()]
        if layers := features.get("all_layer_embeddings"):
            mask = features["attention_mask"][:, :, None]
            inner = (layers[round(depth * (len(layers) - 1))].float() for depth in self.numbers["depths"])
            views += [(layer * mask).sum(dim=1) / mask.sum(dim=1) for layer in inner]
        size = max(view.shape[1] for view in views)
        padded = [torch.nn.functional.pad(view, (0, size - view.shape[1])) for view in views]
        return torch.stack(padded, dim=1).cpu().numpy()


def _batches(order: np.ndarray, tokens: np.ndarray, most_tokens: int) -> Iterator[np.ndarray]:
    """`order` has the longest texts first, so that little of a batch is padding."""
    while len(order):
        count = max(most_tokens // tokens[order[0]], 1)
        yield order[:count]
        order = order[count:]
