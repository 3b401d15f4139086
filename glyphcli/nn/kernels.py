"""A width-3 convolution over a table of vectors, fused with the maximum over time.

Projecting each distinct token once turns the convolution into a table, (tokens, 3, filters), so a
position costs three row look-ups and two additions. Only the winning position of each filter
has a gradient. Row 0 of every table is zero: it pads both ends, and it is the wildcard.
"""

import numpy as np

from glyphcli.compiled import inner_kernel, kernel

TAPS = 3


@inner_kernel
def pool_window(table: np.ndarray, ids: np.ndarray, margin: int, best: np.ndarray, winners: np.ndarray | None) -> None:
    """Each filter's maximum over `ids` and, for training, its position. `table` is float32 or int16.

    The `margin` ids at either end are only the neighbours of the others.
    """
    best[:] = -32767 if len(ids) else 0
    for position in range(margin, len(ids) - margin):
        left = table[ids[position - 1] if position > 0 else 0, 0]
        centre = table[ids[position], 1]
        right = table[ids[position + 1] if position + 1 < len(ids) else 0, 2]
        for unit in range(len(best)):
            value = table.dtype.type(left[unit] + centre[unit] + right[unit])
            # Written so, because `if` and `max` compile to masked stores, which take twice as long.
            if winners is not None:
                winners[unit] = max(winners[unit], np.int32(np.int32(position) * (value > best[unit])))
            best[unit] = np.maximum(best[unit], value)


@kernel
def pool_and_activate(
    table: np.ndarray, ids: np.ndarray, offsets: np.ndarray, scale: np.ndarray, bias: np.ndarray
) -> np.ndarray:
    """The layer's output, after ReLU, from an int16 table whose unit is `scale`."""
    features = np.empty((len(offsets) - 1, len(bias)), np.float32)
    best = np.empty(len(bias), table.dtype)
    for row in range(len(features)):
        pool_window(table, ids[offsets[row] : offsets[row + 1]], 0, best, None)
        for unit in range(len(bias)):
            features[row, unit] = max(np.float32(best[unit]) * scale[unit] + bias[unit], np.float32(0))
    return features


@kernel
def dense(inputs: np.ndarray, weight: np.ndarray, bias: np.ndarray) -> np.ndarray:
    """`inputs @ weight.T + bias`. BLAS would start threads of its own, and round by the batch's shape."""
    outputs = np.empty((len(inputs), len(bias)), np.float32)
    last = len(bias) - 1
    for row in range(len(inputs)):
        # Four units at a time share each load of the input. The last group repeats the last unit.
        for a in range(0, len(bias), 4):
            b, c, d = min(a + 1, last), min(a + 2, last), min(a + 3, last)
            sum_a, sum_b, sum_c, sum_d = bias[a], bias[b], bias[c], bias[d]
            for nth in range(weight.shape[1]):
                sum_a += inputs[row, nth] * weight[a, nth]
                sum_b += inputs[row, nth] * weight[b, nth]
                sum_c += inputs[row, nth] * weight[c, nth]
                sum_d += inputs[row, nth] * weight[d, nth]
            outputs[row, a], outputs[row, b], outputs[row, c], outputs[row, d] = sum_a, sum_b, sum_c, sum_d
    return outputs
