"""Minimising a convex loss of a few numbers. Importing SciPy's optimisers takes longer than all of these fits."""

from collections.abc import Callable

import numpy as np

# At some numbers: the loss, its slopes, and its curvatures (the Hessian).
Loss = Callable[[np.ndarray], tuple[float, np.ndarray, np.ndarray]]

_MOST_STEPS, _MOST_HALVINGS = 50, 20
# In nats over all rows.
_LEAST_GAIN = 1e-3


def most_probable(loss_of: Loss, least: np.ndarray) -> np.ndarray:
    """The numbers, each at `least` so much, that do best by the loss and a standard normal prior.

    Newton's method, in which a number stays at its bound for as long as the loss pushes it there.
    """

    def with_prior(numbers: np.ndarray) -> tuple[float, np.ndarray, np.ndarray]:
        loss, slopes, curvatures = loss_of(numbers)
        return loss + numbers @ numbers / 2, slopes + numbers, curvatures + np.eye(len(numbers))

    numbers = np.zeros(len(least))
    loss, slopes, curvatures = with_prior(numbers)
    for _ in range(_MOST_STEPS):
        free, step = (numbers > least) | (slopes < 0), np.zeros(len(least))
        step[free] = -np.linalg.solve(curvatures[np.ix_(free, free)], slopes[free])
        if -step @ slopes < _LEAST_GAIN:
            break
        for halvings in range(_MOST_HALVINGS):
            tried = np.maximum(numbers + step / 2**halvings, least)
            if (found := with_prior(tried))[0] < loss:
                numbers, (loss, slopes, curvatures) = tried, found
                break
        else:
            break
    return numbers
