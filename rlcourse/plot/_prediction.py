"""Plots."""

# ruff: noqa: F401
