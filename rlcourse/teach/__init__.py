"""Instructor commands, built on nbgrader. Nothing here holds an answer."""
