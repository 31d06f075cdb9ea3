"""Public names."""

# ruff: noqa: F401

from rlcourse.algorithms.offline import offline_td_lambda
from rlcourse.algorithms.supervised import linear_sgd, network_sgd
from rlcourse.exact.approximation import (
    best_weights,
    expected_td_update,
    expected_visits,
    msve,
    on_policy_distribution,
    td_fixed_point,
)
from rlcourse.features.bases import fourier, haar, polynomial
from rlcourse.network import mlp
from rlcourse.tasks.baird import baird
