"""Public names."""

# ruff: noqa: F401

from rlcourse.network import mlp
