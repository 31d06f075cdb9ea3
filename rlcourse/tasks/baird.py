"""Baird's counterexample, on which off-policy TD diverges (Sutton and Barto, figure 11.1)."""

import numpy as np

from rlcourse.features.tabular import Rows, from_matrix
from rlcourse.mdp import MDP


def baird() -> tuple[MDP, Rows]:
    """The task and its features. It never ends and never pays.

    Action 0 leads to one of the upper states 0 to 5, and action 1 to the lower state, 6.
    Upper state s has the value 2 w[s] + w[7], and the lower state has w[6] + 2 w[7].
    """
    upper = np.arange(7) < 6
    P = np.broadcast_to([upper / 6, ~upper], (7, 2, 7))
    X = np.column_stack([np.diag(1 + upper), 2 - upper])
    return MDP(P, np.zeros((7, 2)), start=np.full(7, 1 / 7)), from_matrix(X)
