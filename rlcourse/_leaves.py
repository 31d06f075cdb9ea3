"""Public names."""

# ruff: noqa: F401
