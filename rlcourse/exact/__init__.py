"""Exact answers, computed from a model."""
