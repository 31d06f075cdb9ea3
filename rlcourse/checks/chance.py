"""Tests of how often something happened, which a correct answer all but never fails."""

import numpy as np
from numpy.typing import ArrayLike

FALSE_ALARM = 1e-8  # for one test; an exercise makes far fewer than a hundred


def implausible(counts: ArrayLike, probabilities: ArrayLike) -> tuple[int, ...] | None:
    """The index of the count that fits `probabilities` worst, or None if all could be chance.

    Each row of `counts` tallies independent draws from that row of `probabilities`. By Chernoff's
    bound, a share f of n draws strays that far from p with chance below 2 exp(-n KL(f, p)).
    """
    k = np.asarray(counts, float)
    p = np.clip(np.asarray(probabilities, float), 0, 1)
    n = k.sum(axis=-1, keepdims=True)
    with np.errstate(divide="ignore", invalid="ignore"):
        surprise = np.where(k > 0, k * np.log(k / (n * p)), 0)
        surprise += np.where(k < n, (n - k) * np.log((n - k) / (n * (1 - p))), 0)
    if surprise.max() <= np.log(2 * k.size / FALSE_ALARM):
        return None
    return tuple(int(i) for i in np.unravel_index(surprise.argmax(), k.shape))
