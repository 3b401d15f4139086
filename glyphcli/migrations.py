"""Older formats, rewritten as today's while they load, so that there is one way to predict.

The numbers here were constants of the release that wrote the format. They must never follow today's defaults.
"""

from typing import Any

import numpy as np

Contents = tuple[dict[str, Any], dict[str, np.ndarray]]
_NEVER, _NOTHING = 1000.0, [0.0] * 7
_CHANNEL_OF_1: dict[str, Any] = {
    # Its own numbers.
    **{"discount": 0.85, "unseen_count": 0.03, "passage": 64, "fees": [2.5] * 7},
    **{"rivals": [0, 0, 40, 0, 0, 0, 0], "lookalike_cost": 2.5, "unlikeness_cost": 24.0},
    # It had no fillers and no joins,
    **{"filler_favour": [-_NEVER] * 7, "filler_costs": _NOTHING, "doubling_cost": _NEVER, "spaced": False},
    **{"fewest_fillers": 3, "least_breaks": 1.0, "pair_cost": _NEVER, "pre_war_cost": _NEVER, "worst_fit": 0.0},
    **{"join_costs": [_NEVER] * 2, "unlike_share": 0.1, "unlike_kana": -_NEVER},
    # protected nothing,
    **{"protection": _NOTHING, "mark_protection": 0.0, "daily_protection": 0.0},
    **{"repeat_surprisal": _NEVER, "comma_surprisal": _NEVER, "run_surprisal": _NEVER},
    # and passed over less.
    **{"ordinary_surprisal": 6.0, "least_suspicion": 0.0, "long_text": 256, "plain_suspicion": 0.0},
    **dict.fromkeys(("thorough", "brisk"), (12, 40, _NEVER, 0.1, 0.0, 12.0, 128, 6, 7.0)),
    **{"context_allowance": _NEVER},
    # These keep `read`, which it did not have, from mangling numbers, codes and clean text.
    **{"loose_protection": [0.0, 8.0, 16.0, 4.0, 4.0, 4.0, 4.0], "firm_protection": 16.0, "caution": _NOTHING},
    **{"off_topic_cost": 2.0, "off_topic_warning": 3.0, "warning_an_edit": 1.0, "off_topic_share": 0.3},
    **{"blind_surprisals": [10.0] * 3, "proofs": [8.0] * 7, "second_kind": 0.0},
}
# The arrays of the speller that format 1 has nothing for, by their type.
_EMPTY_IN_1 = {
    "int64": "forms.pairs joins.pairs",
    "int32": "forms.points forms.folded forms.invisible tiers.points joins.part_keys "
    "kin.typed kin.typed_keys kin.meant kin.meant_keys",
    "uint16": "joins.wholes",
    "uint8": "joins.surprisals",
    "int8": "tiers.tiers kin.kinds",
    "float16": "kin.typed_log_odds kin.meant_log_odds",
}


def migrate(version: int, kind: str, meta: dict[str, Any], arrays: dict[str, np.ndarray]) -> Contents:
    if version > 1:
        return meta, arrays
    meta, arrays = _completed_from_1(kind, dict(meta), dict(arrays))
    if kind == "hybrid":
        return _hybrid_from_1(meta, arrays)
    if kind == "clcnn" and meta["settings"]["arch"] == "deep":
        return _deep_from_1(meta, arrays)
    return meta, arrays


def _completed_from_1(kind: str, meta: dict[str, Any], arrays: dict[str, np.ndarray]) -> Contents:
    """With what format 1 did not record."""
    if "options" in meta.get("origin", {}):
        meta["origin"] = meta["origin"] | {"columns": {}, "set_aside_rows": 0, "is_templated": False}
    if kind == "embedded":
        meta["label_separator"] = meta["origin"]["options"]["label_separator"]
    if "labels" in meta:
        arrays["trained"] = np.zeros(0, np.int64)
    if "characters.mixing" in arrays:
        arrays["characters.length"] = np.zeros((), np.float32)
    if meta.get("settings", {}).get("method") in ("lsi", "lda"):
        arrays["all_letters"] = np.array(False)
    return meta, arrays


def _deep_from_1(meta: dict[str, Any], arrays: dict[str, np.ndarray]) -> Contents:
    """Its layers were numbered in one stack, and the dense layer read every position."""
    names = {0: "", 3: "convolutions.0.", 6: "convolutions.1.", 8: "convolutions.2.", 11: "dense.0.", 14: "dense.1."}
    for number, name in names.items():
        weight = arrays.pop(f"network.stack.{number}.weight")
        if weight.ndim == 3:
            weight = weight[:, :, None] if name else weight.transpose(2, 0, 1)
        arrays[f"network.{name}weight"] = np.ascontiguousarray(weight)
        arrays[f"network.{name}bias"] = arrays.pop(f"network.stack.{number}.bias")
    return meta | {"network": meta["network"] | {"last_pooling": 1, "filters": 512, "hidden": 1024}}, arrays


