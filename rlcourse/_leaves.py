"""Public names."""

# ruff: noqa: F401

from rlcourse.exact.average import (
    differential_values,
    relative_value_iteration,
    reward_rate,
    stationary_distribution,
)
