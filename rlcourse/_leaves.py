"""Public names."""

# ruff: noqa: F401

from rlcourse.algorithms.dqn import dqn, replay
from rlcourse.algorithms.dyna import dyna_q
from rlcourse.algorithms.reinforce import reinforce, reinforce_with_baseline
from rlcourse.exact.average import (
    differential_values,
    relative_value_iteration,
    reward_rate,
    stationary_distribution,
)