def _hybrid_from_1(meta: dict[str, Any], arrays: dict[str, np.ndarray]) -> Contents:
    """Format 1 had one trie for the speller and the n-grams, and a network unless it was `fast`."""
    has_network = "network" in meta
    meta["settings"] = meta["settings"] | {"network": has_network}
    meta["members"] = ["ngrams", "network"][: 1 + has_network]
    arrays["key_steps"] = arrays["key_steps"].astype("<i8").view(np.uint8).reshape(-1, 8).T
    parts = {"ngrams": _ngrams_from_1(meta, arrays), "blend": _blend_from_1(arrays)}
    parts["calibration"] = _calibration_from_1(meta, arrays)
    if meta["settings"]["lookalikes"]:
        parts["speller"] = _speller_from_1(arrays)
    kept = {name: array for name, array in arrays.items() if name.startswith(("network.", "characters."))}
    kept |= {name: arrays[name] for name in ("thresholds", "held_out", "trained")}
    for prefix, (numbers, own) in parts.items():
        meta[prefix] = numbers
        kept |= {f"{prefix}.{name}": array for name, array in own.items()}
    return meta, kept


def _ngrams_from_1(meta: dict[str, Any], arrays: dict[str, np.ndarray]) -> Contents:
    numbers = {"reach": 0, "window": meta.pop("window"), "unit": meta.pop("weight_unit")}
    numbers |= {"typed_share_of_margins": 0.25, "typed_share_of_familiarity": 0.0}
    own = {name: arrays[name] for name in ("key_steps", "weights")}
    own["bias"] = np.zeros(arrays["weights"].shape[1], np.float32)  # it stays in the weights of node 0
    own["idf"] = np.concatenate([np.zeros(1, np.float16), arrays["idf"][1:]])
    return numbers, own | {"unknown_idf": np.full(4, arrays["idf"][0], np.float32)}


def _speller_from_1(arrays: dict[str, np.ndarray]) -> Contents:
    """It knew look-alikes alone, so its other tables are empty."""
    likeness = {"weights": [0.25, 0.25, 0.5, 0.0], "part_ends": [32, 48, 68, 84, 104]}
    rivals, listed = arrays["reader.rivals"], arrays["reader.rivals"].cumprod(axis=1, dtype=bool)
    own = {"key_steps": arrays["key_steps"], "counts": arrays["counts"], "totals": arrays["counts"]}
    own |= {"rivals.counts": listed.sum(axis=1), "rivals.points": rivals[listed]}
    own |= {"rivals.log_odds": arrays["reader.log_odds"][listed], "rivals.kinds": np.full(listed.sum(), 2, np.int8)}
    own |= {name: np.zeros(0, dtype) for dtype, names in _EMPTY_IN_1.items() for name in names.split()}
    own |= dict.fromkeys(("forms.rewritten", "joins.rewritten"), np.zeros((0, 3), np.int32))
    return {"channel": dict(_CHANNEL_OF_1), "likeness": likeness}, own


def _blend_from_1(arrays: dict[str, np.ndarray]) -> Contents:
    """Its terms were the margin, its maximum with each knot, its lead, the log share, 1, and the network's logit."""
    stages = [arrays[name] for name in ("linear_blend", "full_blend") if name in arrays]
    knots = np.array([-0.7, -0.3, 0.3], np.float32)
    weights = np.zeros((len(stages), len(stages), 5), np.float32)
    for stage, old in enumerate(stages):
        weights[stage, 0] = [*np.cumsum(old[:4]), old[4]]
        weights[stage, 1:, :4] = old[7:].sum()
    biases = np.array([old[1:4] @ knots + old[5] * arrays["log_shares"] + old[6] for old in stages], np.float32)
    own = {"knots": np.tile(knots, (len(stages), 1)), "lead_caps": np.full(len(stages), 0.4, np.float32)}
    return {"sure": 0.07, "centred": False}, own | {"weights": weights, "biases": biases}


def _calibration_from_1(meta: dict[str, Any], arrays: dict[str, np.ndarray]) -> Contents:
    """It believed every text."""
    own = {"knots": np.linspace(0, 1, 11), "corrections": arrays.get("correction", np.zeros(11))}
    own |= {"belief_weights": np.zeros(5), "belief_knots": np.zeros(1), "caps": np.ones(1)}
    if meta["settings"]["class_weight"] == "balanced" and not meta["labels"]["multi_label"]:
        own["class_factors"] = np.exp(-arrays["log_shares"])
    return {"least_rest": 0.25, "nearest_tie": 0.999, "belief_bias": 0.0, "least_lead": 0.0}, own
