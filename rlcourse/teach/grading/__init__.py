"""Releasing and grading assignments."""
